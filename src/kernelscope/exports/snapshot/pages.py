"""Chooses the pages of a snapshot, the most wanted first, and says which had to be left out."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from kernelscope.catalog.quantities import counted
from kernelscope.exports.snapshot.store import Store
from kernelscope.model.profile import launch_source
from kernelscope.views.pages import VIEWS, cards, page_frame, settled
from kernelscope.views.runs import GivenRuns, Progress
from kernelscope.views.scene import Scene
from kernelscope.views.state import State
from kernelscope.views.topics import common, kernel, pairing

# With Bokeh and in base 64, this makes a file of under 6 MB.
DATA_BYTES = 3_000_000
# These bound the time that writing takes.
FULL_KERNELS, FULL_PAIRS, FULL_REGIONS = 12, 10, 10
BRIEF_LAUNCHES, BRIEF_PAIRS = 2_000, 100

_ONE_RUN = ("side", "region", "by", "level")
KEY_FIELDS = {
    **dict.fromkeys(VIEWS, _ONE_RUN),
    "compare": ("region", "by"),
    "pair": ("region", "pair"),
    "series": (),
    "transfers": ("side",),
    "kernel": ("side", "launch"),
}
"""For each view, the fields of the state that tell its pages apart."""

# The browser narrows these to any region by dropping rows and points.
_BY_LAUNCH = ("kernels", "roofline", "stalls")


@dataclass
class Batch:
    states: list[State]
    brief: bool = False
    shortfall: Callable[[int], str] = lambda _: ""
    """What is left out if only so many of `states` fit."""


@dataclass
class Crawl:
    runs: GivenRuns
    start: State
    source_text: bool
    store: Store = field(default_factory=Store)
    pages: dict[tuple[str, ...], Any] = field(default_factory=dict)

    def content(self, progress: Progress | None) -> dict[str, Any]:
        """What `static/offline.js` reads."""
        self.start = self._opening()
        frames = {side: self._frames(side) for side in self._sides()}
        batches = list(self._batches())
        with ThreadPoolExecutor(max_workers=1) as ahead:
            self._read_sources(batches, ahead)
            omissions = list(self._add_all(batches, progress))
        return {
            "start": self.start.query(),
            "fixed": {"baseline": self.start.baseline, "candidate": self.start.candidate},
            "fields": KEY_FIELDS,
            "pages": list(self.pages.items()),
            "frames": frames,
            "launches": {side: self._kernel_launches(side) for side in self._sides()},
            "omissions": list(dict.fromkeys(filter(None, omissions))),
        }

    def _read_sources(self, batches: list[Batch], ahead: ThreadPoolExecutor) -> None:
        """A child process reads each, while the other pages are built. The kernel's page reports any failure."""
        for state in (state for batch in batches[1:] if not batch.brief for state in batch.states):
            if state.view == "kernel":
                ahead.submit(launch_source, self._scene(state).run.whole.profile, int(state.launch))

    def _add_all(self, batches: list[Batch], progress: Progress | None) -> Iterator[str]:
        """Yields what each batch had to leave out. The first is held whatever its size."""
        for number, batch in enumerate(batches):
            held = 0
            for state in batch.states:
                if number and self.store.compressed_bytes > DATA_BYTES:
                    break
                if progress:
                    progress("Writing the snapshot…", (number + held / len(batch.states)) / len(batches))
                self._add(state, batch.brief)
                held += 1
            yield batch.shortfall(held)

    def _scene(self, state: State, brief: bool = False) -> Scene:
        return Scene(self.runs, state, offline=True, source_text=self.source_text, brief=brief)

    def _sides(self) -> list[str]:
        return ["", "candidate"] if self.start.candidate else [""]

    def _at(self, view: str, side: str = "", **changes: str) -> State:
        return self.start.but(
            **{"view": view, "side": side, "by": "", "level": "", "kernel": "", "launch": ""} | changes
        )

    def _opening(self) -> State:
        state = settled(self._scene(self.start))
        if state.view == "kernel" and not state.launch:
            state = state.but(view="kernels")
        return state.but(by="") if state.by == "region" and state.view != "compare" else state

    def _add(self, state: State, brief: bool) -> None:
        key = (state.view, *(getattr(state, name) for name in KEY_FIELDS[state.view]))
        if key not in self.pages:
            shown = [card.heading() | {"blocks": card.blocks()} for card in cards(self._scene(state, brief))]
            self.pages[key] = self.store.share(shown)

    def _frames(self, side: str) -> list[tuple[str, Any]]:
        regions = self._scene(self._at("", side)).run.whole.tree(False)
        members = {"": None} | {key: ids.tolist() for key, ids in regions["members"].items()}
        return [
            (
                str(key),
                self.store.share(page_frame(self._scene(self._at("", side, region=str(key)))) | {"members": ids}),
            )
            for key, ids in members.items()
        ]

    def _kernel_launches(self, side: str) -> list[tuple[str, str, str]]:
        """The launch that stands for each kernel on this side, also for those that only the other side has."""
        scene = self._scene(self._at("", side))
        whole = scene.run.whole
        own = whole.launches.loc[whole.derived(common.longest_launches)].set_index("short_name")["launch"].to_dict()
        names = whole.launches["short_name"]
        partners = kernel.counterparts(scene) if scene.comparing else {}
        return [(str(name), str(launch), names[launch]) for name, launch in (partners | own).items()]

    def _batches(self) -> Iterator[Batch]:
        yield Batch([self.start, *self._whole_run_pages()])
        if self.start.candidate:
            yield from self._pair_batches()
        # Brief pages are small and every launch should have one, but a full page must come first to replace it.
        kernels = [self._kernel_batches(side) for side in self._sides()]
        yield from (full for full, _ in kernels)
        yield from (brief for _, brief in kernels)
        yield self._region_batch()

    def _whole_run_pages(self) -> Iterator[State]:
        for side in self._sides():
            scene = self._scene(self._at("", side))
            yield from (self._at(name, side) for name, view in VIEWS.items() if view.tab and view.offered(scene))
            yield from (self._at(name, side, by="launch") for name in _BY_LAUNCH)
        if self.start.candidate:
            yield self._at("compare", by="region")

    def _pair_batches(self) -> Iterator[Batch]:
        rows = pairing.pair_rows(pairing.comparison(self._scene(self.start)))
        # A regression is worth its page however small it is.
        ranked = rows.sort_values("verdict", key=lambda verdicts: verdicts != "slower", kind="stable")
        states = [self._at("pair", pair=str(pair)) for pair in ranked["pair"]]
        yield Batch(
            states[:FULL_PAIRS],
            False,
            _short_of(len(states), "pair", "Side-by-side figures, stalls and the metric diff"),
        )
        yield Batch(states[:BRIEF_PAIRS], True, _short_of(len(states), "pair", "Pages with the evidence"))

    def _kernel_batches(self, side: str) -> tuple[Batch, Batch]:
        scene = self._scene(self._at("", side))
        whole = scene.run.whole
        kernels = whole.derived(common.diagnosed, "kernel", common.limits(scene))["launch"].tolist()
        by_time = whole.launches.sort_values("duration_ns", ascending=False, kind="stable")["launch"].tolist()
        launches = list(dict.fromkeys([*kernels, *whole.derived(common.longest_launches), *by_time]))
        states = [self._at("kernel", side, launch=str(launch)) for launch in launches[:BRIEF_LAUNCHES]]
        noun = f"{scene.side} launch" if scene.comparing else "launch"
        full = _short_of(len(launches), noun, "Source lines, findings, memory traffic and all metrics")
        brief = _short_of(len(launches), noun, "Launch details and stalls")
        return Batch(states[: min(len(kernels), FULL_KERNELS)], False, full), Batch(states, True, brief)

    def _region_batch(self) -> Batch:
        scene = self._scene(self._at(""))
        regions = scene.run.whole.tree(False).sort_values(["depth", "duration_ns"], ascending=[True, False])
        view = "compare" if scene.comparing else "overview"
        states = [self._at(view, region=key) for key in regions["key"][:FULL_REGIONS]]
        what = f"Every region narrows the launch table, roofline and stalls. Its own {VIEWS[view].tab.lower()} pages"
        return Batch(states, True, _short_of(len(regions), "region", what))


def _short_of(total: int, noun: str, what: str) -> Callable[[int], str]:
    return lambda held: f"{what} are held for {held:,} of {counted(total, noun)}." if held < total else ""
