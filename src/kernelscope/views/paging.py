"""Tables that are too long to send: Python sorts and searches them, and the page asks for the rows in view.

It works on the table as the browser would get it, so a long table and a short one show the same. `static/rows.js` has
the browser's rules, which these must match.
"""

import re
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from kernelscope.views.cache import ResultCache
from kernelscope.views.payloads import Block, Paged, RowQuery, Table, Texts, Vector

PAGED_ABOVE = 5_000
PAGE_ROWS = 60

_DIGITS_COMPARED = 20
_ORDERS_KEPT = 4
_VECTORS = ("values", "tips", "tones", "units", "arrows", "colours")

Rows = npt.NDArray[np.intp]


def first_pages(blocks: list[Block]) -> list[Block]:
    """The blocks, with each long table cut to its first page. A tree is sent whole."""
    tables = [block for block in blocks if block["kind"] == "table"]
    cut = {
        id(table): first_page(table, table["rows"], place)
        for place, table in enumerate(tables)
        if table["rows"] > PAGED_ABOVE and not table["depths"]
    }
    return [cut.get(id(block), block) for block in blocks]


def first_page(table: Table, total: int, place: int = 0) -> Table:
    """`table` begins as one of `total` rows does, which is at `place` among its card's tables."""
    return _with_rows(table, list(range(PAGE_ROWS)), Paged(table=place, total=total, matching=total))


class LongTable:
    def __init__(self, table: Table, place: int) -> None:
        self._table, self._place = table, place
        self._orders = ResultCache(_ORDERS_KEPT)

    def rows(self, query: RowQuery) -> Table:
        arranged = query["search"], query["sort"], query["descending"]
        order = self._orders.get(arranged, lambda: self._arranged(*arranged))
        paged = Paged(table=self._place, total=self._table["rows"], matching=len(order))
        return _with_rows(self._table, order[query["start"] :][: query["count"]].tolist(), paged)

    def _arranged(self, search: str, sort: str, descending: bool) -> Rows:
        rows = self._matching(search.lower().split())
        column: Any = next((column for column in self._table["columns"] if column["title"] == sort), {})
        if "values" not in column:
            return rows
        ranks = _ranks(column["values"])[rows]
        return rows[np.argsort(-ranks if descending else ranks, kind="stable")]  # NaN comes last

    def _matching(self, words: list[str]) -> Rows:
        found = np.zeros((len(words), self._table["rows"]), bool)
        for texts in self._searched() if words else ():
            levels, codes = [level.lower() for level in texts["levels"]], np.array(texts["codes"])
            for hits, word in zip(found, words, strict=True):
                hits |= np.array([*(word in level for level in levels), False])[codes]
        return np.flatnonzero(found.all(axis=0))

    def _searched(self) -> Iterator[Texts]:
        for column in cast(list[dict[str, Any]], self._table["columns"]):
            for vector in (column.get("values"), column.get("tips"), column.get("saved") and column["saved"][1]):
                if isinstance(vector, dict):
                    yield cast(Texts, vector)


def _ranks(vector: Vector) -> npt.NDArray[np.float64]:
    """Numbers in the order of the values, and NaN where there is none."""
    if isinstance(vector, dict):
        return np.append(_ranks(list(vector["levels"])), np.nan)[vector["codes"]]
    if not any(isinstance(value, str) for value in vector):
        return np.array(vector, float)
    keys = [None if value is None else _sort_key(value) for value in vector]
    ranks = {key: rank for rank, key in enumerate(sorted({key for key in keys if key is not None}))}
    return np.array([np.nan if key is None else ranks[key] for key in keys], float)


def _sort_key(value: float | str) -> tuple[bool, float | bytes]:
    if not isinstance(value, str):
        return False, value
    padded = re.sub("[0-9]+", lambda digits: digits[0].zfill(_DIGITS_COMPARED), value.lower())
    return True, padded.encode("utf-16-be", "surrogatepass")  # as JavaScript compares text


def _with_rows(table: Table, rows: list[int], paged: Paged) -> Table:
    def narrowed(column: Any) -> Any:
        if "parts" in column:
            return column | {"parts": [narrowed(part) for part in column["parts"]]}
        saved = {"saved": (column["saved"][0], _taken(column["saved"][1], rows))} if column.get("saved") else {}
        return column | {key: _taken(column[key], rows) for key in _VECTORS if column.get(key)} | saved

    return {
        **table,
        "rows": len(rows),
        "columns": [narrowed(column) for column in table["columns"]],
        "links": {name: _taken(vector, rows) for name, vector in table["links"].items()},
        "chosen_among": _taken(table["chosen_among"], rows) if table["chosen_among"] else None,
        "paged": paged,
    }


def _taken(vector: Vector, rows: list[int]) -> Vector:
    if isinstance(vector, list):
        return [vector[row] for row in rows]
    codes = [vector["codes"][row] for row in rows]
    used = {code: position for position, code in enumerate(dict.fromkeys(code for code in codes if code >= 0))}
    return {"codes": [used.get(code, -1) for code in codes], "levels": [vector["levels"][code] for code in used]}
