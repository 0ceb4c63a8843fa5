"""Each predictor's inflation, and whether it matters."""

import numpy as np
import pandas as pd
from scipy import special

from companion._solvers.inflation import block_inflations
from companion._types import Mask
from companion.diagnosis._analysis import Analysis
from companion.diagnosis._centring import centred_inflations
from companion.diagnosis._stepwise import INFLATED
from companion.diagnosis._weights import LEVEL

#: The verdicts, worst first.
VERDICTS = (
    "constant",
    "not identifiable",
    "imprecise",
    "inflated",
    "inflated but precise",
    "not inflated",
)
#: A weight is precise if its margin is under half of its size, or if one standard deviation of its
#: column times that margin is under a tenth of the standard deviation of the noise.
_OF_ITSELF, _OF_NOISE = 0.5, 0.1


def judge(analysis: Analysis) -> tuple[pd.DataFrame, dict[int, float]]:
    """A row per predictor: its inflation, its verdict, its test, and its weight if it has one.

    Also the centred VIF of each product that is inflated only because it was not centred.
    """
    layout, basis = analysis.layout, analysis.basis
    lost, df = ~_throughout(analysis, basis.identified), layout.sizes.copy()
    worst = np.maximum(analysis.norms**2 * basis.variances, 1)[layout.starts]
    logs = np.log(worst)
    for block in np.flatnonzero((layout.sizes > 1) & ~lost):
        factors = block_inflations(basis, layout.columns(block))
        worst[block], logs[block] = factors.max(), np.log(factors).sum()
    logs[lost] = np.inf
    if layout.absorbed is not None:
        df[layout.absorbed] = layout.absorbed_levels - 1
    with np.errstate(over="ignore"):
        columns = {"df": df, "vif": np.exp(logs), "se_factor": np.exp(logs / (2 * df))}

    inflated = worst >= INFLATED
    centred = centred_inflations(analysis, inflated & ~lost)
    cleared = {j: centred[j] for j in sorted(centred) if centred[j] < INFLATED}
    inflated[list(cleared)] = False
    judged = precise = np.zeros(len(df), dtype=bool)
    if analysis.fit is not None:
        figures, precise = _estimates(analysis)
        columns |= figures
        judged = bool(analysis.spread) & (~np.isnan(figures["p"]) | _saturated(analysis))
    cases = [
        _throughout(analysis, analysis.constant),
        lost,
        inflated & judged & ~precise,
        inflated & ~judged,
        inflated,
    ]
    columns["verdict"] = np.select(cases, VERDICTS[:-1], VERDICTS[-1])
    return pd.DataFrame(columns, pd.Index(layout.names, tupleize_cols=False)), cleared


def _throughout(analysis: Analysis, marked: Mask) -> Mask:
    """Whether all the columns of each predictor are marked."""
    return np.logical_and.reduceat(marked, analysis.layout.starts)


def _saturated(analysis: Analysis) -> bool:
    return analysis.weights.fitted().df_resid <= 0


def _estimates(analysis: Analysis) -> tuple[dict[str, np.ndarray], Mask]:
    """The estimate and test of each predictor, and whether it is precise.

    A factor's single weights depend on which level comes first, so it is judged as a whole: it is
    precise if its joint test is clear, or if all its weights are.
    """
    layout, estimate = analysis.layout, analysis.weights.fitted()
    figures = {
        key: np.where(layout.sizes == 1, values.take(layout.starts, mode="clip"), np.nan)
        for key, values in analysis.weights.figures.items()
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = (figures["estimate"] / figures["stderr"]) ** 2
    df = np.broadcast_to(estimate.df, estimate.coef.shape).take(layout.starts, mode="clip")
    p = 2 * special.stdtr(df, -np.sqrt(statistic))
    for block in np.flatnonzero(layout.sizes > 1):
        if block != layout.absorbed:
            test = estimate.test(layout.columns(block))
            statistic[block], p[block] = test.statistic, test.p
    precise = _throughout(analysis, precise_weights(analysis)) | (layout.sizes > 1) & (
        p < 1 - LEVEL
    )
    return figures | {"F": statistic, "p": p}, precise


def precise_weights(analysis: Analysis) -> Mask:
    """Whether the margin of each column's weight is small beside the weight, or the noise."""
    weights, precise = analysis.weights, np.zeros(analysis.design.p, dtype=bool)
    estimate = weights.fitted()
    margins = weights.figures["upper"] - estimate.coef
    slight = _OF_NOISE * estimate.sigma * analysis.design.n**0.5 / analysis.norms[: weights.p]
    precise[: weights.p] = margins <= np.maximum(_OF_ITSELF * abs(estimate.coef), slight)
    return precise
