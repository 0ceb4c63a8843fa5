from fractions import Fraction

import numpy as np
import pytest

from companion._solvers import compensated

exact = np.vectorize(Fraction, otypes=[object])


def test_sums_and_products_keep_their_rounding_errors(rng):
    a, b = rng.standard_normal((2, 200)) * 10 ** rng.uniform(-9, 9, (2, 200))
    assert (exact(compensated.two_sum(a, b)).sum(axis=0) == exact(a) + exact(b)).all()
    assert (exact(compensated.two_product(a, b)).sum(axis=0) == exact(a) * exact(b)).all()


@pytest.mark.parametrize("terms", [3, 10_000])
def test_a_matrix_product_has_about_ninety_bits(rng, terms):
    A, B = rng.uniform(0.5, 1, (2, terms)), rng.uniform(0.5, 1, (terms, 2)) * [1e-9, 1e9]
    product = exact(compensated.split_product(B.T, *compensated.split(A.T, 1))).sum(axis=0).T
    assert abs(product / (exact(A) @ exact(B)) - 1).max() < 2.0**-88
