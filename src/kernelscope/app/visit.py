"""The runs of one tab: the server's library, and its browser's uploads, which nobody else can see."""

import secrets
import shutil
from pathlib import Path

from kernelscope.app.library import Library
from kernelscope.app.uploads import STORE, Uploads, UploadStore
from kernelscope.errors import ReportError
from kernelscope.views.runs import Progress, Run
from kernelscope.views.state import State

MAX_UPLOAD_BYTES = 8 * 10**9


class Visit:
    def __init__(self, library: Library, store: UploadStore = STORE) -> None:
        self._library, self._store = library, store
        self._token = ""
        self._uploads = Uploads()
        self._arriving: Path | None = None

    def resume(self, token: str) -> list[str]:
        """Takes up the uploads of the browser that holds `token`, and names them."""
        uploads = self._store.enter(token)
        self.close()
        self._token, self._uploads = token, uploads
        return uploads.names()

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._uploads.names(), *self._library.names()]))

    def open(self, name: str, progress: Progress | None = None) -> Run:
        return (self._uploads if name in self._uploads.names() else self._library).open(name, progress)

    def start(self) -> State:
        return self._library.start

    def receive(self, name: str, offset: int, data: bytes) -> None:
        """Takes the next piece of an upload. One at offset 0 begins a new file."""
        if not self._token:
            self.resume(secrets.token_hex(32))
        try:
            if offset == 0:
                self._drop_unfinished()
                self._arriving = self._uploads.new_file(name)
            if self._arriving is None or offset != self._arriving.stat().st_size:
                raise ReportError(f"{name}: the upload was interrupted; open the file again")
            if offset + len(data) > MAX_UPLOAD_BYTES:
                self._drop_unfinished()
                raise ReportError(f"{name}: over {MAX_UPLOAD_BYTES // 10**9} GB; give it to kernelscope serve instead")
            with self._arriving.open("ab") as file:
                file.write(data)
        except OSError as error:
            self._drop_unfinished()
            raise ReportError(f"{name}: cannot store the upload: {error.strerror}") from error

    def finish_upload(self, progress: Progress | None = None) -> str:
        """Reads the file that has arrived, and returns its name among the runs."""
        path, self._arriving = self._arriving, None
        if path is None:
            raise ReportError("the upload was interrupted; open the file again")
        return self._uploads.add(path, self._library.names(), progress)

    def close(self) -> None:
        self._drop_unfinished()
        token, self._token, self._uploads = self._token, "", Uploads()
        if token:
            self._store.leave(token)

    def _drop_unfinished(self) -> None:
        path, self._arriving = self._arriving, None
        if path:
            shutil.rmtree(path.parent)
