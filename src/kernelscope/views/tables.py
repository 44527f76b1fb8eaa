"""A DataFrame as a table block, column by column. `static/table.js` draws it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from kernelscope.views.blocks import legend
from kernelscope.views.payloads import Legend, MixColumn, MixPart, Table, TextStyle, ValueColumn, Vector
from kernelscope.views.state import Parameter, Query

WHOLE_HEIGHT = "max(320px, var(--room) - 112px)"
HALF_HEIGHT = "390px"

_SHARE_DECIMALS = 3
_LEGEND_ABOVE = 0.02


@dataclass(frozen=True)
class Column:
    """Shows the frame's column `key`. `tips`, `tones` and `units` name further columns, with a value for each row."""

    key: str
    title: str
    unit: str | None = None
    """As for `format_quantity`, or `id`, `×`, or `+` and a unit for a signed change. None for text."""
    style: TextStyle | None = None
    """For text: `name`, `path`, `long` and `code` are cut to fit, and `wrap` takes more lines."""
    bar: bool = False
    whole: float | None = None
    """What fills a bar, if not 100% or the column's largest value."""
    help: str | None = None
    tips: str | None = None
    tones: str | None = None
    units: str | None = None
    arrows: str | None = None
    """For a pair of names, the column that says where the arrow between them is. A name may hold one of its own."""
    labels: Mapping[str, str] | None = None
    colours: Mapping[str, str] | None = None
    saved: str | None = None
    """The column that a download has in this place, since scripts read it by position. This one then comes last."""

    def encode(self, frame: pd.DataFrame) -> ValueColumn:
        values = frame[self.key]
        whole = self.whole or {"%": 100, "share": 1}.get(self.unit or "")
        return ValueColumn(
            key=self.key,
            title=self.title,
            unit=self.unit,
            style=self.style,
            help=self.help,
            values=vector(values.map(dict(self.labels)).fillna(values) if self.labels else values),
            bar=(whole or _largest(values)) if self.bar else None,
            saved=(self.saved, vector(frame[self.saved])) if self.saved else None,
            tips_key=self.tips,
            tips=vector(frame[self.tips]) if self.tips else None,
            tones=vector(frame[self.tones]) if self.tones else None,
            units=vector(frame[self.units]) if self.units else None,
            arrows=vector(frame[self.arrows]) if self.arrows else None,
            colours=vector(values.map(dict(self.colours))) if self.colours else None,
        )


@dataclass(frozen=True)
class Mix:
    """A stacked bar in each row. `shares` has the frame's index and a column for each part."""

    title: str
    shares: pd.DataFrame
    labels: Mapping[str, str]
    colours: Mapping[str, str]

    def encode(self, frame: pd.DataFrame) -> MixColumn:
        shares = self.shares.reindex(frame.index).astype(float).round(_SHARE_DECIMALS)
        parts = [
            MixPart(label=self.labels.get(part, part), colour=self.colours[part], values=vector(shares[part]))
            for part in shares.columns[(shares > 0).any()]
        ]
        return {"title": self.title, "parts": parts}


def table(
    frame: pd.DataFrame,
    columns: Sequence[Column | Mix | None],
    *,
    links: Mapping[Parameter[Any], str] | None = None,
    go: Query | None = None,
    chosen_by: Parameter[Any] | None = None,
    chosen_among: str | None = None,
    height: str = "",
    download: str = "",
    depths: str | None = None,
) -> Table:
    """A click on a row sets `go`, and each parameter in `links` to that row's value in the column it names.

    Rows that agree with the state in `chosen_by` are marked; `chosen_among` names a column of several such
    values, one to a line. `download` names a CSV file and adds the search box. `depths` names a column that makes the
    rows a tree.
    """
    return {
        "kind": "table",
        "rows": len(frame),
        "columns": [column.encode(frame) for column in columns if column],
        "links": {parameter.name: vector(frame[key]) for parameter, key in (links or {}).items()},
        "go": go,
        "chosen_by": chosen_by.name if chosen_by else None,
        "chosen_among": vector(frame[chosen_among]) if chosen_among else None,
        "height": height,
        "download": download,
        "depths": frame[depths].tolist() if depths else None,
    }


def legends(shown: Table) -> Iterator[Legend]:
    """One for each column of stacked bars, of the parts that are wide enough to see."""
    for column in shown["columns"]:
        if "parts" in column:
            parts = cast(MixColumn, column)["parts"]
            visible = [part for part in parts if np.any(np.array(part["values"], float) > _LEGEND_ABOVE)]
            yield legend({part["label"]: part["colour"] for part in visible})


def with_values(frame: pd.DataFrame, *columns: Column) -> list[Column]:
    """The columns that have a value in any row."""
    return [column for column in columns if column.key in frame and frame[column.key].notna().any()]


def _largest(values: pd.Series) -> float:
    largest = values.astype(float).abs().max()
    return float(largest) if 0 < largest < np.inf else 1.0


def vector(values: pd.Series) -> Vector:
    """Numbers as a list. Text as codes into its distinct values, since long names repeat."""
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        finite = np.isfinite(numbers)
        whole = np.where(finite & (np.abs(numbers) < 2**53), numbers, 0).astype(np.int64)
        listed = (whole if (whole == numbers)[finite].all() else numbers).astype(object)
        listed[~finite] = None
        return listed.tolist()
    if values.dtype == object and any(isinstance(value, float) and value == value for value in values):
        return [value if value == value and value not in (np.inf, -np.inf) else None for value in values]
    codes, levels = pd.factorize(values)
    return {"codes": codes.tolist(), "levels": [str(level) for level in levels]}
