"""Turns what readers found into a Profile: numbering, derived columns and the checks that all formats share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.model import schema as tables
from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.names import function_name, mangled_function, short_names
from kernelscope.model.nvtx import MAX_DEPTH, range_paths, region_text
from kernelscope.model.profile import Profile, Record
from kernelscope.model.schema import Rows, as_frame, conform, stack
from kernelscope.model.source import SourceProvider

_SOURCE_FOLDER = r" at (?:[A-Za-z]:)?[/\\](?:[^:\n]*[/\\])?([^:/\\\n]+:\d+)"


@dataclass
class Report:
    """One file as its reader found it. Launches are numbered by their position in `launches`, from 0.

    Tables take the columns in `model.tables`. Left out, a launch's `duration_ns` comes from its duration metric,
    `function` from its name, `kind` is kernel, `invocations` is 1, and the catalog follows from the metrics.
    """

    info: dict[str, Any]
    """Its row of `reports`. Further keys become further columns."""
    launches: Rows
    metrics: Rows | None = None
    """At most one row per launch and metric."""
    catalog: Rows | None = None
    nvtx: Rows | None = None
    findings: Rows | None = None
    transfers: Rows | None = None
    warnings: list[str] = field(default_factory=list)
    source: SourceProvider | None = None


def assemble(reports: Sequence[Report], *, skipped: Sequence[Mapping[str, str]] = ()) -> Profile:
    """One Profile of `reports`, whose `report` names must differ. `skipped` adds warnings about unread files."""
    names = np.array([report.info["report"] for report in reports], object)
    counts = [len(as_frame(report.launches)) for report in reports]
    firsts = np.cumsum([0, *counts[:-1]])

    def stacked(attribute: str, schema: tables.Schema) -> pd.DataFrame:
        parts = [as_frame(getattr(report, attribute)) for report in reports]
        table, lengths = stack(parts, schema), [len(part) for part in parts]
        if "report" in schema:
            table["report"] = pd.Series(np.repeat(names, lengths), dtype=TEXT)
        if "launch" in schema and firsts.any():
            table["launch"] += np.repeat(firsts.astype(schema["launch"]), lengths)
        return table

    launches = stacked("launches", tables.LAUNCHES).drop(columns=tables.FILE_ID, errors="ignore")
    launches["launch"] = np.arange(len(launches))
    metrics = stacked("metrics", tables.METRICS)
    if not metrics["launch"].is_monotonic_increasing:
        metrics = metrics.sort_values("launch", kind="stable", ignore_index=True)
    store = MetricStore(metrics, len(launches))
    nvtx = stacked("nvtx", tables.NVTX)
    if len(deep := nvtx[nvtx["depth"] >= MAX_DEPTH]):
        report = launches.loc[launches["launch"] == deep["launch"].iloc[0], "report"].iloc[0]
        raise ReportError(
            f"{report}: NVTX ranges are nested more than {MAX_DEPTH} deep; is a range pushed and never popped?"
        )
    paths = range_paths(nvtx)
    launches["region"] = pd.Series([region_text(paths.get(launch)) for launch in range(len(launches))], dtype=TEXT)
    _add_names(launches)
    _add_durations(launches, store)
    notes = [{"report": report.info["report"], "message": text} for report in reports for text in report.warnings]
    notes = [*map(dict, skipped), *notes, *_timing_warnings(launches)]
    record = Record(
        reports=_report_table(reports, launches),
        launches=launches,
        metrics=store,
        catalog=_complete_catalog(stacked("catalog", tables.CATALOG), metrics),
        nvtx=nvtx,
        findings=_without_folders(stacked("findings", tables.FINDINGS)),
        transfers=stacked("transfers", tables.TRANSFERS),
        warnings=conform(notes, tables.WARNINGS).drop_duplicates(ignore_index=True),
        paths=paths,
        sources={
            first + position: (report.source, position)
            for report, first, count in zip(reports, firsts.tolist(), counts, strict=True)
            if report.source
            for position in range(count)
        },
    )
    return Profile(record)


def _add_names(launches: pd.DataFrame) -> None:
    launches["kernel"] = launches["kernel"].fillna("").replace("", "(unnamed)")
    codes, distinct = pd.factorize(launches["kernel"])
    kernels = distinct.tolist()

    def per_launch(names: Iterable[str]) -> pd.Series:
        return pd.Series(pd.Index(list(names), dtype=TEXT).take(codes), launches.index)

    launches["short_name"] = per_launch(map(short_names(kernels).__getitem__, kernels))
    functions = (mangled_function(kernel) or function_name(kernel) for kernel in kernels)
    launches["function"] = launches["function"].fillna(per_launch(functions))


def _add_durations(launches: pd.DataFrame, store: MetricStore) -> None:
    measured = store.values(launches["launch"].to_numpy(), [tables.DURATION])[:, 0]
    duration = launches["duration_ns"].fillna(launches["invocations"] * measured)
    # Where no launch of a report has a duration it was not collected, and the other metrics still count.
    timed_report = duration.notna().groupby(launches["report"]).transform("any")
    empty_grid = (launches["kind"] == "kernel") & (launches["grid"] == tables.shape_text(0, 0, 0))
    launches["failed"] |= empty_grid | (duration.isna() & timed_report)
    launches["duration_ns"] = duration.mask(launches["failed"])


def _timing_warnings(launches: pd.DataFrame) -> list[dict[str, str]]:
    notes = []
    for (report, failed), group in launches[launches["duration_ns"].isna()].groupby(["report", "failed"], sort=False):
        if failed:
            listed = ", ".join(f"{row.launch} ({row.short_name})" for row in group.head(5).itertuples())
            more = f" and {len(group) - 5} more" if len(group) > 5 else ""
            message = f"failed or untimed, and left out of totals: launch {listed}{more}"
        else:
            message = f"no launch has a duration; ncu collects it with --metrics {tables.DURATION}"
        notes.append({"report": str(report), "message": message})
    return notes


def _report_table(reports: Sequence[Report], launches: pd.DataFrame) -> pd.DataFrame:
    table = conform([report.info for report in reports], tables.REPORTS)
    devices = launches[["report", "device_name"]].dropna().drop_duplicates()
    names = devices.groupby("report")["device_name"].agg(", ".join)
    table["device"] = table["device"].fillna(table["report"].map(names).astype(TEXT))
    return table


def _complete_catalog(catalog: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """One row per metric, with the first label, unit and description that any report gave."""
    if not catalog["metric"].is_unique:
        catalog = catalog.groupby("metric", sort=False, as_index=False).first()
    if metrics["metric"].cat.categories.isin(catalog["metric"]).all():
        return catalog
    unlisted = metrics.drop_duplicates("metric")[["metric", "unit"]]
    unlisted = unlisted[~unlisted["metric"].isin(catalog["metric"])]
    return pd.concat([catalog, conform(unlisted, tables.CATALOG)], ignore_index=True)


def _without_folders(findings: pd.DataFrame) -> pd.DataFrame:
    """Older rules end in `at PATH:LINE`, and findings go into snapshots and exports."""
    return findings.assign(message=findings["message"].str.replace(_SOURCE_FOLDER, r" at \1", regex=True))
