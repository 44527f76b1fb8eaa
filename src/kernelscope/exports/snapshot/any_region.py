"""For each view, one page that serves every region, so that their number costs next to nothing.

It is made of the view's own cards, with the rows of all regions. The browser keeps those of the chosen one.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from kernelscope.analysis.groupings import KERNEL_IN_REGION
from kernelscope.exports.snapshot.content import ByRegion, Narrow
from kernelscope.exports.snapshot.held_scene import HeldScene
from kernelscope.exports.snapshot.sides import is_listed, timed_launches
from kernelscope.views import blocks
from kernelscope.views.parameters import BY, REGION, SIDE, SIDES, STEPS
from kernelscope.views.parts import advice, comparing
from kernelscope.views.parts.groups import region_keys_of
from kernelscope.views.parts.region_names import named_by_domain
from kernelscope.views.parts.whole_regions import whole_regions
from kernelscope.views.payloads import Block
from kernelscope.views.region_keys import region_key
from kernelscope.views.screens import flame, overview
from kernelscope.views.tables import HALF_HEIGHT, Column, table, vector
from kernelscope.views.view import Card

TABLES_BY_GROUP = {
    "kernels": ("kernels",),
    "findings": ("limiters", "flags"),
    "roofline": ("points",),
    "stalls": ("stalls",),
    "memory": ("traffic",),
    "occupancy": ("caps",),
}
"""By view, its cards that have a row for each group."""

_FULL_HEADLINES = 100
_ZOOMED = "zoomed to the region; shares are of the whole run"
_PAIRS_UNLISTED = "Some launches of this region are in pairs that reach beyond it. Those are listed further up."
_NO_FIGURES = "This snapshot does not hold the comparison of this region. Choose the region in the dashboard, and save."


def has_page_for_any_region(view: str) -> bool:
    return view in _PAGES or view in TABLES_BY_GROUP


def any_region_cards(view: str, scene: HeldScene) -> list[Card]:
    """`scene` is of the whole run."""
    return list(_PAGES[view](scene)) if view in _PAGES else _by_kernel(view, scene)


def by_launch_cards(view: str, scene: HeldScene) -> list[Card]:
    """These serve the whole run, any region and any span."""
    charts = [scene.but(BY.to("launch")).card(view, "roofline")] if view == "roofline" else []
    tables = table_cards(view, scene, "launch", with_switch=not charts)
    return [_narrowing(card, "launches") for card in (*charts, *tables)]


def table_cards(view: str, scene: HeldScene, by: str, *, with_switch: bool = True) -> list[Card]:
    """The view without its charts, which take most of the time."""
    cards = scene.but(BY.to(by)).cards(view)
    first, *others = [card for card in cards if card.id in TABLES_BY_GROUP[view]] or cards
    switch = [found for card in cards for found in card.controls if found.get("field") == BY.name]
    return [replace(first, controls=switch if with_switch else []), *others]


def _by_kernel(view: str, scene: HeldScene) -> list[Card]:
    return [_narrowing(card, "region") for card in table_cards(view, scene, KERNEL_IN_REGION.name)]


def _overview(scene: HeldScene) -> Iterator[Card]:
    yield Card("headline", "", lambda: [_by_region(_headlines(scene))])
    yield _edited(replace(_by_kernel("kernels", scene)[0], controls=[]), "table", height=HALF_HEIGHT)
    yield _tree(scene, "Regions")
    yield _findings_on_kernels(scene)


def _headlines(scene: HeldScene) -> dict[str, Block]:
    rows, tree = advice.limiter_rows(scene, KERNEL_IN_REGION.name), whole_regions(scene)
    positions = rows.groupby(region_keys_of(scene, rows).to_numpy()).indices
    longest = set(tree["key"].iloc[(-tree["duration_ns"]).argsort()[:_FULL_HEADLINES]])

    def stats(key: str, time: float, launches: int) -> Block:
        kernels = rows.iloc[positions[key]] if key in longest else None
        total = overview.time_stat(time, launches, len(positions[key]))
        return blocks.stats(total, *([] if kernels is None else overview.kernel_stats(kernels)))

    return {row[0]: stats(*row) for row in tree[["key", "duration_ns", "launches"]].to_numpy().tolist()}


def _findings(scene: HeldScene) -> Iterator[Card]:
    yield from _by_kernel("findings", scene)
    yield _findings_on_kernels(scene)


def _findings_on_kernels(scene: HeldScene) -> Card:
    card = scene.card("findings", "findings")
    # The other blocks are about the run as a whole.
    tables = replace(card, build=lambda: (block for block in card.blocks() if block["kind"] != "remarks"))
    note = "evidence and savings are those of the whole run"
    return _narrowing(replace(tables, title="Findings on its kernels", note=note), "kernels")


def _roofline(scene: HeldScene) -> Iterator[Card]:
    points = _by_kernel("roofline", scene)[0]
    if is_listed(scene):
        chart = by_launch_cards("roofline", scene)[0]
        yield replace(chart, note="a point for each launch", controls=points.controls)
    yield replace(points, controls=[]) if is_listed(scene) else points


def _regions(scene: HeldScene) -> Iterator[Card]:
    def bars(chart: Mapping[str, Any]) -> dict[str, str]:
        return {target[REGION.name]: name for name, target in chart["targets"].items()}

    yield _narrowing(replace(scene.card("regions", "icicle"), note=_ZOOMED), "zoom", bars)
    yield _tree(scene, "Tree")


def _tree(scene: HeldScene, title: str) -> Card:
    return _narrowing(replace(scene.card("regions", "regions"), title=title), "subtree")


def _flame(scene: HeldScene) -> Iterator[Card]:
    if "region" not in flame.offered_roots(scene):
        yield from _regions(scene)
        return
    # Where regions are the default root, the whole run's graph serves.
    root = flame.ROOT.to("region" if flame.offered_roots(scene)[0] != "region" else "")
    card = replace(scene.but(root).card("flame", "flame"), note=_ZOOMED, controls=[])
    yield _narrowing(card, "zoom", lambda _: flame.region_nodes(scene))


def _timeline(scene: HeldScene) -> Iterator[Card]:
    def extents(_: object) -> dict[str, dict[str, tuple[int, int]]]:
        return {side: _region_extents(scene, side) for side in scene.sides}

    yield _narrowing(replace(scene.card("timeline", "timeline"), controls=[]), "timeline", extents)
    for side in scene.sides:
        title = f"{side.title()}: elapsed time" if scene.comparing else "Elapsed time"
        tree = _tree(scene.but(SIDE.to("" if side == "baseline" else side)), title)
        yield replace(tree, id=f"regions-{side}")


def _region_extents(scene: HeldScene, side: str) -> dict[str, tuple[int, int]]:
    whole = scene.of_side(side).whole
    timed, members = timed_launches(whole), whole.region_tree()["members"].explode().dropna().astype("int64")
    inside = timed.assign(end=timed["start"] + timed["duration_ns"]).reindex(members.to_numpy())
    edges = inside.groupby(members.index).agg({"start": "min", "end": "max"}).dropna().astype("int64")
    return {key: (start, end) for key, start, end in edges.itertuples(name=None)}


def _comparison(scene: HeldScene) -> Iterator[Card]:
    result, regions = comparing.comparison(scene), comparing.keyed_regions(scene)

    def compared(row: Any) -> Block:
        return blocks.stats(comparing.speedup_stat("Kernel time", row, result), *comparing.side_stats(row))

    def headlines() -> Iterator[Any]:
        stats = {row["key"]: compared(row) for row in regions.to_dict("records")}
        absent = {key: blocks.notice(_NO_FIGURES, "warn") for key in uncompared_regions(scene)}
        yield _by_region({**absent, **stats})
        yield _by_region({key: blocks.notice(_PAIRS_UNLISTED, "warn") for key in partly_paired_regions(scene)})
        yield from comparing.warning_notices(result.warnings[result.warnings["pair"].isna()])

    yield Card("speedup", "", headlines)
    keys = dict(zip(regions["path"], regions["key"], strict=True))
    within = vector(pd.Series([keys.get(path) or region_key(path) for path in comparing.pair_rows(result)["path"]]))
    yield _narrowing(_edited(scene.card("compare", "pairs"), "table", within=within), "below")
    yield from (_narrowing(card, "subtree") for card in scene.cards("compare") if card.id == "region-changes")


def uncompared_regions(scene: HeldScene) -> list[str]:
    """Those that the comparison has no row for, such as the ranges of another domain."""
    compared = set(comparing.keyed_regions(scene)["key"])
    keys = (key for run in scene.compared for key in run.whole.region_tree()["key"])
    return [key for key in dict.fromkeys(keys) if key not in compared]


def partly_paired_regions(scene: HeldScene) -> list[str]:
    """Those with launches whose pair reaches beyond them, as when a fused kernel replaces parts of two regions."""
    result, counts = comparing.comparison(scene), [f"{side}_launches" for side in SIDES]
    below: Counter[tuple[str, ...]] = Counter()
    for path, launches in zip(result.pairs["path"], result.pairs[counts].sum(axis=1), strict=True):
        below.update({path[: depth + 1]: launches for depth in range(len(path) or 1)})
    rows = comparing.keyed_regions(scene)
    inside = zip(rows["key"], rows["path"], rows[counts].sum(axis=1), strict=True)
    return [key for key, path, launches in inside if launches != below[path]]


def _series(scene: HeldScene) -> Iterator[Card]:
    def times() -> list[Block]:
        trees = [scene.runs.open(name).whole.region_tree() for name in scene.state[STEPS]]
        rows = _in_tree_order(named_by_domain(pd.concat(trees).drop_duplicates("key")))
        columns = [Column("name", "Region", style="long", tips="title")]
        for name, tree in zip(scene.state[STEPS], trees, strict=True):
            rows[f"{name}_ns"] = tree["duration_ns"]
            columns.append(Column(f"{name}_ns", name, "ns"))
        return [table(rows, columns, links={REGION: "key"}, chosen_by=REGION, depths="depth", download="series")]

    yield _narrowing(Card("region-times", "Times", times, "summed kernel time"), "subtree")


def _in_tree_order(regions: pd.DataFrame) -> pd.DataFrame:
    """Rows of several trees, each under its parent."""
    first = {key: position for position, key in enumerate(regions["key"])}

    def ancestry(path: tuple[str, ...], domain: str, kind: str) -> list[int]:
        return [first[region_key(path[: depth + 1], domain, kind)] for depth in range(len(path) or 1)]

    order = list(map(ancestry, regions["path"], regions["domain"], regions["kind"]))
    return regions.iloc[sorted(range(len(order)), key=order.__getitem__)].copy()


def _edited(card: Card, kind: str, **changes: Any) -> Card:
    def build() -> list[Any]:
        return [{**block, **changes} if block["kind"] == kind else block for block in card.blocks()]

    return replace(card, build=build)


def _narrowing(card: Card, how: Narrow, by_region: Callable[[Any], object] | None = None) -> Card:
    def marked(block: Block) -> Any:
        if block["kind"] not in ("table", "chart", "timeline"):
            return block
        return {**block, "narrow": how, **({"by_region": by_region(block)} if by_region else {})}

    return replace(card, build=lambda: map(marked, card.blocks()))


def _by_region(found: Mapping[str, Any]) -> Any:
    return ByRegion(kind="by_region", blocks=dict(found))


_PAGES: dict[str, Callable[[HeldScene], Iterator[Card]]] = {
    "overview": _overview,
    "findings": _findings,
    "roofline": _roofline,
    "regions": _regions,
    "flame": _flame,
    "timeline": _timeline,
    "compare": _comparison,
    "series": _series,
}
