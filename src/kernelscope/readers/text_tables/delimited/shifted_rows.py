"""Mends ncu's summary CSV, in which a metric without data shifts every later cell of its section."""

import re
from collections.abc import Iterable, Iterator

from kernelscope.readers.text_tables.delimited.row_splitting import split_line

_FIRST_CELL_AGAIN = re.compile(rb'(?m)^("[^"\n]*"),(?:.*,\1,|.*",$)')


def realigned(body: bytes, width: int, identity: int) -> bytes | None:
    """None if no row looks shifted. `identity` is the number of cells before the metric's name.

    For such a metric ncu prints only the identity, and goes on breaking lines after every `width` cells.
    """
    if not _FIRST_CELL_AGAIN.search(body):
        return None
    return "".join(f"{line}\n" for line in _lines(body.decode().split("\n"), width, identity)).encode()


def _lines(lines: Iterable[str], width: int, identity: int) -> Iterator[str]:
    pending: list[str] = []
    for line in lines:
        cells, complete = split_line(line.removesuffix(","), ",")
        ends_section = len(cells) < width and line.endswith('",')
        lacks_metric = cells[identity : identity + 1] == cells[:1] != [""] or (ends_section and len(cells) == identity)
        if not (complete and any(cells) and (len(cells) == width or ends_section) and (pending or lacks_metric)):
            pending = []
            yield line
            continue
        pending += cells
        while len(pending) > identity and (pending[identity] == pending[0] or len(pending) >= width):
            if pending[identity] == pending[0]:
                del pending[:identity]
            else:
                yield ",".join('"' + cell.replace('"', '""') + '"' for cell in pending[:width])
                del pending[:width]
        if ends_section:
            pending = []
