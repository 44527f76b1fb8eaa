"""Splits a trace in Chrome's JSON format into its events, even one that is cut off or is not quite JSON."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec import Raw

NOT_DECODED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_ARRAY_START = re.compile(rb'\A\s*\[|"traceEvents"\s*:\s*\[')
_BETWEEN_EVENTS = re.compile(rb'\}\s*,\s*(?=\{\s*"(?:ph|name|cat|args|pid|tid|ts|dur|bp)"\s*:)')
_ARRAY_END = re.compile(rb"\s*,?\s*\]")
_BATCH_BYTES = 2**19
_LONGEST_BATCH_BYTES = 2**26
_MOST_OBJECTS_IN_AN_EVENT = 100
# The profiler prints its JSON by hand. Under some locales it writes 1,500000, and a rate may be inf or nan.
_DECIMAL_COMMA = re.compile(rb'(":\s*-?\d+),(?=\d)')
_NO_NUMBER = re.compile(rb'(":\s*)(?:[-+]?(?:nan(?:\(ind\))?|inf(?:inity)?))?(?=\s*[,}])', re.IGNORECASE)
_ESCAPE = re.compile(rb'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')
_BARE_QUOTE = re.compile(rb'(?<!\\)"')
_NAME = re.compile(rb'(?<="name": ").*?(?=",\s*"pid")')
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)


class Header(msgspec.Struct, rename="camel"):
    """All that is taken from outside the events. Host names, paths and the environment are never decoded."""

    trace_events: list[Raw] = []
    schema_version: Any = None
    device_properties: Any = None
    compute_properties: Any = None
    distributed_info: Any = None
    base_time_nanoseconds: Any = None


class Document(NamedTuple):
    header: Header
    events: Iterable[Any]
    """The text of each, as a view into the file's bytes."""
    cut_off: bool = False


class NotSoundError(Exception):
    """The file needs `split_document`."""


class Batches:
    """A sound file as JSON lists of some events each, so that it is never in memory as a whole.

    A cut that only looked like the gap between two events leaves lists that are no JSON, so it cannot go unnoticed.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.header = Header()
        """Known after the last batch."""

    def __iter__(self) -> Iterator[bytes]:
        data = self._stream.read(_BATCH_BYTES)
        opening = _ARRAY_START.search(data)
        if not opening:
            raise NotSoundError
        head, data = data[: opening.end()], data[opening.end() :]
        while more := self._stream.read(_BATCH_BYTES):
            if gap := _BETWEEN_EVENTS.search(more):
                yield _unicode(b"".join([b"[", data, more[: gap.start()], b"}]"]))
            elif len(data) > _LONGEST_BATCH_BYTES:
                raise NotSoundError
            data = more[gap.end() :] if gap else data + more
        last = _whole(_unicode(head + data))
        if last is None:
            raise NotSoundError
        self.header = last.header
        yield b"[" + b",".join(last.events) + b"]"


def _unicode(text: bytes) -> bytes:
    """Arguments are decoded much later, if at all, so their encoding is checked now."""
    if not text.isascii():
        text.decode()
    return text


def _whole(data: bytes) -> Document | None:
    """PyTorch 1.7 wrote nothing but the list of events."""
    try:
        whole = msgspec.json.decode(data, type=Header | list[Raw])
    except NOT_DECODED:
        return None
    if isinstance(whole, list):
        return Document(Header(), whole)
    return Document(msgspec.structs.replace(whole, trace_events=[]), whole.trace_events)


def split_document(data: bytes) -> Document | None:
    """None if it holds no list of events."""
    if whole := _whole(data):
        return whole
    opening = _ARRAY_START.search(data)
    return _salvaged(data, opening.end()) if opening else None


def repaired(text: bytes) -> bytes:
    """An event or a header without the faults that versions of the profiler are known to write."""
    text = _NO_NUMBER.sub(rb"\1null", _DECIMAL_COMMA.sub(rb"\1.", text.translate(_CONTROLS_AS_SPACES)))
    if b"\\" in _ESCAPE.sub(b"", text):  # a Windows path
        text = re.sub(rb'\\(?!")', rb"\\\\", text)
    return _NAME.sub(lambda name: _BARE_QUOTE.sub(rb'\\"', name[0]), text, count=1)


def _salvaged(data: bytes, first: int) -> Document:
    view, starts, ends = memoryview(data), [first], []
    for gap in _BETWEEN_EVENTS.finditer(data, first):
        ends.append(gap.start() + 1)
        starts.append(gap.end())
    ends += islice(_ends_of_whole_values(data, starts[-1]), 1)
    closing = _ARRAY_END.match(data, ends[-1] if len(ends) == len(starts) else starts[-1])
    tails = [data[closing.end() :], b"}"] if closing else [b"}"]
    header = next(filter(None, (_header(data[:first] + b"]" + tail) for tail in tails)), Header())
    return Document(header, (view[start:end] for start, end in zip(starts, ends, strict=False)), not closing)


def _ends_of_whole_values(data: bytes, start: int) -> Iterator[int]:
    for brace in islice(re.compile(rb"\}").finditer(data, start), _MOST_OBJECTS_IN_AN_EVENT):
        with suppress(*NOT_DECODED):
            msgspec.json.decode(repaired(data[start : brace.end()]), type=Raw)
            yield brace.end()


def _header(text: bytes) -> Header | None:
    try:
        return msgspec.json.decode(repaired(text), type=Header)
    except NOT_DECODED:
        return None
