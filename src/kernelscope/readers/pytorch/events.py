"""The events of a trace that have a duration, as a table for each category, with times as whole nanoseconds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import Enum, auto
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
from kernelscope.readers.pytorch.document import NOT_DECODED, Header, repaired, split_document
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
    ts: int | float | None = None
    dur: float | None = None
    args: Raw = _NO_ARGUMENTS


class _ExactEvent(_Event, gc=False):
    ts: Decimal | None = None  # type: ignore[assignment]


class Trace(NamedTuple):
    header: Header
    events: dict[Category, pd.DataFrame]
    """Outermost first: `name`, `start_ns`, `duration_ns`, `end`, `process`, `thread`, `owner` and `args`.

    `owner` numbers the threads. `args` is still text, since only few of an event's arguments are ever needed.
    """
    faults: list[Diagnostic]


def read_events(file: InputFile) -> Trace:
    document = split_document(read_clean_text(file, limit_lines=False))
    if document is None:
        raise problems.TRACE_WITHOUT_EVENTS.refusal(file.path)
    found, damaged = _by_category(document.events)
    header = msgspec.structs.replace(document.header, trace_events=[])
    faults = [problems.TRACE_CUT_OFF.of(file.path)] * document.cut_off + _notes_on_damage(damaged, file.path)
    del document
    owners: dict[tuple[Any, Any], int] = {}
    return Trace(header, {category: _table(found.pop(category, []), owners) for category in Category}, faults)


def _by_category(texts: Iterable[Any]) -> tuple[dict[Category, list[_Event]], list[bytes]]:
    """Also the text of each event that cannot be read."""
    decode, decode_exactly = (msgspec.json.Decoder(kind, strict=False).decode for kind in (_Event, _ExactEvent))
    by_word: dict[str | None, list[_Event]] = defaultdict(list)
    damaged = []
    for text in texts:
        try:
            event = decode(text)
        except NOT_DECODED:
            try:
                event = decode(text := repaired(bytes(text)))
            except NOT_DECODED:
                damaged.append(text)
                continue
        if event.ph != "X":
            continue
        start = event.ts
        if start is None or event.dur is None or not -_LATEST_MICROSECOND < start < _LATEST_MICROSECOND:
            damaged.append(bytes(text))
            continue
        if start >= _EXACT_BELOW and type(start) is float:
            event = decode_exactly(text)
        by_word[event.cat].append(event)
        event.cat = None  # a copy of the word for each event would take a tenth of their memory
    found: dict[Category, list[_Event]] = defaultdict(list)
    for word, events in by_word.items():
        if category := _CATEGORIES.get((word or "").lower()):
            found[category] += events
    return found, damaged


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


def _table(events: list[_Event], owners: dict[tuple[Any, Any], int]) -> pd.DataFrame:
    def cells(name: str, dtype: type) -> np.ndarray:
        return np.fromiter(map(attrgetter(name), events), dtype, len(events))

    start, duration = _nanoseconds(cells("ts", object)), cells("dur", np.float64)
    # What no clock could show ends before it starts, which leaves it without a duration.
    end = start + np.rint(np.where(np.abs(duration) < _LATEST_MICROSECOND, duration, -1) * 1000).astype(np.int64)
    order = outermost_first(start, end)
    start, end = start[order], end[order]
    (process, processes), (thread, threads) = (_numbered(cells(name, object)[order]) for name in ("pid", "tid"))
    pair, pairs = pd.factorize(process * len(threads) + thread)
    named = [(processes[code // len(threads)], threads[code % len(threads)]) for code in pairs.tolist()]
    columns = {
        "name": pd.array(pa.array(cells("name", object)[order], pa.large_string()), TEXT),
        **times(*(pd.Series(pd.arrays.IntegerArray(stamps, np.zeros(len(events), bool))) for stamps in (start, end))),
        "end": end,
        "process": integers(processes).take(process),
        "thread": integers(threads).take(thread),
        "owner": np.array([owners.setdefault(one, len(owners)) for one in named], np.int64)[pair],
        "args": pd.Series(cells("args", object)[order], dtype=object),
    }
    return pd.DataFrame(columns, copy=False)


def _nanoseconds(microseconds: np.ndarray) -> Integers:
    if Decimal in set(map(type, microseconds)):
        return np.array([round(Decimal(one) * 1000) for one in microseconds], np.int64)
    fraction, whole = np.modf(microseconds.astype(np.float64))
    return whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)


def _numbered(identifiers: np.ndarray) -> tuple[Integers, list[Any]]:
    codes, distinct = pd.factorize(identifiers, use_na_sentinel=False)
    return codes, [None if pd.isna(one) else _number(one) for one in distinct.tolist()]


def _number(identifier: int | str | None) -> int | str | None:
    """Old versions write some ids as text."""
    return int(identifier) if isinstance(identifier, str) and re.fullmatch(r"-?\d{1,18}", identifier) else identifier


def integer(value: Any) -> int | None:
    return value if type(value) is int and abs(value) < 2**63 else None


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
