"""`kernelscope.load`: reads what was named, joins the results and applies the filters."""

from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from kernelscope.errors import ReportError
from kernelscope.linking.merging import Found, merge
from kernelscope.model.assemble import Report, assemble
from kernelscope.model.profile import Profile, take_launches
from kernelscope.model.selection import NameFilter, RegionFilter, as_patterns, check_name_base
from kernelscope.readers import parquet
from kernelscope.readers.files.cases import Case
from kernelscope.readers.files.finding import Candidate, Gathered, Given, gather
from kernelscope.readers.files.folders import named_like_a_profile
from kernelscope.readers.files.input_file import NotAProfileError
from kernelscope.readers.formats import read_file
from kernelscope.readers.ncu.binary.engines import ENGINES

_PROGRESS_STEP = 0.01


def load(
    path_or_paths: Given | Iterable[Given],
    *,
    include: NameFilter = None,
    exclude: NameFilter = None,
    nvtx: RegionFilter = None,
    name_base: str = "demangled",
    engine: str = "kernelscope",
    decimal: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Profile:
    """Reads files, folders, archives, file objects or standard input ("-") into one Profile.

    The filters are those of `Profile.select`; if they leave nothing, that is an error. `engine="ncu_report"` reads
    binary reports through NVIDIA's module. `decimal` settles ambiguous numbers in text. `progress` is called with the
    fraction read so far. Raises ReportError for bad input, but one unreadable file among several is only a warning.
    """
    check_name_base(name_base)
    include, exclude = as_patterns(include), as_patterns(exclude)
    if engine not in ENGINES:
        raise ReportError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if decimal not in (None, ".", ","):
        raise ReportError(f"decimal must be '.' or ',', not {decimal!r}")
    gathered = gather(path_or_paths)
    described = ", ".join(gathered.described[:3]) + (", …" if len(gathered.described) > 3 else "")
    lone_export = gathered.candidates[0].export if len(gathered.candidates) == 1 and not gathered.problems else None
    if lone_export:
        profile = kept = parquet.restore_export(lone_export)
    else:
        read = _read_all(gathered, _Progress(gathered, progress), engine, decimal)
        if not read:
            raise _nothing_read(gathered, described)
        profile = _join(read, gathered)
        kept = _apply_cases(profile, {report.info["report"]: item.case for item, report in read if item.case})
    selected = kept.select(include=include, exclude=exclude, nvtx=nvtx, name_base=name_base)
    if selected.launches.empty and not profile.launches.empty:
        raise _nothing_selected(profile, described, {"include": include, "exclude": exclude, "nvtx": nvtx})
    return selected


class _Progress:
    """Turns bytes read from each file into one rising fraction, reported in steps."""

    def __init__(self, gathered: Gathered, callback: Callable[[float], object] | None) -> None:
        self._callback = callback
        self._total = sum(candidate.source.size for candidate in gathered.candidates) or 1
        self._finished = 0
        self._reported = 0.0

    def reached(self, position: int) -> None:
        fraction = min((self._finished + position) / self._total, 1.0)
        if self._callback and fraction >= min(self._reported + _PROGRESS_STEP, 1.0) and fraction > self._reported:
            self._reported = fraction
            self._callback(fraction)

    def finish(self, size: int) -> None:
        self._finished += size
        self.reached(0)


def _read_all(
    gathered: Gathered, progress: _Progress, engine: str, decimal: str | None
) -> list[tuple[Candidate, Report]]:
    read = []
    names: Counter[str] = Counter()
    for candidate in gathered.candidates:
        source = candidate.source
        source.on_progress = progress.reached
        try:
            if candidate.export:
                reports = parquet.read_export(candidate.export)
            else:
                reports = [read_file(source, engine=engine, decimal=decimal)]
        except ReportError as error:
            reports = []
            passed_over = isinstance(error, NotAProfileError) and candidate.scanned
            if not passed_over or named_like_a_profile(source.name):
                gathered.problems.append((source, error))
        source.on_progress = None
        progress.finish(source.size)
        for report in reports:
            name = report.info["report"]
            names[name] += 1
            report.info["report"] = name if names[name] == 1 else f"{name} ({names[name]})"
            report.info.update(candidate.case.columns if candidate.case else {})
            read.append((candidate, report))
    return read


def _join(read: list[tuple[Candidate, Report]], gathered: Gathered) -> Profile:
    reports = merge([Found(report, candidate.scanned) for candidate, report in read])
    _warn_of_mixed_tools(reports)
    skipped = [
        {"report": source.name, "message": f"skipped: {str(error).removeprefix(f'{source.path}: ')}"}
        for source, error in gathered.problems
    ]
    return assemble(reports, skipped=skipped)


def _warn_of_mixed_tools(reports: list[Report]) -> None:
    first = reports[0].info
    other = next((report for report in reports if report.info.get("tool") != first.get("tool")), None)
    if other:
        other.warnings.append(
            f"timed by {other.info.get('tool')}, but {first['report']} by {first.get('tool')}: the tools time a kernel "
            "differently, and totals count a launch twice if both hold it"
        )


def _apply_cases(profile: Profile, cases: dict[str, Case]) -> Profile:
    launches = profile.launches
    kept = set(launches["launch"])
    for report, case in cases.items():
        if case.exclude:
            own = take_launches(profile, launches.loc[launches["report"] == report, "launch"])
            kept -= set(own.select(include=case.exclude, name_base=case.name_base).launches["launch"])
    return take_launches(profile, kept)


def _nothing_read(gathered: Gathered, described: str) -> ReportError:
    if not gathered.problems:
        return ReportError(f"{described}: holds no profile that kernelscope reads")
    _, first = min(gathered.problems, key=lambda problem: isinstance(problem[1], NotAProfileError))
    more = len(gathered.problems) - 1
    return ReportError(f"{first}{f' (and {more} more that cannot be read)' if more else ''}")


def _nothing_selected(profile: Profile, described: str, filters: dict[str, object]) -> ReportError:
    stated = ", ".join(f"{name}={value!r}" for name, value in filters.items() if value) or "the exclusions in meta.json"
    ranges_at_fault = filters["nvtx"] and profile.select(nvtx=filters["nvtx"]).launches.empty  # type: ignore[arg-type]
    what, names = (
        ("ranges", profile.nvtx["range_name"]) if ranges_at_fault else ("kernels", profile.launches["function"])
    )
    known = list(names.unique())
    wanted = str(filters["nvtx" if ranges_at_fault else "include"]).strip("[]'")
    shown = list(dict.fromkeys([*get_close_matches(wanted, known), *known]))[:6]
    hint = f"its {what} are {', '.join(shown)}{', …' if len(known) > len(shown) else ''}"
    if not known:
        hint = "it has no NVTX ranges (record with ncu --nvtx)"
    return ReportError(f"{described}: no launch matches {stated}; {hint}")
