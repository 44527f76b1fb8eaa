"""What surrounds every view: the tabs, the filters, the region tree, the breadcrumb and the run's warnings."""

import math
from collections import defaultdict

import pandas as pd

from kernelscope.analysis.counter_coverage import coverage, share_text
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    EXCLUDE,
    FILTERS,
    FOLD,
    INCLUDE,
    LAUNCH,
    PAIR,
    REGION,
    SETTINGS,
    SIDE,
    SIDES,
    SPANS,
    VIEW_NAME,
)
from kernelscope.views.parts.matches import after_swap
from kernelscope.views.parts.region_names import NO_RANGES, named_by_domain
from kernelscope.views.parts.whole_regions import whole_regions
from kernelscope.views.payloads import Control, Frame, Navigation, Notice, Table
from kernelscope.views.region_keys import region_key
from kernelscope.views.scene import Scene
from kernelscope.views.screens import QUESTIONS, VIEWS, all_parameters
from kernelscope.views.settings import chips
from kernelscope.views.state import Query, cleared
from kernelscope.views.tables import Column, table

_ALL_LAUNCHES = "All launches"
_FILTER_HELP = "Kernels' titles or names, parts of them or regex:PATTERN, with ; between several"
_FOOTNOTE = "A region's time is the sum of its kernels' times, not wall time."


def frame(scene: Scene) -> Frame:
    named, fold = scene.run.filtered_by_name(scene.state, scene.side), scene.state[FOLD]
    regions = named.region_tree(fold=fold)
    has_ranges = any(regions["path"])
    bare = bare_frame(scene)
    return {
        **bare,
        "tabs": [(view.name, view.tab) for view in VIEWS.values() if view.tab and view.offered(scene)],
        "filters": [*_side_choice(scene), *bare["filters"], *_fold_choice(scene, named)],
        "tree": _offered_tree(scene, named, fold) if has_ranges else None,
        "footnote": _FOOTNOTE if has_ranges else NO_RANGES,
        "crumbs": _crumbs(scene.state[REGION], regions),
        "extent": _extent(scene),
        "notices": _span_notices(scene),
        "warnings": _warnings(scene),
    }


def bare_frame(scene: Scene) -> Frame:
    """The frame of runs that cannot be shown, which still lets the reader choose others."""
    state = scene.state
    typed = {} if scene.offline else {parameter: state.text(parameter) for parameter in (INCLUDE, EXCLUDE)}
    return Frame(
        title=" vs ".join(filter(None, [state[BASELINE], state[CANDIDATE]])) + " · kernelscope",
        runs=[] if scene.offline else scene.runs.names(),
        colours=SIDE_COLOURS,
        tabs=[],
        questions=list(QUESTIONS.items()),
        navigation=_navigation(scene),
        filters=[
            blocks.entry(
                parameter, text, parameter.name.title(), placeholder="title, name or regex:…", help=_FILTER_HELP
            )
            for parameter, text in typed.items()
        ],
        tree=None,
        footnote="",
        crumbs=[(_ALL_LAUNCHES, cleared(REGION))],
        chips=chips(scene),
        extent="",
        notices=[],
        warnings=[],
        omissions=[],
    )


def _span_notices(scene: Scene) -> list[Notice]:
    spanned, view = [side for side in scene.sides if scene.state[SPANS[side]]], scene.state[VIEW_NAME]
    text = ""
    if spanned and view == "series":
        text = "A series shows whole runs, whatever span is selected."
    elif len(spanned) == 1 and scene.comparing and view in ("compare", "pair", "flame"):
        text = f"A span of the {spanned[0]} is compared with all of the other run. Select one of that too in Timeline."
    return list(filter(None, [blocks.notice(text, "warn")]))


def _navigation(scene: Scene) -> Navigation:
    # A series shows the same whichever two of its runs are the sides, so choosing them leads to their comparison.
    to_comparison = VIEW_NAME.to("compare")
    return Navigation(
        filters=[parameter.name for parameter in FILTERS],
        ties={parameter.name: parameter.tied_to for parameter in all_parameters() if parameter.tied_to},
        settings=[parameter.name for parameter in SETTINGS],
        numbered=[LAUNCH.name, PAIR.name],
        after_pick=to_comparison,
        after_swap=after_swap(scene.state) | (to_comparison if scene.state[VIEW_NAME] == "series" else {}),
        place=[VIEW_NAME.name, LAUNCH.name, PAIR.name, *(span.name for span in SPANS.values())],
        parents={view.name: view.parent for view in VIEWS.values() if view.parent},
        needs={view.name: PAIR.name for view in VIEWS.values() if PAIR in view.reads},
    )


def _side_choice(scene: Scene) -> list[Control]:
    sides = {side: side.title() for side in SIDES}
    return [blocks.choice(SIDE, scene.side, sides, "Show", reset=cleared(LAUNCH))] if scene.comparing else []


def _fold_choice(scene: Scene, named: CachedProfile) -> list[Control]:
    apart = named.region_tree()
    if scene.offline or not apart["name"].str.contains(r"\d").any() or len(named.region_tree(fold=True)) == len(apart):
        return []
    return [blocks.choice(FOLD, scene.state[FOLD], {False: "Apart", True: "Folded"}, "Siblings", reset=cleared(REGION))]


def _offered_tree(scene: Scene, named: CachedProfile, fold: bool) -> Table:
    return _tree(named, whole_regions(scene)) if scene.run.cut_regions else named.derived(_whole_tree, fold)


def _whole_tree(named: CachedProfile, fold: bool) -> Table:
    return _tree(named, named.region_tree(fold=fold))


def _tree(named: CachedProfile, regions: pd.DataFrame) -> Table:
    regions = named_by_domain(regions)
    root = {"key": "", "name": _ALL_LAUNCHES, "title": _ALL_LAUNCHES, "depth": 0, "duration_ns": named.total_ns}
    rows = pd.concat([pd.DataFrame([root]), regions.assign(depth=regions["depth"] + 1)])
    columns = [Column("name", "Region", style="long", tips="title"), Column("duration_ns", "Time", "ns", bar=True)]
    return table(rows, columns, links={REGION: "key"}, chosen_by=REGION, depths="depth")


def _crumbs(region: str, regions: pd.DataFrame) -> list[tuple[str, Query]]:
    trail = [(_ALL_LAUNCHES, "")]
    if region in regions.index:
        path, domain, kind, name = (regions[column][region] for column in ("path", "domain", "kind", "name"))
        trail += [(path[depth], region_key(path[: depth + 1], domain, kind)) for depth in range(len(path) - 1)]
        trail.append((name, region))
    elif region:
        trail.append((region, region))
    return [(text, REGION.to(key)) for text, key in trail]


def _extent(scene: Scene) -> str:
    shown, joined = scene.filtered, coverage(scene.filtered.launches)
    return extent_text(scene, shown.launch_count, shown.total_ns, joined.share if joined else math.nan)


def extent_text(scene: Scene, shown: int, time_ns: float, counter_share: float) -> str:
    """Of some launches of the run. The share is NaN unless they are joined."""
    whole = scene.run.whole.launch_count
    launches = counted(whole, "launch") if shown == whole else f"{shown:,} of {counted(whole, 'launch')}"
    side = f"{scene.side.title()}: " if scene.comparing else ""
    counters = "" if math.isnan(counter_share) else f" · {share_text(counter_share)} with counters"
    return f"{side}{launches} · {format_quantity(time_ns, 'ns')}{counters}"


def _warnings(scene: Scene) -> list[str]:
    """Two runs' files often have the same names, so a warning that only one has says which."""
    sides: dict[str, set[str]] = defaultdict(set)
    for side, run in zip(scene.sides, scene.compared, strict=True):
        for row in run.whole.profile.warnings.itertuples():
            sides[f"{row.report}: {row.message}"].add(side)
    return [text if len(own) == len(scene.sides) else f"{min(own).capitalize()}, {text}" for text, own in sides.items()]
