"""The reports that a server offers: the files and folders given at its start, loaded once for all visitors."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kernelscope._sides import load_joined
from kernelscope.errors import ReportError
from kernelscope.readers.files.file_names import ending
from kernelscope.readers.files.folders import find_profiles, list_folder
from kernelscope.views.cache import ResultCache
from kernelscope.views.runs import Progress, Run, opening_state, unused_name

_DEMO_FOLDER = Path(__file__).parents[1] / "demo"

_PICKED_RUNS_KEPT = 8
_WHOLE_RUNS = {".ncu-rep", ".ncu-repz", ".sqlite"}


@dataclass(frozen=True)
class ServedPaths:
    """What a server was started with."""

    opened: tuple[Path, ...]
    """A baseline, and the runs to compare with it."""
    offered: tuple[Path, ...] = ()
    """Further folders to pick reports from."""


DEMO = ServedPaths((_DEMO_FOLDER / "llama_eager", _DEMO_FOLDER / "llama_compiled"), (_DEMO_FOLDER,))


class Library:
    """Visitors name a run, never a path, so they can open only what is listed here."""

    def __init__(self, served: ServedPaths) -> None:
        for path in (*served.opened, *served.offered):
            if not path.exists():
                raise ReportError(f"{path}: no such file or folder")
        self._served = served
        self._given = dict(zip(_shortest_names(served.opened), served.opened, strict=True))
        self._paths: dict[str, Path] = {}
        self.rescan()
        self._opened = self._first_runs()
        self._kept = {name: ResultCache(1) for name in self._opened}
        self._picked = ResultCache(_PICKED_RUNS_KEPT)
        self.start = opening_state(self._opened)

    def rescan(self) -> None:
        """Picks up the reports that were written to the folders since."""
        paths = dict(self._given)
        folders = [(path, name) for name, path in self._given.items() if path.is_dir()]
        for folder, prefix in folders + [(folder, "") for folder in self._served.offered]:
            found = find_profiles(folder)
            # Text files that share a folder are often the sections of one run.
            parts = Counter(path.parent for path in found if ending(path.name) not in _WHOLE_RUNS)
            joined = [parent for parent, count in parts.items() if count > 1 and parent != folder]
            for path in sorted([*found, *joined]):
                if path not in paths.values():
                    name = prefix + path.relative_to(folder).as_posix() + ("/" if path in joined else "")
                    paths[unused_name(name, list(paths))] = path
        self._paths = paths

    def names(self) -> list[str]:
        return list(self._paths)

    def preload(self) -> None:
        for name in self._opened:
            self.open(name)

    def open(self, name: str, progress: Progress | None = None) -> Run:
        """A report that was recorded again since its last use is read again."""
        if name not in self._paths:
            raise ReportError(
                f"{name} is not among this server's reports. An upload opens only in the browser that sent it, "
                "until an hour after its last tab is closed."
            )
        path = self._paths[name]
        try:
            status = path.stat()
        except OSError as error:
            raise ReportError(f"{name}: {error.strerror}") from error
        cache = self._kept.get(name, self._picked)
        return cache.get((name, status.st_mtime_ns, status.st_size), lambda: read_run(path, name, progress))

    def _first_runs(self) -> list[str]:
        """A lone folder of whole reports is a place to pick from. Any other folder is one run, as for `load`."""
        given = list(self._given)
        whole = [name for name in self._paths if name not in given and ending(name) in _WHOLE_RUNS]
        return whole[:1] if len(given) == 1 and self._given[given[0]].is_dir() and len(whole) > 1 else given


@cache
def shared_library(served: ServedPaths) -> Library:
    """`panel serve` runs its script again for each visitor, so the library is kept here."""
    return Library(served)


def read_run(path: Path, name: str, progress: Progress | None, *, private: bool = False) -> Run:
    report = (lambda fraction: progress(f"Reading {name}", fraction)) if progress else None
    return Run(load_joined(_without_links_out(path), progress=report), private=private)


def _without_links_out(path: Path) -> Path | list[Path]:
    inside = not path.is_dir() or all(
        found.resolve().is_relative_to(path.resolve()) for found in list_folder(path).paths
    )
    return path if inside else find_profiles(path)


def _shortest_names(paths: Sequence[Path]) -> list[str]:
    """As many trailing parts as tell the paths apart. A folder's name ends in a slash."""
    parts = [Path(os.path.normpath(path.absolute())).parts for path in paths]
    names: list[str] = []
    for path, own in zip(paths, parts, strict=True):
        others = [other for other in parts if other != own]
        length = next(n for n in range(1, len(own) + 1) if all(other[-n:] != own[-n:] for other in others))
        names.append(unused_name("/".join(own[-length:]), names) + ("/" if path.is_dir() else ""))
    return names
