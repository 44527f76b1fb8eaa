"""Writes a few launches of a report as a report of their own, so that NVIDIA's module need not load the whole."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kernelscope.readers.ncu.binary import schema
from kernelscope.readers.ncu.binary.container import Entry, write_block, write_file_header


@contextmanager
def excerpt(session: Any, strings: list[bytes], entries: Iterable[Entry]) -> Iterator[Path]:
    """A temporary report of `entries`, in order, under the session and string table of the report they came from."""
    process = schema.new("Process", id=session.process_id)
    with TemporaryDirectory(prefix="kernelscope-") as folder:
        path = Path(folder, "excerpt.ncu-rep")
        with path.open("wb") as stream:
            write_file_header(stream)
            first = schema.new("BlockHeader", session=session.SerializeToString(), process=process)
            first.strings.items.extend(strings)
            write_block(stream, first, [])
            for entry in entries:
                write_block(stream, schema.new("BlockHeader", process=process), [entry])
        yield path
