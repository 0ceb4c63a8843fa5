"""Intervals, bands, contrasts and tests, all computed from an ``Estimate`` (chapter 12)."""

from companion.inference._contrasts import ContrastMixin, combination, per_target_result
from companion.inference._estimate import Estimate, FTest, Interval
from companion.inference._influence import DecidingRow
from companion.inference._least_squares import LeastSquaresEstimate
from companion.inference._noise import Noise, NoiseModels, assess_noise, check_errors

__all__ = [
    "ContrastMixin",
    "DecidingRow",
    "Estimate",
    "FTest",
    "Interval",
    "LeastSquaresEstimate",
    "Noise",
    "NoiseModels",
    "assess_noise",
    "check_errors",
    "combination",
    "per_target_result",
]
