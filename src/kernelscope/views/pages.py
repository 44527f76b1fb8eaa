"""The page that a state stands for."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from kernelscope.errors import ReportError
from kernelscope.views import blocks
from kernelscope.views.frame import bare_frame, frame
from kernelscope.views.kernel_choice import agreed_kernel, chosen_launch, kernel_title
from kernelscope.views.paging import LongTable, first_pages
from kernelscope.views.parameters import BASELINE, CANDIDATE, KERNEL, LAUNCH, REGION, STEPS, VIEW_NAME
from kernelscope.views.parts.matches import still_applying
from kernelscope.views.payloads import Block, Notice, Page, RowQuery, Table
from kernelscope.views.runs import Progress, Runs, opening_state
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS, all_parameters
from kernelscope.views.state import State, cleared
from kernelscope.views.view import Card, View

T = TypeVar("T")


def page(runs: Runs, state: State, progress: Progress | None = None) -> Page:
    """The frame and the cards. Slow cards come without blocks, which `card_blocks` then supplies."""
    # What it does not know is dropped, so that links survive a change of version.
    state = state.only(all_parameters()).but(BASELINE.to(state[BASELINE] or runs.start()[BASELINE]))
    scene = Scene(runs, state)
    try:
        for name in filter(None, [state[BASELINE], state[CANDIDATE]]):
            runs.open(name, progress)
        scene, doubt = settled(scene)
        view = VIEWS[scene.state[VIEW_NAME]]
        for name in view.run_names(state):
            runs.open(name, progress)
        around = frame(scene)
    except ReportError as error:
        around = bare_frame(scene)
        around["notices"] = [Notice(kind="notice", text=str(error), tone="bad")]
        ways = Card("way-back", "", lambda: [_ways_back(runs, state)])
        return Page(state=state.query(), kernel_title="", frame=around, cards=[ways.payload(ways.blocks())])
    if notice := blocks.notice(doubt, "warn"):
        around["notices"].append(notice)
    cards = [card.payload(None if card.slow else _cached_blocks(view, scene, card)) for card in view.cards(scene)]
    return Page(state=scene.state.query(), kernel_title=kernel_title(scene), frame=around, cards=cards)


def card_blocks(runs: Runs, state: State, card_id: str) -> list[Block]:
    """`state` is as `page` returned it."""
    view, scene = VIEWS[state[VIEW_NAME]], Scene(runs, state)
    return next((_cached_blocks(view, scene, card) for card in view.cards(scene) if card.id == card_id), [])


def table_rows(runs: Runs, state: State, card_id: str, table: int, query: RowQuery) -> Table:
    """Some rows of a table that was too long to send. `table` is its place among the card's tables."""
    view, scene = VIEWS[state[VIEW_NAME]], Scene(runs, state)

    def whole() -> LongTable:
        cards = (card for card in view.cards(scene) if card.id == card_id)
        tables = [block for card in cards for block in card.blocks() if block["kind"] == "table"]
        if table not in range(len(tables)):
            raise ReportError("This table's report has changed. Reload the page.")
        return LongTable(tables[table], table)

    return _cached(view, scene, (card_id, table), whole).rows(query)


def _ways_back(runs: Runs, state: State) -> Block:
    """From a page that cannot be shown, as when an upload is gone: on with the other reports, or to the first page."""
    named = list(dict.fromkeys(filter(None, [*state[STEPS], state[BASELINE], state[CANDIDATE]])))
    left = [name for name in named if name in runs.names()]
    afresh = cleared(*all_parameters())
    ways = [blocks.action("Back to the start", afresh | runs.start().query())]
    if left and left != named:
        ways.insert(0, blocks.action(f"Go on with {', '.join(left)}", afresh | opening_state(left).query()))
    return blocks.buttons(*ways)


def settled(scene: Scene) -> tuple[Scene, str]:
    """With a view that these runs have and a launch that is its kernel's, and any doubt about that launch."""
    view = _offered_view(scene)
    scene = replace(scene, state=scene.state.but(still_applying(scene)))
    changes, doubt = agreed_kernel(scene)
    scene = replace(scene, state=scene.state.but(VIEW_NAME.to(view.name) | changes))
    if LAUNCH not in view.reads:
        return scene, ""
    with suppress(ReportError):  # its page then says what is wrong
        launch = chosen_launch(scene)
        if kernel := scene.run.kernel_of(launch):
            scene = replace(scene, state=scene.state.but(LAUNCH.to(launch) | KERNEL.to(kernel.key)))
    return scene, doubt


def _offered_view(scene: Scene) -> View:
    state = scene.state
    if (asked := VIEWS.get(state[VIEW_NAME])) and asked.offered(scene):
        return asked
    if scene.run.whole.launches.empty and VIEWS["transfers"].offered(scene):
        return VIEWS["transfers"]
    as_series = state[STEPS] and not state[REGION] and not asked
    return VIEWS["series" if as_series else "compare" if scene.comparing else "overview"]


def _cached_blocks(view: View, scene: Scene, card: Card) -> list[Block]:
    """Of a long table, only the first page."""
    return _cached(view, scene, card.id, lambda: first_pages(card.blocks(at_once=True)))


def _cached(view: View, scene: Scene, part: Hashable, build: Callable[[], T]) -> T:
    """For all visitors. The runs are in the key, since a name stands for another once its file changes."""
    if not view.cached:
        return build()
    return scene.cache.get((view.name, view.confine(scene).state, scene.compared, part), build)
