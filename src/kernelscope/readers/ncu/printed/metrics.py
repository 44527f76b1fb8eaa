"""Names and scales the cells of ncu's text forms, so that they read as they do in a binary report."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from kernelscope.catalog.labels.families import Names, Printed
from kernelscope.catalog.labels.lookup import label_of, metrics_behind
from kernelscope.catalog.name_units import type_from_name, unit_from_name
from kernelscope.catalog.scaling import base_unit, counts_whole_things
from kernelscope.model import problems
from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import DURATION
from kernelscope.readers.ncu.metric_rows import metrics_table
from kernelscope.readers.text_tables.numbers import Codes, Column, Floats, matches, read_numbers
from kernelscope.readers.text_tables.parse_state import ParseState

# A GPU has one timer, so each of these is the same number.
DURATIONS = [DURATION, *(DURATION.replace("sum", rollup) for rollup in ("avg", "max", "min"))]

_RENAMED_UNITS = (
    "derived__sm__sass_thread",
    "derived__smsp__sass_thread",
    "derived__memory_l2_theoretical",
    "smsp__pcsamp_warps_issue_stalled",
    "idc__requests",
)
_KNOWN_BEFORE_THE_LAUNCH = ("launch__", "device__")


class Cells(NamedTuple):
    """Every metric cell of a file, in the order of the launches."""

    strings: pa.Array
    codes: Codes
    printed: list[Printed]
    printed_codes: Codes
    counts: NDArray[np.int64]
    """The cells of each launch."""


class Metrics(NamedTuple):
    table: pd.DataFrame
    catalog: pd.DataFrame
    failed: NDArray[np.bool_]
    """For each launch, whether ncu printed nan or 0 for its duration."""
    labelled: set[str]
    """The metrics that the file gave by label, not by name."""


def read_metrics(cells: Cells, capabilities: Sequence[float], state: ParseState) -> Metrics:
    columns = [Column(row.label, _is_whole(row)) for row in cells.printed]
    values, is_text = read_numbers(cells.strings, cells.codes, cells.printed_codes, columns, state)
    _scale(values, cells, state)
    namer = _Namer([row._replace(unit=base_unit(row.unit).unit) for row in cells.printed])
    bounds = np.concatenate([[0], np.cumsum(cells.counts)])
    metric, repeated = namer.name_cells(cells.printed_codes, bounds, capabilities)

    no_number = np.flatnonzero(np.isnan(values))
    worded = no_number[is_text[cells.codes[no_number]]]
    _warn_of_words(cells, worded, state)
    durations = np.flatnonzero(metric == namer.codes.get(DURATION, -1))
    # 997.63 us is 997630 ns, not 997630.0000000001.
    values[durations] = np.round(values[durations], 6)
    failed = np.zeros(len(cells.counts), bool)
    failed[np.searchsorted(bounds, _without_a_time(durations, values, cells), "right") - 1] = True

    text_codes = np.full(len(values), -1, np.int32)
    text_codes[worded], texts = pd.factorize(cells.codes[worded])
    keep = ~repeated
    keep[no_number] &= text_codes[no_number] >= 0
    if failed.any():
        # The raw page's CSV prints 0 for every counter that a failed launch never gave.
        measured = np.array([not name.startswith(_KNOWN_BEFORE_THE_LAUNCH) for name in namer.codes], bool)
        keep &= ~(np.repeat(failed, cells.counts) & measured[metric] & (values == 0))
    counts = cells.counts
    if not keep.all():
        counts = counts - np.diff(np.searchsorted(np.flatnonzero(~keep), bounds))
        metric, values, text_codes = metric[keep], values[keep], text_codes[keep]
    catalog = pd.DataFrame(namer.catalog, columns=["metric", "label", "section", "unit", "type"], dtype=TEXT)
    words = [_without_instances(text) for text in cells.strings.take(texts).to_pylist()]
    table = metrics_table(counts, metric, values, text_codes, catalog=catalog, texts=words)  # type: ignore[arg-type]
    return Metrics(table, catalog, failed, namer.labelled)


def _is_whole(row: Printed) -> bool:
    names = metrics_behind(row)
    counted = any(name.endswith((".sum", "_size", "_count")) or name.startswith("device__") for name in names)
    return counts_whole_things(row.unit) or (not row.unit and counted)


def _scale(values: Floats, cells: Cells, state: ParseState) -> None:
    factors = np.array([base_unit(row.unit).factor for row in cells.printed])
    for position, row in enumerate(cells.printed):
        if base_unit(row.unit).unit != "ns" and not set(DURATIONS).isdisjoint(metrics_behind(row)):
            factors[position] = np.nan
            if not np.isnan(values[cells.printed_codes == position]).all():
                state.warn(problems.NO_UNIT_OF_TIME, unit=row.unit)
    values *= factors[cells.printed_codes]


def _without_instances(text: str) -> str:
    """`all` for `all (0: all)`."""
    word, bracket, instances = text.partition("(")
    word = word.rstrip()
    return word if bracket and word and instances.removeprefix("0: ").startswith((word, ")")) else text


def _without_a_time(durations: NDArray[np.intp], values: Floats, cells: Cells) -> NDArray[np.intp]:
    """Those of these cells that show a failed launch. A raw page rounds a short launch beside a long one to 0.00."""
    texts = cells.strings.take(cells.codes[durations])
    return durations[matches(texts, "(?i)nan|^0$") | (values[durations] < 0) | np.isinf(values[durations])]


def _warn_of_words(cells: Cells, worded: NDArray[np.intp], state: ParseState) -> None:
    """A metric with a unit is a number, so words in its place are damage."""
    has_unit = np.array([bool(row.unit) for row in cells.printed], bool)
    damaged = worded[has_unit[cells.printed_codes[worded]]]
    if len(damaged):
        label, text = cells.printed[cells.printed_codes[damaged[0]]].label, cells.strings[cells.codes[damaged[0]]]
        state.warn(problems.NO_NUMBERS, count=len(damaged), first=text.as_py(), column=label)


class _Namer:
    """Launches mostly repeat one sequence of labels, so each distinct sequence is resolved once."""

    def __init__(self, printed: list[Printed]) -> None:
        distinct: dict[Printed, int] = {}
        self._unscaled = np.array([distinct.setdefault(row, len(distinct)) for row in printed], np.int32)
        self._printed = list(distinct)
        self.codes: dict[str, int] = {}
        self.catalog: list[tuple[str | None, ...]] = []
        self.labelled: set[str] = set()

    def name_cells(
        self, printed_codes: Codes, bounds: NDArray[np.int64], capabilities: Sequence[float]
    ) -> tuple[Codes, NDArray[np.bool_]]:
        """Each cell's position in `catalog`, and whether its launch has given that metric already."""
        raw = self._unscaled[printed_codes].tobytes()
        offsets = (bounds * 4).tolist()
        layouts: dict[tuple[bytes, float], bytes] = {}
        pieces = []
        for start, end, capability in zip(offsets, offsets[1:], capabilities, strict=False):
            layout = (raw[start:end], capability)
            if layout not in layouts:
                layouts[layout] = self._resolve(np.frombuffer(layout[0], np.int32).tolist(), capability)
            pieces.append(layouts[layout])
        codes = np.frombuffer(bytearray().join(pieces), np.int32)
        repeated = codes < 0
        return np.invert(codes, out=codes, where=repeated), repeated

    def _resolve(self, layout: list[int], capability: float) -> bytes:
        """The metrics' codes as int32, inverted where they repeat."""
        rows = [self._printed[position] for position in layout]
        choices = [metrics_behind(row, capability) for row in rows]
        totals = Counter(choices)
        turns: Counter[Names | str] = Counter()
        seen, codes = set(), []
        for row, names in zip(rows, choices, strict=True):
            if len(names) == 1:
                name = names[0]
            elif names and totals[names] % len(names) == 0:
                name = names[turns[names] % len(names)]
                turns[names] += 1
            else:
                name = f"{row.section}/{row.label}" if row.section else row.label
                turns[name] += 1
                name += f" #{turns[name]}" if turns[name] > 1 else ""
            code = self._code(name, row)
            codes.append(~code if code in seen else code)
            seen.add(code)
        return np.array(codes, np.int32).tobytes()

    def _code(self, name: str, row: Printed) -> int:
        by_name = name.lower() == row.label.lower()
        if not by_name and name not in row.label:
            self.labelled.add(name)
        if name not in self.codes:
            self.codes[name] = len(self.codes)
            label, section = label_of(name) if by_name else (row.label.removesuffix(f" ({name})"), None)
            # NVIDIA derives these units from the metric's name, and its command line and its module disagree on them.
            unit = unit_from_name(name) if name.startswith(_RENAMED_UNITS) else row.unit
            self.catalog.append((name, label, row.section or section, unit, type_from_name(name)))
        return self.codes[name]
