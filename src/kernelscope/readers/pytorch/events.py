"""The events of a trace in Chrome's JSON format, with times as whole nanoseconds."""

import json
import re
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from kernelscope.model import problems
from kernelscope.readers.files.decoding import read_clean_text
from kernelscope.readers.files.input_file import InputFile

# As PyTorch before 1.12 named them, and the driver's calls, which launch kernels as the runtime's do.
_CATEGORIES = {
    "runtime": "cuda_runtime",
    "cuda_driver": "cuda_runtime",
    "operator": "cpu_op",
    "memcpy": "gpu_memcpy",
    "memset": "gpu_memset",
}
# Under some locales the profiler prints 1,500000.
_DECIMAL_COMMA = re.compile(rb'(": -?\d+),(\d{6})(?=\s*[,}])')


class Event(NamedTuple):
    category: str
    name: str
    start: int
    end: int
    thread: tuple[str, str]
    """The process and the thread."""
    args: dict[str, Any]


def read_events(file: InputFile) -> tuple[dict[str, list[Event]], dict[str, Any]]:
    """By category, the events that have a duration, in order of their start. Also the rest of the document."""
    text = _DECIMAL_COMMA.sub(rb"\1.\2", read_clean_text(file))
    by_category = defaultdict(list)
    try:
        # Microseconds since 1970, with three decimals, are too many digits for a float.
        document = json.loads(text, parse_float=Decimal, strict=False)
        for raw in document.pop("traceEvents"):
            if raw.get("ph") == "X" and "dur" in raw:
                event = _event(raw)
                by_category[event.category].append(event)
    except (ValueError, RecursionError) as error:
        raise problems.TRACE_NOT_JSON.refusal(file.path, cause=error) from None
    except (AttributeError, KeyError, TypeError, ArithmeticError):
        raise problems.TRACE_MALFORMED.refusal(file.path) from None
    for events in by_category.values():
        events.sort(key=lambda event: (event.start, -event.end))
    return by_category, document


def _event(raw: dict[str, Any]) -> Event:
    category, start = str(raw.get("cat", "")).lower(), round(Decimal(raw["ts"]) * 1000)
    end, thread = start + round(Decimal(raw["dur"]) * 1000), (str(raw.get("pid")), str(raw.get("tid")))
    return Event(_CATEGORIES.get(category, category), str(raw["name"]), start, end, thread, dict(raw.get("args") or {}))
