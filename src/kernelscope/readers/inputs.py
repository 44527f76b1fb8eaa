"""Something to read: a file or a stream, with any compression undone."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import zstandard

from kernelscope.errors import ReportError

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Input:
    """Can be opened again later, which is how source lines are read on demand."""

    name: str
    """What `reports` and messages call it."""
    path: str
    opener: Callable[[], BinaryIO]

    @classmethod
    def from_path(cls, path: Path, name: str) -> "Input":
        absolute = path.absolute()
        return cls(name, str(path), lambda: absolute.open("rb"))

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The decompressed bytes. A compressed stream that is cut short just ends early."""
        try:
            with self.opener() as stream:
                compressed = stream.read(4) == _ZSTD_MAGIC
                stream.seek(0)
                if compressed:
                    reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
                    yield io.BufferedReader(reader)  # type: ignore[arg-type]
                else:
                    yield stream
        except OSError as error:
            raise ReportError(f"{self.path}: {error.strerror or error}") from error
        except zstandard.ZstdError as error:
            raise ReportError(f"{self.path}: damaged zstd data ({error})") from error
