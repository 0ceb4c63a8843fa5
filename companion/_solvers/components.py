"""Least squares within a few directions: principal components, or partial least squares.

With ``X = U·S·Vᵀ``, principal component regression keeps the first m terms of

    w = Σₖ vₖ·⟨uₖ, y⟩/sₖ.

Partial least squares lets y choose the directions. Each new one is ``Xᵀe``, the covariance of the
columns with the residual e of the fit so far, and w is least squares within the first m of them.
"""

import numpy as np
from scipy.linalg import solve_triangular

from companion._design import GRAM_LIMIT, Design, Factor
from companion._design.summaries import IN_MEMORY, cholesky
from companion._solvers.spectrum import Spectrum
from companion._types import EPS, Array

#: A component found from the rows themselves costs about as much as this many columns of XᵀX.
_PASS_COST = 32


def principal_fits(spectrum: Spectrum, counts: Array) -> Array:
    """The weights (fits, p, k) on the leading components. ``counts`` is (fits, k) or (fits, 1)."""
    kept = np.arange(len(spectrum.squares)) < counts[:, :, None]
    return spectrum.weights(kept * (spectrum.products.T / spectrum.squares))


def partial_least_squares(design: Design, most: int) -> tuple[Array, Array]:
    """Weights (most, p, k) and intercepts with 1, 2, …, ``most`` components, for each target.

    Once a target has reached least squares, further components leave its weights as they are.
    """
    few = _PASS_COST * most * design.k < design.p and design.rows * design.p <= IN_MEMORY
    rows = design.rows_as_factor() if few and not design.summarised else None
    if not rows and (rough := _rough_factor(design)):
        coefs, resolved = _components(design, rough, most, GRAM_LIMIT / design.p)
        if resolved:
            return coefs, rough.intercept(coefs)
    factor = rows or design.factor
    coefs, _ = _components(design, factor, most, np.inf)
    return coefs, factor.intercept(coefs)


def _rough_factor(design: Design) -> Factor | None:
    """A factor of an ill-conditioned Gram matrix, with a ridge as small as its rounding.

    It has lost the weak directions, but the first components seldom reach those.
    """
    if design.wide or design.condition <= GRAM_LIMIT:
        return None
    moments, squares = design.moments, design.moments.xx.diagonal()
    root, condition = cholesky(moments.xx, np.where(squares > 0, design.p * EPS * squares, 1))
    if condition == np.inf:
        return None
    target = solve_triangular(root, moments.xy, trans="T")
    return Factor(moments.x_mean, moments.y_mean, root * (squares > 0), target, np.zeros(design.k))


def _components(design: Design, factor: Factor, most: int, limit: float) -> tuple[Array, bool]:
    """The weights, and False if it stopped where a direction's squares cancel beyond ``limit``."""
    rounding = design.rounding(factor)
    X, varies = factor.root, factor.norms > rounding
    steps = np.zeros((most, design.p, design.k))
    for target, residual in enumerate(factor.target.T.copy()):
        gradients, directions = np.empty((2, most, design.p))
        scores = np.empty((most, len(X)))  # X·direction, orthonormal
        for m in range(min(most, len(X))):
            gradient = varies * (residual @ X)
            if (abs(gradient) <= rounding * np.linalg.norm(residual)).all():
                break
            # Gradients are orthogonal in exact arithmetic. Enforcing it stops errors from growing.
            gradient = _orthogonalised(gradient, gradients[:m])[0]
            score, overlaps = _orthogonalised(X @ gradient, scores[:m])
            direction, length = gradient - overlaps @ directions[:m], np.linalg.norm(score)
            if length <= rounding @ abs(direction):
                break
            gradients[m] = gradient / np.linalg.norm(gradient)
            scores[m], directions[m] = score / length, direction / length
            if limit < np.inf and factor.norms**2 @ directions[m] ** 2 > limit:
                return steps, False
            slope = scores[m] @ residual
            residual -= slope * scores[m]
            steps[m, :, target] = slope * directions[m]
    return steps.cumsum(axis=0), True


def _orthogonalised(vector: Array, axes: Array) -> tuple[Array, Array]:
    """A vector less its parts along orthonormal rows, and their sizes: Gram–Schmidt, twice."""
    first = axes @ vector
    vector = vector - first @ axes
    second = axes @ vector
    return vector - second @ axes, first + second
