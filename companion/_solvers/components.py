"""Least squares within a few directions: principal components, or partial least squares.

With ``X = U·S·Vᵀ``, principal component regression keeps the first m terms of

    w = Σₖ vₖ·⟨uₖ, y⟩/sₖ.

Partial least squares lets y choose the directions. Each new one is ``Xᵀe``, the covariance of the
columns with the residual e of the fit so far, and w is least squares within the first m of them.
"""

import numpy as np

from companion._design import Design, Factor
from companion._solvers.spectrum import Spectrum
from companion._types import Array


def principal_fits(spectrum: Spectrum, counts: Array) -> Array:
    """The weights (fits, p, k) on the leading components. ``counts`` is (fits, k) or (fits, 1)."""
    kept = np.arange(len(spectrum.squares)) < counts[:, :, None]
    return spectrum.weights(kept * (spectrum.products.T / spectrum.squares))


def partial_least_squares(design: Design, factor: Factor, most: int) -> Array:
    """The weights (most, p, k) with 1, 2, …, ``most`` components, each target with its own.

    The design's factor stands in for the rows: it has the same inner products. Once a target has
    reached least squares, further components leave its weights as they are.
    """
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
            slope = scores[m] @ residual
            residual -= slope * scores[m]
            steps[m, :, target] = slope * directions[m]
    return steps.cumsum(axis=0)


def _orthogonalised(vector: Array, axes: Array) -> tuple[Array, Array]:
    """A vector less its parts along orthonormal rows, and their sizes: Gram–Schmidt, twice."""
    first = axes @ vector
    vector = vector - first @ axes
    second = axes @ vector
    return vector - second @ axes, first + second
