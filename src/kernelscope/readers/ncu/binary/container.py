"""The framing of a report: magic, file header, then blocks of length-prefixed messages."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from google.protobuf.message import DecodeError

from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.readers.ncu.binary import schema

MAGIC = b"NVR\0"
KNOWN_VERSION = 7
PREFIX_BYTES = 4
"""Before each message, and holding its size."""
SOURCE = "Source"
UNKNOWN = "Unknown"

# The header field that counts each kind of entry, in the order of the payload.
_COUNTS = {SOURCE: "sources", "Kernel": "kernels", "Range": "ranges", "CommandList": "command_lists", "Graph": "graphs"}
_READ_STEP = 64 << 20


class DamageError(Exception):
    """The file is cut off or corrupt from here on."""

    def __init__(self, corruption: str | None = None) -> None:
        super().__init__(corruption)
        self.corruption = corruption
        """What is wrong with the data. None if it just ends."""

    def diagnose(self, path: str, cut_off: Problem, corrupt: Problem, **facts: Any) -> Diagnostic:
        return corrupt.of(path, corruption=self.corruption, **facts) if self.corruption else cut_off.of(path, **facts)


class Entry(NamedTuple):
    message: str
    """`SOURCE`, `UNKNOWN`, or the name in `schema` of the result that `data` holds."""
    data: bytes


class Block(NamedTuple):
    header: Any
    entries: Iterator[Entry]
    """Read from the stream as they are asked for, so a block of any size takes little memory."""


def read_version(stream: BinaryIO) -> int:
    stream.read(len(MAGIC))
    return int(_parse("FileHeader", _read_sized(stream)).version)


def read_blocks(stream: BinaryIO) -> Iterator[Block]:
    """The blocks after the file header."""
    while prefix := stream.read(PREFIX_BYTES):
        header = _parse("BlockHeader", _read_sized(stream, prefix))
        entries = _read_entries(stream, header)
        yield Block(header, entries)
        for _ in entries:  # whatever the caller left unread
            pass


def _read_entries(stream: BinaryIO, header: Any) -> Iterator[Entry]:
    left = header.payload_size
    for message, count in _COUNTS.items():
        for _ in range(getattr(header, count)):
            data = _read_sized(stream)
            left -= PREFIX_BYTES + len(data)
            if left < 0:
                raise DamageError("an entry overruns its block")
            yield Entry(message, data)
    if left:
        _read_exactly(stream, left)
        yield Entry(UNKNOWN, b"")


def _read_sized(stream: BinaryIO, prefix: bytes | None = None) -> bytes:
    prefix = prefix or stream.read(PREFIX_BYTES)
    if len(prefix) < PREFIX_BYTES:
        raise DamageError
    size = int.from_bytes(prefix, "little")
    if not size:
        raise DamageError("zeros in place of data")
    return _read_exactly(stream, size)


def _read_exactly(stream: BinaryIO, size: int) -> bytes:
    # In steps, so that a corrupt length cannot claim gigabytes of memory that the file does not have.
    parts = []
    while size:
        part = stream.read(min(size, _READ_STEP))
        if not part:
            raise DamageError
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def _parse(message: str, data: bytes) -> Any:
    try:
        return schema.parse(message, data)
    except DecodeError:
        raise DamageError("a header cannot be decoded") from None


def write_file_header(stream: BinaryIO) -> None:
    stream.write(MAGIC + _sized(schema.new("FileHeader", version=KNOWN_VERSION).SerializeToString()))


def write_block(stream: BinaryIO, header: Any, entries: Iterable[Entry]) -> None:
    """Writes `entries` under a copy of `header` whose counts and size are set to match them."""
    written = schema.new("BlockHeader")
    written.CopyFrom(header)
    entries = list(entries)
    for message, count in _COUNTS.items():
        setattr(written, count, sum(entry.message == message for entry in entries))
    written.payload_size = sum(PREFIX_BYTES + len(entry.data) for entry in entries)
    stream.write(_sized(written.SerializeToString()))
    for entry in entries:
        stream.write(_sized(entry.data))


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(PREFIX_BYTES, "little") + data
