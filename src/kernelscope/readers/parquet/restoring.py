"""Reads an export back: as the Profile that it was, or as reports to load with others."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernelscope.model import problems, schema
from kernelscope.model.assemble import Report
from kernelscope.model.diagnostics import Diagnostic, stored_diagnostics
from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.nvtx import range_paths
from kernelscope.model.profile import Profile, Record, shared_rows
from kernelscope.readers.parquet.layout import STAMP_KEY, VERSION, export_folder, file_name, open_table
from kernelscope.readers.parquet.version_1 import from_version_1

# Assembling gives these again, with the new launch ids.
_DERIVED_WARNINGS = [problems.Code.FAILED_LAUNCHES.value, problems.Code.NO_DURATIONS.value]


class ExportParts(NamedTuple):
    reports: list[Report]
    warnings: list[Diagnostic]
    """Those about files that gave no report."""
    passed_over: list[str]


def restore_export(path: Path) -> Profile:
    """The Profile that was exported. Nothing is derived again, so ids, names, order and warnings are as they were."""
    stored = _read_tables(export_folder(path))
    ids = stored["launches"]["launch"]
    count, holders = int(ids.max()) + 1 if len(ids) else 0, None
    if schema.HOLDER in stored["launches"]:
        holders = np.arange(count)
        holders[ids] = stored["launches"].pop(schema.HOLDER)
    store = MetricStore(stored.pop("metrics"), count, holders)
    return Profile(Record(stored, store, range_paths(stored["nvtx"])))


def split_export(path: Path) -> ExportParts:
    """Launches are numbered afresh, so each gets its own copy of the counters that it shares."""
    stored = _read_tables(export_folder(path))
    infos, warnings, logs = stored.pop("reports"), stored.pop("warnings"), stored.pop("passed_over")
    launches = stored["launches"] = stored["launches"].drop(columns="replay")
    if schema.HOLDER in launches:
        owners = launches["launch"].to_numpy(), launches.pop(schema.HOLDER).to_numpy()
        stored |= {table.name: shared_rows(stored[table.name], *owners) for table in schema.COUNTERS}
    warnings = warnings[~warnings["code"].isin(_DERIVED_WARNINGS)]
    reports = [
        Report(
            info,
            warnings=stored_diagnostics(warnings[warnings["report"] == info["report"]]),
            source=None,
            **_own_rows(stored, info["report"], first=position == 0),
        )
        for position, info in enumerate(list[dict[Any, Any]](infos.to_dict("records")))
    ]
    unread = warnings[~warnings["report"].isin(infos["report"])]
    return ExportParts(reports, stored_diagnostics(unread), logs["report"].tolist())


def _own_rows(stored: Mapping[str, pd.DataFrame], report: str, *, first: bool) -> dict[str, pd.DataFrame]:
    """Tables without a key go with the first report."""
    ids = stored["launches"].loc[stored["launches"]["report"] == report, "launch"].to_numpy()
    own = {}
    for name, rows in stored.items():
        if (key := schema.TABLES[name].key) == "launch":
            rows = rows[rows["launch"].isin(ids)]
            own[name] = rows.assign(launch=np.searchsorted(ids, rows["launch"]))
        elif key == "report":
            own[name] = rows[rows["report"] == report]
        elif first:
            own[name] = rows
    return own


def _read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    reports, export = _read_table(folder, schema.REPORTS)
    stored = {"reports": reports}
    for name, table in schema.TABLES.items():
        if table.since > export["version"] or not (table.public or (folder / file_name(table)).exists()):
            stored[name] = table.conform(None)
        elif name not in stored:
            stored[name], stamp = _read_table(folder, table)
            if stamp["export"] != export["export"]:
                raise problems.EXPORT_MIXED.refusal(folder)
    return from_version_1(stored) if export["version"] == 1 else stored


def _read_table(folder: Path, table: schema.Table) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows, with the columns that came later left missing, and the file's `version` and `export`."""
    path = folder / file_name(table)
    if not path.is_file():
        raise problems.EXPORT_LACKS_TABLE.refusal(folder, file=path.name)
    try:
        with open_table(path) as file:
            stamp = _checked_stamp(path, file.metadata.metadata or {}, table)
            frame = file.read().to_pandas()
        frame = frame.astype({name: TEXT for name in frame.columns if frame[name].dtype in (object, "string")})
        for name in stamp["json_columns"]:
            frame[name] = pd.Series([json.loads(cell) for cell in frame[name]], dtype=object)
        for name in frame.select_dtypes("category").columns:
            # Arrow gives an empty list of categories another type.
            frame[name] = pd.Categorical.from_codes(frame[name].cat.codes, frame[name].cat.categories.astype(TEXT))
        return table.conform(frame), {key: stamp[key] for key in ("version", "export")}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise problems.EXPORT_DAMAGED.refusal(path, cause=str(error).splitlines()[0]) from error


def _checked_stamp(path: Path, metadata: Mapping[bytes, bytes], table: schema.Table) -> dict[str, Any]:
    stamp = json.loads(metadata.get(STAMP_KEY, b"{}"))
    if "version" in stamp and stamp["version"] > VERSION:
        raise problems.EXPORT_TOO_NEW.refusal(path, version=stamp["version"], newest=VERSION)
    if "table" not in stamp or stamp["table"] != table.name:
        raise problems.EXPORT_WRONG_TABLE.refusal(path, table=table.name)
    return stamp
