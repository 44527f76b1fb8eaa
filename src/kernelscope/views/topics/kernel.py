"""The page of one launch."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.roofline import roofline as place
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.roofline import roofline_chart
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.charts import chart
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.topics import common, findings, hardware, launch_facts, pairing, roofline, source

_LAUNCHES_OFFERED = 200


def chosen_launch(scene: Scene) -> int:
    """The state's launch, or else the longest launch of its kernel, from the filtered ones if any is."""
    state, everything = scene.state, scene.run.whole.launches
    if state.launch.isdecimal() and int(state.launch) in everything.index:
        return int(state.launch)
    for launches in (scene.selection.launches, everything):
        if len(own := launches[launches["short_name"] == state.kernel]):
            return int(own["launch"].iloc[own["duration_ns"].fillna(0).argmax()])
    if scene.comparing and (partner := counterparts(scene).get(state.kernel)) is not None:
        return partner
    if state.kernel:
        raise ReportError(f"The {scene.side} has no kernel called {state.kernel}. Choose one under Kernels.")
    raise ReportError("Choose a kernel under Kernels.")


def counterparts(scene: Scene) -> dict[str, int]:
    """For each kernel of the side that is not shown, the longest launch that it was matched with."""
    launches = pairing.comparison(scene).launches.sort_values("duration_ns", ascending=False, kind="stable")
    shown = launches["side"] == scene.side
    partners = launches.loc[~shown, ["pair", "short_name"]].merge(
        launches[shown].drop_duplicates("pair")[["pair", "launch"]]
    )
    return partners.drop_duplicates("short_name").set_index("short_name")["launch"].to_dict()  # type: ignore[return-value]


def cards(scene: Scene) -> Iterator[Card]:
    launch = chosen_launch(scene)
    # A snapshot needs the facts of every launch, and they are cheaper all at once.
    among = scene.run.whole if scene.offline else scene.run.single(launch)
    facts = among.derived(launch_facts.launch_facts, common.limits(scene))[launch]
    yield Card("kernel", "", lambda: _heading(scene, facts))
    yield Card("launch", "Launch", lambda: launch_facts.configuration(facts), span=3)
    yield Card("throughput", "Throughput", lambda: launch_facts.throughput(facts), span=3)
    yield Card("occupancy", "Occupancy", lambda: launch_facts.occupancy_facts(facts), span=3)
    yield Card("scheduler", "Scheduler", lambda: launch_facts.scheduler(facts), span=3)
    linked = not scene.offline and source.has_source(scene, launch)
    note = "click one for its source lines" if linked else "share of warp cycles"
    yield Card(
        "stalls", "Stalls", lambda: launch_facts.stall_facts(facts, linked=linked), note, 12 if scene.brief else 5
    )
    if scene.brief or facts.row["failed"]:
        return
    single = scene.run.single(launch)
    yield Card("flags", "Findings", lambda: _flags(scene, single), span=7, slow=True)
    yield source.card(scene, launch)
    yield Card("roofline", "Roofline", lambda: _roofline(scene, launch), span=6, slow=True)
    yield Card(
        "nvidia", "NVIDIA's findings", lambda: [_findings(single)], note="speed-ups are estimates", span=6, slow=True
    )
    yield Card("memory", "Memory", lambda: _memory(scene, single), slow=True)
    yield Card("metrics", "All metrics", lambda: [_metrics(single)], slow=True)


def _heading(scene: Scene, facts: launch_facts.LaunchFacts) -> Iterator[Block | None]:
    row = facts.row
    yield blocks.name(row["short_name"], row["kernel"])
    yield launch_facts.headline(facts)
    if scene.offline:
        yield blocks.notice(f"Launch {row['launch']}", "plain")
        return
    launches = scene.selection.launches
    siblings = launches[launches["kernel"] == row["kernel"]]
    if len(siblings) > 1:
        yield blocks.buttons(_launch_choice(siblings, row["launch"]))


def _launch_choice(siblings: pd.DataFrame, launch: int) -> Block:
    longest = siblings.sort_values("duration_ns", ascending=False, kind="stable").head(_LAUNCHES_OFFERED)
    offered = siblings[siblings.index.isin([*longest.index, launch])]
    rows = offered[["launch", "duration_ns", "region"]].to_numpy().tolist()
    options = {str(id_): f"#{id_}  {format_quantity(time, 'ns')}  {region}" for id_, time, region in rows}
    total = format_quantity(siblings["duration_ns"].sum(min_count=1), "ns")
    label = f"One of {counted(len(siblings), 'launch')} that take {total}:"
    return blocks.choice("launch", str(launch), {str(launch): f"#{launch}"} | options, label, menu=True)


def _flags(scene: Scene, single: Selection) -> Iterator[Block | None]:
    """The flags, after those of our findings that follow from the limiter and are no flag."""
    limits = common.limits(scene)
    found, ranked = single.derived(findings.flagged, "launch", limits), single.derived(findings.savings, limits)
    others = ranked[(ranked["source"] != "nvidia") & ~ranked["finding"].isin(found["flag"])]
    notes = [*map(_saving, others["estimated_cut"]), *found["severity"]]
    remarks = [
        blocks.remark(row["label"], f"{row['evidence']}\n{row['remedy']}", note, _tone(note))
        for row, note in zip(others.to_dict("records") + found.to_dict("records"), notes, strict=True)
    ]
    yield blocks.remarks(remarks, height="300px") if remarks else blocks.notice("Nothing stands out.")
    yield common.missing(found)


def _saving(cut: float) -> str:
    return f"could save an estimated {cut:.0%}" if cut > 0 else ""


def _memory(scene: Scene, single: Selection) -> Iterator[Block | None]:
    if not scene.offline:
        yield from hardware.diagram(single)
    yield hardware.paths(single)


def _roofline(scene: Scene, launch: int) -> Iterator[Block | None]:
    if scene.offline:  # drawing takes long, so all launches share one chart
        shared = scene.run.whole.derived(_every_launch)
        yield shared and shared | {"keep": [launch]}
        return
    result = roofline.placed(scene, scene.run.single(launch), "launch")
    yield chart(lambda: roofline_chart(result, levels="all", labels=False, height=380))
    yield from (
        blocks.notice(f"Not on the roofline: {reason}.")
        for reason in result.unplaced["reason"]
        if result.basis != "none"
    )
    yield from roofline.doubts(result)


def _every_launch(selection: Selection) -> Block | None:
    return chart(lambda: roofline_chart(selection.result(place, by="launch"), labels=False, height=380))


def _findings(single: Selection) -> Block | None:
    found = single.profile.findings.sort_values("estimated_speedup", ascending=False, kind="stable")
    if found.empty:
        return blocks.notice("The report holds no results of NVIDIA's rules. Collect them with: ncu --set full")
    titles = found["title"].fillna(found["rule"]).fillna("Finding")
    remarks = (
        blocks.remark(title, row["message"], _estimate(row), _tone(row["severity"]))
        for title, row in zip(titles, found.fillna({"message": ""}).to_dict("records"), strict=True)
    )
    return blocks.remarks(remarks, height="380px")


def _estimate(finding: launch_facts.Record) -> str:
    if pd.isna(finding["estimated_speedup"]):
        return ""
    return f"up to {finding['estimated_speedup']:.0f}%{' of one unit' if finding['speedup_type'] == 'local' else ''}"


def _tone(severity: str) -> str | None:
    return findings.SEVERITY_TONES.get(severity)


def _metrics(single: Selection) -> Block:
    profile = single.profile
    rows = profile.metrics.astype({"metric": TEXT, "text": TEXT, "unit": TEXT})
    rows = rows[~rows["metric"].str.startswith(LISTS_OF_NAMES)].merge(profile.catalog.drop(columns="unit"), on="metric")
    rows = rows.assign(value=rows["value"].astype(object).fillna(rows["text"].str[:60]), unit=rows["unit"].fillna(""))
    columns = [
        Column("metric", "Metric", style="name"),
        Column("value", "Value", "", units="unit"),
        Column("label", "Label", style="long"),
        Column("description", "Description", style="wrap"),
    ]
    rows = rows.sort_values(["section", "metric"], kind="stable")
    return table(rows, columns, download="metrics", height=common.HALF_HEIGHT)
