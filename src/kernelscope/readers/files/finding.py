"""From what the user named to the files to read, each with a distinct name and its case."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import NamedTuple

from kernelscope.model import problems
from kernelscope.model.diagnostics import FileRefusedError
from kernelscope.readers.files.archives import is_archive, list_archive
from kernelscope.readers.files.cases import META_NAME, Case, read_case
from kernelscope.readers.files.file_names import ending, may_be_a_profile, named_like_a_profile
from kernelscope.readers.files.folders import list_folder
from kernelscope.readers.files.input_file import InputFile, system_error
from kernelscope.readers.files.limits import MAX_ARCHIVE_DEPTH
from kernelscope.readers.files.skipped import SkippedFile, skip
from kernelscope.readers.files.trace_signature import may_be_a_trace
from kernelscope.readers.parquet.layout import is_export


@dataclass(frozen=True)
class FileToRead:
    file: InputFile
    named_by_user: bool
    """As opposed to found in a folder or an archive."""
    case: Case | None = None
    export: Path | None = None
    """A Parquet export, which is read as a whole."""
    only_to_join: bool = False
    """A case's first stage, or a PyTorch trace beside other profiles. Either most often holds their launches again."""


class _FailedAttempt(NamedTuple):
    name: str
    path: PurePath


def find_files(named: Sequence[InputFile], *, to_join: bool = False) -> tuple[list[FileToRead], list[SkippedFile]]:
    entries: list[FileToRead | SkippedFile] = []
    for file in named:
        try:
            entries += _in_folder(file) if file.is_folder else _named_file(file)
        except OSError as error:
            raise system_error(file.path, error) from error
    to_read = [entry for entry in entries if isinstance(entry, FileToRead) and (to_join or not entry.only_to_join)]
    to_read.sort(key=lambda entry: entry.only_to_join)  # so that the reports' launches have the ids that `load` gives
    skipped = [entry for entry in entries if isinstance(entry, SkippedFile)]
    loose = [entry.file for entry in entries if isinstance(entry, FileToRead) and entry.only_to_join and not entry.case]
    skipped += [SkippedFile(file.name, problems.TRACE_BESIDE_REPORTS.of(file.path)) for file in loose if not to_join]
    return _named_apart(to_read), skipped


def _named_file(file: InputFile) -> Iterator[FileToRead | SkippedFile]:
    case = None
    if file.on_disk and (beside := Path(file.path).with_name(META_NAME)).is_file():
        meta = _case(InputFile.from_path(beside, META_NAME))
        if isinstance(meta, SkippedFile):
            yield meta
        elif meta.report == file.on_disk.name:
            case = meta
    yield from _unpacked(FileToRead(file, named_by_user=True, case=case), 0)


def _in_folder(folder: InputFile) -> Iterator[FileToRead | SkippedFile]:
    root = Path(folder.path)
    listing = list_folder(root)

    def name(path: Path) -> str:
        return path.relative_to(root).as_posix()

    for error in listing.errors:
        yield SkippedFile(name(Path(error.filename)), system_error(error.filename, error).diagnostic)
    files = [InputFile.from_path(path, name(path)) for path in listing.paths]
    yield from _among(files, [_FailedAttempt(name(path), path) for path in listing.failed_attempts], 0)


def _in_archive(archive: InputFile, depth: int) -> list[FileToRead | SkippedFile]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise problems.ARCHIVES_TOO_DEEP.refusal(archive.path, limit=MAX_ARCHIVE_DEPTH)
    members, failed = list_archive(archive)
    attempts = [_FailedAttempt(f"{archive.name}/{inner}", PurePath(f"{archive.path}/{inner}")) for inner in failed]
    return list(_among(members, attempts, depth))


def _among(files: list[InputFile], failed: list[_FailedAttempt], depth: int) -> Iterator[FileToRead | SkippedFile]:
    """What to read of the files of one folder or archive."""
    paths = [PurePath(file.path) for file in files]
    present = set(paths)
    cases: dict[PurePath, Case] = {}
    reports: dict[PurePath, PurePath] = {}
    for file, path in zip(files, paths, strict=True):
        if path.name != META_NAME:
            continue
        meta = _case(file)
        if isinstance(meta, SkippedFile):
            yield meta
            continue
        cases[path.parent] = meta
        if meta.report and (report := path.parent / meta.report) in present:
            reports[path.parent] = report
        elif meta.report:
            name = (PurePath(file.name).parent / meta.report).as_posix()
            yield SkippedFile(name, problems.CASE_REPORT_GONE.of(str(report)))
    yield from _failed_cases(failed, paths, cases)
    only_traces = not any(named_like_a_profile(file.name) for file in files)
    for file, path in zip(files, paths, strict=True):
        folder = next((parent for parent in path.parents if parent in cases), None)
        # A case's other files are exports of its report, and stand in for it only when it is gone.
        if folder and folder in reports:
            case, name = cases[folder], path.relative_to(folder).as_posix()
            if case.holds_launches(name) or case.is_first_stage(name):
                yield from _unpacked(FileToRead(file, False, case, only_to_join=case.is_first_stage(name)), depth)
            continue
        entry = FileToRead(file, named_by_user=False, case=cases[folder] if folder else None)
        if may_be_a_profile(file.name) or file.is_folder:
            yield from _unpacked(entry, depth)
        elif ending(file.name) == ".json" and path.name != META_NAME and may_be_a_trace(file):
            yield from _unpacked(replace(entry, only_to_join=not only_traces), depth)


def _failed_cases(
    failed: list[_FailedAttempt], paths: list[PurePath], cases: Mapping[PurePath, Case]
) -> Iterator[SkippedFile]:
    """A failed attempt is no loss beside a report. The trace of a case that was only discovered is not that report."""
    if not failed:
        return
    with_profiles = {parent for path in paths if named_like_a_profile(path.name) for parent in path.parents}
    for name, path in failed:
        case = cases.get(path.parent)
        if path.parent not in with_profiles or (case and case.only_discovered):
            yield SkippedFile(name, problems.CASE_FAILED.of(str(path)))


def _unpacked(entry: FileToRead, depth: int) -> list[FileToRead | SkippedFile]:
    """The file itself, or what it holds if it is an archive."""
    file = entry.file
    if file.on_disk and (file.is_folder or entry.named_by_user) and is_export(file.on_disk):
        return [replace(entry, export=file.on_disk)]
    try:
        if not is_archive(file):
            return [entry]
        # Wheels, checkpoints and spreadsheets are zip archives too.
        return _in_archive(file, depth + 1) if entry.named_by_user or named_like_a_profile(file.name) else []
    except FileRefusedError as error:
        return [skip(file, error.diagnostic, named_by_user=entry.named_by_user)]


def _case(meta: InputFile) -> Case | SkippedFile:
    try:
        return read_case(meta)
    except FileRefusedError as error:
        return SkippedFile(meta.name, error.diagnostic).without_loss()


def _named_apart(entries: list[FileToRead]) -> list[FileToRead]:
    """a/profile.csv and b/profile.csv are told apart by their folders."""
    names, paths = [entry.file.name for entry in entries], [entry.file.path for entry in entries]
    while True:
        counts = Counter(name for name, _ in set(zip(names, paths, strict=True)))
        longer = [
            _lengthened(name, path) if counts[name] > 1 else name for name, path in zip(names, paths, strict=True)
        ]
        if longer == names:
            return [
                replace(entry, file=replace(entry.file, name=name)) for entry, name in zip(entries, names, strict=True)
            ]
        names = longer


def _lengthened(name: str, path: str) -> str:
    parts, length = PurePath(path).parts, len(PurePath(name).parts) + 1
    return PurePath(*parts[-length:]).as_posix() if length <= len(parts) else name
