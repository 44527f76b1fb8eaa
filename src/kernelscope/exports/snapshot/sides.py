"""What the browser knows of each run, by which it finds a link's page and narrows it to a region or a span."""

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import scope_rollup
from kernelscope.analysis.counter_coverage import counted_ns, most_telling_first
from kernelscope.analysis.lanes.clock import run_clock
from kernelscope.exports.snapshot.content import HeldKernel, HeldRegion, HeldTimes, Side
from kernelscope.exports.snapshot.store import Store
from kernelscope.model.profile import is_joined
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.frame import extent_text, frame
from kernelscope.views.kernel_choice import stand_in
from kernelscope.views.parameters import SPANS
from kernelscope.views.parts.whole_regions import whole_regions
from kernelscope.views.region_keys import region_key
from kernelscope.views.scene import Scene

LISTED_LAUNCHES = 50_000


def is_listed(scene: Scene) -> bool:
    """Whether the run has few enough launches for a row each."""
    return len(scene.run.whole.launches) <= LISTED_LAUNCHES


def held_side(scene: Scene, store: Store, with_pages: list[int]) -> Side:
    """`with_pages` are the launches that may have a page."""
    whole = scene.run.whole
    return Side(
        frame=store.share(frame(scene)),
        kernels=_kernels(scene, whole.launches if is_listed(scene) else whole.launches.loc[with_pages]),
        regions=_regions(scene),
        span=SPANS[scene.side].name,
        times=_times(whole) if is_listed(scene) else None,
    )


def timed_launches(whole: CachedProfile) -> pd.DataFrame:
    """The `start` and `duration_ns` of those that have both."""
    launches = whole.launches.assign(start=run_clock(whole.profile).starts(whole.launches))
    return launches[["launch", "start", "duration_ns"]].dropna().round().astype("int64")


def _times(whole: CachedProfile) -> HeldTimes:
    timed = timed_launches(whole)
    steps = np.diff(timed["start"], prepend=0).tolist()
    return HeldTimes(launches=timed["launch"].tolist(), steps=steps, durations=timed["duration_ns"].tolist())


def _regions(scene: Scene) -> list[HeldRegion]:
    whole, listed = scene.run.whole, is_listed(scene)
    tree, shares = whole_regions(scene), np.nan
    if is_joined(whole.profile):
        inside = scope_rollup(tree["members"].tolist(), whole.launches)
        shares = inside.total_of_known(counted_ns(whole.launches)).to_numpy() / tree["duration_ns"]
    return [
        HeldRegion(
            key=row["key"],
            name=row["name"],
            parent=region_key(row["path"][:-1], row["domain"], row["kind"]) if row["depth"] else "",
            extent=extent_text(scene, row["launches"], row["duration_ns"], row["counted"]),
            members=row["members"].tolist() if listed else [],
        )
        for row in tree.assign(counted=shares).to_dict("records")
    ]


def _kernels(scene: Scene, listed: pd.DataFrame) -> list[HeldKernel]:
    """This side's first, so that a short name finds its own kernel."""
    launches = most_telling_first(listed).groupby("kernel")["launch"].agg(list)
    kernels = {kernel.key: kernel for run in (*scene.compared, scene.run) for kernel in run.kernels.values()}
    return [
        HeldKernel(
            key=key,
            title=kernel.title,
            short_name=kernel.short_name,
            launches=launches.get(kernel.name, []),
            stand_in=stand_in(scene, key),
        )
        for key, kernel in sorted(kernels.items(), key=lambda item: item[0] not in scene.run.kernels)
    ]
