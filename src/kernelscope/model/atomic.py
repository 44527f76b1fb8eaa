"""Writes a file or a folder whole or not at all: under a hidden name beside its place, then renamed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kernelscope.errors import ReportError

PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: str | bytes) -> Path:
    """Replaces `path` with `content`, making its folders. Text is written as UTF-8, with its newlines untouched."""
    with whole_file(path) as draft:
        draft.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    return Path(path)


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` if the block ends without an error."""
    with _explained(path):
        given = Path(path)
        if given.is_dir():
            raise ReportError(f"cannot write {path}: it is a folder")
        if given.exists() and not given.is_file():
            yield given  # A pipe or a device, such as /dev/stdout, must not be renamed over.
            return
        target = _prepared(path)
        draft = _beside(target)
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: PathLike) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `path` if the block ends without an error.

    What `path` held is then deleted, so the caller checks first that it may go.
    """
    with _explained(path):
        target = _prepared(path)
        if target.exists() and not target.is_dir():
            raise ReportError(f"cannot write {path}: it is a file, and a folder is needed")
        if Path.cwd().is_relative_to(target):
            raise ReportError(f"cannot replace {path} while working in it; name a folder inside it")
        draft = _beside(target)
        draft.mkdir()
        try:
            yield draft
            _swap(draft, target)
        finally:
            if draft.exists():
                shutil.rmtree(draft)


def _swap(draft: Path, target: Path) -> None:
    if not target.exists():
        draft.rename(target)
        return
    old = target.rename(_beside(target))
    try:
        draft.rename(target)
    except BaseException:
        old.rename(target)
        raise
    shutil.rmtree(old)


def _prepared(path: PathLike) -> Path:
    """Where `path` leads, so that a link is written through and stays a link."""
    target = Path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise ReportError(f"cannot write {path}: {error.filename} is a file, and a folder is needed") from error
    return target


def _beside(target: Path) -> Path:
    # Not tempfile, whose files only their owner may read.
    return target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.partial")


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReportError(f"cannot write {path}: {error.strerror or error}") from error
