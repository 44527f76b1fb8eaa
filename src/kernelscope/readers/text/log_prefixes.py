"""Removes what a logger, a job scheduler or a CI system put before every line."""

import re

_SEARCHED_BYTES = 8 * 2**20
_LONGEST_PREFIX = 200
# How the profilers' own lines begin, surest first: a table's first column, a section, a status line.
_LINE_STARTS = [
    re.compile(
        rb'(?<![\w"])"?(?:ID|Process ID|Domain|Time ?\(%\)|Start(?: \(\w+\))?|NVTX Range|Type|Device)"?[,;\t]'
        rb'(?=[^\n]{0,600}(?:Name|Kernel|Operation)|"?\d+"?[^\n]{0,600}\n[^\n]{0,200}Time"?[,;\t])'
    ),
    re.compile(rb"Section: \w"),
    re.compile(rb"-{4,200} {1,2}-{4}"),
    re.compile(rb"==(?:PROF|ERROR|WARNING|\d{1,10})=="),
]
_VARYING = re.compile(
    rb"( *\d+)|( *(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|std(?:out|err))\b *)|(.)", re.IGNORECASE | re.DOTALL
)


def strip_log_prefix(data: bytes) -> bytes:
    """The prefix is learnt from one line whose true start is known. Its numbers and its log level may vary."""
    prefix = _first_prefix(data[:_SEARCHED_BYTES])
    if not prefix:
        return data
    pattern = _VARYING.sub(_generalised, prefix.rstrip(b" "))
    return re.sub(b"(?m)^" + pattern + b" ?", b"", data)


def _first_prefix(head: bytes) -> bytes:
    for line_start in _LINE_STARTS:
        if found := line_start.search(head):
            prefix = head[head.rfind(b"\n", 0, found.start()) + 1 : found.start()]
            return prefix if _is_log_prefix(prefix) else b""
    return b""


def _is_log_prefix(text: bytes) -> bool:
    """As opposed to indentation, or to columns that someone added or moved."""
    if len(text) > _LONGEST_PREFIX or b'"' in text or b"name" in text.lower():
        return False
    return not text.rstrip(b" ").endswith((b",", b";", b"\t")) and re.search(rb"[\d:\]|>#]", text) is not None


def _generalised(piece: re.Match[bytes]) -> bytes:
    number, level, literal = piece.groups()
    return rb" *\d+" if number else rb" *[A-Za-z]+ *" if level else re.escape(literal)
