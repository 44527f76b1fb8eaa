"""The runs of one visitor: the server's library, and uploads that nobody else can see."""

import ctypes
import gc
import platform
import shutil
import tempfile
from pathlib import Path, PureWindowsPath

import pyarrow

from kernelscope.app.library import Library, read_run
from kernelscope.errors import ReportError
from kernelscope.views.runs import Progress, Run, unused_name
from kernelscope.views.state import State

MAX_UPLOAD_BYTES = 8 * 10**9


class Visit:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._uploads: dict[str, Run] = {}
        # Uploads stay on disk, since source lines are read from a report on demand.
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._arriving: Path | None = None

    def names(self) -> list[str]:
        return [*self._uploads, *self._library.names()]

    def open(self, name: str, progress: Progress | None = None) -> Run:
        return self._uploads.get(name) or self._library.open(name, progress)

    def start(self) -> State:
        return self._library.start

    def receive(self, name: str, offset: int, data: bytes) -> None:
        """Takes the next piece of an upload. One at offset 0 begins a new file."""
        try:
            if offset == 0:
                self._arriving = self._new_file(name)
            if self._arriving is None or offset != self._arriving.stat().st_size:
                raise ReportError(f"{name}: the upload was interrupted; open the file again")
            if offset + len(data) > MAX_UPLOAD_BYTES:
                raise ReportError(f"{name}: over {MAX_UPLOAD_BYTES // 10**9} GB; give it to kernelscope serve instead")
            with self._arriving.open("ab") as file:
                file.write(data)
        except OSError as error:
            raise ReportError(f"{name}: cannot store the upload: {error.strerror}") from error

    def finish_upload(self, progress: Progress | None = None) -> str:
        """Reads the file that has arrived, and returns its name among the runs."""
        path, self._arriving = self._arriving, None
        if path is None:
            raise ReportError("the upload was interrupted; open the file again")
        name = unused_name(path.name, self.names())
        try:
            self._uploads[name] = read_run(path, name, progress, private=True)
        except ReportError as error:
            shutil.rmtree(path.parent)
            raise ReportError(str(error).replace(str(path), path.name)) from error
        return name

    def close(self) -> None:
        self._uploads.clear()
        if self._folder:
            self._folder.cleanup()
            _return_freed_memory()

    def _new_file(self, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="kernelscope-")
        # Windows paths split at both kinds of slash, so only a bare name is left.
        bare = PureWindowsPath(name.replace("\0", "")).name.lstrip(".") or "upload"
        path = Path(tempfile.mkdtemp(dir=self._folder.name)) / bare
        path.touch()
        return path


def _return_freed_memory() -> None:
    """Allocators keep what was freed for reuse, so a server would stay at the size of its largest crowd."""
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
