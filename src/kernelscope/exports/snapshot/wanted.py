"""The pages that a snapshot should hold, the most wanted first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from kernelscope.catalog.quantities import counted
from kernelscope.exports.snapshot import any_region
from kernelscope.exports.snapshot.content import EVERY_REGION
from kernelscope.exports.snapshot.held_scene import HeldScene
from kernelscope.exports.snapshot.sides import is_listed
from kernelscope.views.parameters import BY, CEILINGS, COLOUR, LAUNCH, PAIR, REGION, SIDE, STEPS, VIEW_NAME
from kernelscope.views.parts import advice, comparing
from kernelscope.views.parts.groups import held_groupings, longest_first
from kernelscope.views.screens import VIEWS, comparison, flame
from kernelscope.views.state import Query, State, cleared
from kernelscope.views.view import Card

# These bound the time that writing takes.
FULL_KERNELS, FULL_PAIRS, FULL_REGIONS = 12, 10, 10
BRIEF_LAUNCHES, BRIEF_PAIRS = 2_000, 100

_COUNTS = ["baseline_launches", "candidate_launches"]


class WantedPage(NamedTuple):
    state: State
    cards: Callable[[], list[Card]]


@dataclass
class Batch:
    pages: list[WantedPage]
    shortfall: Callable[[int], str] = lambda _: ""
    """What is left out if only so many of `pages` fit."""


class Wanted:
    def __init__(self, plain: HeldScene, shown: str) -> None:
        """`plain` has none of the parameters that tell pages apart. Its ceilings are those of the side `shown`."""
        self.plain = plain
        scenes = {side: plain.but(SIDE.to(side)) for side in ["", "candidate"][: len(plain.sides)]}
        self.sides = {side: one if one.side == shown else one.but(cleared(CEILINGS)) for side, one in scenes.items()}
        self.launches = {side: _by_importance(scene)[:BRIEF_LAUNCHES] for side, scene in self.sides.items()}
        self.pairs: dict[str, dict[str, int]] = {}
        """As in `Content`, once `batches` has run."""

    def batches(self, opening: HeldScene) -> Iterator[Batch]:
        yield Batch([_page(opening, opening.state[VIEW_NAME]), *self._whole_run_pages()])
        narrowing = sorted(self._any_region_pages(), key=lambda page: page.state[VIEW_NAME] != "kernels")
        yield _first(narrowing, len(narrowing), "tab", "The rows of each region")
        if self.plain.comparing:
            pairs = self._pair_pages(self.plain)
            yield _first(pairs, FULL_PAIRS, "pair", "Side-by-side figures, stalls and the metric diff")
            yield _first(self._pair_pages(_brief(self.plain)), BRIEF_PAIRS, "pair", "Pages with the evidence")
        # Brief pages are small and every launch should have one, but a full page must come first to replace it.
        yield from (self._kernel_batch(side, brief) for brief in (False, True) for side in self.sides)
        yield self._grouped_batch()
        yield from self._region_batches()

    def with_full_pages(self, side: str) -> list[int]:
        kernels = len(advice.limiter_rows(self.sides[side], "kernel"))
        return self.launches[side][: min(kernels, FULL_KERNELS)]

    def _whole_run_pages(self) -> Iterator[WantedPage]:
        for scene in self.sides.values():
            yield from (_page(scene, view) for view in _tabs(scene))
            for view in any_region.TABLES_BY_GROUP if is_listed(scene) else ():
                yield _made(scene, view, BY.to("launch"), any_region.by_launch_cards)
            yield from (_page(scene, "kernels", BY.to(by)) for by in held_groupings(scene))
            yield from (_page(scene, "flame", COLOUR.to(colour)) for colour in flame.colourings(scene)[1:])
        if "timeline" in _tabs(self.plain):
            yield _page(self.plain, "timeline", COLOUR.to("limiter"))
        if self.plain.comparing:
            offered = comparison.waterfalls(comparing.comparison(self.plain))
            yield from (_page(self.plain, "compare", BY.to(by)) for by in offered if by != "kernel")

    def _any_region_pages(self) -> Iterator[WantedPage]:
        for scene in self.sides.values() if len(self._regions()) else ():
            for view in filter(any_region.has_page_for_any_region, _tabs(scene)):
                yield _made(scene, view, REGION.to(EVERY_REGION), any_region.any_region_cards)

    def _grouped_batch(self) -> Batch:
        pages = [
            _made(scene, view, BY.to(by), partial(any_region.table_cards, by=by))
            for scene in self.sides.values()
            for by in held_groupings(scene)
            for view in any_region.TABLES_BY_GROUP
            if view != "kernels"
        ]
        return _first(pages, len(pages), "page", "Tables by category, operator and the like")

    def _kernel_batch(self, side: str, brief: bool) -> Batch:
        launches = self.launches[side] if brief else self.with_full_pages(side)
        scene = replace(self.sides[side], brief=brief, alongside=tuple(launches))
        noun = f"{scene.side} launch" if scene.comparing else "launch"
        what = "Launch details and stalls"
        what = what if brief else "Call stacks, source lines, findings, memory traffic and all metrics"
        pages = [_page(scene, "kernel", LAUNCH.to(launch)) for launch in launches]
        return Batch(pages, _short_of(len(scene.run.whole.launches), noun, what))

    def _regions(self) -> list[str]:
        """First those that the page for any region cannot compare in full, then the outermost and longest."""
        trees = [tree for run in self.plain.compared if any((tree := run.whole.region_tree())["path"])]
        if not trees:
            return []
        ranked = pd.concat(trees).sort_values(["depth", "duration_ns"], ascending=[True, False])["key"]
        finders = (any_region.uncompared_regions, any_region.partly_paired_regions) if self.plain.comparing else ()
        uncompared = [key for find in finders for key in find(self.plain)]
        cut = {key for run in self.plain.compared for key in run.cut_regions}
        return [key for key in dict.fromkeys([*uncompared, *ranked]) if key not in cut]

    def _region_batches(self) -> Iterator[Batch]:
        regions = self._regions()
        scenes = [_brief(self.plain).but(REGION.to(key)) for key in regions[:FULL_REGIONS]]
        view, what = ("compare", "Its own causes") if self.plain.comparing else ("overview", "Its own plan and shares")
        what = f"Every region narrows every tab. {what}"
        yield Batch([_page(scene, view) for scene in scenes], _short_of(len(regions), "region", what))
        if self.plain.state[STEPS]:
            what = "A region's own steps"
            yield Batch([_page(scene, "series") for scene in scenes], _short_of(len(regions), "region", what))
        if self.plain.comparing:
            parts = [page for scene in scenes for page in self._pair_pages(scene)]
            yield _first(parts, BRIEF_PAIRS, "pair", "Of the pairs that lie only in part in those regions, pages")

    def _pair_pages(self, scene: HeldScene) -> list[WantedPage]:
        """A pair that lies whole in a region has the whole run's page."""
        rows, region = comparing.pair_rows(comparing.comparison(scene)), scene.state[REGION]
        if region:
            whole = comparing.pair_rows(comparing.comparison(self.plain)).set_index("key")[_COUNTS]
            rows = rows[(rows[_COUNTS].to_numpy() != whole.reindex(rows["key"]).to_numpy()).any(axis=1)]
        self.pairs[region] = dict(zip(rows["key"].tolist(), rows["pair"].tolist(), strict=True))
        # A regression is worth its page however small it is.
        ranked = rows.sort_values("verdict", key=lambda verdicts: verdicts != "slower", kind="stable")
        return [_page(scene, "pair", PAIR.to(pair)) for pair in ranked["pair"]]


def _tabs(scene: HeldScene) -> list[str]:
    return [name for name, view in VIEWS.items() if view.tab and view.offered(scene)]


def _brief(scene: HeldScene) -> HeldScene:
    return replace(scene, brief=True)


def _page(scene: HeldScene, view: str, changes: Query | None = None) -> WantedPage:
    scene = scene.but(VIEW_NAME.to(view) | (changes or {}))
    return WantedPage(scene.state, partial(scene.cards, view))


def _made(scene: HeldScene, view: str, changes: Query, make: Callable[[str, HeldScene], list[Card]]) -> WantedPage:
    """A page that is put together from others' cards, and held under `changes`."""
    return WantedPage(scene.state.but(VIEW_NAME.to(view) | changes), partial(make, view, scene))


def _by_importance(scene: HeldScene) -> list[int]:
    """The launches, first one of each kernel."""
    whole, kernels = scene.run.whole, advice.limiter_rows(scene, "kernel")
    by_time = longest_first(whole.launches[["launch", "duration_ns"]])["launch"].tolist()
    return list(dict.fromkeys([*kernels["launch"].tolist(), *whole.longest_launches, *by_time]))


def _first(pages: list[WantedPage], most: int, noun: str, what: str) -> Batch:
    return Batch(pages[:most], _short_of(len(pages), noun, what))


def _short_of(total: int, noun: str, what: str) -> Callable[[int], str]:
    return lambda held: f"{what} are held for {held:,} of {counted(total, noun)}." if held < total else ""
