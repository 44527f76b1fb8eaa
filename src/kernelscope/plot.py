"""HoloViews charts of a profile or a comparison, for notebooks and scripts."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import ParamSpec

from holoviews import Div
from holoviews.core import Dimensioned as Chart

import kernelscope as ks
from kernelscope.analysis import any_metric
from kernelscope.analysis.activity import activity as sampled_activity
from kernelscope.analysis.comparison import Comparison, TuningSeries
from kernelscope.analysis.flame import compared_flame, flame_roots
from kernelscope.analysis.flame import flame as flame_nodes
from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.stalls import issue_rates
from kernelscope.model.profile import Profile
from kernelscope.plots import any_metric as metric_charts
from kernelscope.plots import comparison as comparison_charts
from kernelscope.plots.activity import activity_chart
from kernelscope.plots.bottlenecks import flag_grid, limiter_bars
from kernelscope.plots.flame import flame_graph
from kernelscope.plots.hotspots import hotspot_bars
from kernelscope.plots.instructions import mix_bars, paired_mix_bars
from kernelscope.plots.memory import memory_diagram
from kernelscope.plots.occupancy import occupancy_chart
from kernelscope.plots.opportunities import saving_bars
from kernelscope.plots.regions import icicle
from kernelscope.plots.roofline import roofline_chart
from kernelscope.plots.stalls import stall_bars
from kernelscope.plots.style import NothingToDrawError
from kernelscope.plots.timeline.chart import timeline_chart
from kernelscope.templates import render
from kernelscope.views.inline import prepare_notebook

__all__ = [
    "activity",
    "bottlenecks",
    "causes",
    "flags",
    "flame",
    "histogram",
    "hotspots",
    "instructions",
    "memory",
    "occupancy",
    "opportunities",
    "regions",
    "roofline",
    "roofline_shift",
    "scatter",
    "series",
    "stall_shift",
    "stalls",
    "timeline",
    "waterfall",
]

_P = ParamSpec("_P")

prepare_notebook()


def _or_notice(draw: Callable[_P, Chart]) -> Callable[_P, Chart]:
    """A chart with no data becomes a line of text that says what to collect."""

    @wraps(draw)
    def chart(*arguments: _P.args, **options: _P.kwargs) -> Chart:
        try:
            return draw(*arguments, **options)
        except NothingToDrawError as reason:
            return Div(render("empty_chart.html", text=reason))

    return chart


@_or_notice
def roofline(
    profile: Profile,
    *,
    by: By = "launch",
    levels: str | Sequence[str] | None = None,
    precisions: str | Sequence[str] | None = None,
    ceilings: Mapping[str, float] | None = None,
    labels: bool = True,
) -> Chart:
    """Each point's main precision against DRAM, unless `levels` or `precisions` name others, or "all"."""
    result = ks.roofline(profile, by=by, ceilings=ceilings)
    return roofline_chart(result, levels=levels, precisions=precisions, labels=labels)


@_or_notice
def stalls(profile: Profile, *, by: By = "launch", top: int = 20, value: str = "share") -> Chart:
    """Stacked stall reasons of the `top` longest, as a `share` of warp cycles or in `cycles` per instruction."""
    return stall_bars(ks.stalls(profile, by=by), groups=issue_rates(profile, by=by), top=top, value=value)


@_or_notice
def bottlenecks(
    profile: Profile, *, by: By = "kernel", top: int = 20, thresholds: Mapping[str, float] | None = None
) -> Chart:
    """The `top` longest, coloured by their limiter."""
    table = ks.bottlenecks(profile, by=by, thresholds=thresholds)
    return limiter_bars(table, top=top, whole_ns=profile.launches["duration_ns"].sum())


@_or_notice
def flags(
    profile: Profile, *, by: By = "kernel", top: int = 20, thresholds: Mapping[str, float] | None = None
) -> Chart:
    """Which flags the `top` longest raise, and how severely."""
    return flag_grid(ks.flags(profile, by=by, thresholds=thresholds), top=top)


@_or_notice
def opportunities(profile: Profile, *, top: int = 12, thresholds: Mapping[str, float] | None = None) -> Chart:
    """Where to start: findings by the time that they might save."""
    return saving_bars(ks.opportunities(profile, thresholds=thresholds), top=top)


@_or_notice
def memory(profile: Profile, *, launch: int | None = None) -> Chart:
    """Traffic between SM, shared memory, L1, L2 and DRAM, of one launch or summed over all."""
    if launch is not None:
        profile = profile.select(launches=[launch])
        if profile.launches.empty:
            raise ks.ReportError(f"there is no launch {launch} in this profile")
    return memory_diagram(ks.memory(profile))


@_or_notice
def occupancy(profile: Profile, *, by: By = "kernel", top: int = 20) -> Chart:
    """Theoretical and achieved occupancy of the `top` longest, and what caps it."""
    return occupancy_chart(ks.occupancy(profile, by=by), top=top)


@_or_notice
def hotspots(profile: Profile, launch: int, *, reason: str | None = None, top: int = 15) -> Chart:
    """The source lines with the most stall samples."""
    return hotspot_bars(ks.hotspots(profile, launch, reason=reason), top=top)


@_or_notice
def instructions(profile: Profile | Comparison, launch_or_pair: int, *, top: int = 15) -> Chart:
    """A launch's most executed opcodes, or those that changed most in a comparison's pair.

    Where executions were not counted, it shows how often they stand in the hot loop or the code.
    """
    if isinstance(profile, Comparison):
        return paired_mix_bars(profile.instructions(launch_or_pair), top=top)
    return mix_bars(ks.instructions(profile, launch_or_pair), top=top)


@_or_notice
def activity(profile: Profile, launch: int) -> Chart:
    """How busy the SMs, caches and DRAM are from a launch's start to its end. A ramp or a tail is shaded."""
    return activity_chart(sampled_activity(profile, launch))


@_or_notice
def regions(profile: Profile, *, fold: bool = False) -> Chart:
    """The NVTX tree as an icicle chart."""
    return icicle(ks.regions(profile, fold=fold))


@_or_notice
def flame(
    profile: Profile | Comparison, *, by: str | None = None, colour: str | None = None, fold: bool = False
) -> Chart:
    """A flame graph from "module", "region" or "category" through operators to kernels. A click zooms.

    `colour` is "category", "limiter" or, for a comparison, "change". A comparison's bars are the candidate's. `fold`
    merges numbered siblings, such as layers. By default, `by` and `colour` are the first of those that the run has.
    """
    if not isinstance(profile, Comparison):
        roots = flame_roots(profile)
        return flame_graph(flame_nodes(profile, by=by or roots[0], fold=fold), colour=colour)
    nodes = compared_flame(
        profile, "candidate", by=by or flame_roots(profile.candidate, profile.baseline)[0], fold=fold
    )
    return flame_graph(nodes, colour=colour, threshold=profile.threshold)


@_or_notice
def timeline(profile: Profile | Comparison, *, colour: str = "category") -> Chart:
    """A trace's lanes: regions, host calls, streams and gaps. A comparison's two runs are stacked.

    `colour` is "category" or, for a trace that is joined with counters, "limiter".
    """
    if isinstance(profile, Comparison):
        return timeline_chart({"Baseline": profile.baseline, "Candidate": profile.candidate}, colour)
    return timeline_chart({"": profile}, colour)


@_or_notice
def histogram(profile: Profile, metric: str, *, bins: int = 20) -> Chart:
    """Launches by the value of a metric, given by its name or label."""
    return metric_charts.histogram(any_metric.histogram(any_metric.metric_by_launch(profile, metric), bins=bins))


@_or_notice
def scatter(profile: Profile, x: str, y: str) -> Chart:
    """A point per launch, one metric against another."""
    return metric_charts.scatter(any_metric.metric_by_launch(profile, x, y))


@_or_notice
def waterfall(
    comparison: Comparison, *, by: str = "kernel", depth: int | None = None, top: int = 14, time: str | None = None
) -> Chart:
    """From the baseline's total to the candidate's, by "kernel" or by "region"."""
    return comparison_charts.waterfall(comparison, by=by, depth=depth, top=top, time=time)


@_or_notice
def causes(comparison: Comparison, *, pair: int | None = None) -> Chart:
    """How much of the change each cause accounts for, in one pair or in all."""
    return comparison_charts.causes(comparison, pair=pair)


@_or_notice
def stall_shift(comparison: Comparison, *, pair: int | None = None) -> Chart:
    """Stall bars of baseline and candidate, one above the other."""
    return comparison_charts.paired_stalls(comparison, pair=pair)


@_or_notice
def roofline_shift(comparison: Comparison, *, pair: int | None = None, level: str = "dram") -> Chart:
    """Arrows on the roofline from baseline to candidate."""
    return comparison_charts.roofline_arrows(comparison, pair=pair, level=level)


@_or_notice
def series(steps: TuningSeries) -> Chart:
    """Each kernel's time across the steps of a tuning series."""
    return comparison_charts.series_chart(steps)
