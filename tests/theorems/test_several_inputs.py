"""The results of chapter 13, and the answers to its problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize

import companion as cp
from companion.book.live.controls import total_against_controls


def residual(A, v):
    return v - A @ np.linalg.lstsq(A, v)[0]


def covariance(rng, size):
    root = rng.standard_normal((size, size + 2))
    return root @ root.T


@pytest.mark.theorem("thm-partial-out-controls")
@pytest.mark.parametrize("power", [1.5, 2, 4])
def test_controls_can_be_partialled_out_under_any_penalty(rng, power):
    A = rng.standard_normal((30, 3))
    X, y = rng.standard_normal((30, 4)) + A[:, :1], rng.standard_normal(30) + A.sum(axis=1)

    def minimum(table, target):
        def loss(w):
            return np.sum((target - table @ w) ** 2) + 3 * np.sum(abs(np.diff(w[:4])) ** power)

        return optimize.minimize(loss, np.arange(table.shape[1]), jac="3-point").x

    joint, h = minimum(np.c_[X, A], y), minimum(residual(A, X), residual(A, y))
    assert_allclose(joint, np.r_[h, np.linalg.lstsq(A, y - X @ h)[0]], atol=1e-4)


@pytest.mark.theorem("prop-adjust-only-output")
def test_adjusting_only_the_output_divides_the_weight_by_the_vif(rng):
    A = np.c_[np.ones(40), rng.standard_normal((40, 2))]
    x, y = rng.standard_normal((2, 40)) + 2 * A[:, 1]
    w, r2 = (
        cp.OLS().fit(np.c_[x, A[:, 1:]], y).coef_[0],
        cp.OLS().fit(A[:, 1:], x).score(A[:, 1:], x),
    )
    assert_allclose(np.polyfit(x, residual(A, y), 1)[0], (1 - r2) * w)
    assert_allclose(np.polyfit(residual(A, x), y, 1)[0], w)


@pytest.mark.theorem("prop-cumulative-weights")
@pytest.mark.parametrize("p", [1, 2, 7])
def test_the_weights_on_changes_are_the_cumulative_effects(rng, p):
    x, y = rng.standard_normal((2, 80))
    X = cp.lag_matrix(x, range(p))[p - 1 :]
    changes = cp.OLS().fit(np.c_[X[:, :-1] - X[:, 1:], X[:, -1]], y[p - 1 :])
    running = cp.LinearFilter(range(p), cp.OLS(), noise="white").fit(x, y).cumulative()
    assert_allclose(changes.coef_, running.estimate)
    assert_allclose(changes.stderr_, running.stderr)


@pytest.mark.theorem("prop-kronecker")
def test_the_eigenvalues_of_a_kronecker_product_multiply(rng):
    U, V = covariance(rng, 3), covariance(rng, 5)
    (lam, u), (mu, v) = np.linalg.eigh(U), np.linalg.eigh(V)
    images = np.array([np.outer(a, b).ravel() for a in u.T for b in v.T])
    assert_allclose(images @ images.T, np.eye(15), atol=1e-12)
    assert_allclose(images @ np.kron(U, V) @ images.T, np.diag(np.outer(lam, mu).flat), atol=1e-10)


def decoder(rng, a, noise, n=50):
    """Least squares on a sample whose covariances are exactly those of the model."""
    white = np.sqrt(n) * np.linalg.qr(rng.standard_normal((n, len(a) + 1)))[0]
    channels = np.outer(white[:, 0], a) + white[:, 1:] @ linalg.cholesky(noise)
    return np.linalg.lstsq(channels, white[:, 0])[0], channels.T @ channels / n


@pytest.mark.theorem("thm-decoder-pattern")
def test_a_decoder_is_the_pattern_distorted_by_the_noise(rng):
    a, noise = rng.standard_normal(5), covariance(rng, 5)
    (w, C), distorted = decoder(rng, a, noise), np.linalg.solve(noise, a)
    assert_allclose(w, distorted / (1 + a @ distorted))
    assert_allclose(C @ w, a)
    assert np.linalg.matrix_rank(np.c_[w, a], tol=1e-9) == 2
    axis = np.linalg.eigh(noise)[1][:, 2]
    assert np.linalg.matrix_rank(np.c_[decoder(rng, axis, noise)[0], axis], tol=1e-9) == 1


def test_baselines_bias_the_weight_of_a_lagged_output(rng):
    y = rng.standard_normal((50_000, 5))
    past = y[:, :-1] - y[:, :-1].mean(axis=1, keepdims=True)
    assert_allclose(np.vdot(past, y[:, 1:]) / np.vdot(past, past), -1 / 4, atol=0.01)


def test_equal_weights_give_the_same_total_if_the_ones_are_an_eigenvector(rng):
    X = linalg.circulant(rng.standard_normal(40))[:, :2]
    X, y = X - X.mean(axis=0), rng.standard_normal(40)
    assert_allclose(2 * np.polyfit(X.sum(axis=1), y, 1)[0], cp.OLS().fit(X, y).coef_.sum())


@pytest.mark.parametrize(("rho", "sign"), [(0.4, 1), (0.5, 0), (0.6, -1)])
def test_a_channel_that_responds_can_have_a_weight_of_any_sign(rng, rho, sign):
    w = decoder(rng, np.array([1, 0.5]), linalg.toeplitz([1, rho]))[0]
    assert np.sign(w[1].round(10)) == sign


def test_the_live_figure_trades_bias_for_spread():
    frames = total_against_controls().frames
    totals = {int(count): np.array(panels[1].marks[1]["y"]) for count, panels in frames.items()}
    assert totals[0].max() < 0
    assert abs(totals[16].mean() - 1.24) < 2 * totals[16].std() / np.sqrt(40)
    assert totals[40].std() > 2 * totals[16].std()
    assert all(own.min() > -2.5 and own.max() < 6 for own in totals.values())
