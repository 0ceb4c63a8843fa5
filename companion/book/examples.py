"""The two files that the chapter "Your own data" reads until it is given the reader's."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from companion import datasets


def example_table() -> Path:
    """The diabetes table, with patient numbers and a dozen readings of blood sugar blanked out."""
    patients, progression = datasets.load_diabetes()
    clinic = patients.assign(progression=progression).astype({"sex": int})
    clinic.loc[::37, "glu"] = np.nan
    clinic.insert(0, "patient", [f"P{number:03}" for number in clinic.index])
    return _save(clinic, "clinic.csv")


def example_recording() -> Path:
    """The grasshopper's second recording, with times and a stretch of missing rows."""
    sound, spikes = datasets.load_grasshopper(2, bin_ms=1)
    ear = pd.DataFrame({"seconds": np.arange(len(sound)) / 1000, "sound": sound, "spikes": spikes})
    return _save(ear.drop(index=range(3000, 3300)), "ear.csv")


def _save(table: pd.DataFrame, name: str) -> Path:
    path = Path(_folder().name, name)
    table.to_csv(path, index=False)
    return path


@cache
def _folder() -> TemporaryDirectory:
    """A folder that lasts as long as the kernel, so that no file of the reader's is overwritten."""
    return TemporaryDirectory()
