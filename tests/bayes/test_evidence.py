"""The evidence and its search, against densities that are written out in full."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import smoothed_lags
from scipy import linalg, optimize, stats

from companion._linalg import cholesky, invert_lower
from companion.bayes.evidence import Likelihood
from companion.bayes.posterior import Gram, Posterior, each_alone
from companion.bayes.priors import LocalisedPrior, Tuned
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
    for data in gram.likelihood(), Likelihood.from_root(X, y, 1 - y @ X @ np.linalg.pinv(X) @ y, n):
        fit = Fit(data, K)
        assert_allclose(fit.evidence, density(X, y, K))
        assert_allclose(
            fit.coef[0], K @ X.T @ np.linalg.solve(X @ K @ X.T + np.eye(n), y), atol=1e-8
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


def test_a_term_alone_has_its_part_of_the_joint_posterior(rng):
    X, y, gram = problem(rng)
    precisions = [np.cov(rng.random((size, 30))) for size in (4, 7, 9)]
    joint = np.linalg.inv(X.T @ X + linalg.block_diag(*precisions))
    for own, alone, P in zip(
        np.split(LAGS, [4, 11]), each_alone(gram, precisions), precisions, strict=True
    ):
        assert_allclose(Posterior.under(alone, [P]).coef, (joint @ X.T @ y)[own], atol=1e-10)
        assert_allclose(np.linalg.inv(alone.xx + P), joint[np.ix_(own, own)], atol=1e-9)


@pytest.mark.parametrize("across", [False, True])
def test_a_set_with_a_product_gram_matrix_separates_exactly(rng, across):
    X = np.kron(rng.standard_normal((9, 4)), rng.standard_normal((12, 5))) / 10
    y = X @ rng.standard_normal(20) + rng.standard_normal(108)
    y /= np.linalg.norm(y)
    gram = Gram(X.T @ X, X.T @ y, 1.0, 108)
    prior = Product(*(Tuned.of(np.cov(rng.random((n, 9))) * 9) for n in (4, 5)), np.empty(20))
    prior = prior._replace(coef=Posterior.under(gram, [prior.precision]).coef.reshape(4, 5))
    K = prior[not across].K
    fit = Fit(Axes(gram, (4, 5)).separate(prior, across), K)
    up, down = (
        density(X, y, s * np.kron(prior.inputs.K, prior.lags.K)) for s in (1 + 1e-5, 1 - 1e-5)
    )
    assert_allclose((np.vdot(fit.a @ K, fit.a) - fit.df) / 2, (up - down) / 2e-5, rtol=1e-5)


@pytest.mark.parametrize("size", [1, 64, 65, 600])
def test_factors_and_inverses_by_blocks_are_those_of_lapack(rng, size):
    A = np.atleast_2d(np.cov(rng.random((size, 2 * size + 1))))
    root = cholesky(A.copy())
    assert_allclose(root, linalg.cholesky(A, lower=True), atol=1e-12)
    assert_allclose(invert_lower(root) @ root, np.eye(size), atol=1e-12)
