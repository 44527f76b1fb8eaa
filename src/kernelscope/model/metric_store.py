"""Quick look-ups in the long metrics table, shared by a Profile and all selections from it."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ids = NDArray[np.int64]


class MetricStore:
    """Wraps a metrics table that is sorted by launch, with launch ids below `launch_count`."""

    def __init__(self, table: pd.DataFrame, launch_count: int) -> None:
        self.table = table
        self._launch_count = launch_count
        self._launch = table["launch"].to_numpy()
        metrics = cast(pd.Categorical, table["metric"].array)
        self._codes, self._names = metrics.codes, metrics.categories
        self._code_of = {name: code for code, name in enumerate(self._names.tolist())}
        self._bounds = np.searchsorted(self._launch, np.arange(launch_count + 1, dtype=self._launch.dtype))
        self._columns: dict[str, NDArray[np.float64]] = {}

    def rows(self, launches: Ids) -> pd.DataFrame:
        if len(launches) == self._launch_count:
            return self.table
        return self.table.take(self._positions(launches)).reset_index(drop=True)

    def names(self, launches: Ids) -> list[str]:
        """The metrics that have a row in any of these launches."""
        # Most launches list the same metrics, so each distinct list is looked at once.
        layouts = {self._codes[start:end].tobytes() for start, end in self._bounds[np.c_[launches, launches + 1]]}
        present = np.zeros(len(self._names), bool)
        present[np.frombuffer(b"".join(layouts), self._codes.dtype)] = True
        return list(self._names[present])

    def values(self, launches: Ids, names: Sequence[str]) -> NDArray[np.float64]:
        """A launches × names matrix, NaN where a launch lacks the metric."""
        uncached = [name for name in dict.fromkeys(names) if name not in self._columns]
        if uncached:
            self._extract(uncached)
        matrix = np.empty((len(names), len(launches)))
        for row, name in zip(matrix, names, strict=True):
            np.take(self._columns[name], launches, out=row)
        return matrix.T

    def _extract(self, names: list[str]) -> None:
        """Caches whole columns, so that recomputing under a filter never scans the table again."""
        codes = np.array([self._code_of.get(name, -1) for name in names])
        matrix = np.full((len(names), self._launch_count), np.nan)
        if (codes >= 0).any():
            slot = np.full(len(self._names), -1, np.int32)
            slot[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
            found = np.flatnonzero((slot >= 0)[self._codes])
            matrix[slot[self._codes[found]], self._launch[found]] = self.table["value"].to_numpy()[found]
        self._columns.update(zip(names, matrix, strict=True))

    def _positions(self, launches: Ids) -> Ids:
        starts = self._bounds[launches]
        lengths = self._bounds[launches + 1] - starts
        return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
