"""The first screen of two runs: the speed-up, the waterfall and the causes."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from kernelscope.analysis.causes import RUN_CAUSES
from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.attribution import WATERFALLS
from kernelscope.analysis.comparison.display import evidence_text, floor_text, signed_time, time_text
from kernelscope.analysis.comparison.elapsed import WHOLE_RUN_PAIR
from kernelscope.analysis.comparison.noise import DEFAULT_THRESHOLD
from kernelscope.analysis.comparison.time_lost import SLOWER_KERNELS, time_lost
from kernelscope.analysis.groupings import GROUPINGS, By
from kernelscope.catalog.quantities import MISSING, counted
from kernelscope.errors import ReportError
from kernelscope.model.names import kernel_key
from kernelscope.plots import comparison as plots
from kernelscope.views import blocks
from kernelscope.views.charts import chart
from kernelscope.views.parameters import (
    BY,
    COMPARISON,
    FOLD,
    KERNEL,
    LAUNCH,
    PAIR,
    PAIR_KEY,
    REGION,
    SIDE,
    SIDES,
    VIEW_NAME,
)
from kernelscope.views.parts import comparing
from kernelscope.views.parts.comparing import VERDICT_TONES, side_stats, speedup_stat, verdict_column, warning_notices
from kernelscope.views.parts.elapsed import TO_TIMELINE
from kernelscope.views.parts.whole_regions import depths_among
from kernelscope.views.payloads import Block, Remark, Stat, Tone
from kernelscope.views.scene import Scene
from kernelscope.views.state import Query, cleared
from kernelscope.views.tables import HALF_HEIGHT, Column, table
from kernelscope.views.view import Card, View

_BARS = 10
_SHORT_LABEL = 48
_WORTH_COUNTERS = 0.05
_OPEN_PAIR = VIEW_NAME.to("pair") | cleared(LAUNCH)
_KERNELS = Column("label", "Kernels", style="name", tips="names", arrows="arrow")
_TIMES = (Column("baseline_ns", "Baseline", "ns"), Column("candidate_ns", "Candidate", "ns"))
_CHANGE = Column("delta_ns", "Change", "+ns", tones="tone")
_SPEEDUP = Column("speedup", "Speed-up", "×", tones="tone")


def cards(scene: Scene) -> Iterator[Card]:
    result = comparing.comparison(scene)
    if result.pairs.empty and not comparing.whole_comparison(scene).pairs.empty:
        raise ReportError("No pair passes the filters. Remove one above, or choose another region.")
    rows = _with_kernels(comparing.pair_rows(result), "baseline" if scene.offline else scene.side)
    regional = any(result.regions["path"])
    offered = waterfalls(result)
    by = scene.state[BY] if scene.state[BY] in offered else "kernel"
    yield Card("speedup", "", lambda: _headline(result, rows))
    # The waterfall's labels take their room from its bars.
    span = 8 if rows["label"].head(_BARS).str.len().max() > _SHORT_LABEL else 7
    if not scene.brief:
        switch = [blocks.choice(BY, by, offered, menu=len(offered) > 3)] if len(offered) > 1 else []
        yield Card("waterfall", "Waterfall", lambda: [_waterfall(result, rows, by)], "", span, switch, slow=True)
    yield Card(
        "causes", "Causes", lambda: _causes(result, rows), "click for evidence", 12 if scene.brief else 12 - span
    )
    yield Card("pairs", "Side by side", lambda: _pairs(result, rows), controls=comparing.settings(scene))
    if not (scene.offline and (scene.state[REGION] or by != "kernel")):
        stalls = partial(plots.paired_stalls, result)
        yield Card("stall-pairs", "Stalls", lambda: [_pair_chart(stalls, rows)], "the largest changes", slow=True)
        yield Card("arrows", "Roofline", lambda: [_arrows(result, rows)], "from baseline to candidate", slow=True)
    if regional:
        yield Card("region-changes", "Regions", lambda: [_regions(scene, result)], note="summed kernel time", slow=True)


def waterfalls(result: Comparison) -> dict[By, str]:
    """The groupings that tell some launches of one run from others, with their titles."""
    runs = result.baseline.launches, result.candidate.launches
    telling = [by for by in WATERFALLS if any(GROUPINGS[by].keys(launches).nunique() > 1 for launches in runs)]
    names = ["kernel", *(["region"] if (result.pairs["region"] != "").any() else []), *telling]
    return {by: GROUPINGS[by].plural.capitalize() for by in names}


def _with_kernels(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    """Adds the keys of each pair's `members` on one side, and of the `kernel` that choosing the pair also chooses."""
    keys = [list(map(kernel_key, names)) for names in rows[f"{side}_kernels"]]
    return rows.assign(kernel=[next(iter(found), "") for found in keys], members=["\n".join(found) for found in keys])


def _arrows(result: Comparison, rows: pd.DataFrame) -> Block | None:
    """A kernel in several pairs leads to the one that changed most."""
    targets = {
        kernel: _to_pair(row)
        for row in reversed(rows.to_dict("records"))
        for kernel in (*row["baseline_kernels"], *row["candidate_kernels"])
    }
    return chart(lambda: plots.roofline_arrows(result), column="kernel", targets=targets)


def _to_pair(row: Mapping[Any, Any]) -> Query:
    return _OPEN_PAIR | PAIR.to(row["pair"]) | PAIR_KEY.to(row["key"]) | KERNEL.to(row["kernel"])


def _pair_chart(draw: Callable[[], Any], rows: pd.DataFrame) -> Block | None:
    return chart(draw, column="pair", targets={row["pair"]: _to_pair(row) for row in rows.to_dict("records")})


def _headline(result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
    tally = ", ".join(f"{count} {verdict}" for verdict, count in rows["verdict"].value_counts().items())
    yield blocks.stats(*_time_stats(result), blocks.stat("Pairs", f"{len(rows):,}", tally), _loss(result, rows))
    yield from warning_notices(result.warnings[result.warnings["pair"].isna()])


def _time_stats(result: Comparison) -> list[Stat]:
    """Two traces have two times to show, and so no room for a figure of each side."""
    total, elapsed = result.total, result.elapsed
    if elapsed is None:
        return [speedup_stat("Kernel time", total, result), *side_stats(total)]
    stats = [speedup_stat("Elapsed time", elapsed, result), speedup_stat("Kernel time", total, result)]
    for stat, row in zip(stats, (elapsed, total), strict=True):
        qualified = result.caveat or row["verdict"] == "unchanged"
        times = " → ".join(time_text(row[f"{side}_ns"]) for side in SIDES)
        stat["detail"] = f"{times}, {stat['detail']}" if qualified else times
    stats[0]["help"], stats[0]["go"] = "From the first work on a GPU to the end of the last", TO_TIMELINE
    stats[1]["help"] = "Summed over " + " → ".join(counted(total[f"{side}_launches"], "launch") for side in SIDES)
    return stats


def _loss(result: Comparison, rows: pd.DataFrame) -> Stat:
    """The worst regression, or where a slower run's time went if not into slower kernels."""
    is_slower = any(row is not None and row["verdict"] == "slower" for row in (result.total, result.elapsed))
    losses, slower = time_lost(result) if is_slower else [], rows[rows["verdict"] == "slower"]
    if losses and losses[0].title != SLOWER_KERNELS:
        title, change, pairs = losses[0]
        others = sum(pair not in pairs for pair in slower["pair"])
        detail = signed_time(change) + (f"; also {counted(others, 'slower pair')}" if others else "")
        go = _to_pair(rows.loc[pairs[0]].to_dict()) if pairs else TO_TIMELINE
        every = "\n".join(f"{loss.title}: {signed_time(loss.delta_ns)}" for loss in losses)
        return blocks.stat("Most time went to", title, detail, tone="bad", help=every, go=go)
    return _worst_regression(slower) if len(slower) else blocks.stat("Regressions", *_no_regression(result, rows))


def _no_regression(result: Comparison, rows: pd.DataFrame) -> tuple[str, str]:
    if not rows["verdict"].isin(["faster", "unchanged"]).any():
        return MISSING, "no pair has a time on both sides"
    added = rows["delta_ns"][rows["verdict"] == "added"]
    new = f"; {len(added)} added, {signed_time(added.sum())}" if len(added) else ""
    floor = "" if result.threshold == DEFAULT_THRESHOLD else f" at the {floor_text(result.threshold)}"
    return "None", f"no pair is slower{floor}{new}"


def _worst_regression(slower: pd.DataFrame) -> Stat:
    worst = slower.iloc[0]
    label = "Regression" if len(slower) == 1 else f"Worst of {len(slower)} regressions"
    detail = ", ".join(
        filter(None, [signed_time(worst["delta_ns"]), worst["cause"] if pd.notna(worst["cause"]) else ""])
    )
    return blocks.stat(label, worst["label"], detail, tone="bad", help=worst["names"], go=_to_pair(worst.to_dict()))


def _waterfall(result: Comparison, rows: pd.DataFrame, by: By) -> Block | None:
    depth = next((depth for depth in range(1, 9) if len({path[:depth] for path in rows["path"]}) > 2), None)
    return _pair_chart(lambda: plots.waterfall(result, by=by, depth=depth if by == "region" else None, top=_BARS), rows)


def _causes(result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
    """The changed pairs, gathered by first cause and direction. Each leads to its largest pair."""
    changed = rows[~rows["verdict"].isin(["unchanged", "unknown"])]
    between = result.causes[result.causes["pair"] == WHOLE_RUN_PAIR].to_dict("records")
    if changed.empty and not between:
        timed = (rows["verdict"] != "unknown").any()
        within = f"No pair changed by more than its noise and the {floor_text(result.threshold)}."
        yield blocks.notice(within if timed else "No pair has a time on both sides.")
        return
    titles = changed["cause"].fillna(changed["verdict"].str.title())
    groups = [(title, group) for (title, _), group in changed.groupby([titles, changed["delta_ns"] > 0], sort=False)]
    sized = [
        *((cause["accounts_for_ns"], _whole_run_remark(result, cause)) for cause in between),
        *((group["delta_ns"].sum(), _cause_remark(str(title), group)) for title, group in groups),
    ]
    yield blocks.remarks((remark for _, remark in sorted(sized, key=lambda found: -abs(found[0]))), height="350px")
    # Counters would explain only the kernels' part of the change.
    if changed["delta_ns"].abs().sum() >= _WORTH_COUNTERS * sum(abs(cause["accounts_for_ns"]) for cause in between):
        yield blocks.missing(result.missing, full_set=True)


def _whole_run_remark(result: Comparison, row: Mapping[Any, Any]) -> Remark:
    cause, change = RUN_CAUSES[row["cause"]], row["accounts_for_ns"]
    evidence = "; ".join(evidence_text(result.evidence[result.evidence["cause"] == cause.id]))
    tone: Tone = "bad" if change > 0 else "good"
    return blocks.remark(cause.title, evidence, signed_time(change), tone, help=cause.meaning, go=TO_TIMELINE)


def _cause_remark(title: str, pairs: pd.DataFrame) -> Remark:
    largest, change = pairs.iloc[0], pairs["delta_ns"].sum()
    return blocks.remark(
        title,
        largest["evidence"],
        signed_time(change),
        "bad" if change > 0 else "good",
        subject=largest["label"] if len(pairs) == 1 else counted(len(pairs), "pair"),
        help="\n".join(pairs["label"].drop_duplicates().head(_BARS)),
        go=_to_pair(largest.to_dict()),
    )


def _pairs(result: Comparison, rows: pd.DataFrame) -> Iterator[Block | None]:
    counts = rows["baseline_launches"].astype(str) + " → " + rows["candidate_launches"].astype(str)
    repeated = (rows[["baseline_launches", "candidate_launches"]] > 1).any(axis=None)
    columns = [
        _KERNELS,
        Column("region", "Region", style="path") if (rows["region"] != "").any() else None,
        Column("launches", "Launches") if repeated else None,
        *_TIMES,
        _CHANGE,
        _SPEEDUP,
        verdict_column(result.threshold, tips="matched", help="Hover for how the pair was matched"),
        Column("cause", "Cause", tips="evidence"),
    ]
    shown = rows.assign(launches=counts, matched="Matched by " + rows["matched_by"])
    pairs = table(
        shown,
        columns,
        links={PAIR: "pair", PAIR_KEY: "key", KERNEL: "kernel"},
        go=_OPEN_PAIR,
        chosen_by=KERNEL,
        chosen_among="members",
        download="pairs",
        height=HALF_HEIGHT,
    )
    yield comparing.with_warnings(pairs, result)


def _regions(scene: Scene, result: Comparison) -> Block:
    rows = comparing.keyed_regions(scene)
    depths = depths_among(rows["path"].tolist())
    names = [
        path[-1] if depth else name for path, name, depth in zip(rows["path"], rows["region"], depths, strict=True)
    ]
    rows = rows.assign(name=names, depth=depths, tone=rows["verdict"].map(VERDICT_TONES))
    columns = [Column("name", "Region", style="long", tips="region"), *_TIMES, _CHANGE, _SPEEDUP]
    columns.append(verdict_column(result.threshold))
    return table(
        rows, columns, links={REGION: "key"}, go=cleared(FOLD), chosen_by=REGION, depths="depth", height=HALF_HEIGHT
    )


VIEW = View(
    "compare",
    "Comparison",
    cards,
    reads=(*COMPARISON, BY),
    reads_live=(SIDE,),
    offered=lambda scene: scene.comparing,
    needs_launches=False,
)
