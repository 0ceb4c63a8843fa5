"""Belsley's condition indices and variance proportions."""

import numpy as np
import pandas as pd
from scipy import linalg

from companion._design.summaries import unit_columns
from companion.diagnosis._weights import Weights


def variance_proportions(weights: Weights, center: bool) -> pd.DataFrame:
    """``(vⱼₖ/sₖ)²`` as a share of its sum over k, indexed by ``s₁/sₖ``, for unit columns.

    Each exact dependency adds a row of infinite index, and those rows hold all the variance of
    the weights that are not identified. A wide table has one such row for them all.
    """
    basis, offset = weights.bread.rank, weights.offsets
    root, names, lost = basis.full_root(), list(weights.columns.names), ~basis.identified
    null = lost[None, :].astype(float)
    if not weights.wide:
        null = np.zeros((len(basis.dependent), weights.p))
        null[:, basis.independent] = basis.recipes.T
        null[np.arange(len(null)), basis.dependent] = 1
    if not center:
        null = np.column_stack([[offset.any()] if weights.wide else offset, null])
        top = weights.n**0.5 * np.r_[1, weights.bread.mean]
        root = np.vstack([top, np.column_stack([np.zeros(len(root)), root])])
        names = ["(intercept)", *names]
    singular, right = np.empty(0), root
    if len(root):
        unit = unit_columns(root)
        singular, right = linalg.svd(unit, full_matrices=False, check_finite=False)[1:]
    singular = np.maximum(singular, 1e-100)
    shares = np.vstack([(right / singular[:, None]) ** 2 * ~null.any(axis=0), null != 0])
    indices = np.r_[singular[:1] / singular, np.full(len(null), np.inf)]
    return pd.DataFrame(
        shares / shares.sum(axis=0),
        pd.Index(indices, name="condition index"),
        pd.Index(names, tupleize_cols=False),
    )
