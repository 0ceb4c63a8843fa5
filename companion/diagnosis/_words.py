"""Numbers and sums as a reader would write them."""

import sys
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from companion.inference import FTest

_MOST_TERMS = 10
_PLAIN = {"≈": "~", "−": "-", "·": "*", "×": "x", "²": "2", "…": "...", "∞": "inf"}


def number(value: float, digits: int = 3, *, trim: bool = False) -> str:
    """A number to some significant digits; ``trim`` leaves out trailing zeros."""
    if not np.isfinite(value):
        return "" if np.isnan(value) else "∞"
    if 10 ** (digits - 1) <= abs(float(f"{value:.{digits}g}")) < 1e7:
        return f"{value:,.0f}"
    text = f"{value:.{digits}g}" if trim or not value else f"{value:#.{digits}g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def interval(estimate: float, lower: float, upper: float) -> tuple[str, str]:
    """An estimate and its limits, with enough digits to tell them apart."""
    ratio = abs(estimate) / (upper - lower) if upper > lower and estimate else 1
    digits = int(np.clip(np.ceil(np.log10(ratio)) + 1, 3, 6))
    limits = "" if np.isnan(lower) else f"{number(lower, digits)} to {number(upper, digits)}"
    return number(estimate, digits), limits


def signed_sum(terms: Sequence[tuple[float | None, str]], exact: bool) -> str:
    """``2·a − b + 3``. A constant has an empty name, and a coefficient of None is left out."""
    parts = []
    for coefficient, name in terms:
        size = 1.0 if coefficient is None else abs(coefficient)
        text = number(size, 6, trim=True) if exact else number(size)
        if name:
            text = name if coefficient is None or text == "1" else f"{text}·{name}"
        parts.append(f"{'−' if coefficient is not None and coefficient < 0 else '+'} {text}")
    if len(parts) > _MOST_TERMS:
        hidden = len(parts) - _MOST_TERMS + 2
        parts[_MOST_TERMS - 3 : -1] = [f"+ … ({hidden:,} more terms)"]
    whole = " ".join(parts)
    return whole[2:] if whole[0] == "+" else f"−{whole[2:]}"


def count(amount: int, noun: str, plural: str = "") -> str:
    """``1 row``, ``1,200 rows``."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def figures(test: FTest) -> str:
    """``F = 6.52, p < 0.001``."""
    return f"F = {number(test.statistic)}, {p_value(test.p)}"


def p_value(p: float) -> str:
    """``p = 0.031``, ``p < 0.001``."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def shorten(names: Sequence[Hashable], longest: int) -> list[str]:
    """Names on one line and of limited length. The cut spares what tells them apart."""
    texts, half, third = [" ".join(str(name).split()) for name in names], longest // 2, longest // 3
    short = [t if len(t) <= longest else f"{t[: half - 1]}…{t[-half:]}" for t in texts]
    alike = defaultdict(list)
    for j, cut in enumerate(short):
        alike[cut].append(j)
    for places in alike.values():
        if len(different := {texts[j] for j in places}) > 1:
            agree = [len(set(letters)) == 1 for letters in zip(*different, strict=False)]
            start = [*agree, False].index(False) - third // 2
            cuts = {t: f"{t[: third - 2]}…{t[start : start + 2 * third]}…" for t in different}
            for j in places:
                short[j] = cuts[texts[j]] if len({*cuts.values()}) == len(cuts) else texts[j]
    return short


def printable(text: str) -> str:
    """The text in the characters that the console has, which on Windows may be few."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for symbol, plain in _PLAIN.items():
        if not symbol.encode(encoding, "ignore"):
            text = text.replace(symbol, plain)
    return text.encode(encoding, "backslashreplace").decode(encoding)
