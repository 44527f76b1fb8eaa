"""Folds ncu's details page into its few distinct pieces, so that only those need to be split into cells.

A row is an ID, a head that the rows of a launch share, a label that launches share, and a last cell.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelscope.readers.text_tables.numbers import Codes
from kernelscope.readers.text_tables.threads import MOST_THREADS, map_pieces

Offsets = NDArray[np.int64]

PLACEHOLDER = "\0"
"""Stands for a row's last cell. Decoding leaves no such character in a file."""

_CELL_BREAK = b'","'
_QUOTE, _COMMA = b'",'
_ID_BYTES = 8
_ENDING_BYTES = 32
_LEAST_ROWS_PER_HEAD = 6


class Folded(NamedTuple):
    ids: pa.Array
    """Of each launch."""
    heads: list[bytes]
    head_of_launch: Codes
    rows_of_launch: Offsets
    tails: pa.Array
    """What follows the head, as whole lines."""
    tail_of_row: Codes
    last_cells: pa.Array
    """Of each row, for the `PLACEHOLDER` in its tail."""


def fold(data: bytes, starts: Offsets, repeated: int) -> Folded | None:
    """`repeated` counts the cells of the ID and the head. None if the lines are not laid out as ncu does it.

    A line that is no row, such as the rest of a rule's text, stays in the tail before it.
    """
    view = np.frombuffer(data, np.uint8)
    begins = starts[:-1][starts[:-1] < starts[-1] - _ID_BYTES]
    openings = _windows(view, begins, _ID_BYTES)
    is_row = (openings[:, 0] == _QUOTE) & (openings[:, 1] - ord("0") < 10)
    if not is_row[:1].any():
        return None
    begins, openings = begins[is_row], openings.view(np.uint64)[is_row, 0]
    ends = np.append(begins[1:], starts[-1])
    is_first = np.append(True, openings[1:] != openings[:-1])
    firsts, launch = np.flatnonzero(is_first), (np.cumsum(is_first) - 1).astype(np.int32)
    id_lengths = (_windows(view, begins[firsts] + 1, _ID_BYTES) == _QUOTE).argmax(axis=1)
    head_starts = begins + id_lengths[launch] + len(_CELL_BREAK)
    last_starts, last_ends = np.hstack(map_pieces(partial(_last_cells, view), np.array_split(ends, MOST_THREADS)))
    if not id_lengths.all() or (last_starts < head_starts).any() or (view[head_starts[firsts] - 1] != _COMMA).any():
        return None

    fronts, head_of_launch = _distinct(data, head_starts[firsts], last_starts[firsts])
    if len(fronts) * _LEAST_ROWS_PER_HEAD > len(begins):
        return None
    heads = [_head(front, repeated - 1) for front in fronts.to_pylist()]
    head_ends = head_starts + np.array([len(head) for head in heads])[head_of_launch][launch]
    if not all(heads) or (head_ends > last_starts).any():
        return None

    steps: list[Callable[[], Any]] = [
        lambda: _distinct(data, head_ends, last_starts),
        lambda: _as_before(data, head_starts, head_ends),
        lambda: _texts(data, last_starts, last_ends),
    ]
    (labels, tail_of_row), as_before, last_cells = map_pieces(lambda step: step(), steps)
    if not (as_before | is_first[1:]).all():
        return None
    ids = _texts(data, begins[firsts] + 1, head_starts[firsts] - 2)
    return Folded(
        ids, heads, head_of_launch, np.diff(firsts, append=len(begins)), _closed(labels), tail_of_row, last_cells
    )


def _windows(view: NDArray[np.uint8], starts: Offsets, size: int) -> NDArray[np.uint8]:
    """The bytes at each of `starts`, fetched as one item each, which is several times as fast as a row of them."""
    items = np.ndarray(len(view) - size + 1, f"V{size}", view.data, strides=1)
    return items[starts].view(np.uint8).reshape(-1, size)


def _last_cells(view: NDArray[np.uint8], ends: Offsets) -> Offsets:
    """The start and end of each row's last cell, within its quotes. One that is long or odd stays in the tail."""
    endings = _windows(view, ends - _ENDING_BYTES, _ENDING_BYTES)
    # Bit n of each mask is the nth byte from the row's end.
    quotes, commas = (np.packbits(endings == byte).view(">u4").astype(np.uint32) for byte in (_QUOTE, _COMMA))
    closers = 1 + (commas >> 1 & 1)
    earlier = quotes >> (closers + 1)
    _, trailing_zeros = np.frexp((earlier & -earlier) - 1)  # The exponent is the number's length in bits.
    openers = closers + 1 + trailing_zeros
    sound = (quotes >> closers & commas >> (openers + 1) & quotes >> (openers + 2) & 1).astype(bool)
    sound &= endings[:, -1] == ord("\n")
    return np.where(sound, [ends - openers, ends - closers - 1], ends)


def _spans(data: bytes, starts: Offsets, ends: Offsets) -> pa.Array:
    """An array over the file's own bytes: each span, and then a null for what lies before the next."""
    offsets = np.append(np.column_stack([starts, ends]), ends[-1])
    every_other = b"\x55" * (len(starts) // 4 + 1)
    return pa.Array.from_buffers(
        pa.large_binary(), len(offsets) - 1, list(map(pa.py_buffer, (every_other, offsets, data)))
    )


def _texts(data: bytes, starts: Offsets, ends: Offsets) -> pa.Array:
    return _spans(data, starts, ends).take(np.arange(len(starts)) * 2).view(pa.large_string())


def _distinct(data: bytes, starts: Offsets, ends: Offsets) -> tuple[pa.Array, Codes]:
    encoded = _spans(data, starts, ends).dictionary_encode()
    return encoded.dictionary, encoded.indices.drop_null().to_numpy()


def _as_before(data: bytes, starts: Offsets, ends: Offsets) -> NDArray[np.bool_]:
    spans = _spans(data, starts, ends)
    return pc.equal(spans[2:], spans[:-2]).drop_null().to_numpy(zero_copy_only=False)


def _closed(tails: pa.Array) -> pa.Array:
    ending, nothing = (pa.scalar(text.encode(), pa.large_binary()) for text in (f'{PLACEHOLDER}"\n', ""))
    return pc.binary_join_element_wise(tails, pc.if_else(pc.ends_with(tails, '","'), ending, nothing), nothing)


def _head(line: bytes, cells: int) -> bytes:
    """With the comma after it. Empty for a line with fewer cells."""
    *found, rest = line.split(_CELL_BREAK, cells)
    return line[: -len(rest) - 1] if len(found) == cells and line.startswith(b'"') else b""
