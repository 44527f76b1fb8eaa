"""What each browser has uploaded. It outlasts a reload, and nobody without that browser's token can see it."""

import ctypes
import gc
import platform
import re
import shutil
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import pyarrow

from kernelscope.app.library import read_run
from kernelscope.errors import ReportError
from kernelscope.views.cache import ResultCache
from kernelscope.views.runs import Progress, Run, unused_name

KEPT_SECONDS = 3600
"""After the browser's last tab is closed. `Library.open` and the manual call it an hour."""

_TOKEN = re.compile(r"[0-9a-f]{64}")


class Uploads:
    """One browser's. They stay on disk, since source lines are read from a report on demand."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._paths: dict[str, Path] = {}
        self._runs: dict[str, ResultCache] = {}
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        return list(self._paths)

    def open(self, name: str, progress: Progress | None = None) -> Run:
        cache = self._runs.setdefault(name, ResultCache(1))
        return cache.get(name, lambda: read_run(self._paths[name], name, progress, private=True))

    def new_file(self, name: str) -> Path:
        with self._lock:
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="kernelscope-")
        # Windows paths split at both kinds of slash, so only a bare name is left.
        bare = PureWindowsPath(name.replace("\0", "")).name.lstrip(".") or "upload"
        path = Path(tempfile.mkdtemp(dir=self._folder.name)) / bare
        path.touch()
        return path

    def add(self, path: Path, taken: Sequence[str], progress: Progress | None = None) -> str:
        """Reads a file of `new_file`, and returns its name among the runs. One that cannot be read is deleted."""
        try:
            run = read_run(path, path.name, progress, private=True)
        except ReportError as error:
            shutil.rmtree(path.parent)
            raise ReportError(str(error).replace(str(path), path.name)) from error
        with self._lock:
            name = unused_name(path.name, [*self._paths, *taken])
            self._runs.setdefault(name, ResultCache(1)).get(name, lambda: run)
            self._paths[name] = path
        return name

    def unload(self) -> None:
        """Frees their memory. Each is read again when it is next opened."""
        if self._runs:
            self._runs = {}
            _return_freed_memory()

    def delete(self) -> None:
        if self._folder:
            self._folder.cleanup()


class UploadStore:
    """Every browser's uploads, by its token."""

    def __init__(self, kept_seconds: float = KEPT_SECONDS) -> None:
        self._kept_seconds = kept_seconds
        self._uploads: dict[str, Uploads] = {}
        self._tabs: dict[str, int] = {}
        self._expiries: dict[str, threading.Timer] = {}
        self._lock = threading.Lock()

    def enter(self, token: str) -> Uploads:
        """For a tab that has opened. It must `leave` when it closes."""
        if not _TOKEN.fullmatch(token):
            raise ReportError("this browser's key to its uploads is damaged: clear the site's data and reload")
        with self._lock:
            if expiry := self._expiries.pop(token, None):
                expiry.cancel()
            self._tabs[token] = self._tabs.get(token, 0) + 1
            return self._uploads.setdefault(token, Uploads())

    def leave(self, token: str) -> None:
        with self._lock:
            self._tabs[token] -= 1
            if self._tabs[token]:
                return
            del self._tabs[token]
            uploads = self._uploads[token]
            expiry = threading.Timer(self._kept_seconds if uploads.names() else 0, self._expire, [token])
            expiry.daemon = True
            self._expiries[token] = expiry
            expiry.start()
        uploads.unload()

    def _expire(self, token: str) -> None:
        with self._lock:
            # A tab may have entered while this timer waited for the lock.
            if self._expiries.get(token) is not threading.current_thread():
                return
            del self._expiries[token]
            uploads = self._uploads.pop(token)
        uploads.delete()


STORE = UploadStore()
"""`panel serve` runs its script again for each visitor, so the server's one store is kept here."""


def _return_freed_memory() -> None:
    """Allocators keep what was freed for reuse, so a server would stay at the size of its largest crowd."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
