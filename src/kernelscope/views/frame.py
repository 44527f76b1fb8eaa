"""What surrounds every view: the filters, the region tree, the breadcrumb and the run's warnings."""

import pandas as pd

from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Changes
from kernelscope.views.runs import Selection, region_key
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table

ALL_LAUNCHES = "All launches"

_FILTER_HELP = "Kernel names, parts of names or regex:PATTERN, with ; between several"
_FOOTNOTE = "A region's time is the sum of its kernels' times, not wall time."
NO_RANGES = "No NVTX ranges. To group kernels by region, record with: ncu --nvtx"


def frame(scene: Scene) -> Block:
    state = scene.state
    named = scene.run.named(state)
    regions = named.tree(bool(state.fold))
    has_ranges = any(regions["path"])
    return {
        **bare_frame(scene),
        "filters": [*_side_choice(scene), *_filters(scene), *_fold_choice(scene)],
        "tree": named.derived(_tree, bool(state.fold)) if has_ranges else None,
        "footnote": _FOOTNOTE if has_ranges else NO_RANGES,
        "crumbs": _crumbs(scene, regions),
        "extent": _extent(scene),
        "warnings": _warnings(scene),
    }


def bare_frame(scene: Scene) -> Block:
    """The frame of runs that cannot be shown, which still lets the reader choose others."""
    state = scene.state
    filters = [] if scene.offline else [name for name in ("include", "exclude") if getattr(state, name)]
    return {
        "title": " vs ".join(filter(None, [state.baseline, state.candidate])) + " · kernelscope",
        "runs": [] if scene.offline else scene.runs.names(),
        "colours": SIDE_COLOURS,
        "filters": _filters(scene),
        "crumbs": [(ALL_LAUNCHES, {"region": ""})],
        "chips": [(f"{name}: {getattr(state, name)}", {name: ""}) for name in filters],
        **{name: [] for name in ("tabs", "notices", "warnings", "omissions")},
    }


def total_time(selection: Selection) -> float:
    return selection.launches["duration_ns"].sum(min_count=1)


def launch_count(selection: Selection) -> int:
    launches = selection.launches
    return int(launches.loc[~launches["failed"], "invocations"].sum())


def _side_choice(scene: Scene) -> list[Block]:
    sides = {"baseline": "Baseline", "candidate": "Candidate"}
    return [blocks.choice("side", scene.side, sides, "Show", reset={"launch": ""})] if scene.comparing else []


def _filters(scene: Scene) -> list[Block]:
    return [
        blocks.entry(name, getattr(scene.state, name), name.title(), placeholder="name or regex:…", help=_FILTER_HELP)
        for name in ("include", "exclude")
        if not scene.offline
    ]


def _fold_choice(scene: Scene) -> list[Block]:
    named = scene.run.named(scene.state)
    numbered = named.tree(False)["name"].str.contains(r"\d").any()
    if scene.offline or not numbered or len(named.tree(True)) == len(named.tree(False)):
        return []
    return [blocks.choice("fold", scene.state.fold, {"": "Apart", "1": "Folded"}, "Siblings", reset={"region": ""})]


def named_by_domain(regions: pd.DataFrame) -> pd.DataFrame:
    """Adds the domain, unless it is the default, to the `name` of outermost regions and to every region's `title`."""
    domains = (" [" + regions["domain"] + "]").where(regions["domain"] != DEFAULT_DOMAIN, "")
    return regions.assign(
        name=regions["name"] + domains.where(regions["depth"] == 0, ""), title=regions["region"] + domains
    )


def _tree(selection: Selection, fold: bool) -> Block:
    regions = named_by_domain(selection.tree(fold))
    root = {"key": "", "name": ALL_LAUNCHES, "title": ALL_LAUNCHES, "depth": 0, "duration_ns": total_time(selection)}
    rows = pd.concat([pd.DataFrame([root]), regions.assign(depth=regions["depth"] + 1)])
    columns = [Column("name", "Region", style="long", tips="title"), Column("duration_ns", "Time", "ns", bar=True)]
    return table(rows, columns, links={"region": "key"}, chosen_by="region", depths="depth")


def _crumbs(scene: Scene, regions: pd.DataFrame) -> list[tuple[str, Changes]]:
    trail = [(ALL_LAUNCHES, "")]
    if scene.state.region in regions.index:
        path, domain, kind, name = (
            regions[column][scene.state.region] for column in ("path", "domain", "kind", "name")
        )
        trail += [(path[depth], region_key(path[: depth + 1], domain, kind)) for depth in range(len(path) - 1)]
        trail.append((name, scene.state.region))
    elif scene.state.region:
        trail.append((scene.state.region, scene.state.region))
    return [(text, {"region": key}) for text, key in trail]


def _extent(scene: Scene) -> str:
    shown, whole = launch_count(scene.selection), launch_count(scene.run.whole)
    launches = counted(whole, "launch") if shown == whole else f"{shown:,} of {counted(whole, 'launch')}"
    side = f"{scene.side.title()}: " if scene.comparing else ""
    return f"{side}{launches} · {format_quantity(total_time(scene.selection), 'ns')}"


def _warnings(scene: Scene) -> list[str]:
    runs = [scene.baseline, scene.candidate] if scene.comparing else [scene.run]
    found = (f"{row.report}: {row.message}" for run in runs for row in run.whole.profile.warnings.itertuples())
    return list(dict.fromkeys(found))
