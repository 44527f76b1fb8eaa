"""NVTX regions as an icicle chart and as a tree."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.missing import NO_RANGES, missing_text
from kernelscope.analysis.regions import regions
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.regions import icicle
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.plots.style import literal
from kernelscope.views import blocks
from kernelscope.views.charts import chart
from kernelscope.views.parameters import FOLD, ONE_RUN, REGION
from kernelscope.views.parts.columns import SHARE, TIME, stall_mix
from kernelscope.views.parts.region_names import named_by_domain
from kernelscope.views.parts.whole_regions import is_whole, named_launches, rerooted
from kernelscope.views.payloads import Block
from kernelscope.views.region_keys import region_keys
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column, Mix, legends, table, with_values
from kernelscope.views.view import Card, View


def cards(scene: Scene) -> Iterator[Card]:
    if not any(scene.filtered.region_tree()["path"]):
        yield Card("regions", "Regions", lambda: [blocks.missing(missing_text([NO_RANGES.of("regions")]))])
        return
    yield Card("icicle", "Regions", lambda: [_icicle(scene)], note="click one to narrow every view to it", slow=True)
    yield Card("regions", "Tree", lambda: _tree(scene), note="throughput and mixes are weighted by time", slow=True)


def _regions(scene: Scene) -> pd.DataFrame:
    fold = scene.state[FOLD]
    return named_launches(scene).result(regions, fold=fold)[is_whole(scene, fold=fold)]


def _icicle(scene: Scene) -> Block | None:
    rows = rerooted(scene, _regions(scene))
    named = reversed(list(zip(rows["region"], region_keys(rows), strict=True)))
    return chart(lambda: icicle(rows), column="region", targets={literal(name): REGION.to(key) for name, key in named})


def _tree(scene: Scene) -> Iterator[Block | None]:
    found = _regions(scene)
    rows = named_by_domain(rerooted(scene, found).assign(key=region_keys(found)))
    mixes = [
        Mix("Limiters", _shares(rows["limiter_mix"], list(LIMITER_COLOURS)), LIMITER_LABELS, LIMITER_COLOURS),
        stall_mix(_shares(rows["stall_mix"], list(STALL_COLOURS))),
    ]
    mixes = [mix for mix in mixes if (mix.shares.drop(columns="unknown", errors="ignore") > 0).any(axis=None)]
    figures = with_values(
        rows,
        Column("launches", "Launches", ""),
        TIME,
        SHARE,
        Column("self_ns", "Self", "ns", help="The time of launches that are in no nested region"),
        Column("elapsed_ns", "Elapsed", "ns", help="From each range's first work on the GPU to the end of its last"),
        Column("idle_ns", "Idle", "ns", help="The part of the elapsed time in which the GPU ran nothing"),
        Column("sm_pct", "SM", "%"),
        Column("dram_pct", "DRAM", "%"),
    )
    columns: list[Column | Mix] = [Column("name", "Region", style="long", tips="title"), *figures, *mixes]
    shown = table(
        rows, columns, links={REGION: "key"}, chosen_by=REGION, depths="depth", download="regions", height=HALF_HEIGHT
    )
    yield shown
    yield from legends(shown)
    yield blocks.missing_metrics(found)


def _shares(mixes: pd.Series, parts: list[str]) -> pd.DataFrame:
    return pd.DataFrame(mixes.tolist(), index=mixes.index, columns=parts, dtype=float)


VIEW = View("regions", "Regions", cards, reads=ONE_RUN)
