"""Groups and times reach the design, and follow its rows."""

import numpy as np
import pandas as pd
import pytest

from companion._design import table_design

DAYS = pd.to_datetime(["2020-03-01", "2020-01-01", "2020-02-01", "2020-01-01"])


@pytest.mark.parametrize(
    "index",
    [DAYS, DAYS.to_period("M"), DAYS - DAYS[0], pd.MultiIndex.from_arrays([list("aabb"), DAYS])],
)
def test_groups_and_times_follow_the_rows(index):
    X = pd.DataFrame({"x": [1.0, 2, 4, 8]}, index)
    design, _ = table_design(X, np.arange(4), groups=list("zyzx"))
    assert design.times.tolist() == [2, 0, 1, 0]
    assert design.groups.tolist() == [2, 1, 2, 0]
    part = design.take(np.array([0, 2, 3])).take(slice(1, None))
    assert (part.times.tolist(), part.groups.tolist()) == ([1, 0], [2, 0])


def test_other_indexes_are_not_times():
    assert table_design(pd.DataFrame({"x": [1.0, 2]}), [1, 2])[0].times is None
