"""Reads a Parquet export: a folder with one file per table, each stamped with the format's version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.model import schema as tables
from kernelscope.model.assemble import Report
from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.nvtx import range_paths
from kernelscope.model.profile import Profile, Record

if TYPE_CHECKING:
    import pyarrow.parquet as pq

VERSION = 1
STAMP_KEY = b"kernelscope"
"""In each file's metadata: JSON with `version`, `table`, the `export` that it belongs to, and its `json_columns`."""

SCHEMAS: Mapping[str, tables.Schema] = {
    "reports": tables.REPORTS,
    "launches": tables.LAUNCHES,
    "metrics": tables.METRICS,
    "catalog": tables.CATALOG,
    "nvtx": tables.NVTX,
    "findings": tables.FINDINGS,
    "transfers": tables.TRANSFERS,
    "warnings": tables.WARNINGS,
}
FILE_NAMES = {table: f"{table}.parquet" for table in SCHEMAS}

_DERIVED_WARNINGS = ("failed or untimed", "no launch has a duration")


def is_export(path: Path) -> bool:
    """True for an export's folder, even a damaged one, and for each of its files, which stands for the folder."""
    if not path.is_dir() and path.name not in FILE_NAMES.values():
        return False
    return any(_is_stamped(_folder(path) / name) for name in FILE_NAMES.values())


def restore_export(path: Path) -> Profile:
    """The Profile that was exported. Nothing is derived again, so ids, names, order and warnings are as they were."""
    stored = _read_tables(_folder(path))
    ids = stored["launches"]["launch"]
    store = MetricStore(stored.pop("metrics"), int(ids.max()) + 1 if len(ids) else 0)
    return Profile(Record(metrics=store, paths=range_paths(stored["nvtx"]), **stored))  # type: ignore[arg-type]


def read_export(path: Path) -> list[Report]:
    """The export's reports, to be joined with others. Launches are numbered afresh."""
    stored = _read_tables(_folder(path))
    names = stored["reports"]["report"].tolist()
    reports = [_report(stored, info) for info in stored["reports"].to_dict("records")]
    reports[0].catalog = stored["catalog"]
    unread = stored["warnings"][~stored["warnings"]["report"].isin(names)]
    reports[0].warnings += [f"{row.report}: {row.message}" for row in unread.itertuples()]
    return reports


def _report(stored: Mapping[str, pd.DataFrame], info: dict[Any, Any]) -> Report:
    def own(table: str) -> pd.DataFrame:
        return stored[table][stored[table]["report"] == info["report"]]

    ids = own("launches")["launch"].to_numpy()

    def renumbered(table: str) -> pd.DataFrame:
        rows = stored[table][stored[table]["launch"].isin(ids)]
        return rows.assign(launch=np.searchsorted(ids, rows["launch"]))

    return Report(
        info=info,
        launches=renumbered("launches"),
        metrics=renumbered("metrics"),
        nvtx=renumbered("nvtx"),
        findings=renumbered("findings"),
        transfers=own("transfers"),
        # Joining writes the warnings about durations again, with the new launch ids.
        warnings=[text for text in own("warnings")["message"] if not text.startswith(_DERIVED_WARNINGS)],
    )


def _folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _open(path: Path) -> "pq.ParquetFile":
    import pyarrow.parquet as pq  # Every load asks `is_export`, and few need this.

    return pq.ParquetFile(path, page_checksum_verification=True)


def _is_stamped(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with _open(path) as file:
            return STAMP_KEY in (file.metadata.metadata or {})
    except (OSError, ValueError):
        return False


def _read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    stored, exports = {}, set()
    for table, name in FILE_NAMES.items():
        stored[table], export = _read_table(folder / name, table)
        exports.add(export)
    if len(exports) > 1:
        raise ReportError(f"{folder}: its tables come from different exports")
    return stored


def _read_table(path: Path, table: str) -> tuple[pd.DataFrame, str]:
    if not path.is_file():
        raise ReportError(f"{path.parent}: the export lacks {path.name}")
    try:
        with _open(path) as file:
            stamp = _checked_stamp(path, file.metadata.metadata or {}, table)
            frame = file.read().to_pandas()
        for name in stamp["json_columns"]:
            frame[name] = pd.Series([json.loads(cell) for cell in frame[name]], dtype=object)
        for name in frame.select_dtypes("category").columns:
            # Arrow gives an empty list of categories another type.
            frame[name] = pd.Categorical.from_codes(frame[name].cat.codes, frame[name].cat.categories.astype(TEXT))
        return tables.conform(frame, SCHEMAS[table]), stamp["export"]
    except ReportError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ReportError(f"{path}: damaged Parquet file ({str(error).splitlines()[0]})") from error


def _checked_stamp(path: Path, metadata: Mapping[bytes, bytes], table: str) -> dict[str, Any]:
    stamp = json.loads(metadata.get(STAMP_KEY, b"{}"))
    if "version" in stamp and stamp["version"] > VERSION:
        raise ReportError(
            f"{path}: export version {stamp['version']} needs a newer kernelscope; this one reads up to {VERSION}"
        )
    if "table" not in stamp or stamp["table"] != table:
        raise ReportError(f"{path}: not the {table} table that kernelscope exported")
    return stamp
