"""A case's folder, DIR/profiles/ID: what may replace what, and where a failed attempt is kept."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kernelscope.errors import ReportError
from kernelscope.model.atomic import whole_folder
from kernelscope.readers.files.cases import DISCOVERED, FAILED_FOLDER, META_NAME, RECORDED

SCHEMA_VERSION = 1

_CASE_ID = re.compile(r"\w[\w.,+=@ -]{0,119}(?<![. ])")


@dataclass(frozen=True)
class Case:
    out: Path
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    overwrite: bool = False

    def __post_init__(self) -> None:
        if not _CASE_ID.fullmatch(self.name):
            raise ReportError(
                f"--case {self.name!r} cannot name a folder: start with a letter or digit, and use only those and "
                "_ . , + = @ -"
            )

    @property
    def folder(self) -> Path:
        return self.out / "profiles" / self.name

    def earlier(self) -> dict[str, Any]:
        """The meta.json that is there now. Empty for a new case."""
        try:
            if not self.folder.exists() or all(path.name == FAILED_FOLDER for path in self.folder.iterdir()):
                return {}
            meta = json.loads((self.folder / META_NAME).read_bytes())
        except (OSError, ValueError):
            meta = None
        if not (isinstance(meta, dict) and meta.get("schema_version") == SCHEMA_VERSION and _is_whole(meta)):
            raise ReportError(
                f"{self.folder} exists, and is no case that this kernelscope wrote: choose another --case, or move it"
            )
        return meta

    def check_free(self, stage: str) -> None:
        """Recording continues a case that was only discovered. All else would overwrite it."""
        earlier = self.earlier().get("stage")
        if earlier and not self.overwrite and (earlier, stage) != (DISCOVERED, RECORDED):
            raise ReportError(f"{self.folder} is already {earlier}: choose another --case, or add --overwrite")


def _is_whole(meta: dict[str, Any]) -> bool:
    types = {"stage": str, "report": str, "files": list, "commands": list, "settings": dict, "environment": dict}
    return all(isinstance(meta.get(key), kind) for key, kind in types.items())


@contextmanager
def drafting(case: Case, stage: str) -> Iterator[Path]:
    """Yields an empty folder that becomes the case when the block ends. Until then an earlier case stays whole."""
    case.check_free(stage)
    with whole_folder(case.folder) as draft:
        try:
            yield draft
            case.check_free(stage)  # another run may have finished meanwhile
        except ReportError as error:
            raise _kept(error, draft, case.folder / FAILED_FOLDER) from error
        _carry_over(case, stage, draft)


def _kept(error: ReportError, draft: Path, failed: Path) -> ReportError:
    message = str(error).replace(str(draft), str(failed))
    files = sorted(path.name for path in draft.iterdir() if path.is_file())
    if not files:
        return ReportError(message)
    shutil.rmtree(failed, ignore_errors=True)
    failed.parent.mkdir(exist_ok=True)
    shutil.move(draft, failed)
    return ReportError(f"{message}. Kept in {failed}: {', '.join(files)}")


def _carry_over(case: Case, stage: str, draft: Path) -> None:
    """Keeps the files that the user added, and the first stage's when the second continues it."""
    earlier = case.earlier()
    if not earlier:
        return
    replaced = [] if (earlier["stage"], stage) == (DISCOVERED, RECORDED) else earlier["files"]
    for path in case.folder.iterdir():
        target = draft / path.name
        if path.name in (FAILED_FOLDER, *replaced) or target.exists():
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, target, symlinks=True, copy_function=_link_or_copy)
        else:
            _link_or_copy(path, target)


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    """A trace can take gigabytes, but not every file system has hard links."""
    with suppress(OSError, NotImplementedError):
        os.link(source, target, follow_symlinks=False)
        return
    shutil.copy2(source, target, follow_symlinks=False)
