"""What an analysis lacks, as diagnostics. `missing_text` makes the words of `attrs["missing"]` and `.missing`."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from kernelscope.catalog.needs import Needs
from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.model.dtypes import TEXT

_COLLECT = "Missing {metrics:list 6}. Collect with: {needs.command}"

UNCOUNTED = "no_counters"
METRICS = Problem("missing_metrics", _COLLECT)
UNCHECKED_FLAGS = Problem("unchecked_flags", "Not checked on every launch: {flags:list 99}.")
NOT_RECORDED = Problem("not_recorded", "The profile holds no {what}. Collect with: {how}")
NO_RANGES = Problem("no_ranges", "No NVTX ranges. Collect with: ncu --nvtx")

NO_TIMES = Problem(
    "no_times",
    "The profile does not say when its launches ran: ncu replays each alone, and a summary holds only totals. "
    "Record a trace with nsys profile --trace cuda,nvtx or the PyTorch profiler.",
)
SOME_UNTIMED = Problem(
    "untimed_records", "The trace has no times for {count:counted record}, so some of its idle time may be theirs."
)
NO_HOST_CALLS = Problem(
    "no_host_calls",
    "Without the host's API calls, gaps have no reason. Open nsys's .sqlite export, or a PyTorch trace with "
    "ProfilerActivity.CPU among its activities.",
)

SOME_STALLS = Problem("missing_stalls", "{lacking:,} of {launches:,} launches lack some or all stall reasons.")
RELATIVE_STALLS = Problem("missing_stalls", "Their shares are of the collected reasons only.")
DETAILS_PAGE = Problem(
    "details_page", "A details page leaves them out: open the report itself, or print it with --page raw."
)

NOT_A_REPORT = Problem("no_source", f"Only a .ncu-rep file holds per-instruction data. {_COLLECT} -o REPORT")
NOT_SAMPLED = Problem("no_samples", "The launch was too short to be sampled: try ncu --warp-sampling-interval 0.")
NO_SASS = Problem("no_source", "The report stores no SASS: record without --import-sass no.")
NO_LINES = Problem("no_source", "There is no line information: build with nvcc -lineinfo.")
NO_SOURCE_TEXT = Problem("no_source", "The source text is not embedded: record with ncu --import-source yes.")


def missing_metrics(subject: str, metrics: Iterable[str], needs: Needs) -> list[Diagnostic]:
    """Nothing if no metric is missing. `subject` is the analysis that lacks them, and `needs` collects them."""
    names = tuple(dict.fromkeys(metrics))
    return [METRICS.of(subject, metrics=names, needs=needs)] if names else []


def missing_text(missing: Sequence[Diagnostic]) -> str:
    """What a join left without counters gets a line of its own, since it ends in a command too."""
    lines = groupby(missing, lambda found: found.code == UNCOUNTED)
    return "\n".join(" ".join(map(str, line)) for _, line in lines)


def with_missing(table: pd.DataFrame, missing: Sequence[Diagnostic]) -> pd.DataFrame:
    """`attrs` gets plain text, since pandas copies it at every step and writes it into Parquet files as JSON."""
    table.attrs["missing"] = missing_text(missing)
    return table


def missing_by_row(subject: str, absent: pd.DataFrame, needs: Needs) -> pd.Series:
    """A `missing` column, from a column for each metric that is true where it is absent."""
    flags, which = absent.to_numpy(bool), np.zeros(len(absent), np.int64)
    for byte in np.packbits(flags, axis=1).T:  # sorting whole rows takes seconds for a million
        which = pd.factorize(which * 256 + byte)[0]
    patterns = flags[np.unique(which, return_index=True)[1]]
    texts = [missing_text(missing_metrics(subject, absent.columns[pattern], needs)) for pattern in patterns]
    return pd.Series(pd.Index(texts, dtype=TEXT).take(which), absent.index)
