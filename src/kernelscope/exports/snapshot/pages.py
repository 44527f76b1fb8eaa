"""Chooses the pages of a snapshot, the most wanted first, and says which had to be left out."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kernelscope.analysis.lanes.clock import run_clock
from kernelscope.catalog.quantities import counted
from kernelscope.exports.snapshot.content import Content, HeldKernel, HeldRegion, HeldTimes, Side, Stored
from kernelscope.exports.snapshot.store import Store
from kernelscope.model.profile import launch_source
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.frame import frame
from kernelscope.views.kernel_choice import stand_in
from kernelscope.views.pages import all_parameters, settled
from kernelscope.views.parameters import (
    BASELINE,
    BY,
    CANDIDATE,
    COLOUR,
    KERNEL,
    LAUNCH,
    PAIR,
    REGION,
    SIDE,
    SPANS,
    VIEW_NAME,
)
from kernelscope.views.parts import advice, comparing
from kernelscope.views.parts.groups import held_groupings, longest_first
from kernelscope.views.runs import LoadedRuns, Progress
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS, comparison, flame
from kernelscope.views.state import Parameters, Query, State, cleared
from kernelscope.views.view import View

# With Bokeh and in base 64, this makes a file of under 6 MB.
DATA_BYTES = 3_000_000
# These bound the time that writing takes.
FULL_KERNELS, FULL_PAIRS, FULL_REGIONS = 12, 10, 10
BRIEF_LAUNCHES, BRIEF_PAIRS = 2_000, 100
LISTED_LAUNCHES = 50_000


def page_parameters(view: View) -> Parameters:
    """Those that tell its pages apart. Every other one has the same value throughout a snapshot."""
    return _varied(view.parameters(offline=True))


@dataclass
class Batch:
    states: list[State]
    brief: bool = False
    shortfall: Callable[[int], str] = lambda _: ""
    """What is left out if only so many of `states` fit."""

    @cached_property
    def launches(self) -> tuple[int, ...]:
        return tuple(launch for state in self.states if (launch := state[LAUNCH]) is not None)


@dataclass
class PageCollector:
    runs: LoadedRuns
    start: State
    source_text: bool
    store: Store = field(default_factory=Store)
    pages: dict[tuple[str, ...], Stored] = field(default_factory=dict)

    def content(self, progress: Progress | None) -> Content:
        self.start = self._opening()
        sides = {side: self._side(side) for side in self._sides()}
        batches = list(self._batches())
        with ThreadPoolExecutor(max_workers=1) as ahead:
            self._read_sources(batches, ahead)
            omissions = [*self._add_all(batches, progress), *map(self._unlisted, self._sides())]
        return Content(
            start=self.start.query(),
            fixed=BASELINE.to(self.start[BASELINE]) | CANDIDATE.to(self.start[CANDIDATE]),
            fields={name: [parameter.name for parameter in page_parameters(view)] for name, view in VIEWS.items()},
            variants=[parameter.name for parameter in all_parameters() if parameter.in_snapshot == "variant"],
            narrowing=[name for name, view in VIEWS.items() if view.narrows_in_browser],
            pages=list(self.pages.items()),
            sides=sides,
            notices=[],
            omissions=list(dict.fromkeys(filter(None, omissions))),
        )

    def _read_sources(self, batches: list[Batch], ahead: ThreadPoolExecutor) -> None:
        """A child process reads each, while the other pages are built. The kernel's page reports any failure."""
        for state in (state for batch in batches[1:] if not batch.brief for state in batch.states):
            if (launch := state[LAUNCH]) is not None:
                ahead.submit(launch_source, self._scene(state).run.whole.profile, launch)

    def _add_all(self, batches: list[Batch], progress: Progress | None) -> Iterator[str]:
        """Yields what each batch had to leave out. The first is held whatever its size."""
        for number, batch in enumerate(batches):
            added = 0
            for state in batch.states:
                if number and self.store.compressed_bytes > DATA_BYTES:
                    break
                if progress:
                    progress("Writing the snapshot…", (number + added / len(batch.states)) / len(batches))
                self._add(state, batch.brief, batch.launches)
                added += 1
            yield batch.shortfall(added)

    def _scene(self, state: State) -> Scene:
        return Scene(self.runs, state, offline=True, source_text=self.source_text)

    def _sides(self) -> list[str]:
        return ["", "candidate"] if self.start[CANDIDATE] else [""]

    def _at(self, view: str, side: str = "", changes: Query | None = None) -> State:
        plain = cleared(KERNEL, *_varied(all_parameters()))
        return self.start.but(plain | VIEW_NAME.to(view) | SIDE.to(side) | (changes or {}))

    def _opening(self) -> State:
        state = settled(self._scene(self.start))[0].state
        view = VIEWS[state[VIEW_NAME]]
        if LAUNCH in view.reads and state[LAUNCH] is None:
            state = state.but(VIEW_NAME.to(view.parent))
        # Only the comparison is held by region. Elsewhere a snapshot narrows to one instead.
        return state.but(cleared(BY)) if state[BY] == "region" and view.name != "compare" else state

    def _add(self, state: State, brief: bool, alongside: tuple[int, ...]) -> None:
        view = VIEWS[state[VIEW_NAME]]
        key = (view.name, *map(state.text, page_parameters(view)))
        if key not in self.pages:
            cards = view.cards(replace(self._scene(state), brief=brief, alongside=alongside))
            self.pages[key] = self.store.share([card.payload(card.blocks()) for card in cards])

    def _side(self, side: str) -> Side:
        span = SPANS[side or "baseline"].name
        return Side(kernels=self._kernels(side), regions=self._regions(side), span=span, times=self._times(side))

    def _whole(self, side: str) -> CachedProfile:
        return self._scene(self._at("", side)).run.whole

    def _unlisted(self, side: str) -> str:
        """Says so if the run has too many launches for a row each."""
        count = len(self._whole(side).launches)
        whose = f"The {side or 'baseline'}'s" if self.start[CANDIDATE] else "The"
        what = "so regions and spans narrow no table"
        return f"{whose} {count:,} launches are not listed one by one, {what}." if count > LISTED_LAUNCHES else ""

    def _times(self, side: str) -> HeldTimes | None:
        if self._unlisted(side):
            return None
        launches = self._whole(side).launches
        launches = launches.assign(start=run_clock(self._whole(side).profile).starts(launches))
        timed = launches[["launch", "start", "duration_ns"]].dropna().round().astype("int64")
        steps = np.diff(timed["start"], prepend=0).tolist()
        return HeldTimes(launches=timed["launch"].tolist(), steps=steps, durations=timed["duration_ns"].tolist())

    def _regions(self, side: str) -> list[HeldRegion]:
        regions, listed = self._whole(side).region_tree(), not self._unlisted(side)
        members = {"": [], **{str(key): ids.tolist() if listed else [] for key, ids in regions["members"].items()}}
        return [
            HeldRegion(
                key=key, frame=self.store.share(frame(self._scene(self._at("", side, REGION.to(key))))), members=ids
            )
            for key, ids in members.items()
        ]

    def _kernels(self, side: str) -> list[HeldKernel]:
        """This side's first, so that a short name finds its own kernel."""
        scene = self._scene(self._at("", side))
        listed = scene.run.whole.launches
        listed = listed.loc[self._by_importance(side)[:BRIEF_LAUNCHES]] if self._unlisted(side) else listed
        launches = listed.groupby("kernel")["launch"].agg(list)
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

    def _batches(self) -> Iterator[Batch]:
        yield Batch([self.start, *self._whole_run_pages()])
        if self.start[CANDIDATE]:
            yield from self._pair_batches()
        # Brief pages are small and every launch should have one, but a full page must come first to replace it.
        kernels = [self._kernel_batches(side) for side in self._sides()]
        yield from (full for full, _ in kernels)
        yield from (brief for _, brief in kernels)
        yield self._grouped_batch()
        yield (regions := self._region_batch())
        if self.start[CANDIDATE]:
            yield self._region_pair_batch(regions)

    def _whole_run_pages(self) -> Iterator[State]:
        for side in self._sides():
            scene = self._scene(self._at("", side))
            yield from (self._at(name, side) for name, view in VIEWS.items() if view.tab and view.offered(scene))
            narrowing = [name for name, view in VIEWS.items() if view.narrows_in_browser and not self._unlisted(side)]
            yield from (self._at(name, side, BY.to("launch")) for name in narrowing)
            yield from (self._at("kernels", side, BY.to(by)) for by in held_groupings(scene))
            yield from (self._at("flame", side, COLOUR.to(colour)) for colour in flame.colourings(scene)[1:])
        if VIEWS["timeline"].offered(self._scene(self.start)):
            yield self._at("timeline", changes=COLOUR.to("limiter"))
        if self.start[CANDIDATE]:
            offered = comparison.waterfalls(comparing.comparison(self._scene(self._at(""))))
            yield from (self._at("compare", changes=BY.to(by)) for by in offered if by != "kernel")

    def _grouped_batch(self) -> Batch:
        names = [name for name, view in VIEWS.items() if BY in view.reads and name not in ("kernels", "compare")]
        states = [
            self._at(name, side, BY.to(by))
            for side in self._sides()
            for by in held_groupings(self._scene(self._at("", side)))
            for name in names
        ]
        return Batch(states, False, _short_of(len(states), "page", "Analyses by category, operator and the like"))

    def _pair_states(self, among: State) -> list[State]:
        rows = comparing.pair_rows(comparing.comparison(self._scene(among)))
        # A regression is worth its page however small it is.
        ranked = rows.sort_values("verdict", key=lambda verdicts: verdicts != "slower", kind="stable")
        return [self._at("pair", changes=REGION.to(among[REGION]) | PAIR.to(pair)) for pair in ranked["pair"]]

    def _pair_batches(self) -> Iterator[Batch]:
        states = self._pair_states(self.start)
        yield Batch(
            states[:FULL_PAIRS],
            False,
            _short_of(len(states), "pair", "Side-by-side figures, stalls and the metric diff"),
        )
        yield Batch(states[:BRIEF_PAIRS], True, _short_of(len(states), "pair", "Pages with the evidence"))

    def _by_importance(self, side: str) -> list[int]:
        """The launches, first one of each kernel."""
        whole, kernels = self._whole(side), advice.limiter_rows(self._scene(self._at("", side)), "kernel")
        by_time = longest_first(whole.launches[["launch", "duration_ns"]])["launch"].tolist()
        return list(dict.fromkeys([*kernels["launch"].tolist(), *whole.longest_launches, *by_time]))

    def _kernel_batches(self, side: str) -> tuple[Batch, Batch]:
        scene, launches = self._scene(self._at("", side)), self._by_importance(side)
        kernels = advice.limiter_rows(scene, "kernel")
        states = [self._at("kernel", side, LAUNCH.to(launch)) for launch in launches[:BRIEF_LAUNCHES]]
        noun = f"{scene.side} launch" if scene.comparing else "launch"
        full = _short_of(len(launches), noun, "Call stacks, source lines, findings, memory traffic and all metrics")
        brief = _short_of(len(launches), noun, "Launch details and stalls")
        return Batch(states[: min(len(kernels), FULL_KERNELS)], False, full), Batch(states, True, brief)

    def _region_batch(self) -> Batch:
        scene = self._scene(self._at(""))
        regions = scene.run.whole.region_tree().sort_values(["depth", "duration_ns"], ascending=[True, False])
        view = "compare" if scene.comparing else "overview"
        states = [self._at(view, changes=REGION.to(key)) for key in regions["key"][:FULL_REGIONS]]
        what = f"Every region narrows the launch table, roofline and stalls. Its own {VIEWS[view].tab.lower()} pages"
        return Batch(states, True, _short_of(len(regions), "region", what))

    def _region_pair_batch(self, regions: Batch) -> Batch:
        """A region's comparison numbers its pairs afresh, so the whole run's pages cannot stand in for them."""
        states = [pair for region in regions.states for pair in self._pair_states(region)]
        what = "Within those regions, pages with the evidence"
        return Batch(states[:BRIEF_PAIRS], True, _short_of(len(states), "pair", what))


def _varied(parameters: Parameters) -> Parameters:
    return tuple(parameter for parameter in parameters if parameter.in_snapshot in ("page", "variant"))


def _short_of(total: int, noun: str, what: str) -> Callable[[int], str]:
    return lambda held: f"{what} are held for {held:,} of {counted(total, noun)}." if held < total else ""
