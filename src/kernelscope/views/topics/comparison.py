"""The first screen of two runs: the speed-up, the waterfall and the causes."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.display import signed_time, speedup_text, time_text
from kernelscope.catalog.quantities import MISSING
from kernelscope.plots import comparison as plots
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card, counted
from kernelscope.views.charts import chart
from kernelscope.views.runs import region_key
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.topics import common, pairing
from kernelscope.views.topics.pairing import SIDES, VERDICT_TONES

_CAUSES_SHOWN = 12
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
    yield Card("speedup", "", lambda: _headline(scene, result, rows))
    yield Card(
        "waterfall",
        "Waterfall",
        lambda: [_waterfall(scene, result, rows, by)],
        span=6,
        controls=[blocks.choice("by", by, _WATERFALLS)] if regional else [],
        slow=True,
    )
    yield Card("causes", "Causes", lambda: _causes(result, rows), note="click one for its evidence", span=6)
    yield Card("pairs", "Side by side", lambda: _pairs(scene, rows), controls=pairing.settings(scene))
    if not (scene.offline and scene.state.region):
        stalls = partial(plots.paired_stalls, result)
        yield Card(
            "stall-pairs", "Stalls", lambda: [pair_chart(stalls, rows)], "of the pairs that changed most", slow=True
        )
        arrows = "arrows lead from the baseline to the candidate"
        yield Card(
            "arrows", "Roofline", lambda: [pair_chart(lambda: plots.roofline_arrows(result), rows)], arrows, slow=True
        )
    if regional:
        yield Card("region-changes", "Regions", lambda: [_regions(result)], note="summed kernel time", slow=True)


def pair_chart(draw: Callable[[], Any], rows: pd.DataFrame) -> Block | None:
    targets = {row.pair: {"pair": str(row.pair), "kernel": str(row.kernel)} for row in rows.itertuples()}
    return chart(draw, column="pair", targets=targets, go={"view": "pair", "launch": ""})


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


def _headline(scene: Scene, result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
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
    go = {"view": "pair", "pair": str(worst["pair"]), "kernel": worst["kernel"], "launch": ""}
    detail = ", ".join(
        filter(None, [signed_time(worst["delta_ns"]), worst["cause"] if pd.notna(worst["cause"]) else ""])
    )
    return blocks.stat(label, worst["label"], detail, tone="bad", help=worst["names"], go=go)


def _waterfall(scene: Scene, result: Comparison, rows: pd.DataFrame, by: str) -> Block | None:
    depth = next((depth for depth in range(1, 9) if len({path[:depth] for path in rows["path"]}) > 2), None)
    return pair_chart(lambda: plots.waterfall(result, by=by, depth=depth, top=_CAUSES_SHOWN - 2), rows)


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
    changed = rows[~rows["verdict"].isin(["unchanged", "unknown"])].head(_CAUSES_SHOWN)
    if changed.empty:
        yield blocks.notice("No pair changed by more than its noise.")
        return
    yield blocks.remarks(map(_cause_remark, changed.to_dict("records")), height=common.HALF_HEIGHT)
    yield blocks.notice(result.missing)


def _cause_remark(row: dict[Any, Any]) -> Block:
    cause = row["cause"] if isinstance(row["cause"], str) else row["verdict"].title()
    remark = blocks.remark(cause, row["evidence"], signed_time(row["delta_ns"]), VERDICT_TONES.get(row["verdict"]))
    go = {"view": "pair", "pair": str(row["pair"]), "kernel": row["kernel"], "launch": ""}
    return remark | {"subject": row["label"], "help": f"{row['region']}\n{row['names']}".strip(), "go": go}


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
