"""`kernelscope.load`: what was named is found, read, linked, assembled and filtered, in that order."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from kernelscope.errors import ReportError
from kernelscope.linking import link_reports
from kernelscope.model.assemble import assemble
from kernelscope.model.diagnostics import FileRefusedError
from kernelscope.model.problems import TRACE_BESIDE_REPORTS
from kernelscope.model.profile import Profile, take_launches
from kernelscope.model.selection import NameFilter, RegionFilter, as_patterns, check_name_base
from kernelscope.readers.files.cases import Case
from kernelscope.readers.files.file_names import LOG_ENDINGS, ending
from kernelscope.readers.files.finding import find_files
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.files.named_inputs import PathOrStream, named_inputs
from kernelscope.readers.files.skipped import SkippedFile
from kernelscope.readers.many_files import FilesRead, read_files
from kernelscope.readers.ncu.binary.engines import ENGINES
from kernelscope.readers.own_titles import apply_own_titles
from kernelscope.readers.parquet.restoring import restore_export
from kernelscope.readers.progress import Progress, shown_progress


def load(
    path_or_paths: PathOrStream | Iterable[PathOrStream],
    *,
    include: NameFilter = None,
    exclude: NameFilter = None,
    nvtx: RegionFilter = None,
    name_base: str = "demangled",
    engine: str = "kernelscope",
    decimal: str | None = None,
    progress: Progress | None = None,
) -> Profile:
    """Reads files, folders, archives, file objects or standard input ("-") into one Profile.

    The filters are those of `Profile.select`; if they leave nothing, that is an error. `engine="ncu_report"` reads
    binary reports through NVIDIA's module. `decimal` settles ambiguous numbers in text. `progress` is called with the
    fraction read so far; without it, a long load shows its progress in a terminal or notebook. Raises ReportError for
    bad input, but one unreadable file among several is only a warning.
    """
    options: dict[str, Any] = {"engine": engine, "decimal": decimal, "progress": progress}
    return load_run(path_or_paths, include=include, exclude=exclude, nvtx=nvtx, name_base=name_base, **options)


def load_run(
    path_or_paths: PathOrStream | Iterable[PathOrStream],
    *,
    join: Callable[[Profile], Profile] | None = None,
    include: NameFilter = None,
    exclude: NameFilter = None,
    nvtx: RegionFilter = None,
    name_base: str = "demangled",
    engine: str = "kernelscope",
    decimal: str | None = None,
    progress: Progress | None = None,
) -> Profile:
    """`load`, which can also read a case's trace and `join` all that it read, before any filter."""
    check_name_base(name_base)
    include, exclude = as_patterns(include), as_patterns(exclude)
    if engine not in ENGINES:
        raise ReportError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if decimal not in (None, ".", ","):
        raise ReportError(f"decimal must be '.' or ',', not {decimal!r}")
    with shown_progress(progress) as progress:
        named = named_inputs(path_or_paths)
        described = ", ".join(file.path for file in named[:3]) + (", …" if len(named) > 3 else "")
        profile, kept = _read(named, described, join is not None, engine, decimal, progress)
        titled = apply_own_titles(kept)
        joined = join(titled) if join else titled
    selected = joined.select(include=include, exclude=exclude, nvtx=nvtx, name_base=name_base)
    if selected.launches.empty and not profile.launches.empty:
        raise nothing_selected(profile, described, {"include": include, "exclude": exclude, "nvtx": nvtx})
    return selected


def _read(
    named: list[InputFile], described: str, to_join: bool, engine: str, decimal: str | None, progress: Progress | None
) -> tuple[Profile, Profile]:
    """All that the files hold, and what their cases do not exclude."""
    to_read, skipped = find_files(named, to_join=to_join)
    if len(to_read) == 1 and to_read[0].export and not skipped:
        profile = restore_export(to_read[0].export)
        return profile, profile
    read = read_files(to_read, engine=engine, decimal=decimal, progress=progress)
    skipped = [*skipped, *read.skipped]
    # What lay beside a folder's PyTorch traces may have been no profile after all, but a table of the program's.
    if not read.reports and any(file.refusal.problem is TRACE_BESIDE_REPORTS for file in skipped):
        traces = [entry for entry in find_files(named, to_join=True)[0] if entry.only_to_join and not entry.case]
        read = read_files(traces, engine=engine, decimal=decimal, progress=None)
        skipped = [*(file for file in skipped if file.refusal.problem is not TRACE_BESIDE_REPORTS), *read.skipped]
    if all(origin.only_to_join and not origin.case for origin in read.origins.values()):
        read.reports[:] = [report.but(info={**report.info, "only_to_join": False}) for report in read.reports]
    if not read.reports:
        raise _nothing_read(skipped, described)
    profile = _link_and_assemble(read, skipped)
    return profile, _apply_cases(profile, {name: origin.case for name, origin in read.origins.items() if origin.case})


def _link_and_assemble(read: FilesRead, skipped: Sequence[SkippedFile]) -> Profile:
    named_by_user = {name for name, origin in read.origins.items() if origin.named_by_user}
    logs = [file.name for file in skipped if file.passed_over and ending(file.name) in {"", *LOG_ENDINGS}]
    return assemble(
        link_reports(read.reports, named_by_user),
        skipped=[*(file.warning for file in skipped if not file.passed_over), *read.stored_warnings],
        passed_over=[*logs, *read.stored_logs],
    )


def _apply_cases(profile: Profile, cases: dict[str, Case]) -> Profile:
    launches = profile.launches
    kept = set(launches["launch"])
    for report, case in cases.items():
        if case.exclude:
            own = take_launches(profile, launches.loc[launches["report"] == report, "launch"])
            kept -= set(own.select(include=case.exclude, name_base=case.name_base).launches["launch"])
    return take_launches(profile, kept)


def _nothing_read(skipped: Sequence[SkippedFile], described: str) -> ReportError:
    refused = [file for file in skipped if not file.passed_over]
    if not refused:
        return ReportError(f"{described}: holds no profile that kernelscope reads")
    return FileRefusedError(min(refused, key=lambda file: file.is_no_profile).refusal, others=len(refused) - 1)


def nothing_selected(profile: Profile, described: str, filters: dict[str, object]) -> ReportError:
    stated = ", ".join(f"{name}={value!r}" for name, value in filters.items() if value) or "the exclusions in meta.json"
    ranges_at_fault = filters["nvtx"] and profile.select(nvtx=filters["nvtx"]).launches.empty  # type: ignore[arg-type]
    what, names = (
        ("ranges", profile.nvtx["range_name"]) if ranges_at_fault else ("kernels", profile.launches["function"])
    )
    present = list(names.unique())
    wanted = str(filters["nvtx" if ranges_at_fault else "include"]).strip("[]'")
    shown = list(dict.fromkeys([*get_close_matches(wanted, present), *present]))[:6]
    hint = f"its {what} are {', '.join(shown)}{', …' if len(present) > len(shown) else ''}"
    if not present:
        hint = "it has no NVTX ranges (record with ncu --nvtx)"
    return ReportError(f"{described}: no launch matches {stated}; {hint}")
