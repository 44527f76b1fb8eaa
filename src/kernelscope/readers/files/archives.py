"""Lists and opens the members of a zip archive."""

import copy
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from kernelscope.model import problems
from kernelscope.readers.files.cases import FAILED_FOLDER
from kernelscope.readers.files.file_names import is_visible, natural_order
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.files.limits import MAX_FILES

_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")


class ArchiveListing(NamedTuple):
    members: list[InputFile]
    failed_attempts: list[str]
    """As in a folder's listing, by their paths within the archive."""


def is_archive(file: InputFile) -> bool:
    return file.head(4) in _MAGIC


def list_archive(archive: InputFile) -> ArchiveListing:
    seekable = archive
    if archive.in_archive:
        # Seeking in an archive inside another would decompress it again for each member.
        with archive.open() as stream:
            seekable = InputFile.from_stream(stream, archive.path)
    try:
        with seekable.opener() as raw:
            index = zipfile.ZipFile(raw)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, EOFError) as error:
        raise problems.ARCHIVE_DAMAGED.refusal(archive.path, cause=str(error)) from error
    entries = [entry for entry in index.infolist() if not entry.filename.endswith("/")]
    if len(entries) > MAX_FILES:
        raise problems.ARCHIVE_TOO_FULL.refusal(archive.path, limit=MAX_FILES)
    if any(entry.filename == "xl/workbook.xml" for entry in entries):
        raise problems.EXCEL_WORKBOOK.refusal(archive.path)
    members = [
        InputFile(
            f"{archive.name}/{entry.filename}",
            f"{archive.path}/{entry.filename}",
            partial(_open_member, seekable, index, entry),
            entry.file_size,
            in_archive=True,
        )
        for entry in sorted(entries, key=lambda entry: natural_order(entry.filename))
        if all(map(is_visible, PurePosixPath(entry.filename).parts))
    ]
    return ArchiveListing(members, list(dict.fromkeys(filter(None, map(_failed_attempt, index.namelist())))))


def _failed_attempt(member: str) -> str | None:
    parts = PurePosixPath(member).parts
    hidden = next((at for at, part in enumerate(parts) if not is_visible(part)), None)
    return "/".join(parts[: hidden + 1]) if hidden is not None and parts[hidden] == FAILED_FOLDER else None


@contextmanager
def _open_member(archive: InputFile, index: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with archive.opener() as raw:
        # Reading the index for each member would take quadratic time, and keeping archives open would use up handles.
        opened = copy.copy(index)
        opened.fp = raw
        try:
            member = opened.open(entry)
        except (RuntimeError, ValueError, EOFError) as error:
            problem = problems.MEMBER_ENCRYPTED if entry.flag_bits & 1 else problems.MEMBER_UNPACKABLE
            raise problem.refusal(archive.path, member=entry.filename, cause=str(error)) from error
        with member:
            yield member
