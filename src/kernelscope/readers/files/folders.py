"""Finds the files to read in folders and zip archives."""

import copy
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from kernelscope.errors import ReportError
from kernelscope.readers import parquet
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.files.limits import MAX_FILES, MAX_FOLDER_DEPTH

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_PROFILE_ENDINGS = {".ncu-rep", ".ncu-repz", ".nsight-cuprof-report", ".csv", ".tsv", ".sqlite", ".nsys-rep", ".qdrep"}
_LOG_ENDINGS = {".txt", ".log", ".out"}
_COMPRESSED_ENDINGS = {".gz", ".zst", ".xz", ".bz2"}
# Code and documents may quote a profiler's output, but are none.
_OTHER_ENDINGS = {".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".html", ".ipynb", ".json", ".md", ".py", ".sh"}
_OTHER_FOLDERS = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}


def ending(name: str) -> str:
    """The lower-case ending of a file's name, looking past that of a compressor."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _COMPRESSED_ENDINGS else path.suffix


def named_like_a_profile(name: str) -> bool:
    return ending(name) in _PROFILE_ENDINGS


def may_be_a_profile(name: str) -> bool:
    return ending(name) not in _OTHER_ENDINGS


def find_profiles(folder: Path) -> list[Path]:
    """What to offer in a file picker, judged by name alone. Links that lead out of the folder are left out."""
    root = folder.resolve()
    endings = _PROFILE_ENDINGS | _LOG_ENDINGS | {".zip"}
    return [
        path
        for path in walk_folder(folder, [])
        if (path.is_dir() or ending(path.name) in endings) and path.resolve().is_relative_to(root)
    ]


def walk_folder(folder: Path, problems: list[OSError]) -> list[Path]:
    """Files and Parquet exports below `folder`, in order. Folders that cannot be listed are added to `problems`."""
    found: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=problems.append):
        here = Path(parent)
        if len(here.parts) - len(folder.parts) > MAX_FOLDER_DEPTH:
            raise ReportError(f"{folder}: folders are nested more than {MAX_FOLDER_DEPTH} deep")
        folders[:] = sorted((name for name in folders if _is_visible(name)), key=_natural)
        if parquet.is_export(here):
            found.append(here)
            continue
        paths = (here / name for name in sorted(files, key=_natural) if _is_visible(name))
        # Pipes and devices would block. A dangling link stays, to be reported.
        found += [path for path in paths if path.is_file() or not path.exists()]
        if len(found) > MAX_FILES:
            raise ReportError(f"{folder}: holds more than {MAX_FILES:,} files; name the folders that hold profiles")
    return found


def archive_members(archive: InputFile) -> list[InputFile]:
    seekable = archive
    if archive.file is None:
        # Seeking in an archive inside another would decompress it again for each member.
        with archive.open() as stream:
            seekable = InputFile.from_stream(stream, archive.path)
    try:
        with seekable.opener() as raw:
            index = zipfile.ZipFile(raw)
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, EOFError) as error:
        raise ReportError(f"{archive.path}: a damaged or cut-off zip archive ({error})") from error
    entries = [entry for entry in index.infolist() if not entry.filename.endswith("/")]
    if len(entries) > MAX_FILES:
        raise ReportError(f"{archive.path}: holds more than {MAX_FILES:,} files")
    return [
        InputFile(
            f"{archive.name}/{entry.filename}",
            f"{archive.path}/{entry.filename}",
            partial(_open_member, seekable, index, entry),
            entry.file_size,
        )
        for entry in sorted(entries, key=lambda entry: _natural(entry.filename))
        if all(map(_is_visible, PurePosixPath(entry.filename).parts))
    ]


@contextmanager
def _open_member(archive: InputFile, index: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with archive.opener() as raw:
        # Reading the index for each member would take quadratic time, and keeping archives open would use up handles.
        opened = copy.copy(index)
        opened.fp = raw
        try:
            member = opened.open(entry)
        except (RuntimeError, ValueError, EOFError) as error:
            cause = "it is encrypted" if entry.flag_bits & 1 else error
            raise ReportError(f"{archive.path}: cannot unpack {entry.filename}: {cause}") from error
        with member:
            yield member


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _OTHER_FOLDERS


def _natural(name: str) -> list[str]:
    """Sorts kernel_2 before kernel_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
