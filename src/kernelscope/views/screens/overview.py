"""The first screen of one run: where the time went, what limits it, and where to start."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.aggregate import time_weights
from kernelscope.analysis.counter_coverage import coverage_notes
from kernelscope.analysis.groupings import NESTED_NOTE
from kernelscope.analysis.missing import missing_text
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import MISSING, counted, format_quantity
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.views import blocks
from kernelscope.views.parameters import BY, FOLD, ONE_RUN, REGION, THRESHOLDS, VIEW_NAME
from kernelscope.views.parts import advice, elapsed, kinds_of_work
from kernelscope.views.parts.columns import LIMITER, SHARE, TIME
from kernelscope.views.parts.groups import group_table, longest_first, open_kernel
from kernelscope.views.parts.whole_regions import whole_regions
from kernelscope.views.payloads import Block, Stat
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table, with_values
from kernelscope.views.view import Card, View

_ROWS = 8
_SUMMED = f"Summed over its kernels, not wall time. {NESTED_NOTE}"


def cards(scene: Scene) -> Iterator[Card]:
    regions = _top_regions(scene)
    yield Card("headline", "", lambda: [_headline(scene), _uncounted(scene)])
    if len(devices := elapsed.devices(scene, scene.side)):
        controls = [blocks.action("Timeline", elapsed.TO_TIMELINE)]
        yield Card("elapsed", "Elapsed time", lambda: elapsed.time_by_part(scene, devices), controls=controls)
    if len(kinds := kinds_of_work.known_kinds(scene)):
        as_table = blocks.action("As a table", VIEW_NAME.to("kernels") | BY.to("category"))
        controls = [as_table, blocks.action("Flame graph", VIEW_NAME.to("flame"))]
        yield Card("kinds", "Time by kind of work", lambda: kinds_of_work.time_by_kind(scene, kinds), controls=controls)
    yield Card(
        "top-kernels",
        "Top kernels",
        lambda: _top_kernels(scene),
        span=8 if len(regions) else 12,
        controls=[blocks.action("All kernels", VIEW_NAME.to("kernels"))],
    )
    if len(regions):
        time = Column("duration_ns", "Kernel time", "ns", bar=True, whole=scene.filtered.total_ns, help=_SUMMED)
        columns = [Column("name", "Region", style="path", tips="region"), *with_values(regions, time)]
        yield Card(
            "top-regions",
            "Top regions",
            lambda: [table(regions, columns, links={REGION: "key"})],
            span=4,
            controls=[blocks.action("All regions", VIEW_NAME.to("regions"))],
        )
    yield Card(
        "start",
        "Where to start",
        lambda: advice.plan(scene, brief=True),
        note=advice.ESTIMATES,
        controls=[blocks.action("All findings", VIEW_NAME.to("findings"))],
        slow=True,
    )


def _headline(scene: Scene) -> Block:
    launches, kernels = scene.filtered, advice.limiter_rows(scene, "kernel")
    reports = launches.profile.reports
    capabilities = "CC " + launches.launches["compute_capability"].dropna().drop_duplicates()
    devices = ", ".join(reports["device"].dropna().unique()) or ", ".join(capabilities) or "Not stated"
    tools = ", ".join(
        (
            reports["tool"].fillna("").replace("pytorch", "the PyTorch profiler")
            + " "
            + reports["tool_version"].fillna("")
        )
        .str.strip()
        .unique()
    )
    return blocks.stats(
        time_stat(launches.total_ns, launches.launch_count, len(kernels)),
        elapsed.busy_stat(timed) if len(timed := elapsed.devices(scene, scene.side)) else None,
        *kernel_stats(kernels),
        blocks.stat("Device", devices.replace("NVIDIA ", ""), f"recorded by {tools}" if tools.strip() else ""),
    )


def time_stat(time_ns: float, launches: int, kernels: int) -> Stat:
    extent = f"{counted(launches, 'launch')} of {counted(kernels, 'kernel')}"
    return blocks.stat("Kernel time", format_quantity(time_ns, "ns"), extent)


def kernel_stats(kernels: pd.DataFrame) -> list[Stat | None]:
    """Of `limiter_rows`."""
    return [_slowest(kernels), _main_limiter(kernels)]


def _uncounted(scene: Scene) -> Block | None:
    return blocks.missing(missing_text(coverage_notes(scene.filtered.launches)))


def _slowest(kernels: pd.DataFrame) -> Stat | None:
    if kernels["duration_ns"].isna().all():
        return None
    top = kernels.iloc[0]
    go = open_kernel(top["kernel"], top["launch"])
    detail = f"{format_quantity(top['duration_ns'], 'ns')}, {top['share']:.0%} of the time"
    return blocks.stat("Slowest kernel", top["title"], detail, help=top["kernel"], go=go)


def _main_limiter(kernels: pd.DataFrame) -> Stat:
    diagnosed = kernels[kernels["limiter"] != "unknown"]
    if diagnosed.empty:
        return blocks.stat("Main limiter", MISSING, "not collected")
    weights = time_weights(kernels)
    shares = weights[diagnosed.index].groupby(diagnosed["limiter"]).sum().sort_values(ascending=False) / weights.sum()
    main = str(shares.index[0])
    others = "".join(f", {LIMITER_LABELS[str(name)]} {share:.0%}" for name, share in shares[1:2].items())
    detail = f"{shares.iloc[0]:.0%} of the time{others}"
    return blocks.stat(
        "Main limiter", LIMITER_LABELS[main], detail, colour=LIMITER_COLOURS[main], go=VIEW_NAME.to("findings")
    )


def _top_kernels(scene: Scene) -> Iterator[Block | None]:
    kernels = advice.limiter_rows(scene, "kernel")
    repeated = Column("launches", "Launches", "") if (kernels["launches"] > 1).any() else None
    diagnosed = (kernels["limiter"] != "unknown").any()
    columns = [repeated, TIME, SHARE, LIMITER if diagnosed else None]
    yield group_table(scene, kernels.head(_ROWS), "kernel", columns)
    if not diagnosed:
        yield blocks.missing_metrics(kernels, full_set=True)


def _top_regions(scene: Scene) -> pd.DataFrame:
    """The longest regions inside the chosen one: the outermost, and those with the most time of their own."""
    regions = whole_regions(scene, fold=scene.state[FOLD])
    whole = regions[regions["members"].map(len) == (~scene.filtered.launches["failed"]).sum()]
    inner = regions.drop(whole.index)
    if inner.empty:
        return inner
    outermost = inner[inner["depth"] == inner["depth"].min()]
    deeper = inner.drop(outermost.index).query("self_ns > 0").nlargest(_ROWS, "self_ns")
    outermost = longest_first(outermost)
    shown = pd.concat([outermost[: _ROWS // 2], deeper, outermost[_ROWS // 2 :]]).head(_ROWS)
    above = min(len(path) or 1 for path in inner["path"]) - 1
    names = ["/".join(path[above:]) or name for path, name in zip(shown["path"], shown["name"], strict=True)]
    return shown.assign(name=names).sort_values("duration_ns", ascending=False, kind="stable")


VIEW = View("overview", "Overview", cards, reads=(*ONE_RUN, THRESHOLDS))
