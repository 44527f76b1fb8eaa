"""The SQLite export of an Nsight Systems trace."""

import sqlite3
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.nsys.database import Database
from kernelscope.readers.nsys.gpu_side import read_launches, read_transfers
from kernelscope.readers.nsys.host_side import read_calls, read_stream_waits
from kernelscope.readers.nsys.ranges import ranges_around, read_ranges
from kernelscope.readers.nsys.samples import read_samples
from kernelscope.readers.traces.calls import calls_of
from kernelscope.readers.traces.gpu_work import YEAR_2000_NS, notes_on_launches

MAGIC = b"SQLite format 3\0"

_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")


def read_sqlite(file: InputFile) -> Report:
    with file.as_file(".sqlite") as path:
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
                return _read(Database(connection), file.path)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise problems.DATABASE_DAMAGED.refusal(file.path, cause=str(error)) from error


def _read(database: Database, path: str) -> Report:
    if "StringIds" not in database.tables:
        raise problems.OTHER_DATABASE.refusal(path)
    (launches, metrics), transfers = read_launches(database), read_transfers(database)
    if launches.empty and transfers.empty:
        raise problems.NO_GPU_WORK.refusal(path)
    calls = read_calls(database)
    trace_end = max(map(_last_moment, (launches, transfers, calls)))
    ranges = read_ranges(database, trace_end)
    nvtx, without_calls = None, 0
    if len(ranges):
        found = calls_of(launches, calls)
        launching = calls.take(found[found >= 0]).set_axis(np.flatnonzero(found >= 0))
        nvtx, without_calls = ranges_around(launching, ranges, path), len(launches) - len(launching)
    samples, notes = read_samples(database, path)
    return Report(
        {**_info(database, trace_end), "rank": _rank(database, launches)},
        launches,
        metrics,
        nvtx=nvtx,
        transfers=transfers,
        host_calls=calls,
        host_ranges=ranges.drop(columns=["kind", "end"]),
        stream_waits=read_stream_waits(database, calls),
        device_samples=samples,
        warnings=[*notes_on_launches(path, launches, without_calls), *notes],
    )


def _last_moment(rows: pd.DataFrame) -> int:
    ends = rows["start_ns"] + rows["duration_ns"].fillna(0).clip(upper=2**62).astype("int64")
    return int(ends.to_numpy(np.int64, na_value=0).max(initial=0))


def _info(database: Database, trace_end: int) -> dict[str, Any]:
    exported = pd.concat(
        [database.table(name, [], ["name", "value"]) for name in ("META_DATA_EXPORT", "EXPORT_META_DATA")]
    )
    began = _only(database.table("TARGET_INFO_SESSION_START_TIME", ["utcEpochNs"])["utcEpochNs"])
    return {
        "format": "nsys-sqlite",
        "tool": "nsys",
        "tool_version": _only(exported.loc[exported["name"] == "EXPORT_PRODUCT_VERSION", "value"]),
        # nsys export --ts-normalize has added it already.
        "epoch_ns": 0 if trace_end > YEAR_2000_NS else began,
    }


def _rank(database: Database, launches: pd.DataFrame) -> int | None:
    """Of a trace of one process: as MPI gave it, or as its launcher did. Nothing else is taken from the environment."""
    if launches["process"].nunique() > 1:
        return None
    settings = database.table("META_DATA_CAPTURE", [], ["value"])["value"]
    given = (settings.str.extract(rf'^{name}="?(\d{{1,9}})"?$')[0].dropna().astype(int) for name in _RANK_VARIABLES)
    ranks = map(_only, chain([database.table("MPI_RANKS", ["rank"])["rank"]], given))
    return next((rank for rank in ranks if rank is not None), None)


def _only(values: pd.Series) -> Any:
    distinct = values.dropna().unique().tolist()
    return distinct[0] if len(distinct) == 1 else None
