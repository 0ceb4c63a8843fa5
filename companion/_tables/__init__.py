"""The one reader of tables: arrays, data frames, formulas and fitted models.

``read_table`` reads the arguments of an estimator's ``fit``. ``read_model`` reads those of
``diagnose``, which may also name columns, have missing values, or be a formula or a fitted model.
Both return a ``Table``, in which every predictor is a block of numeric columns.
"""

from companion._tables.coding import Predictor, recode
from companion._tables.model import Model, read_model
from companion._tables.table import Table, pair_rows, read_table

__all__ = ["Model", "Predictor", "Table", "pair_rows", "read_model", "read_table", "recode"]
