"""Expands what the user named into the files to read, each with a distinct name and its case."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any, cast

from kernelscope.errors import ReportError
from kernelscope.readers import parquet
from kernelscope.readers.files import folders
from kernelscope.readers.files.cases import META_NAME, Case, read_case
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.files.limits import MAX_ARCHIVE_DEPTH

Given = str | os.PathLike[str] | IO[Any]

STANDARD_INPUT = "-"


@dataclass
class Candidate:
    source: InputFile
    scanned: bool = False
    """Whether it was found in a folder or an archive, rather than named by the user."""
    case: Case | None = None
    export: Path | None = None
    """A Parquet export, which is read as a whole."""


@dataclass
class Gathered:
    candidates: list[Candidate] = field(default_factory=list)
    problems: list[tuple[InputFile, ReportError]] = field(default_factory=list)
    described: list[str] = field(default_factory=list)
    """What the user named, for messages."""

    def add(self, given: Given) -> None:
        if not isinstance(given, str | os.PathLike):
            if not hasattr(given, "read"):
                raise ReportError(f"cannot load a value of type {type(given).__name__}: give a path or a file object")
            name = getattr(given, "name", None)
            self._add_named(InputFile.from_stream(given, PurePath(name).name if isinstance(name, str) else "stream"))
        elif given == STANDARD_INPUT:
            self._add_named(InputFile.from_stream(getattr(sys.stdin, "buffer", sys.stdin), "stdin"))
        else:
            try:
                self._add_path(Path(given).expanduser() if given else Path("''"))
            except (OSError, ValueError, RuntimeError) as error:
                raise ReportError(f"{given}: {getattr(error, 'strerror', None) or error}") from error

    def _add_path(self, path: Path) -> None:
        if not path.exists():
            raise ReportError(f"{path}: no such file or folder")
        source = InputFile.from_path(path, path.absolute().name)
        if path.is_dir():
            self.described.append(str(path))
            problems: list[OSError] = []
            found = folders.walk_folder(path, problems)
            self.problems += [(source, ReportError(f"{error.filename}: {error.strerror}")) for error in problems]
            self._add_scanned([InputFile.from_path(item, item.relative_to(path).as_posix()) for item in found], 0)
        elif not path.is_file():
            with path.open("rb") as pipe:
                self._add_named(InputFile.from_stream(pipe, str(path)))
        else:
            beside = path.with_name(META_NAME)
            case = self._case(InputFile.from_path(beside, META_NAME)) if beside.is_file() else None
            self._add_named(source, case if case and case.report == path.name else None)

    def _add_named(self, source: InputFile, case: Case | None = None) -> None:
        self.described.append(source.path)
        self._add(Candidate(source, case=case), 0)

    def _add_scanned(self, sources: list[InputFile], depth: int) -> None:
        metas = [source for source in sources if PurePath(source.path).name == META_NAME]
        cases = {PurePath(meta.path).parent: case for meta in metas if (case := self._case(meta))}
        paths = {PurePath(source.path) for source in sources}
        for source in sources:
            path = PurePath(source.path)
            folder = next((parent for parent in path.parents if parent in cases), None)
            case = cases[folder] if folder else None
            # A case's other files are exports of its report, and stand in for it only when it is gone.
            if folder and case and case.report and folder / case.report in paths and path != folder / case.report:
                continue
            if folders.may_be_a_profile(source.name) or (source.file and source.file.is_dir()):
                self._add(Candidate(source, scanned=True, case=case), depth)

    def _add(self, candidate: Candidate, depth: int) -> None:
        source = candidate.source
        try:
            if source.file and (source.file.is_dir() or not candidate.scanned) and parquet.is_export(source.file):
                candidate.export = source.file
            elif source.head(4) in folders.ZIP_MAGIC:
                # Wheels, checkpoints and spreadsheets are zip archives too.
                if not candidate.scanned or folders.ending(source.name) == ".zip":
                    self._add_archive(source, depth + 1)
                return
        except ReportError as error:
            self.problems.append((source, error))
        else:
            self.candidates.append(candidate)

    def _add_archive(self, archive: InputFile, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            raise ReportError(f"{archive.path}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        members = folders.archive_members(archive)
        if any(member.path.endswith("/xl/workbook.xml") for member in members):
            raise ReportError(f"{archive.path}: an Excel workbook; save its sheet as CSV")
        self._add_scanned(members, depth)

    def _case(self, meta: InputFile) -> Case | None:
        try:
            return read_case(meta)
        except ReportError as error:
            self.problems.append((meta, error))
            return None


def gather(given: Given | Iterable[Given]) -> Gathered:
    gathered = Gathered()
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes) and not hasattr(given, "read")
    for item in cast("Iterable[Given]", given if many else [given]):
        gathered.add(item)
    if not gathered.described:
        raise ReportError("no file was given")
    _lengthen_alike_names([candidate.source for candidate in gathered.candidates])
    return gathered


def _lengthen_alike_names(sources: list[InputFile]) -> None:
    """a/profile.csv and b/profile.csv are told apart by their folders."""
    while True:
        counts = Counter(name for name, _ in {(source.name, source.path) for source in sources})
        lengthened = False
        for source in sources:
            parts, length = PurePath(source.path).parts, len(PurePath(source.name).parts) + 1
            if counts[source.name] > 1 and length <= len(parts):
                source.name, lengthened = PurePath(*parts[-length:]).as_posix(), True
        if not lengthened:
            return
