"""What stands above the rows of each nvprof table: the process and a row of units."""

import re
from dataclasses import replace

import numpy as np

from kernelscope.readers.text_tables.cell_table import CellTable, split_unit

KILOBYTE = 1024

_PROCESS = re.compile(r"==(\d{1,18})==")


def with_units(table: CellTable, name_key: str) -> CellTable:
    """Moves the row of units into the titles."""
    filled = np.flatnonzero(table.codes[:10].any(axis=1))
    if not len(filled) or table.column(name_key)[filled[0]]:
        return table
    pairs = zip(table.header, table.row(filled[0]), strict=True)
    header = [f"{title} ({unit})" if unit and not split_unit(title)[1] else title for title, unit in pairs]
    return replace(table, header=header, codes=table.codes[filled[0] + 1 :])


def process_id(table: CellTable) -> int | None:
    found = _PROCESS.findall(table.preamble)
    return int(found[-1]) if found else None
