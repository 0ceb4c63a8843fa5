"""A table of weights that prints what was assumed beneath it."""

from html import escape

import pandas as pd


class Summary(pd.DataFrame):
    """A DataFrame that shows the lines of ``attrs["notes"]`` under its last row."""

    @property
    def _constructor(self) -> "type[Summary]":
        return Summary

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        notes = "<br>".join(escape(note) for note in self.attrs.get("notes", ()))
        return table and f"{table}<p>{notes}</p>"
