"""From a launch's stall samples to the source lines and SASS instructions that hold them."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Literal

import numpy as np
import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.kernel.measures import largest
from kernelscope.analysis.missing import missing_metrics, with_missing
from kernelscope.analysis.source.listing import (
    EXECUTED,
    SAMPLES_PREFIX,
    counts_of,
    file_lines,
    places,
    source_of,
    stall_samples,
)
from kernelscope.analysis.source.sass_dependencies import SCOREBOARDS, opcode_of, producers
from kernelscope.catalog import limiter_metrics as names
from kernelscope.catalog.limiter_metrics import SOURCE_NEEDS
from kernelscope.catalog.stall_reasons import ISSUING, PC_SAMPLES, REASONS, reason_named
from kernelscope.errors import ReportError
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile, source_providers, take_launches
from kernelscope.model.source import LaunchSource

_COUNTS = ["executed", "excess_sectors", "excess_wavefronts", "local_sectors"]
_ANY_SAMPLES = PC_SAMPLES.template.format("*")


def hotspots(
    profile: Profile, launch: int, *, by: Literal["line", "instruction"] = "line", reason: str | None = None
) -> pd.DataFrame:
    """One row per source line of a launch, most stall samples first.

    Rows are SASS instructions with `by="instruction"`, or where the report has no line information. `reason` is the
    row's top stall; pass one to count only its samples. `waits_for` is the load whose result a stalled row needs.
    `excess_sectors` shows uncoalesced access and `excess_wavefronts` bank conflicts. `samples_<reason>` columns
    break the samples down. Without per-instruction data the table is empty, and `attrs["missing"]` says why.
    """
    require_profile(profile)
    if by not in ("line", "instruction"):
        raise ReportError(f"by must be line or instruction, not {by!r}")
    wanted = [reason_named(reason)] if reason else list(REASONS)
    source = source_of(profile, launch)
    code = source.instructions
    samples = stall_samples(code)
    lacking = _missing(source, samples, take_launches(profile, [launch]))
    if reason and not samples.columns.empty and wanted[0] not in samples:
        raise ReportError(f"launch {launch} has no samples of {wanted[0]}; it has {', '.join(samples.columns)}")
    samples = samples[[name for name in wanted if name in samples]]
    rows = pd.concat([places(code), _counts(code), _waits(code, samples), samples], axis=1)
    if by == "line" and (code.empty or code["line"].notna().any()):
        rows = _by_line(rows, [*_COUNTS, *samples.columns])
    table = _ranked(rows, list(samples.columns), source.files, only_sampled=bool(reason))
    table.insert(0, "launch", launch)
    return with_missing(table, lacking)


def _counts(code: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "executed": counts_of(code, [EXECUTED]),
            "excess_sectors": (counts_of(code, names.SECTORS) - counts_of(code, names.IDEAL_SECTORS)).clip(lower=0),
            "excess_wavefronts": (counts_of(code, names.WAVEFRONTS) - counts_of(code, names.IDEAL_WAVEFRONTS)).clip(
                lower=0
            ),
            "local_sectors": counts_of(code, names.LOCAL_SECTORS),
        }
    ).fillna(0 if code.columns.isin([*names.SECTORS, *names.WAVEFRONTS, *names.LOCAL_SECTORS]).any() else np.nan)


def _waits(code: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """`waits_for`, and the number of samples spent `waiting` for it."""
    sass, labels = code["sass"].fillna("").tolist(), place_labels(places(code))
    waiting, awaited = np.zeros(len(code)), [""] * len(code)
    found = producers(sass)
    for scoreboard in samples.columns.intersection(list(SCOREBOARDS)):
        counts = samples[scoreboard].to_numpy()
        for position, producer in found[scoreboard].items():
            if counts[position] > waiting[position]:
                waiting[position] = counts[position]
                awaited[position] = f"{opcode_of(sass[producer])} at {labels[producer]}"
    return pd.DataFrame({"waiting": waiting, "waits_for": pd.array(awaited, dtype=TEXT)}, code.index)


def place_labels(rows: pd.DataFrame) -> list[str]:
    """`kernel.cu:24`, or the instruction's offset where there is no line."""
    offsets = [f"0x{offset:04x}" for offset in rows["offset"]] if "offset" in rows else ["(no line)"] * len(rows)
    return [
        f"{PureWindowsPath(file).name}:{line}" if isinstance(file, str) else offset  # splits at both kinds of slash
        for file, line, offset in zip(rows["file"].tolist(), rows["line"].tolist(), offsets, strict=True)
    ]


def _by_line(rows: pd.DataFrame, counts: list[str]) -> pd.DataFrame:
    lines = rows.sort_values("waiting", ascending=False, kind="stable").groupby(["file", "line"], dropna=False)
    return lines[counts].sum(min_count=1).assign(waits_for=lines["waits_for"].first()).reset_index()


def _ranked(rows: pd.DataFrame, reasons: list[str], files: Mapping[str, str], *, only_sampled: bool) -> pd.DataFrame:
    samples = rows[reasons]
    stalls = samples.drop(columns=ISSUING, errors="ignore")
    total = samples.sum(axis=1, min_count=1).astype(float)
    top = largest(stalls.where(stalls > 0))
    table = rows[[column for column in ("file", "line", "offset", "sass") if column in rows]].assign(
        samples=total,
        share=total / (total.sum() or np.nan),
        reason=top,
        waits_for=rows["waits_for"].where(top.isin(SCOREBOARDS) & (rows["waits_for"] != "")),
        **{count: rows[count] for count in _COUNTS},
        source=_line_texts(rows, files),
    )
    table = pd.concat([table, samples.add_prefix(SAMPLES_PREFIX)], axis=1)
    table = table[(total > 0) | (not only_sampled and (rows[_COUNTS] > 0).any(axis=1))]
    order = ["samples", "excess_sectors", "excess_wavefronts", "executed"]
    return table.sort_values(order, ascending=False, ignore_index=True)


def _line_texts(rows: pd.DataFrame, files: Mapping[str, str]) -> pd.Series:
    lines = file_lines(files)
    texts = [lines.get(place) for place in zip(rows["file"].tolist(), rows["line"].fillna(0).tolist(), strict=True)]
    return pd.Series(texts, rows.index, dtype=TEXT).str.strip()


def _missing(source: LaunchSource, samples: pd.DataFrame, launch: Profile) -> list[Diagnostic]:
    code = source.instructions
    if not source_providers(launch):
        return [missing.not_a_report(missing.NOT_A_REPORT, "hotspots", launch, SOURCE_NEEDS, metrics=(_ANY_SAMPLES,))]
    absent = [_ANY_SAMPLES] if samples.columns.empty else []
    absent += [names.SECTORS[0]] if _counts(code)["excess_sectors"].isna().all() else []
    has_lines = code["line"].notna().any()
    problems = {
        missing.NOT_SAMPLED: len(samples.columns) and not samples.to_numpy().any(),
        missing.NO_SASS: len(code) and code["sass"].isna().all(),
        missing.NO_LINES: len(code) and not has_lines,
        missing.NO_SOURCE_TEXT: has_lines and not source.files,
    }
    found = [problem.of("hotspots") for problem, applies in problems.items() if applies]
    return found + missing_metrics("hotspots", absent, SOURCE_NEEDS, launch)
