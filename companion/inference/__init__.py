"""Intervals, bands, contrasts and tests, all computed from an ``Estimate``."""

from companion.inference._estimate import Estimate, Interval

__all__ = ["Estimate", "Interval"]
