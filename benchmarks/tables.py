"""Races on tables."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import linear_model as sk
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels.stats.outliers_influence import variance_inflation_factor

import companion as cp
from benchmarks import data
from benchmarks.race import Race
from companion._types import Array

SHAPES = [(60, 8), (3_000, 40), (150_000, 25), (4_000, 700), (150, 3_000)]


def headline() -> Iterator[Race]:
    """The jobs that have targets of their own."""
    yield vif(*data.table(10_000, 100))._replace(target=300)
    yield ols(*data.table(200_000, 100))._replace(target=5)
    yield ridge_loo(*data.table(20_000, 300))._replace(target=20)
    yield lasso_path(*data.smoothed_lags(5_000, 200), " smoothed lags")
    yield lasso_path(*data.table(5_000, 500, 0.9), " at correlation 0.9")
    toys = [cp.datasets.make_toy(rng=seed) for seed in range(1000)]
    for name, ours, peers in [
        ("OLS", cp.OLS(), [sk.LinearRegression()]),
        ("ridge", cp.RidgeRegression(0.05), [sk.Ridge(10)]),
        ("lasso", cp.LassoRegression(0.1), [sk.Lasso(0.05, tol=1e-10), sk.LassoLars(0.05)]),
    ]:
        others = {f"`{type(peer).__name__}`": partial(_refits, peer, toys) for peer in peers}
        yield Race(f"1,000 {name} fits, 200 × 2", partial(_refits, ours, toys), others)


def others() -> Iterator[Race]:
    """Every other feature, on small, tall, large and wide tables."""
    for race in (
        ols,
        ridge,
        ridge_loo,
        lasso,
        elastic_net,
        lasso_path,
        lasso_cv,
        components,
        leverage,
    ):
        for n, p in SHAPES:
            if p < n or race not in (ols, leverage):
                yield race(*data.table(n, p))
    yield ols(*data.smoothed_lags(60_000, 60), " smoothed lags")
    yield lasso_cv(*data.smoothed_lags(20_000, 80), " smoothed lags")
    yield lasso_cv(*data.smoothed_lags(2_000, 150), " smoothed lags")
    yield ridge_loo(*data.smoothed_lags(200, 1_500), " smoothed lags")
    yield partial_least_squares(*data.factors(40_000, 90, 1e-5), " nearly singular")
    yield sparse_lasso(*data.factors(5_000, 2_000))
    yield sparse_lasso(*data.sparse_table(3_000, 1_000, 100), ", 100 true weights")
    yield wide_ols(*data.table(200, 1_500))
    yield components(*data.factors(5_000, 2_000), " with strong components", "arpack")
    yield vif(*data.table(*SHAPES[0]))
    for n, levels in [(300, 5), (20_000, 40)]:
        yield from with_factors(survey(n, levels))
    yield absorbed(survey(10_000, 600))
    yield crowded(data.table(3_000, 1_000, 0.95)[0])


def survey(n: int, levels: int) -> pd.DataFrame:
    """Eight correlated numbers, two text columns and a target."""
    X, y = data.table(n, 8, 0.9)
    rng = np.random.default_rng(levels)
    towns = np.array([f"town {k:04}" for k in range(levels)])[rng.permutation(n) % levels]
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    return frame.assign(sex=rng.choice(["female", "male"], n), town=towns, y=y)


def with_factors(frame: pd.DataFrame) -> Iterator[Race]:
    """Fits and reports, from a frame with text columns and from a formula."""
    X, y = frame.drop(columns="y"), frame["y"]
    coder = make_column_transformer(
        ("passthrough", list("abcdefgh")),
        (OneHotEncoder(drop="first", sparse_output=False), ["sex", "town"]),
    )
    for name, ours, peer in [
        ("OLS", cp.OLS(), sk.LinearRegression()),
        ("ridge", cp.RidgeRegression(0.1), sk.Ridge(0.1 * len(y))),
    ]:
        label, job = (
            f"`OneHotEncoder` and `{type(peer).__name__}`",
            title(f"{name} with factors", X),
        )
        yield _predictions(job, X, y, ours, label, make_pipeline(coder, peer), 1e-8)

    def statsmodels(formula: str) -> Array:
        """The robust fit, and every VIF from one inverse, which is far quicker than its own."""
        fit = smf.ols(formula, frame).fit(cov_type="HC2")
        vifs = np.linalg.inv(np.corrcoef(fit.model.exog[:, 1:].T)).diagonal()
        return np.array([fit.params["a"], fit.bse["a"], vifs[fit.model.exog_names.index("a") - 1]])

    def report(*arguments: Any, **options: Any) -> Array:
        table = cp.diagnose(*arguments, **options).table
        return table.loc["a", ["estimate", "stderr", "vif"]].to_numpy(float)

    plain, crossed = "y ~ " + " + ".join(X), "y ~ a + b * sex + c + I(c**2) + d + C(town)"
    for name, formula, ours in [
        ("a frame", plain, partial(report, X, y)),
        ("a formula", crossed, partial(report, crossed, data=frame)),
    ]:
        job = title(f"`diagnose` on {name} with factors", X)
        yield Race(job, ours, {"statsmodels": partial(statsmodels, formula)}, 1e-3)


def absorbed(frame: pd.DataFrame) -> Race:
    """One factor of many levels, which statsmodels expands into dummies."""
    formula = "y ~ a + b + town"
    return Race(
        f"`diagnose` with a factor of {frame['town'].nunique():,} levels, {len(frame):,} rows",
        lambda: cp.diagnose(formula, data=frame).table["estimate"][["a", "b"]],
        {"statsmodels": lambda: smf.ols(formula, frame).fit().params[["a", "b"]]},
    )


def crowded(X: Array) -> Race:
    """A whole report is to cost at most 1.5 times as much as its VIFs."""
    job = title("`diagnose` on a crowd", X)
    return Race(job, lambda: cp.diagnose(X).table["vif"], {"`vif`": lambda: cp.vif(X)}, target=0.67)


def vif(X: Array, _: Array) -> Race:
    def peer() -> list[float]:
        table = sm.add_constant(X)
        return [variance_inflation_factor(table, j + 1) for j in range(X.shape[1])]

    return Race(title("all VIFs", X), lambda: cp.vif(X), {"statsmodels": peer})


def ols(X: Array, y: Array, note: str = "") -> Race:
    def statsmodels() -> Array:
        fit = sm.OLS(y, sm.add_constant(X)).fit()
        return np.array([fit.params, fit.bse])[0, 1:]

    race = _fits(title("OLS with standard errors", X) + note, X, y, cp.OLS(), sk.LinearRegression())
    return race._replace(peers=race.peers | {"statsmodels": statsmodels})


def wide_ols(X: Array, y: Array) -> Race:
    """The weights are not identified, and only those of columns of equal length would agree."""
    job, peer = title("OLS", X), sk.LinearRegression()
    return _predictions(job, X, y, cp.OLS(), "`LinearRegression`", peer, 1e-8)


def ridge(X: Array, y: Array) -> Race:
    return _fits(title("ridge", X), X, y, cp.RidgeRegression(0.1), sk.Ridge(0.1 * len(y)))


def ridge_loo(X: Array, y: Array, note: str = "") -> Race:
    alphas = np.logspace(-6, 3, 100)
    job = title("ridge, leave-one-out over 100 alphas", X) + note
    return _fits(job, X, y, cp.RidgeRegression(alphas=alphas), sk.RidgeCV(len(y) * alphas))


def lasso(X: Array, y: Array) -> Race:
    alpha = data.lasso_grid(X, y)[50]
    descent = sk.Lasso(alpha / 2, tol=1e-10, max_iter=10_000, precompute=len(X) > X.shape[1])
    lars = sk.LassoLars(alpha / 2, max_iter=10_000, fit_path=False)
    return _fits(title("lasso", X), X, y, cp.LassoRegression(alpha), descent, lars)


def sparse_lasso(X: Array, y: Array, note: str = " sparse") -> Race:
    """With few non-zero weights, the peers are fastest without a Gram matrix."""
    alpha = data.lasso_grid(X, y)[50]
    descent = sk.Lasso(alpha / 2, tol=1e-10, max_iter=200)
    lars = sk.LassoLars(alpha / 2, precompute=False, fit_path=False)
    return _fits(title("lasso", X) + note, X, y, cp.LassoRegression(alpha), descent, lars)


def elastic_net(X: Array, y: Array) -> Race:
    alpha, tall = data.lasso_grid(X, y)[50], len(X) > X.shape[1]
    peer = sk.ElasticNet(0.75 * alpha, l1_ratio=1 / 3, tol=1e-10, max_iter=10_000, precompute=tall)
    return _fits(title("elastic net", X), X, y, cp.ElasticNetRegression(alpha), peer)


def lasso_path(X: Array, y: Array, note: str = "") -> Race:
    alphas = data.lasso_grid(X, y)
    tall = len(X) > X.shape[1]

    def lars() -> Array:
        centred, target = X - X.mean(axis=0), y - y.mean()
        options = {"method": "lasso", "alpha_min": alphas[-1] / 2, "max_iter": 100_000}
        if tall:
            gram = centred.T @ centred
            knots, _, coefs = sk.lars_path_gram(target @ centred, gram, n_samples=len(y), **options)
        else:
            knots, _, coefs = sk.lars_path(centred, target, **options)
        return np.transpose([np.interp(-alphas / 2, -knots, row) for row in coefs])

    peer = {"`lars_path_gram`" if tall else "`lars_path`": lars}
    job = title("lasso path, 100 alphas", X) + note
    return Race(job, lambda: cp.lasso_path(X, y, alphas).coefs, peer)


def lasso_cv(X: Array, y: Array, note: str = "") -> Race:
    """The two search different grids, so their predictions agree only roughly."""
    ours, peer = cp.LassoRegression(cv=KFold(5)), sk.LassoLarsCV(cv=KFold(5), max_iter=10_000)
    return _predictions(title("lasso, 5-fold", X) + note, X, y, ours, "`LassoLarsCV`", peer, 0.1)


def components(X: Array, y: Array, note: str = "", solver: str = "") -> Race:
    """The fastest exact solver is ARPACK if the table is wide, or its components stand out."""
    solver = solver or ("covariance_eigh" if len(X) > X.shape[1] else "arpack")
    peer = make_pipeline(PCA(5, svd_solver=solver), sk.LinearRegression())
    name = "`PCA` and `LinearRegression`"
    job = title("regression on 5 components", X) + note
    return _predictions(job, X, y, cp.PrincipalComponentRegression(5), name, peer, 1e-8)


def partial_least_squares(X: Array, y: Array, note: str) -> Race:
    ours, peer = cp.PartialLeastSquares(3), PLSRegression(3, scale=False)
    job = title("partial least squares on 3 components", X) + note
    return _predictions(job, X, y, ours, "`PLSRegression`", peer, 1e-8)


def leverage(X: Array, y: Array) -> Race:
    peer = {"statsmodels": lambda: sm.OLS(y, X).fit().get_influence().hat_matrix_diag}
    return Race(title("leverage", X), lambda: cp.leverage(X), peer)


def title(name: str, X: Array) -> str:
    return f"{name}, {X.shape[0]:,} × {X.shape[1]:,}"


def _refits(model: Any, tables: list[tuple[Array, Array]]) -> list[Array]:
    return [model.fit(X, y).coef_ for X, y in tables]


def _fits(job: str, X: Array, y: Array, ours: Any, *peers: Any) -> Race:
    calls = {f"`{type(peer).__name__}`": partial(_refits, peer, [(X, y)]) for peer in peers}
    return Race(job, partial(_refits, ours, [(X, y)]), calls, 1e-6)


def _predictions(
    job: str, X: Array, y: Array, ours: Any, name: str, peer: Any, tolerance: float
) -> Race:
    def call(model: Any) -> Array:
        return model.fit(X, y).predict(X[:50])

    return Race(job, partial(call, ours), {name: partial(call, peer)}, tolerance)
