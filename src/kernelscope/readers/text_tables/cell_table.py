"""A table of text cells, held as positions in a pool of strings so that work on a string is rarely repeated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelscope.model.dtypes import TEXT
from kernelscope.readers.text_tables.numbers import Codes

_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")


@lru_cache(maxsize=65536)
def split_unit(title: str) -> tuple[str, str]:
    """`("Duration", "us")` for `Duration [us]` and `Duration (us)`."""
    title = title.strip()
    found = _UNIT.search(title)
    return (title[: found.start()].rstrip(), found[1]) if found else (title, "")


@lru_cache(maxsize=65536)
def column_key(title: str) -> str:
    """A title without its unit, case and punctuation: `totaltime`. `Time (%)` keeps its sign, to differ from `Time`."""
    key = re.sub(r"[\W_]", "", split_unit(title)[0].lower())
    return f"{key}%" if key == "time" and "%" in title else key


@dataclass(frozen=True)
class CellTable:
    """Columns are asked for by `column_key`. Of several keys, the first that the table has counts."""

    header: Sequence[str]
    strings: pa.Array
    codes: Codes
    """Rows × columns. Empty cells are 0. Equal cells can have different codes, except on ncu's details page."""
    preamble: str = ""
    """The few lines above the header."""

    @classmethod
    def from_rows(cls, header: Sequence[str], rows: Sequence[Sequence[str]], preamble: str = "") -> "CellTable":
        strings, codes = encode([pa.array(chain.from_iterable(rows), pa.string())])
        return cls(header, strings, codes.reshape(len(rows), len(header)), preamble)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(title) for title in self.header]

    def find(self, *keys: str) -> int | None:
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def has(self, *keys: str) -> bool:
        return self.find(*keys) is not None

    def column(self, *keys: str) -> Codes:
        """An absent column reads as empty cells."""
        position = self.find(*keys)
        return np.zeros(len(self), np.int32) if position is None else self.codes[:, position]

    def text(self, *keys: str) -> pd.Series:
        return pd.Series(self.strings.take(self.column(*keys)), dtype=TEXT)

    def row(self, position: int) -> list[str]:
        return self.strings.take(self.codes[position]).to_pylist()

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "CellTable":
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return replace(self, codes=self.codes[rows])


def encode(arrays: Sequence[pa.Array]) -> tuple[pa.Array, Codes]:
    """The distinct strings, trimmed, and the position of every cell among them. Position 0 is the empty string."""
    kind = pa.large_string() if any(array.type == pa.large_string() for array in arrays) else pa.string()
    pieces = [array if array.type == kind else array.cast(kind) for array in (pa.array([""]), *arrays)]
    encoded = pa.chunked_array(pieces, kind).dictionary_encode()
    strings = encoded.chunks[-1].dictionary
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])[1:]
    trimmed = pc.utf8_trim_whitespace(strings)
    changed = pc.not_equal(pc.binary_length(trimmed), pc.binary_length(strings))
    # Trimming can make two strings equal. ncu pads a few kinds of cell, so look before paying for a second pass.
    tidied = trimmed.filter(changed)
    if len(tidied) and pc.sum(pc.is_in(trimmed, tidied)).as_py() > len(pc.unique(tidied)):
        again = trimmed.dictionary_encode()
        return again.dictionary, again.indices.to_numpy()[codes]
    return trimmed, codes


def number_rows(columns: list[NDArray[Any]]) -> tuple[Codes, NDArray[np.intp]]:
    """Numbers the distinct rows of these columns of codes in order of appearance, and says where each first is."""
    codes = np.zeros(len(columns[0]), np.int64)
    bound = 1
    for column in columns:
        if (column != column[:1]).any():
            size = int(column.max()) + 1
            if bound * size >= 2**63:
                codes, bound = pd.factorize(codes)[0], len(codes)
            codes, bound = codes * size + column, bound * size
    codes = pd.factorize(codes)[0]
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return codes.astype(np.int32), firsts
