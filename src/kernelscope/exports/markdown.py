"""A comparison or a series as Markdown that fits a pull-request comment."""

from collections.abc import Iterable

import pandas as pd

from kernelscope.analysis.comparison import Comparison, TuningSeries, display
from kernelscope.analysis.comparison.elapsed import WHOLE_RUN_PAIR
from kernelscope.exports.markup import code, pipe_table

ROWS = 25
# GitHub refuses a comment of more than 65,536 characters, and there are up to five long tables.
_TABLE_CHARACTERS = 11_000
_NOTES = 10
_USERS_TEXT = ("Region", "Kernels", "Kernel", "Regression", "Step")


def comparison_markdown(
    comparison: Comparison, *, gate: tuple[str, pd.DataFrame] | None = None, top: int = ROWS
) -> str:
    """`gate` is the sentence that says how a regression check went, and the regressions that it found."""
    overview = display.overview(comparison.pairs, comparison.causes)
    quiet = overview["Verdict"] == "unchanged"
    blocks = [f"### Kernel time: {display.headline(comparison)}"]
    if (elapsed := comparison.elapsed) is not None:
        blocks.append(f"### Elapsed time: {display.change_text(elapsed)}")
    if gate:
        blocks += [f"**{gate[0]}**", _table(display.gate_cells(gate[1]), top)]
    blocks += [_notes(comparison.warnings["message"]), *_elapsed(comparison), _table(overview[~quiet], top)]
    changed = comparison.causes[comparison.causes["pair"].astype(str).isin(overview["Pair"][~quiet].head(top))]
    regions = comparison.regions[comparison.regions["path"].map(bool).astype(bool)]
    blocks += [
        _folded("All causes", _table(display.cause_cells(changed), 4 * top)),
        _folded("By NVTX region (summed kernel time)", _table(display.region_cells(_largest(regions, top)), top)),
        _folded("Unchanged", _table(overview[quiet].drop(columns=["Cause", "Evidence"], errors="ignore"), top)),
        code(comparison.missing) if comparison.missing else "",
    ]
    return _joined(blocks)


def series_markdown(series: TuningSeries, *, top: int = ROWS) -> str:
    tracks = display.track_cells(series)
    headings = {name: code(name) for name in tracks.columns[1:]}
    return _joined(
        [
            _table(display.step_cells(series.steps), len(series.steps)),
            _notes(series.warnings["name"] + ": " + series.warnings["message"]),
            _table(tracks.rename(columns=headings), top, numbers=headings.values()),
            _folded("Changes and their first causes", _table(display.change_cells(series.kernels), 4 * top)),
        ]
    )


def _elapsed(comparison: Comparison) -> list[str]:
    """The parts of two traces' elapsed time, and the causes that lie between their kernels."""
    if (parts := comparison.elapsed_parts) is None:
        return []
    causes = display.cause_cells(comparison.causes[comparison.causes["pair"] == WHOLE_RUN_PAIR])
    tables = display.part_cells(parts.dropna(subset="delta_ns")), causes[["Cause", "Share", "Change", "Evidence"]]
    return [_table(cells, len(cells)) for cells in tables]


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _largest(regions: pd.DataFrame, count: int) -> pd.DataFrame:
    """Still in tree order."""
    return regions.loc[regions["delta_ns"].abs().nlargest(count).index.sort_values()]


def _table(cells: pd.DataFrame, most: int, numbers: Iterable[str] = display.NUMBER_COLUMNS) -> str:
    if cells.empty:
        return ""
    quoted = [heading in _USERS_TEXT for heading in cells.columns]
    rows, length = [], 0
    for row in cells.head(most).to_numpy().tolist():
        row = [code(cell) if cell and quote else cell for cell, quote in zip(row, quoted, strict=True)]
        length += sum(len(cell) + 3 for cell in row)
        if length > _TABLE_CHARACTERS:
            break
        rows.append(row)
    more = f"\n\n{len(cells) - len(rows):,} more rows are not shown." if len(rows) < len(cells) else ""
    return pipe_table(list(cells.columns), rows, right=numbers) + more


def _notes(messages: pd.Series) -> str:
    """Messages hold the names of kernels and devices, so they are set as code."""
    lines = [f"> - {code(message[:500])}" for message in messages.head(_NOTES)]
    if len(messages) > _NOTES:
        lines.append(f"> - and {len(messages) - _NOTES} more")
    return "\n".join(["> [!WARNING]", *lines]) if lines else ""


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
