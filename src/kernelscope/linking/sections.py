"""Files that each hold some sections of the same launches."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from kernelscope.linking.ncu_files import NcuFile
from kernelscope.model import schema
from kernelscope.model.assemble import Report

_PART_OF_A_KERNEL_FOLDER = re.compile(r"ncu\.(section_\w+|details)\.csv", re.IGNORECASE)


def in_a_kernel_folder(file: NcuFile) -> bool:
    return _PART_OF_A_KERNEL_FOLDER.fullmatch(PurePath(file.report.name).name) is not None


def are_sections(file: NcuFile, other: NcuFile) -> bool:
    """Sections measure different things. Two runs of one program measure the same things, and stay two."""
    return not file.measures_much_like(other) or (in_a_kernel_folder(file) and in_a_kernel_folder(other))


def united(parts: Sequence[NcuFile]) -> Report:
    """The first part's report, with the rows of all. Where files disagree on a value, the first wins."""
    fullest = max(parts, key=lambda part: len(part.fingerprints))
    positions = {key: position for position, key in enumerate(fullest.fingerprints)}
    moves = [np.array([positions[key] for key in part.fingerprints]) for part in parts]

    def merged(table: schema.Table) -> pd.DataFrame:
        frames = [part.report[table] for part in parts]
        if table is schema.LAUNCHES:
            return pd.concat(frames).groupby(np.concatenate(moves)).first()
        rows = table.stack(frames)
        if table.key == "launch" and len(rows):
            moved = [move[frame["launch"].to_numpy()] for move, frame in zip(moves, frames, strict=True) if len(frame)]
            rows = rows.assign(launch=np.concatenate(moved))
        return rows.drop_duplicates(table.identity or None)

    held = dict.fromkeys(name for part in parts for name in part.report.tables)
    return parts[0].report.but(**{name: merged(schema.TABLES[name]) for name in held})
