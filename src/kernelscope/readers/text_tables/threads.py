"""Spreads work that Arrow and NumPy do without the interpreter's lock over a few threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MOST_THREADS = 4


def map_pieces(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    if len(pieces) == 1:
        return [work(pieces[0])]
    with ThreadPoolExecutor(min(pa.cpu_count(), MOST_THREADS)) as pool:
        return list(pool.map(work, pieces))
