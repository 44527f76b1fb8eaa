"""The tables of an nsys export as typed columns, without a Python object for each cell."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelscope.model.dtypes import TEXT

ACTIVITY = "CUPTI_ACTIVITY_KIND_"
THREAD_BITS = 24
"""A global thread id is the global process id, with the thread's own id in these low bits."""

_MISSING = -(2**63) + 1
_BATCH_ROWS = 2**14


class Database:
    """Tables and columns come and go between versions of nsys, and with what was traced. Absent ones read as empty."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def table(self, name: str, integers: Sequence[str], texts: Sequence[str] = (), where: str = "1") -> pd.DataFrame:
        """SQLite lets any cell hold any type. One of another type than its column's is missing."""
        present = self._columns(name)
        stored = [column for column in integers if column in present]
        picks = [f"CASE typeof([{column}]) WHEN 'integer' THEN [{column}] ELSE {_MISSING} END" for column in stored]
        count = self._connection.execute(f"SELECT count(*) FROM {name} WHERE {where}").fetchone()[0] if present else 0
        cells = chain.from_iterable(self._rows(name, picks, where)) if picks else ()
        matrix = np.fromiter(cells, np.int64, count * len(picks)).reshape(count, len(picks))
        values = {column: matrix[:, position].copy() for position, column in enumerate(stored)}
        columns = {column: _nullable(values.get(column, np.full(count, _MISSING))) for column in integers}
        for column in texts:
            columns[column] = self._texts(name, column, where) if column in present else pd.array([None] * count, TEXT)
        return pd.DataFrame(columns, copy=False)

    def extent(self, name: str, column: str) -> tuple[int, int, int]:
        """How many integers a column has, the least of them and the greatest."""
        if column not in self._columns(name):
            return 0, 0, 0
        figures = f"count(*), coalesce(min([{column}]), 0), coalesce(max([{column}]), 0)"
        return self._connection.execute(f"SELECT {figures} FROM {name} WHERE typeof([{column}]) = 'integer'").fetchone()

    def text(self, ids: pd.Series) -> pd.Series:
        """The strings that these ids stand for."""
        positions = self._strings.index.get_indexer(pd.Index(ids.to_numpy(np.int64, na_value=_MISSING)))
        return pd.Series(self._strings.array.take(positions, allow_fill=True), ids.index)

    @cached_property
    def _strings(self) -> pd.Series:
        strings = self.table("StringIds", ["id"], ["value"]).dropna().drop_duplicates("id")
        return pd.Series(strings["value"].array, strings["id"].to_numpy(np.int64))

    def _columns(self, name: str) -> set[str]:
        return {row[1] for row in self._connection.execute(f"PRAGMA table_info({name})")}

    def _rows(self, name: str, picks: Sequence[str], where: str) -> sqlite3.Cursor:
        # Through an index that the user has added, each query could give the rows in another order.
        return self._connection.execute(f"SELECT {', '.join(picks)} FROM {name} NOT INDEXED WHERE {where}")

    def _texts(self, name: str, column: str, where: str) -> pd.api.extensions.ExtensionArray:
        rows = self._rows(name, [f"CASE typeof([{column}]) WHEN 'text' THEN CAST([{column}] AS BLOB) END"], where)
        batches: Iterator[list[tuple[bytes]]] = iter(lambda: rows.fetchmany(_BATCH_ROWS), [])
        arrays = [_decoded(list(chain.from_iterable(batch))) for batch in batches]
        return pd.array(pa.chunked_array(arrays, pa.large_string()).combine_chunks(), TEXT)


def _decoded(cells: list[bytes]) -> pa.Array:
    try:
        return pa.array(cells, pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:  # a program may give its ranges any bytes
        return pa.array([cell and cell.decode("utf-8", "replace") for cell in cells], pa.large_string())


def _nullable(values: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.IntegerArray(values, values == _MISSING)


def process_id(global_ids: pd.Series) -> pd.Series:
    """The system's number for a process, from its global id or one of its threads'."""
    return global_ids // 2**THREAD_BITS % 2**THREAD_BITS


def thread_id(global_ids: pd.Series) -> pd.Series:
    return global_ids % 2**THREAD_BITS
