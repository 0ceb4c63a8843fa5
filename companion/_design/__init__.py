"""Designs: what solvers see in place of raw data."""

from companion._design.base import Block, Design
from companion._design.derived import ScaledDesign, StackedDesign
from companion._design.lagged import LaggedDesign
from companion._design.summaries import GRAM_LIMIT, Factor, Moments
from companion._design.table import TableDesign, design_of, table_design
from companion._design.terms import Columns, Term

__all__ = [
    "GRAM_LIMIT",
    "Block",
    "Columns",
    "Design",
    "Factor",
    "LaggedDesign",
    "Moments",
    "ScaledDesign",
    "StackedDesign",
    "TableDesign",
    "Term",
    "design_of",
    "table_design",
]
