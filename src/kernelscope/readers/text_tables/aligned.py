"""Tables laid out for a terminal, whose columns lie under the pieces of a dashed rule."""

import re
from collections.abc import Iterator, Sequence

from kernelscope.model import problems
from kernelscope.readers.text_tables.cell_table import CellTable
from kernelscope.readers.text_tables.forms import RecognisedTable, form_of
from kernelscope.readers.text_tables.parse_state import ParseState

Spans = list[tuple[int, int]]

_RULE = re.compile(r"[ \t]*-{3,}(?:[ \t]+-+)+[ \t]*")
_WIDE_GAP = re.compile(r" {2,}|\t+")


def rule_spans(line: str) -> Spans:
    """Where each column starts and ends. Empty if the line is no rule."""
    return [piece.span() for piece in re.finditer("-+", line)] if _RULE.fullmatch(line) else []


def cut(line: str, spans: Spans) -> list[str] | None:
    """The cells, or None if the line does not keep to the columns."""
    if line[: spans[0][0]].strip() or any(line[end : end + 1].strip() for _, end in spans[:-1]):
        return None
    starts = [start for start, _ in spans]
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]


def split_at_gaps(line: str) -> list[str]:
    return _WIDE_GAP.split(line.strip())


def aligned_tables(lines: Sequence[str], state: ParseState) -> Iterator[RecognisedTable]:
    """The tables of `nsys stats` in its default format: a header, a rule, then rows up to an empty line."""
    for number in range(1, len(lines)):
        spans = rule_spans(lines[number]) if "---" in lines[number] else []
        titles = _titles(lines, number, spans) if len(spans) > 3 else None
        form = form_of(titles) if titles else None
        if titles and form and form.tool == "nsys":
            yield RecognisedTable(form, CellTable.from_rows(titles, _rows(lines, number + 1, spans, state)))


def _titles(lines: Sequence[str], rule: int, spans: Spans) -> list[str] | None:
    titles = cut(lines[rule - 1], spans) or split_at_gaps(lines[rule - 1])
    return titles if len(titles) == len(spans) else None


def _rows(lines: Sequence[str], start: int, spans: Spans, state: ParseState) -> list[list[str]]:
    rows: list[list[str]] = []
    damaged = []
    for number in range(start, len(lines)):
        line = lines[number]
        if (rows and not line.strip()) or line.startswith("Processing ") or rule_spans(line):
            break
        cells = cut(line, spans) or split_at_gaps(line)
        if len(cells) == len(spans) and cells[-1]:
            rows.append(cells)
        elif line.strip():
            damaged.append(line)
    state.warn_of_lines(problems.DAMAGED_ROWS, damaged)
    return rows
