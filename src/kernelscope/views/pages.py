"""The list of views, and the page that a state stands for."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from kernelscope.errors import ReportError
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.frame import bare_frame, frame
from kernelscope.views.runs import Progress, Runs
from kernelscope.views.scene import Scene
from kernelscope.views.state import State
from kernelscope.views.topics import (
    comparison,
    findings,
    hardware,
    kernel,
    kernels,
    metrics,
    overview,
    pair,
    regions,
    roofline,
    series,
    stalls,
)

_NOTHING_SELECTED = "No launch passes the filters. Remove one above, or choose another region."
_TWO_RUN_VIEWS = ("compare", "pair", "series")


@dataclass(frozen=True)
class View:
    tab: str
    """Empty for a page that is reached by a click."""
    cards: Callable[[Scene], Iterable[Card]]
    offered: Callable[[Scene], bool] = lambda _: True


VIEWS = {
    "compare": View("Comparison", comparison.cards, lambda scene: scene.comparing),
    "pair": View("", pair.cards, lambda scene: scene.comparing),
    "series": View("Series", series.cards, series.offered),
    "overview": View("Overview", overview.cards),
    "kernels": View("Kernels", kernels.cards),
    "regions": View("Regions", regions.cards),
    "findings": View("Findings", findings.cards),
    "roofline": View("Roofline", roofline.cards),
    "stalls": View("Stalls", stalls.cards),
    "memory": View("Memory", hardware.memory_cards),
    "occupancy": View("Occupancy", hardware.occupancy_cards),
    "metrics": View("Metrics", metrics.cards, lambda scene: not scene.offline),
    "transfers": View("Transfers", hardware.transfer_cards, lambda scene: not scene.run.whole.profile.transfers.empty),
    "kernel": View("", kernel.cards),
}


def page(runs: Runs, state: State, progress: Progress | None = None) -> Block:
    """The frame and the cards. Slow cards come without blocks, which `card_blocks` then supplies."""
    if not state.baseline:
        state = state.but(baseline=runs.start().baseline)
    scene = Scene(runs, state)
    try:
        for name in state.run_names():
            runs.open(name, progress)
        scene = Scene(runs, settled(scene))
        around = page_frame(scene)
    except ReportError as error:
        return {"state": state.query(), "frame": bare_frame(scene) | {"notices": [_problem(error)]}, "cards": []}
    shown = [card.heading() | {"blocks": None if card.slow else _blocks(scene, card)} for card in cards(scene)]
    return {"state": scene.state.query(), "frame": around, "cards": shown}


def card_blocks(runs: Runs, state: State, card_id: str) -> list[Block]:
    scene = Scene(runs, state)
    return next((_blocks(scene, card) for card in cards(scene) if card.id == card_id), [])


def page_frame(scene: Scene) -> Block:
    tabs = [(name, view.tab) for name, view in VIEWS.items() if view.tab and view.offered(scene)]
    return frame(scene) | {"tabs": tabs}


def settled(scene: Scene) -> State:
    """The state with a view that these runs have, and with a kernel's name and launch in agreement."""
    state = scene.state
    if state.view not in VIEWS or not VIEWS[state.view].offered(scene):
        only_transfers = scene.run.whole.launches.empty and VIEWS["transfers"].offered(scene)
        first = "series" if state.steps and not state.region else "compare" if scene.comparing else "overview"
        state = state.but(view="transfers" if only_transfers else first)
    launches = scene.run.whole.launches
    if state.view == "kernel":
        with suppress(ReportError):  # its page then says what is wrong
            state = state.but(launch=str(kernel.chosen_launch(scene)))
    if state.launch.isdecimal() and int(state.launch) in launches.index:
        state = state.but(kernel=str(launches.at[int(state.launch), "short_name"]))
    return state


def cards(scene: Scene) -> list[Card]:
    view = scene.state.view
    try:
        if view not in (*_TWO_RUN_VIEWS, "transfers", "kernel") and scene.selection.launches.empty:
            raise ReportError(_NOTHING_SELECTED)
        return list(VIEWS[view].cards(scene))
    except ReportError as error:
        problem = _problem(error)
        return [Card("problem", "", lambda: [problem, _way_back(scene.state)])]


def _blocks(scene: Scene, card: Card) -> list[Block]:
    """Cached for all visitors. Which kernel is chosen matters only to its own page: elsewhere the browser marks it."""
    state = scene.state if scene.state.view == "kernel" else scene.state.but(kernel="", launch="", reason="", code="")
    opened = tuple(map(scene.runs.open, state.run_names()))
    if state.view == "series":  # its menu of further steps lists a visitor's own uploads
        return card.blocks()
    return scene.memo.get((state, opened, card.id), card.blocks)


def _problem(error: ReportError) -> Block | None:
    return blocks.notice(str(error), "bad")


def _way_back(state: State) -> Block | None:
    """A mistyped setting can take away the card that holds its input."""
    typed = [field for field in ("thresholds", "noise", "matches") if getattr(state, field)]
    return blocks.buttons(*(blocks.action(f"Reset {field}", {field: ""}) for field in typed)) if typed else None
