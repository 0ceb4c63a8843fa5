"""The evidence and its search, against densities that are written out in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import smoothed_lags
from scipy import linalg, optimize, stats

from companion._linalg import cholesky, invert_lower, solve_columns
from companion.bayes.alone import sweep
from companion.bayes.likelihood import LeastSquares, Likelihood, Spectrum
from companion.bayes.posterior import Gram, Precision, penalised_root, refined_mean
from companion.bayes.priors import DifferencePrior, LocalisedPrior, Tuned, difference_matrix
from companion.bayes.search import Fit, maximise_evidence
from companion.bayes.sets import Axes, Product

THETA = np.array([0.3, -1.8, -2.0, 0.45, -1.2, -0.7])
PRIOR, LAGS = LocalisedPrior(np.arange(20)), np.arange(20)
SHAPES = {
    "bump": np.exp(-((LAGS - 8) ** 2) / 18),
    "spike": 1.0 * (LAGS == 5),
    "zigzag": (-1.0) ** LAGS,
    "scatter": np.random.default_rng(1).standard_normal(20),
    "nothing": np.zeros(20),
}


def problem(rng, w=SHAPES["bump"], n=120):
    X = smoothed_lags(rng, n, len(w), sigma=1)
    y = X @ w + 0.3 * rng.standard_normal(n)
    X, y = X / np.linalg.norm(X[:, 0]), y / np.linalg.norm(y)
    return X, y, Gram(X.T @ X, X.T @ y, 1.0, n)


def density(X, y, K):
    """That of y under ``N(0, σ²(I + XKXᵀ))``, at the best σ²."""
    shape = np.eye(len(y)) + X @ K @ X.T
    variance = y @ np.linalg.solve(shape, y) / len(y)
    return stats.multivariate_normal(cov=variance * shape).logpdf(y)


@pytest.mark.parametrize("n", [12, 120])
def test_a_fit_has_the_explicit_evidence_and_posterior_mean(rng, n):
    X, y, gram = problem(rng, n=n)
    K = PRIOR.covariance_and_gradient(THETA)[0]
    rss = np.r_[1 - y @ X @ np.linalg.pinv(X) @ y]
    for data in gram.likelihood(), *Likelihood.from_root(X, y[:, None], rss, n):
        fit = Fit(data, K)
        assert_allclose(fit.evidence, density(X, y, K))
        assert_allclose(
            fit.coef[0], K @ X.T @ np.linalg.solve(X @ K @ X.T + np.eye(n), y), atol=1e-8
        )


@pytest.mark.parametrize(
    ("scale", "form"), [(1e-3, LeastSquares), (1e5, LeastSquares), (1e8, Spectrum)]
)
def test_a_singular_gram_matrix_keeps_its_evidence_in_either_form(rng, scale, form):
    X = rng.standard_normal((120, 12)) @ rng.standard_normal((12, 20)) / 38
    K = scale * PRIOR.covariance_and_gradient(THETA)[0]
    y = X @ np.linalg.cholesky(K) @ rng.standard_normal(20) + rng.standard_normal(120)
    y /= np.linalg.norm(y)
    data = Gram(X.T @ X, X.T @ y, 1.0, 120).likelihood()
    U, s, _ = np.linalg.svd(X @ np.linalg.cholesky(K))
    variances = np.append(1 + s**2, np.ones(100))
    spread = np.sqrt(variances * np.mean((y @ U) ** 2 / variances))
    assert isinstance(data.summary(K), form)
    assert_allclose(
        Fit(data, K).evidence,
        stats.norm.logpdf(y @ U, 0, spread).sum(),
        atol=0.01,
    )


def test_gradients_match_finite_differences(rng):
    prior = LocalisedPrior(np.array([0, 1, 2, 4, 7, 8, 11, 3]))
    a, W = rng.standard_normal((2, 8)), np.cov(rng.random((8, 9)))
    moves, traces = prior.covariance_and_gradient(THETA)[1](a, W)
    for move, trace, step in zip(moves, traces, 1e-6 * np.eye(6), strict=True):
        up, down = (prior.covariance_and_gradient(THETA + s)[0] for s in (step, -step))
        change = (up - down) / 2e-6
        assert_allclose(
            np.append(move, trace), np.append(a @ change, np.vdot(W, change)), atol=1e-7
        )


@pytest.mark.parametrize("seed", range(5))
def test_the_search_as_shipped_ends_near_the_peak_of_the_explicit_density(seed):
    X, y, gram = problem(np.random.default_rng(seed), n=60)

    def depth(theta):
        ratio = np.sqrt(np.exp(theta[0]) * np.vdot(X, X) / len(y))
        rest = stats.norm.logpdf(theta[1:], PRIOR.means[1:], PRIOR.precisions[1:] ** -0.5).sum()
        evidence = density(X, y, PRIOR.covariance_and_gradient(theta)[0])
        return -(evidence + stats.halfcauchy.logpdf(ratio) + np.log(ratio) + rest)

    theta = maximise_evidence(PRIOR, gram.likelihood(), THETA)[0]
    best = optimize.minimize(depth, theta, method="L-BFGS-B", options={"maxiter": 20})
    assert depth(theta) - best.fun < 1


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tuned_evidence_is_never_below_ridges(shape):
    for rng in map(np.random.default_rng, range(4)):
        X, y, gram = problem(rng, SHAPES[shape], 40)
        ours = density(X, y, PRIOR.tune(gram.likelihood(), Tuned.ridge(20)).K)
        assert ours > max(density(X, y, v * np.eye(20)) for v in np.logspace(-4, 5, 28)) - 0.01


@pytest.mark.parametrize("order", range(4))
def test_a_prior_on_differences_inverts_its_penalty_and_frees_the_polynomials(rng, order):
    positions = rng.permutation(np.r_[:90, 100:200:2])
    D = difference_matrix(positions, order)
    inverse, free = linalg.pinv(D), linalg.null_space(D)
    expected = inverse @ inverse.T / 3 + free @ free.T
    assert_allclose(
        DifferencePrior(positions, order).given(3).K, expected, atol=1e-8 * expected.max()
    )


def random_precisions(rng, shapes):
    return [Precision(*(np.atleast_2d(np.cov(rng.random((n, 30)))) for n in own)) for own in shapes]


def dense(precisions):
    return linalg.block_diag(*(np.kron(*own) for own in precisions))


def test_a_sweep_shows_each_term_its_part_of_the_joint_posterior_and_ends_at_the_mean(rng):
    X, y, gram = problem(rng)
    old, new = (random_precisions(rng, [(1, 4), (1, 3), (2, 2), (3, 3)]) for _ in range(2))
    parts, seen = np.split(LAGS, [4, 7, 11]), []

    def retune(j, alone):
        joint = np.linalg.inv(X.T @ X + dense(new[: j + 1] + old[j + 1 :]))
        own = np.linalg.inv(alone.xx + np.kron(*new[j]))
        assert_allclose(own, joint[np.ix_(parts[j], parts[j])], rtol=1e-7)
        assert_allclose(own @ alone.xy, (joint @ X.T @ y)[parts[j]], atol=1e-9)
        seen.append(j)
        return new[j]

    coef, loss = sweep(gram, old, retune)
    assert seen == [0, 1, 2, 3]
    assert_allclose(coef, np.linalg.solve(X.T @ X + dense(new), X.T @ y), atol=1e-9)
    assert_allclose(loss, ((y - X @ coef) ** 2).sum() + coef @ dense(new) @ coef)


def test_blocks_of_a_prior_may_lie_apart(rng):
    gram, precisions = problem(rng)[2], random_precisions(rng, [(2, 7), (1, 6)])
    places = [np.r_[:7, 13:20], np.r_[7:13]]
    back = np.argsort(np.concatenate(places))
    root = penalised_root(gram, precisions, places)
    assert_allclose(root @ root.T, gram.xx + dense(precisions)[np.ix_(back, back)], atol=1e-12)


@pytest.mark.parametrize("guide", ["close", "useless", "wrong"])
def test_conjugate_gradients_find_the_mean_whatever_guides_them(rng, guide):
    X, y, gram = problem(rng, rng.standard_normal(240), 600)
    precisions = random_precisions(rng, [(10, 20), (2, 20)])
    system = X.T @ X + dense(precisions)
    close = np.linalg.inv(system + 1e-3 * np.eye(240))
    rough = {"close": close, "useless": np.eye(240), "wrong": -close}[guide]
    mean = refined_mean(gram, precisions, np.zeros(240), lambda v: rough @ v, 1e-12)
    assert_allclose(mean.coef, np.linalg.solve(system, X.T @ y), atol=1e-6)


@pytest.mark.parametrize("across", [False, True])
def test_a_set_with_a_product_gram_matrix_separates_exactly(rng, across):
    X = np.kron(rng.standard_normal((9, 4)), rng.standard_normal((12, 5))) / 10
    y = X @ rng.standard_normal(20) + rng.standard_normal(108)
    y /= np.linalg.norm(y)
    gram = Gram(X.T @ X, X.T @ y, 1.0, 108)
    prior = Product(*(Tuned.of(np.cov(rng.random((n, 9))) * 9) for n in (4, 5)), np.empty(20))
    prior = prior._replace(
        coef=np.linalg.solve(gram.xx + dense([prior.precision]), gram.xy).reshape(4, 5)
    )
    K = prior[not across].K
    fit = Fit(Axes(gram, (4, 5)).separate(prior, across), K)
    up, down = (
        density(X, y, s * np.kron(prior.inputs.K, prior.lags.K)) for s in (1 + 1e-5, 1 - 1e-5)
    )
    assert_allclose((np.vdot(fit.a @ K, fit.a) - fit.df) / 2, (up - down) / 2e-5, rtol=1e-5)


@pytest.mark.parametrize("size", [1, 64, 65, 129, 600])
def test_factors_and_inverses_by_blocks_are_those_of_lapack(rng, size):
    A = np.atleast_2d(np.cov(rng.random((size, 2 * size + 1))))
    root = cholesky(A.copy())
    assert_allclose(root, linalg.cholesky(A, lower=True), atol=1e-12)
    assert_allclose(invert_lower(root) @ root, np.eye(size), atol=1e-12)
    assert_allclose(solve_columns(root, A[:, :3]), root.T[:, :3], atol=1e-12)


@pytest.mark.parametrize("size", [200, 600])
def test_a_nearly_singular_matrix_is_factorised_and_solved_to_its_last_digits(size):
    A = linalg.toeplitz(np.exp(-(np.arange(size) ** 2) / 64)) + 1e-12 * np.eye(size)
    root = cholesky(A.copy())
    assert abs(root @ root.T - A).max() < 1e-14
    assert abs(root @ solve_columns(root, A) - A).max() < 1e-14


@pytest.mark.parametrize("size", [100, 200, 400])
def test_both_forms_agree_on_the_noise_of_a_smooth_input_with_many_lags(rng, size):
    X = smoothed_lags(rng, 4000, size, sigma=8)
    X /= np.linalg.norm(X[:, 0])
    y = X @ np.hanning(size)
    y = y / np.linalg.norm(y) + 1e-3 * rng.standard_normal(4000) / 4000**0.5
    prior = LocalisedPrior(np.arange(size))
    K = prior.covariance_and_gradient(np.r_[11, THETA[1:]])[0]
    quick, plain = (Gram(X.T @ X, X.T @ y, y @ y, 4000).likelihood() for _ in range(2))
    plain.summary = lambda K: plain.spectrum
    assert isinstance(quick.summary(K), LeastSquares)
    assert_allclose(Fit(quick, K).evidence, Fit(plain, K).evidence, atol=0.1, rtol=0)
