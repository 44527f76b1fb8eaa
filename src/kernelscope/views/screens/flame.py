"""The flame graph: from modules or regions, through operators, to kernels."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from kernelscope.analysis.flame import KERNEL, ROOTS, compared_flame, flame, flame_roots
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.region_tree import OUTSIDE_RANGES
from kernelscope.model.scopes import Scope, ScopePath, numberless
from kernelscope.plots.flame import CHANGE, drawn_nodes, flame_colourings, flame_graph
from kernelscope.views import blocks, state
from kernelscope.views.charts import chart
from kernelscope.views.parameters import COLOUR, COMPARISON, FOLD, NOISE, REGION, SIDE, THRESHOLDS
from kernelscope.views.parts import advice, comparing
from kernelscope.views.parts.groups import open_kernel
from kernelscope.views.parts.whole_regions import depths_among, is_whole, named_launches, scope_paths
from kernelscope.views.payloads import Block, Control
from kernelscope.views.scene import Scene
from kernelscope.views.view import Card, View

_COLOURS = {CHANGE: "Change", "category": "Kind of work", "limiter": "Limiter"}
_HOW = "Click a bar to zoom to it, one above it to zoom out, and a kernel to open its page."
_IN_REGION = "All kernels in the chosen region"

ROOT = state.one_of("root", ROOTS, "")
MERGED = state.flag("merged")
"""Whether numbered modules, such as a model's layers, are one bar. Regions have `FOLD`."""


def cards(scene: Scene) -> Iterator[Card]:
    roots, colours = offered_roots(scene), colourings(scene)
    root = scene.state[ROOT] if scene.state[ROOT] in roots else roots[0]
    colour = scene.state[COLOUR] if scene.state[COLOUR] in colours else colours[0]
    controls: list[Control] = []
    if not scene.offline and root == "module" and not scene.state[FOLD]:
        controls.append(blocks.choice(MERGED, scene.state[MERGED], {False: "Apart", True: "Folded"}, "Layers"))
    if not scene.offline and len(roots) > 1:
        titles = {name: GROUPINGS[name].plural.capitalize() for name in roots}
        controls.append(blocks.choice(ROOT, root, titles, "From", menu=True))
    if len(colours) > 1:
        controls.append(blocks.choice(COLOUR, colour, {name: _COLOURS[name] for name in colours}, "Colour"))
    yield Card("flame", "Flame graph", lambda: _graph(scene, root, colour), controls=controls, slow=True)


def offered_roots(scene: Scene) -> list[str]:
    """The default first."""
    return flame_roots(*(run.whole.profile for run in scene.compared))


def region_nodes(scene: Scene) -> dict[str, int]:
    """By `region_key`, the regions' bars in the graph that starts from them."""
    paths = drawn_nodes(_within_region(scene, _nodes(scene, "region")))["path"]
    nodes = {path[1:]: node for node, path in zip(paths.index.tolist(), paths, strict=True)}
    regions, outside = scene.filtered.region_tree(), (Scope("region", OUTSIDE_RANGES),)
    found = zip(regions["key"], (path or outside for path in scope_paths(regions)), strict=True)
    return {key: nodes[path] for key, path in found if path in nodes}


def colourings(scene: Scene) -> list[str]:
    limiters = advice.limiter_rows(scene, "kernel")["limiter"]
    return flame_colourings(scene.filtered.launches["category"], limiters, compared=scene.comparing)


def _graph(scene: Scene, root: str, colour: str) -> Iterator[Block | None]:
    nodes = _within_region(scene, _nodes(scene, root))
    drawn = drawn_nodes(nodes)
    kernels = drawn.loc[drawn["kind"] == KERNEL, ["kernel", "launch"]]
    targets = {node: open_kernel(kernel, launch) for node, kernel, launch in kernels.itertuples(name=None)}
    draw = partial(flame_graph, nodes, colour=colour, side=scene.side, threshold=scene.state[NOISE] / 100)
    yield chart(draw, column="node", targets=targets)
    widths = f" Widths are the {scene.side}'s times." if scene.comparing else ""
    yield blocks.notice(_HOW + widths, "plain") if len(nodes) else None


def _within_region(scene: Scene, nodes: pd.DataFrame) -> pd.DataFrame:
    """Without the bars of the regions that the chosen one is only a part of."""
    if not (scene.state[REGION] or scene.run.cut_regions) or nodes.empty:
        return nodes
    fold = scene.state[FOLD]

    def pattern(path: ScopePath) -> ScopePath:
        """Fewer launches may leave a folded region without the siblings that it was named for."""
        return tuple(scope._replace(name=numberless(scope.name)) for scope in path) if fold else path

    cut = set(map(pattern, scope_paths(named_launches(scene).region_tree(fold=fold)[~is_whole(scene, fold=fold)])))
    kept = nodes[[len(path) == 1 or pattern(path[1:]) not in cut for path in nodes["path"]]].reset_index(drop=True)
    names = kept["name"].mask(kept.index == 0, _IN_REGION)
    return kept.assign(depth=depths_among(kept["path"].tolist()), name=names)


def _nodes(scene: Scene, root: str) -> pd.DataFrame:
    fold = scene.state[FOLD] or (root == "module" and scene.state[MERGED])
    options: dict[str, Any] = {"by": root, "fold": fold, "thresholds": scene.state[THRESHOLDS]}
    if not scene.comparing:
        return scene.filtered.result(flame, **options)
    result = comparing.comparison(scene)
    key = (compared_flame, result, scene.side, root, fold, scene.state.text(THRESHOLDS))
    return scene.cache.get(key, lambda: compared_flame(result, scene.side, **options))


VIEW = View("flame", "Flame", cards, reads=(*COMPARISON, SIDE, ROOT, COLOUR, MERGED, THRESHOLDS))
