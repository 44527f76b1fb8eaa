"""The code of a pair: both instruction mixes, and the source lines and hot loops next to each other."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.code.listings import place_names
from kernelscope.analysis.comparison.code.mix import PREFIXES, exclusive_opcodes
from kernelscope.analysis.source.instructions import COUNTS, best_count
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import source_providers
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.parameters import SIDES
from kernelscope.views.parts.columns import STALL_LABELS
from kernelscope.views.parts.comparing import with_warnings
from kernelscope.views.parts.kernel_code import COUNT_HELP, kind_shares, opcode_column, total_text
from kernelscope.views.parts.source_lines import WITHHELD
from kernelscope.views.payloads import Block, ListedSide, Listing
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table, vector
from kernelscope.views.view import Card

_MOST_ROWS, _MOST_ROWS_IN_SNAPSHOT = 2_000, 600
_LEGEND_ABOVE = 0.01


def cards(scene: Scene, result: Comparison, pair: int) -> Iterator[Card]:
    if not any(map(source_providers, result.profiles(pair))):
        return
    yield Card(
        "pair-instructions",
        "Instructions",
        lambda: _mix(_counts(scene, result, pair), result),
        "largest change first",
        slow=True,
    )
    yield Card("pair-source", "Source", lambda: _code(scene, result, pair, "line"), "aligned by text", slow=True)
    yield Card("pair-loop", "Hot loop", lambda: _code(scene, result, pair, "loop"), "aligned by opcode", slow=True)


def _counts(scene: Scene, result: Comparison, pair: int) -> pd.DataFrame:
    return scene.cache.get((_counts, result, pair), lambda: result.instructions(pair))


def _mix(rows: pd.DataFrame, result: Comparison) -> Iterator[Block | None]:
    if count := best_count(rows, PREFIXES):
        own = exclusive_opcodes(rows)
        for side, column in zip(SIDES, (prefix + count for prefix in PREFIXES), strict=True):
            if rows[column].any():
                only = f". Only here: {', '.join(own[side])}" if side in own else ""
                yield kind_shares(f"{side.title()}: {total_text(rows, column, count)}{only}", rows, column)
        shown = rows.assign(change=rows[PREFIXES[1] + count] - rows[PREFIXES[0] + count])
        columns = [opcode_column(rows), *_count_columns(shown, count)]
        yield with_warnings(table(shown, columns, download="instructions", height="290px"), result)
    yield blocks.missing_metrics(rows, full_set=True)


def _count_columns(rows: pd.DataFrame, best: str) -> Iterator[Column]:
    for count, title in COUNTS.items():
        # One scale for both sides, so that their bars compare.
        if (most := rows[[prefix + count for prefix in PREFIXES]].max().max()) > 0:
            for side, heading in zip(SIDES, (f"{title} before", f"{title} after"), strict=True):
                about = f"{COUNT_HELP[count]}, in the {side}"
                yield Column(f"{side}_{count}", heading, "", bar=count == best, whole=float(most), help=about)
        if count == best and rows["change"].notna().any():
            yield Column("change", "Change", "+")


def _code(scene: Scene, result: Comparison, pair: int, by: str) -> Iterator[Block | None]:
    found = result.code(pair, by=by)
    if found.empty and not _counts(scene, result, pair).filter(like="in_code").any(axis=None):
        return  # the card above says that there is no SASS
    places = {side: place_names(found, side) for side in SIDES}
    shares = found[[f"{side}_share" for side in SIDES]]
    if len(found) and not scene.source_text:
        yield blocks.notice(WITHHELD, "plain")
        if by == "loop":
            notes = (f"{side.title()}: {found.attrs[side]}." for side in SIDES if found.attrs[side])
            yield from (blocks.notice(note) for note in notes)
            return
        found = found[(shares > 0).any(axis=1)]
    if len(found):
        rows = _hottest_stretch(found, _MOST_ROWS_IN_SNAPSHOT if scene.offline else _MOST_ROWS)
        sides = [_side(rows, places[side].loc[rows.index], side, with_text=scene.source_text) for side in SIDES]
        yield Listing(kind="listing", changes=vector(rows["change"]), sides=sides, is_sass=by == "loop")
        yield _legend(rows)
        if len(rows) < len(found):
            yield blocks.notice(f"Showing {len(rows):,} of {len(found):,} rows. kernelscope compare --code prints all.")
    yield blocks.missing_metrics(found, full_set=True)


def _hottest_stretch(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    if len(rows) <= count:
        return rows
    shares = rows[[f"{side}_share" for side in SIDES]].sum(axis=1).reset_index(drop=True)
    end = int(shares.rolling(count).sum().argmax()) + 1
    return rows.iloc[end - count : end]


def _side(rows: pd.DataFrame, places: pd.DataFrame, side: str, *, with_text: bool) -> ListedSide:
    shares, reasons = rows[f"{side}_share"], rows[f"{side}_reason"]
    counted = rows[f"{side}_samples"].map("{:,.0f} samples".format).where(shares > 0)
    tips = counted.astype(object) + (", mostly " + reasons.map(STALL_LABELS).astype(object)).fillna("")
    return ListedSide(
        title=side.title(),
        note=rows.attrs[side],
        colour=SIDE_COLOURS[side],
        places=vector(places["number"]),
        files=vector(places["file"]),
        texts=vector(rows[f"{side}_text"].where(pd.Series(with_text, rows.index))),
        executed=vector(rows[f"{side}_executed"]),
        shares=vector(shares.round(4)),
        colours=vector(reasons.map(STALL_COLOURS)),
        tips=vector(tips.astype(TEXT)),
    )


def _legend(rows: pd.DataFrame) -> Block | None:
    seen = {reason for side in SIDES for reason in rows.loc[rows[f"{side}_share"] > _LEGEND_ABOVE, f"{side}_reason"]}
    colours = {STALL_LABELS[reason]: colour for reason, colour in STALL_COLOURS.items() if reason in seen}
    return blocks.legend(colours) if colours else None
