"""The first screen of two runs: the speed-up, the waterfall and the causes."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.display import signed_time, speedup_text, time_text
from kernelscope.catalog.quantities import MISSING, counted
from kernelscope.plots import comparison as plots
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card, Changes
from kernelscope.views.charts import chart
from kernelscope.views.runs import region_key
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.topics import common, pairing
from kernelscope.views.topics.pairing import SIDES, VERDICT_TONES

_BARS = 10
_SHORT_LABEL = 48
_WARNINGS_SHOWN = 3
_WATERFALLS = {"kernel": "Kernels", "region": "Regions"}
_PAIR = Column("label", "Kernels", style="name", tips="names")
_TIMES = (Column("baseline_ns", "Baseline", "ns"), Column("candidate_ns", "Candidate", "ns"))
_CHANGE = Column("delta_ns", "Change", "+ns", tones="tone")
_SPEEDUP = Column("speedup", "Speed-up", "×", tones="tone")


def cards(scene: Scene) -> Iterator[Card]:
    result = pairing.comparison(scene)
    rows = pairing.with_kernel(pairing.pair_rows(result), scene)
    regional = (rows["region"] != "").any()
    by = scene.option("by", _WATERFALLS) if regional else "kernel"
    yield Card("speedup", "", lambda: _headline(result, rows))
    # The waterfall's labels take their room from its bars.
    span = 8 if rows["label"].head(_BARS).str.len().max() > _SHORT_LABEL else 7
    if not scene.brief:
        switch = [blocks.choice("by", by, _WATERFALLS)] if regional else []
        yield Card("waterfall", "Waterfall", lambda: [_waterfall(result, rows, by)], "", span, switch, slow=True)
    yield Card(
        "causes", "Causes", lambda: _causes(result, rows), "click for evidence", 12 if scene.brief else 12 - span
    )
    yield Card("pairs", "Side by side", lambda: _pairs(scene, rows), controls=pairing.settings(scene))
    if not (scene.offline and (scene.state.region or by == "region")):
        stalls = partial(plots.paired_stalls, result)
        yield Card("stall-pairs", "Stalls", lambda: [pair_chart(stalls, rows)], "the largest changes", slow=True)
        yield Card("arrows", "Roofline", lambda: [_arrows(result, rows)], "from baseline to candidate", slow=True)
    if regional:
        yield Card("region-changes", "Regions", lambda: [_regions(result)], note="summed kernel time", slow=True)


def _arrows(result: Comparison, rows: pd.DataFrame) -> Block | None:
    """A kernel in several pairs leads to the one that changed most."""
    targets = {
        kernel: _to_pair(row)
        for row in reversed(rows.to_dict("records"))
        for kernel in (*row["baseline_kernels"], *row["candidate_kernels"])
    }
    return chart(lambda: plots.roofline_arrows(result), column="kernel", targets=targets)


def _to_pair(row: Mapping[Any, Any]) -> Changes:
    return {"view": "pair", "pair": str(row["pair"]), "kernel": row["kernel"], "launch": ""}


def pair_chart(draw: Callable[[], Any], rows: pd.DataFrame) -> Block | None:
    return chart(draw, column="pair", targets={row["pair"]: _to_pair(row) for row in rows.to_dict("records")})


def speedup_stat(label: str, row: pd.Series) -> Block:
    """`row` has a `speedup`, a `verdict` and a `delta_ns`."""
    speedup, verdict = row["speedup"], row["verdict"]
    factor = speedup_text(max(speedup, 1 / speedup)) if verdict in VERDICT_TONES and speedup else ""
    text = f"{factor} {verdict}" if factor else MISSING if verdict == "unknown" else verdict.title()
    return blocks.stat(label, text, signed_time(row["delta_ns"]), tone=VERDICT_TONES.get(verdict))


def side_stats(row: pd.Series) -> Iterator[Block]:
    for side in SIDES:
        launches = counted(int(row[f"{side}_launches"]), "launch")
        yield blocks.stat(side.title(), time_text(row[f"{side}_ns"]), launches, colour=SIDE_COLOURS[side])


def warning_notices(messages: pd.Series) -> Iterator[Block | None]:
    shown = messages.drop_duplicates().tolist()
    yield from (blocks.notice(message, "warn") for message in shown[:_WARNINGS_SHOWN])
    if len(shown) > _WARNINGS_SHOWN:
        yield blocks.notice(" ".join(shown[_WARNINGS_SHOWN:]), "warn")


def _headline(result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
    tally = ", ".join(f"{count} {verdict}" for verdict, count in rows["verdict"].value_counts().items())
    yield blocks.stats(
        speedup_stat("Kernel time", result.total),
        *side_stats(result.total),
        blocks.stat("Pairs", f"{len(rows):,}", tally),
        _worst_regression(rows),
    )
    warnings = result.warnings
    yield from warning_notices(warnings.loc[warnings["pair"].isna() | (warnings["pair"] < 0), "message"])


def _worst_regression(rows: pd.DataFrame) -> Block:
    slower = rows[rows["verdict"] == "slower"]
    if slower.empty:
        return blocks.stat("Regressions", "None", "no pair is slower")
    worst = slower.iloc[0]
    label = "Regression" if len(slower) == 1 else f"Worst of {len(slower)} regressions"
    detail = ", ".join(
        filter(None, [signed_time(worst["delta_ns"]), worst["cause"] if pd.notna(worst["cause"]) else ""])
    )
    return blocks.stat(label, worst["label"], detail, tone="bad", help=worst["names"], go=_to_pair(worst.to_dict()))


def _waterfall(result: Comparison, rows: pd.DataFrame, by: str) -> Block | None:
    depth = next((depth for depth in range(1, 9) if len({path[:depth] for path in rows["path"]}) > 2), None)
    return pair_chart(lambda: plots.waterfall(result, by=by, depth=depth, top=_BARS), rows)


def _pair_table(rows: pd.DataFrame, columns: list[Column | None], **options: Any) -> Block:
    links = {"pair": "pair", "kernel": "kernel"}
    return table(
        rows,
        columns,
        links=links,
        go={"view": "pair", "launch": ""},
        chosen_by="kernel",
        chosen_among="members",
        **options,
    )


def _causes(result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
    """The changed pairs, gathered by first cause and direction. Each leads to its largest pair."""
    changed = rows[~rows["verdict"].isin(["unchanged", "unknown"])]
    if changed.empty:
        timed = (rows["verdict"] != "unknown").any()
        yield blocks.notice("No pair changed by more than its noise." if timed else "No pair has a time on both sides.")
        return
    titles = changed["cause"].fillna(changed["verdict"].str.title())
    groups = [(title, group) for (title, _), group in changed.groupby([titles, changed["delta_ns"] > 0], sort=False)]
    groups.sort(key=lambda found: -abs(found[1]["delta_ns"].sum()))
    yield blocks.remarks((_cause_remark(str(title), group) for title, group in groups), height="350px")
    yield blocks.notice(result.missing)


def _cause_remark(title: str, pairs: pd.DataFrame) -> Block:
    largest, change = pairs.iloc[0], pairs["delta_ns"].sum()
    remark = blocks.remark(title, largest["evidence"], signed_time(change), "bad" if change > 0 else "good")
    subject = largest["label"] if len(pairs) == 1 else counted(len(pairs), "pair")
    names = "\n".join(pairs["label"].drop_duplicates().head(_BARS))
    return remark | {"subject": subject, "help": names, "go": _to_pair(largest.to_dict())}


def _pairs(scene: Scene, rows: pd.DataFrame) -> Iterator[Block | None]:
    counts = rows["baseline_launches"].astype(str) + " → " + rows["candidate_launches"].astype(str)
    repeated = (rows[["baseline_launches", "candidate_launches"]] > 1).any(axis=None)
    columns = [
        _PAIR,
        Column("region", "Region", style="path") if (rows["region"] != "").any() else None,
        Column("launches", "Launches") if repeated else None,
        *_TIMES,
        _CHANGE,
        _SPEEDUP,
        Column("verdict", "Verdict", tones="tone", tips="matched", help="Hover for how the pair was matched"),
        Column("cause", "Cause", tips="evidence"),
    ]
    shown = rows.assign(launches=counts, matched="Matched by " + rows["matched_by"])
    yield _pair_table(shown, columns, download="pairs", height=common.HALF_HEIGHT)
    if (matches := pairing.overrides(scene)) and not scene.offline:
        yield blocks.buttons(*(_remover(match, matches) for match in matches))


def _remover(match: list[Any], matches: list[list[Any]]) -> Block:
    others = [other for other in matches if other != match]
    label = " → ".join(str(name or "no partner") for name in match)
    return blocks.action(f"Your match: {label} ×", {"matches": json.dumps(others) if others else ""}, "Remove")


def _regions(result: Comparison) -> Block:
    rows = result.regions
    rows = rows.assign(
        key=rows["path"].map(region_key),
        name=[path[-1] if path else region for path, region in zip(rows["path"], rows["region"], strict=True)],
        tone=rows["verdict"].map(VERDICT_TONES),
    )
    columns = [Column("name", "Region", style="long", tips="region"), *_TIMES, _CHANGE, _SPEEDUP]
    columns.append(Column("verdict", "Verdict", tones="tone"))
    links = {"region": "key"}
    return table(
        rows, columns, links=links, go={"fold": ""}, chosen_by="region", depths="depth", height=common.HALF_HEIGHT
    )
