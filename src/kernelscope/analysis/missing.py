"""What an analysis lacks, as diagnostics. `missing_text` makes the words of `attrs["missing"]` and `.missing`."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import Self

import numpy as np
import pandas as pd

from kernelscope.analysis.collecting import Recording, recordings
from kernelscope.catalog.needs import Needs
from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, take_launches

_COLLECT = "Missing {metrics:list 6}. Collect with: {needs.command}"

_BY_KERNEL = {"range": "--replay-mode kernel", "graph": "--graph-profiling node"}

_NEEDS = "{needs.command}"
_LACKS = "The report lacks metrics for {topic}."
_TOPICS = {
    "bottlenecks": "limiters",
    "memory": "memory traffic",
    "roofline": "the roofline",
    "compare": "the causes of a change",
    "hotspots": "source lines",
}


def _ending_in_needs(code: str, sentence: str) -> Problem:
    return Problem(code, f"{sentence} Collect with: {_NEEDS}", brief=sentence, command=_NEEDS)


UNCOUNTED = "no_counters"
METRICS = Problem("missing_metrics", _COLLECT, brief=_LACKS, command=_NEEDS)
MORE_METRICS = Problem(
    "missing_metrics",
    "Missing {metrics:list 6}. Keep the sections of this recording (by default, --set basic). "
    "Collect with: {needs.command}",
    brief=_LACKS,
    command=_NEEDS,
)
NOT_PRINTED = Problem(
    "missing_metrics",
    "Missing {metrics:list 6}. Only if the report lacks them too, add to its recording: {needs.command}",
    brief="The file lacks metrics for {topic}.",
)
NOT_PRINTED_EITHER = Problem(
    "missing_metrics", "Only if the report lacks them too, add to its recording: {command}", brief=""
)
ONLY_FOR_KERNELS = Problem(
    "only_for_kernels",
    "ncu has {metrics:list 3} only for single kernels, not for a {kind}: record with {how}.",
    brief="ncu has some metrics for {topic} only for single kernels, not for a {kind}: record with {how}.",
)
BEYOND_RECORDER = Problem(
    "old_recorder",
    "The sections were recorded without {metrics:list 6}: record again with a current ncu.",
    brief="This version of ncu left out some metrics for {topic}: record again with a current one.",
)
OF_LAUNCHES = Problem("missing_metrics", "For each {kind}{chip}:", brief="")
NOT_RECORDED = Problem(
    "not_recorded",
    "The profile holds no {what}. Collect with: {how}",
    brief="The profile holds no {what}.",
    command="{how}",
)
NO_RANGES = Problem(
    "no_ranges", "No NVTX ranges. Collect with: ncu --nvtx", brief="No NVTX ranges.", command="ncu --nvtx"
)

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
ITS_STALLS = Problem("missing_stalls", "The launch lacks some or all stall reasons.")
RELATIVE_STALLS = Problem("missing_stalls", "Shares are of the collected reasons only.")
DETAILS_PAGE = Problem(
    "details_page",
    "A details page leaves out most metrics: open the report itself, or print with --page raw.",
    brief="",
)

NOT_A_REPORT = Problem(
    "no_source",
    f"Only a .ncu-rep file or its source page holds per-instruction data. {_COLLECT} -o REPORT",
    brief="Only a .ncu-rep file or its source page holds source lines.",
    command=f"{_NEEDS} -o REPORT",
)
IN_THE_REPORT = Problem(
    "no_source", "Source lines and SASS are not printed on this page: open the .ncu-rep file, or its source page."
)
NOT_SAMPLED = Problem("no_samples", "The launch was too short to be sampled: try ncu --warp-sampling-interval 0.")
NO_SASS = Problem("no_source", "The report stores no SASS: record without --import-sass no.")
NO_LINES = Problem("no_source", "There is no line information: build with nvcc -lineinfo.")
NO_SOURCE_TEXT = Problem("no_source", "The source text is not embedded: record with ncu --import-source yes.")
NO_CODE = Problem(
    "no_source",
    "Only a .ncu-rep file or its source page holds the code. Record with: {needs.command} -o REPORT",
    brief="Only a .ncu-rep file or its source page holds the code.",
    command=f"{_NEEDS} -o REPORT",
)
NOT_EXECUTED = _ending_in_needs("missing_metrics", "Executed instructions were not counted by opcode.")
NO_STALL_SAMPLES = _ending_in_needs("missing_metrics", "Stalls were not sampled by instruction.")
NO_PM_SAMPLING = _ending_in_needs("missing_metrics", "Activity over time needs PM sampling in a .ncu-rep file.")
TOO_FEW_PM_SAMPLES = Problem(
    "no_samples",
    "The launch lasted {count:counted PM sample}, too few to draw. Try a shorter ncu --pm-sampling-interval.",
)


class MissingText(str):
    """The text that results have always held. It keeps its diagnostics, so that a screen can be briefer."""

    diagnostics: tuple[Diagnostic, ...] = ()

    def of(self, diagnostics: Iterable[Diagnostic]) -> Self:
        self.diagnostics = tuple(diagnostics)
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self


def missing_metrics(
    subject: str, metrics: Iterable[str], needs: Needs, lacking: Profile | None = None
) -> list[Diagnostic]:
    """Nothing if no metric is missing. `subject` is the analysis that lacks them, and `needs` collects them.

    Given the launches that are `lacking` them, it advises only what these do not hold and ncu can collect for them.
    """
    names = tuple(dict.fromkeys(metrics))
    if not names or lacking is None:
        return [_about(METRICS, subject, metrics=names, needs=needs)] if names else []
    advised = [(one, advice) for one in recordings(lacking) if (advice := _advice(subject, names, needs, one))]
    if all(advice == advised[0][1] for _, advice in advised):
        return advised[0][1] if advised else []
    return [found for one, advice in advised for found in (_heading(subject, one), *advice)]


def _advice(subject: str, names: tuple[str, ...], needs: Needs, recording: Recording) -> list[Diagnostic]:
    """The command comes last, to be copied."""
    plan, kind, found = recording.plan(names, needs), recording.kind, []
    if plan.only_for_kernels:
        found.append(_about(ONLY_FOR_KERNELS, subject, metrics=plan.only_for_kernels, kind=kind, how=_BY_KERNEL[kind]))
    if plan.beyond_recorder:
        found.append(_about(BEYOND_RECORDER, subject, metrics=plan.beyond_recorder))
    if plan.collectable:
        found += [DETAILS_PAGE.of(subject)] * recording.is_details_page
        problem = MORE_METRICS if plan.adds_to_recording else METRICS
        problem = NOT_PRINTED if recording.may_be_unprinted(plan.needs) else problem
        found.append(_about(problem, subject, metrics=plan.collectable, needs=plan.needs))
    return found


def _about(problem: Problem, subject: str, **facts: object) -> Diagnostic:
    return problem.of(subject, topic=_TOPICS.get(subject, subject), **facts)


def not_a_report(problem: Problem, subject: str, launches: Profile, needs: Needs, **facts: object) -> Diagnostic:
    """For what only a binary report holds. That needs no new recording if the text was printed from such a one."""
    printed = all(
        one.may_be_unprinted(needs) or all(map(one.holds_section, needs.sections)) for one in recordings(launches)
    )
    return IN_THE_REPORT.of(subject) if printed else problem.of(subject, needs=needs, **facts)


def _heading(subject: str, recording: Recording) -> Diagnostic:
    return OF_LAUNCHES.of(subject, kind=recording.kind, chip=recording.capability and f" on CC {recording.capability}")


def missing_text(missing: Sequence[Diagnostic]) -> str:
    """Each kind of GPU gets a line, and so does what a join left without counters, since all end in a command."""
    headings = accumulate(int(found.problem is OF_LAUNCHES) for found in missing)
    lines = groupby(zip(missing, headings, strict=True), lambda pair: (pair[0].code == UNCOUNTED, pair[1]))
    return MissingText("\n".join(" ".join(str(found) for found, _ in line) for _, line in lines)).of(missing)


def with_missing(table: pd.DataFrame, missing: Sequence[Diagnostic]) -> pd.DataFrame:
    """`attrs` gets text, since pandas copies it at every step and writes it into Parquet files as JSON."""
    table.attrs["missing"] = missing_text(missing)
    return table


def missing_by_row(
    subject: str, absent: pd.DataFrame, needs: Needs, lacking: Profile | None = None, rows: pd.Series | None = None
) -> pd.Series:
    """A `missing` column, from a column for each metric that is true where it is absent.

    `lacking` is as for `missing_metrics`. Unless `absent` is indexed by launch, `rows` gives each launch's position.
    """
    if not (flags := absent.to_numpy(bool)).any():
        return pd.Series("", absent.index, TEXT)
    rows = pd.Series(np.arange(len(absent)), absent.index) if rows is None else rows
    # Rows that lack the same need other advice on another GPU.
    recorded = np.zeros((len(absent), 0), bool)
    for one in recordings(lacking) if lacking else ():
        recorded = np.c_[recorded, np.isin(np.arange(len(absent)), rows[rows.index.isin(one.launches)])]
    which = np.zeros(len(absent), np.int64)
    for byte in np.packbits(np.c_[flags, recorded], axis=1).T:  # sorting whole rows takes seconds for a million
        which = pd.factorize(which * 256 + byte)[0]
    texts = []
    for number, pattern in enumerate(flags[np.unique(which, return_index=True)[1]]):
        launches = lacking and take_launches(lacking, rows.index[which[rows.to_numpy()] == number])
        texts.append(missing_text(missing_metrics(subject, absent.columns[pattern], needs, launches)))
    return pd.Series(pd.Index(texts, dtype=TEXT).take(which), absent.index)
