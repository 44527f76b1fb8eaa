"""Folds away the cells that every row of a launch repeats on ncu's details page, which are most of the file."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_CELL_BREAK = b'","'
_ID_BYTES = 8
_LEAST_LINES_PER_LAUNCH = 6


class Folded(NamedTuple):
    body: bytes
    """The lines, each with a position in `heads` as its first cell in place of the repeated ones."""
    heads: list[bytes]


def fold(data: bytes, starts: NDArray[np.int64], repeated: int) -> Folded | None:
    """Takes the first `repeated` cells off the lines at `starts`. None if they are not laid out as ncu does it.

    A line that is no row, such as the rest of a rule's text, stays as it is.
    """
    begins, ends = starts[:-1], starts[1:]
    view = np.frombuffer(data, np.uint8)
    openings = view[np.minimum(begins[:, None] + np.arange(_ID_BYTES), ends[:, None] - 1)].view(np.uint64)[:, 0]
    is_first = np.append(True, openings[1:] != openings[:-1])
    firsts = np.flatnonzero(is_first)
    if len(firsts) * _LEAST_LINES_PER_LAUNCH > len(begins):
        return None
    heads = [_head(data[start:end], repeated) for start, end in zip(begins[firsts], ends[firsts], strict=True)]
    launch = np.cumsum(is_first) - 1
    splits = np.minimum(begins + np.array([len(head) for head in heads])[launch], ends)
    # An array over the file's own bytes, whose items are each line's head and then its tail.
    offsets = np.append(np.column_stack([begins, splits]), ends[-1])
    pieces = pa.Array.from_buffers(
        pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )
    as_before = pc.equal(pieces[2:], pieces[:-2]).to_numpy(zero_copy_only=False)[::2]
    if not any(heads) or not (as_before | is_first[1:]).all():
        return None
    tags = pa.array([b"%d," % position if head else b"" for position, head in enumerate(heads)], pa.large_binary())
    tails = pieces.take(np.arange(1, len(pieces), 2))
    lines = pc.binary_join_element_wise(tags.take(launch), tails, pa.scalar(b"", pa.large_binary()))
    return Folded(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes(), heads)


def _head(line: bytes, repeated: int) -> bytes:
    """With the comma after it. Empty for a line with fewer cells."""
    *cells, rest = line.split(_CELL_BREAK, repeated)
    return line[: -len(rest) - 1] if len(cells) == repeated and line.startswith(b'"') else b""
