"""Where an inline formula may break."""

import pytest

from book_site.formulas import pieces


@pytest.mark.parametrize(
    "expected",
    [
        ["a = b"],
        [r"\lVert u\rVert^2 ={}", r" \lVert v\rVert^2 +{}", " w"],
        [r"\hat w_1 \approx{}", r" -\frac{a + b}{c = d}"],
        [r"\left\lVert a - b\right\rVert \le{}", " (c - d)^2"],
        [r"X^+ y_{\text{new}} \not= \langle a + b, c\rangle"],
    ],
)
def test_only_signs_outside_all_brackets_end_a_piece(expected):
    assert pieces("".join(expected).replace("{}", "")) == expected
