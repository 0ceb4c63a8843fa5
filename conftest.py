"""Settings shared by the unit tests, the doctests and the README's example."""

import os

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import companion as cp
from companion.book import STRICT

os.environ[STRICT] = "1"  # a chapter fails where it differs from its text
os.environ["TQDM_DISABLE"] = "1"  # in the chapters' kernels: tqdm has been imported here already
plt.switch_backend("agg")
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _surroundings(doctest_namespace):
    """Give the docstring examples their imports, and leave no figure or style behind."""
    doctest_namespace.update(cp=cp, np=np, pd=pd)
    with plt.rc_context():
        yield
    plt.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
