"""The page of one launch."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.flags import flags
from kernelscope.analysis.advice.opportunities import findings_of_each_kernel
from kernelscope.analysis.condensing import holds_counters
from kernelscope.analysis.kernel.memory import memory
from kernelscope.analysis.roofline import roofline
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.roofline import roofline_chart
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.charts import chart
from kernelscope.views.kernel_choice import chosen_launch
from kernelscope.views.parameters import CEILINGS, COMPARISON, KERNEL, LAUNCH, REASON, SIDE, THRESHOLDS
from kernelscope.views.parts import (
    advice,
    elapsed,
    kernel_code,
    launch_facts,
    launch_origin,
    memory_traffic,
    source_lines,
)
from kernelscope.views.parts.groups import longest_first
from kernelscope.views.parts.roofline_notices import roofline_notices
from kernelscope.views.payloads import Block, Choice, Remark, Tone
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column, table
from kernelscope.views.view import Card, View

_LAUNCHES_OFFERED = 200
_OUTSIDE = "No launch of this kernel lies in the region or passes the filters. This one is from outside them."


def cards(scene: Scene) -> Iterator[Card]:
    launch = chosen_launch(scene)
    facts = _together(scene, launch).derived(launch_facts.launch_facts, scene.state[THRESHOLDS])[launch]
    yield Card("kernel", "", lambda: _heading(scene, facts))
    yield from launch_origin.cards(scene, facts.row)
    measured = facts.row["counted"] and (facts.row["failed"] or _together(scene, launch).result(holds_counters))
    yield Card("launch", "Launch", lambda: launch_facts.configuration(facts), span=3 if measured else 5)
    if not measured:
        if facts.row["counted"] and not scene.brief:  # the heading of a joined launch has said it
            yield Card("flags", "Findings", lambda: _advice(scene, launch), span=7, slow=True)
            yield Card("metrics", "All metrics", lambda: [_metrics(scene.run.only(launch))], slow=True)
        return
    yield Card("throughput", "Throughput", lambda: launch_facts.throughput(facts), span=3)
    yield Card("occupancy", "Occupancy", lambda: launch_facts.occupancy_facts(facts), span=3)
    yield Card("scheduler", "Scheduler", lambda: launch_facts.scheduler(facts), span=3)
    linked = bool(facts.stalls) and not scene.offline and source_lines.has_source(scene, launch)
    note = "click one for its source lines" if linked else "share of warp cycles"
    yield Card(
        "stalls", "Stalls", lambda: launch_facts.stall_facts(facts, linked=linked), note, 12 if scene.brief else 5
    )
    if scene.brief or facts.row["failed"]:
        return
    single = scene.run.only(launch)
    yield Card("flags", "Findings", lambda: _advice(scene, launch), span=7, slow=True)
    yield from source_lines.cards(scene, launch)
    yield from kernel_code.cards(scene, launch)
    yield Card("roofline", "Roofline", lambda: _roofline(scene, launch), span=6, slow=True)
    yield Card(
        "nvidia",
        "NVIDIA's findings",
        lambda: [_nvidia_rule_results(single)],
        note="speed-ups are estimates",
        span=6,
        slow=True,
    )
    yield Card("memory", "Memory", lambda: _memory(scene, launch), slow=True)
    yield Card("metrics", "All metrics", lambda: [_metrics(single)], slow=True)


def _heading(scene: Scene, facts: launch_facts.LaunchFacts) -> Iterator[Block | None]:
    row = facts.row
    yield blocks.name(row["title"], row["kernel"])
    yield blocks.notice(launch_origin.kind_in_words(row), "plain")
    yield launch_facts.headline(facts)
    yield launch_facts.origin_of_counters(facts)
    way = list(filter(None, [elapsed.way_to_launch(scene, row)]))
    if scene.offline:
        yield blocks.notice(f"Launch {row['launch']}", "plain")
        yield blocks.buttons(*way) if way else None
        return
    launches = scene.filtered.launches
    siblings = launches[launches["kernel"] == row["kernel"]]
    yield blocks.notice(_OUTSIDE, "warn") if siblings.empty else None
    others = [_launch_choice(siblings, row["launch"])] if len(siblings) > 1 else []
    yield blocks.buttons(*others, *way) if others or way else None


def _launch_choice(siblings: pd.DataFrame, launch: int) -> Choice:
    longest = longest_first(siblings).head(_LAUNCHES_OFFERED)
    offered = siblings[siblings.index.isin([*longest.index, launch])]
    rows = offered[["launch", "duration_ns", "region"]].to_numpy().tolist()
    options = {id_: f"#{id_}  {format_quantity(time, 'ns')}  {region}" for id_, time, region in rows}
    total = format_quantity(siblings["duration_ns"].sum(min_count=1), "ns")
    label = f"One of {counted(len(siblings), 'launch')} that take {total}:"
    return blocks.choice(LAUNCH, launch, {launch: f"#{launch}", **options}, label, menu=True)


def _advice(scene: Scene, launch: int) -> Iterator[Block | None]:
    """The flags, after those of our opportunities that follow from the limiter and are no flag."""
    thresholds, among = scene.state[THRESHOLDS], _together(scene, launch)
    # Only on its own does a launch say what it lacks.
    if among.result(findings_of_each_kernel, thresholds=thresholds).attrs["missing"]:
        among = scene.run.only(launch)
    found, ranked = (among.result(analysis, thresholds=thresholds) for analysis in (flags, findings_of_each_kernel))
    found, ranked = found[found["launch"] == launch], ranked[ranked["launch"] == launch]
    others = ranked[(ranked["source"] != "nvidia") & ~ranked["finding"].isin(found["flag"])]
    remarks = [
        *(_remark(row, _saving(row["estimated_cut"])) for row in others.to_dict("records")),
        *(
            _remark(row, row["severity"], advice.SEVERITY_TONES.get(row["severity"]))
            for row in found.to_dict("records")
        ),
    ]
    yield blocks.remarks(remarks, height="300px") if remarks else advice.nothing_found(ranked)
    yield blocks.missing_metrics(ranked, full_set=True)


def _remark(row: launch_facts.Record, badge: str, tone: Tone | None = None) -> Remark:
    return blocks.remark(row["label"], f"{row['evidence']}\n{row['remedy']}", badge, tone)


def _saving(cut: float) -> str:
    return f"could save an estimated {cut:.0%}" if cut > 0 else ""


def _memory(scene: Scene, launch: int) -> Iterator[Block | None]:
    traffic = _together(scene, launch).result(memory, by="launch")
    own = traffic[traffic["launch"] == launch]
    yield memory_traffic.diagram(own)
    yield memory_traffic.path_table(own)
    yield blocks.missing_metrics(traffic, full_set=True) if (own["missing"] != "").any() else None


def _together(scene: Scene, launch: int) -> CachedProfile:
    return scene.run.only(*scene.alongside) if launch in scene.alongside else scene.run.only(launch)


def _roofline(scene: Scene, launch: int) -> Iterator[Block | None]:
    if scene.offline:  # drawing takes long, so the pages share one chart
        shared = _together(scene, launch).derived(_every_launch, scene.state[CEILINGS])
        yield {**shared, "keep": [launch]} if shared and shared["kind"] == "chart" else shared
        return
    result = scene.run.only(launch).result(roofline, by="launch", ceilings=scene.state[CEILINGS])
    unplaced = " ".join(f"Not on the roofline: {reason}." for reason in result.unplaced["reason"])
    if result.basis == "none":
        yield blocks.missing(result.missing, instead=unplaced, full_set=True)
        return
    yield chart(lambda: roofline_chart(result, levels="all", labels=False, height=380))
    yield from roofline_notices(result, instead=unplaced, full_set=True)


def _every_launch(launches: CachedProfile, ceilings: Mapping[str, float]) -> Block | None:
    result = launches.result(roofline, by="launch", ceilings=ceilings)
    return chart(lambda: roofline_chart(result, labels=False, height=380))


def _nvidia_rule_results(single: CachedProfile) -> Block | None:
    found = single.profile.findings.sort_values("estimated_speedup", ascending=False, kind="stable")
    if found.empty:
        return blocks.notice("This file holds no results of NVIDIA's rules for this launch.")
    titles = found["title"].fillna(found["rule"]).fillna("Finding")
    remarks = (
        blocks.remark(title, row["message"], _estimate(row), advice.SEVERITY_TONES.get(row["severity"]))
        for title, row in zip(titles, found.fillna({"message": ""}).to_dict("records"), strict=True)
    )
    return blocks.remarks(remarks, height="380px")


def _estimate(result: launch_facts.Record) -> str:
    if pd.isna(result["estimated_speedup"]):
        return ""
    return f"up to {result['estimated_speedup']:.0f}%{' of one unit' if result['speedup_type'] == 'local' else ''}"


def _metrics(single: CachedProfile) -> Block:
    profile = single.profile
    rows = profile.metrics.astype({"metric": TEXT, "text": TEXT, "unit": TEXT})
    rows = rows[~rows["metric"].str.startswith(LISTS_OF_NAMES)].merge(profile.catalog.drop(columns="unit"), on="metric")
    values = np.where(rows["value"].isna(), rows["text"].str[:60].to_numpy(object, na_value=np.nan), rows["value"])
    rows = rows.assign(value=values, unit=rows["unit"].fillna(""))
    columns = [
        Column("metric", "Metric", style="name"),
        Column("value", "Value", "", units="unit"),
        Column("label", "Label", style="long"),
        Column("description", "Description", style="wrap"),
    ]
    rows = rows.sort_values(["section", "metric"], kind="stable")
    return table(rows, columns, download="metrics", height=HALF_HEIGHT)


VIEW = View(
    "kernel",
    "",
    cards,
    reads=(SIDE, LAUNCH, THRESHOLDS, CEILINGS, REASON, source_lines.CODE),
    reads_live=(KERNEL, *COMPARISON),
    parent="kernels",
    needs_launches=False,
)
