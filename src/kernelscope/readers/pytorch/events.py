"""The events of a trace that have a duration, as a table for each category, with times as whole nanoseconds."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto
from itertools import compress, count, islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import Raw

from kernelscope.model import problems
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.readers.files.decoding import read_clean_text
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.pytorch.document import NOT_DECODED, Batches, Header, NotSoundError, repaired, split_document
from kernelscope.readers.traces.gpu_work import times
from kernelscope.readers.traces.nesting import Integers, outermost_first

Arguments = TypeVar("Arguments", bound=msgspec.Struct)


class Category(Enum):
    KERNEL = auto()
    COPY = auto()
    MEMSET = auto()
    COUNTERS = auto()
    SYNCHRONISATION = auto()
    CALL = auto()
    OPERATOR = auto()
    ANNOTATION = auto()
    PYTHON = auto()


GPU_WORK = (Category.KERNEL, Category.COPY, Category.MEMSET, Category.COUNTERS)
# In lower case, with the names that PyTorch used before 1.12.
_CATEGORIES = {
    "kernel": Category.KERNEL,
    **dict.fromkeys(["gpu_memcpy", "memcpy"], Category.COPY),
    **dict.fromkeys(["gpu_memset", "memset"], Category.MEMSET),
    "cuda_profiler_range": Category.COUNTERS,
    "cuda_sync": Category.SYNCHRONISATION,
    **dict.fromkeys(["cuda_runtime", "cuda_driver", "runtime"], Category.CALL),
    **dict.fromkeys(["cpu_op", "operator"], Category.OPERATOR),
    "user_annotation": Category.ANNOTATION,
    "python_function": Category.PYTHON,
}
_CATEGORY_CODES = {word: category.value for word, category in _CATEGORIES.items()}
_WITH_ARGUMENTS = [category.value for category in Category if category not in (Category.PYTHON, Category.ANNOTATION)]
_LABEL = attrgetter("cat", "name", "pid", "tid")
_BATCH_EVENTS = 2**12
_KIND = re.compile(rb'"(ph|cat)"\s*:\s*"(\w*)"')
_LATEST_MICROSECOND = 2**62 // 1000
_EXACT_BELOW = 2.0**43
"""Later microseconds, with three decimals, are too many digits for a float."""
_NO_ARGUMENTS = Raw(b"{}")


class _Event(msgspec.Struct, gc=False):
    ph: str
    name: str = ""
    cat: str | None = None
    pid: int | str | None = None
    tid: int | str | None = None
    ts: int | float = math.nan
    dur: float = math.nan
    args: Raw = _NO_ARGUMENTS


class _ExactEvent(_Event, gc=False):
    ts: Decimal = Decimal("nan")  # type: ignore[assignment]


class Trace(NamedTuple):
    header: Header
    events: dict[Category, pd.DataFrame]
    """Outermost first: `name`, `start_ns`, `duration_ns`, `end`, `process`, `thread`, `owner` and `args`.

    `owner` numbers the threads. `args` is still text, since only few of an event's arguments are ever needed.
    """
    faults: list[Diagnostic]


def read_events(file: InputFile) -> Trace:
    with suppress(NotSoundError, *NOT_DECODED), file.open() as stream:
        return _read_sound(Batches(stream))
    return _read_with_care(file)


def _read_sound(batches: Batches) -> Trace:
    columns = _Columns()
    decode: Callable[[bytes], Sequence[_Event]] = msgspec.json.Decoder(list[_Event]).decode
    for batch in batches:
        timed = [event for event in decode(batch) if event.ph == "X"]
        starts = list(map(attrgetter("ts"), timed))
        if float in set(map(type, starts)) and max(starts) >= _EXACT_BELOW:
            decode = msgspec.json.Decoder(list[_ExactEvent]).decode
            timed = [event for event in decode(batch) if event.ph == "X"]
        if not columns.add(timed):
            raise NotSoundError
    return Trace(batches.header, columns.tables(), [])


def _read_with_care(file: InputFile) -> Trace:
    """An event at a time, from any encoding. Those that cannot be mended are left out."""
    document = split_document(read_clean_text(file, limit_lines=False))
    if document is None:
        raise problems.TRACE_WITHOUT_EVENTS.refusal(file.path)
    columns = _Columns()
    damaged: list[bytes] = []
    events = _mended(document.events, damaged)
    while batch := list(islice(events, _BATCH_EVENTS)):
        columns.add(batch)
    faults = [problems.TRACE_CUT_OFF.of(file.path)] * document.cut_off + _notes_on_damage(damaged, file.path)
    return Trace(document.header, columns.tables(), faults)


def _mended(texts: Iterable[Any], damaged: list[bytes]) -> Iterator[_Event]:
    decode = msgspec.json.Decoder(_ExactEvent, strict=False).decode
    for text in texts:
        try:
            event = decode(text)
        except NOT_DECODED:
            try:
                event = decode(repaired(bytes(text)))
            except NOT_DECODED:
                damaged.append(bytes(text))
                continue
        if event.ph != "X":
            continue
        if event.ts.is_finite() and abs(float(event.ts)) < _LATEST_MICROSECOND and not math.isnan(event.dur):
            yield event
        else:
            damaged.append(bytes(text))


def _notes_on_damage(damaged: list[bytes], path: str) -> list[Diagnostic]:
    by_problem = defaultdict(list)
    for text in damaged:
        kinds = [(key, value.decode().lower()) for key, value in _KIND.findall(text)]
        phases = [value for key, value in kinds if key == b"ph"]
        words = [value for key, value in kinds if key == b"cat"]
        if len(phases) == 1 and phases != ["x"]:
            continue  # an arrow, a mark or a thread's name, which would not have been read anyway
        on_the_host = len(words) == len(phases) == 1 and _CATEGORIES.get(words[0]) not in GPU_WORK
        by_problem[problems.DAMAGED_HOST_EVENTS if on_the_host else problems.DAMAGED_EVENTS].append(text)
    return [problem.of(path, count=len(texts)) for problem, texts in by_problem.items()]


class _Columns:
    """Takes events batch by batch, and keeps numbers in place of their objects."""

    def __init__(self) -> None:
        self._labels: dict[tuple[Any, ...], int] = defaultdict(count().__next__)
        """Numbers each distinct category, name, process and thread."""
        self._categories = array("b")
        self._batches: list[dict[str, np.ndarray]] = []
        self.add([])

    def add(self, events: list[_Event]) -> bool:
        """False, and nothing is added, if one of them lacks its times."""
        rough, duration = (
            np.fromiter(map(attrgetter(name), events), np.float64, len(events)) for name in ("ts", "dur")
        )
        if not (np.abs(rough) < _LATEST_MICROSECOND).all() or np.isnan(duration).any():
            return False
        start = _nanoseconds(events, rough)
        # What no clock could show ends before it starts, which leaves it without a duration.
        end = start + np.rint(np.where(np.abs(duration) < _LATEST_MICROSECOND, duration, -1) * 1000).astype(np.int64)
        label = np.fromiter(map(self._labels.__getitem__, map(_LABEL, events)), np.int32, len(events))
        new = list(islice(reversed(self._labels.keys()), len(self._labels) - len(self._categories)))
        self._categories.extend(_CATEGORY_CODES.get((word or "").lower(), 0) for word, *_ in reversed(new))
        category, args = np.frombuffer(self._categories, np.int8)[label], np.full(len(events), None)
        wanted = np.isin(category, _WITH_ARGUMENTS, kind="table")
        # A copy lets go of the batch's text.
        args[wanted] = np.fromiter(map(Raw.copy, map(attrgetter("args"), compress(events, wanted.tolist()))), object)
        self._batches.append({"category": category, "label": label, "start": start, "end": end, "args": args})
        return True

    def tables(self) -> dict[Category, pd.DataFrame]:
        cells = {name: np.concatenate([batch.pop(name) for batch in self._batches]) for name in list(self._batches[0])}
        threads = [(_number(process), _number(thread)) for *_, process, thread in self._labels]
        owners: dict[tuple[Any, Any], int] = defaultdict(count().__next__)
        by_label: dict[str, Any] = {
            "name": pd.array([name for _, name, *_ in self._labels], TEXT),
            "process": integers([process for process, _ in threads]),
            "thread": integers([thread for _, thread in threads]),
            "owner": np.array([owners[thread] for thread in threads], np.int64),
        }

        def table(chosen: Integers) -> pd.DataFrame:
            rows = chosen[outermost_first(cells["start"][chosen], cells["end"][chosen])]
            start, end = (pd.arrays.IntegerArray(cells[at][rows], np.zeros(len(rows), bool)) for at in ("start", "end"))
            columns = {
                **{name: values.take(cells["label"][rows]) for name, values in by_label.items()},
                **times(pd.Series(start), pd.Series(end)),
                "end": cells["end"][rows],
                "args": pd.Series(cells["args"][rows], dtype=object),
            }
            return pd.DataFrame(columns, copy=False)

        return {category: table(np.flatnonzero(cells["category"] == category.value)) for category in Category}


def _nanoseconds(events: list[Any], microseconds: np.ndarray) -> Integers:
    if events and isinstance(events[0], _ExactEvent):
        return np.array([round(event.ts * 1000) for event in events], np.int64)
    fraction, whole = np.modf(microseconds)
    return whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)


def _number(identifier: int | str | None) -> int | str | None:
    """Old versions write some ids as text."""
    return int(identifier) if isinstance(identifier, str) and re.fullmatch(r"-?\d{1,18}", identifier) else identifier


def integer(value: Any) -> int | None:
    number = _number(value)
    return number if type(number) is int and abs(number) < 2**63 else None


def integers(values: Sequence[Any]) -> pd.api.extensions.ExtensionArray:
    """Missing where a value is anything else."""
    try:
        column = pa.array(values, pa.int64())
    except (pa.ArrowException, OverflowError):
        column = pa.array(list(map(integer, values)), pa.int64())
    return pd.arrays.IntegerArray(column.fill_null(0).to_numpy().copy(), column.is_null().to_numpy(False))


def arguments(events: pd.DataFrame, wanted: type[Arguments]) -> list[Arguments]:
    """Of each event, the `args` that are fields of `wanted`. They all need a default."""
    decode = msgspec.json.Decoder(wanted).decode

    def decoded(text: Raw) -> Arguments:
        try:
            return decode(text)
        except NOT_DECODED:  # null, or a list
            return wanted()

    try:
        return list(map(decode, events["args"].to_numpy()))
    except NOT_DECODED:
        return list(map(decoded, events["args"].to_numpy()))
