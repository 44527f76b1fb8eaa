"""The first screen of one run: where the time went, what limits it, and where to start."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import MISSING, counted, format_quantity
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.frame import launch_count, total_time
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, held, table
from kernelscope.views.topics import common, findings

_ROWS = 8
_SUMMED = "Summed over its kernels, not wall time"
_SHARE = Column("share", "Share", "share", bar=True)


def cards(scene: Scene) -> Iterator[Card]:
    regions = _top_regions(scene)
    yield Card("headline", "", lambda: [_headline(scene)])
    yield Card(
        "top-kernels",
        "Top kernels",
        lambda: _top_kernels(scene),
        span=8 if len(regions) else 12,
        controls=[blocks.action("All kernels", {"view": "kernels"})],
    )
    if len(regions):
        time = Column("duration_ns", "Kernel time", "ns", bar=True, whole=total_time(scene.selection), help=_SUMMED)
        columns = [Column("name", "Region", style="path", tips="region"), *held(regions, time)]
        yield Card(
            "top-regions",
            "Top regions",
            lambda: [table(regions, columns, links={"region": "key"})],
            span=4,
            controls=[blocks.action("All regions", {"view": "regions"})],
        )
    yield Card(
        "start",
        "Where to start",
        lambda: findings.ranked(scene, top=5),
        note=findings.ESTIMATES,
        controls=[blocks.action("All findings", {"view": "findings"})],
        slow=True,
    )


def _kernels(scene: Scene) -> pd.DataFrame:
    return scene.selection.derived(common.diagnosed, "kernel", common.limits(scene))


def _headline(scene: Scene) -> Block:
    selection, kernels = scene.selection, _kernels(scene)
    reports = selection.profile.reports
    devices = ", ".join(reports["device"].dropna().unique()) or "Not stated"
    tools = ", ".join((reports["tool"].fillna("") + " " + reports["tool_version"].fillna("")).unique())
    extent = f"{counted(launch_count(selection), 'launch')} of {counted(len(kernels), 'kernel')}"
    return blocks.stats(
        blocks.stat("Kernel time", format_quantity(total_time(selection), "ns"), extent),
        _slowest(kernels),
        _main_limiter(kernels),
        blocks.stat("Device", devices.replace("NVIDIA ", ""), f"recorded by {tools}" if tools.strip() else ""),
    )


def _slowest(kernels: pd.DataFrame) -> Block | None:
    if kernels["duration_ns"].isna().all():
        return None
    top = kernels.iloc[0]
    go = {"view": "kernel", "kernel": top["short_name"], "launch": str(top["launch"])}
    detail = f"{format_quantity(top['duration_ns'], 'ns')}, {top['share']:.0%} of the time"
    return blocks.stat("Slowest kernel", top["short_name"], detail, help=top["kernel"], go=go)


def _main_limiter(kernels: pd.DataFrame) -> Block:
    known = kernels[kernels["limiter"] != "unknown"]
    if known.empty:
        return blocks.stat("Main limiter", MISSING, "not collected")
    weights = kernels["duration_ns"].fillna(kernels["launches"])
    shares = weights[known.index].groupby(known["limiter"]).sum().sort_values(ascending=False) / weights.sum()
    main = str(shares.index[0])
    others = "".join(f", {LIMITER_LABELS[str(name)]} {share:.0%}" for name, share in shares[1:2].items())
    detail = f"{shares.iloc[0]:.0%} of the time{others}"
    return blocks.stat(
        "Main limiter", LIMITER_LABELS[main], detail, colour=LIMITER_COLOURS[main], go={"view": "findings"}
    )


def _top_kernels(scene: Scene) -> Iterator[Block | None]:
    kernels = _kernels(scene)
    repeated = Column("launches", "Launches", "") if (kernels["launches"] > 1).any() else None
    diagnosed = (kernels["limiter"] != "unknown").any()
    columns = [repeated, common.TIME, _SHARE, common.LIMITER if diagnosed else None]
    yield common.kernel_table(scene, kernels.head(_ROWS), "kernel", columns)
    if not diagnosed:
        yield common.missing(kernels)


def _top_regions(scene: Scene) -> pd.DataFrame:
    """The longest regions inside the chosen one: the outermost, and those with the most time of their own."""
    regions = scene.selection.tree(bool(scene.state.fold))
    whole = regions[regions["members"].map(len) == (~scene.selection.launches["failed"]).sum()]
    inner = regions.drop(whole.index)
    if inner.empty:
        return inner
    outermost = inner[inner["depth"] == inner["depth"].min()]
    deeper = inner.drop(outermost.index).query("self_ns > 0").nlargest(_ROWS, "self_ns")
    outermost = outermost.sort_values("duration_ns", ascending=False, kind="stable")
    shown = pd.concat([outermost[: _ROWS // 2], deeper, outermost[_ROWS // 2 :]]).head(_ROWS)
    names = [
        "/".join(path[inner["depth"].min() :]) or name for path, name in zip(shown["path"], shown["name"], strict=True)
    ]
    return shown.assign(name=names).sort_values("duration_ns", ascending=False, kind="stable")
