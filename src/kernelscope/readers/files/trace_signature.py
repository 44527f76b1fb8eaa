"""Tells a trace in Chrome's format from the many other JSON files that lie beside profiles."""

import re

from kernelscope.model.diagnostics import FileRefusedError
from kernelscope.readers.files.input_file import InputFile

_HEAD_BYTES = 2**16
_START = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*"
    rb'(?:\{.*?"(?:traceEvents|deviceProperties|distributedInfo)"|\[\s*\{[^\[\]]{0,500}"ph")\s*:',
    re.DOTALL,
)


def is_trace(file: InputFile) -> bool:
    return bool(_START.match(file.head(_HEAD_BYTES).replace(b"\0", b"")))


def may_be_a_trace(file: InputFile) -> bool:
    """True also for a file that cannot be opened, which reading it will then report."""
    try:
        return is_trace(file)
    except FileRefusedError:
        return True
