"""The page that a state stands for."""

from contextlib import suppress
from dataclasses import replace

from kernelscope.errors import ReportError
from kernelscope.views import blocks
from kernelscope.views.frame import bare_frame, frame
from kernelscope.views.kernel_choice import agreed_kernel, chosen_launch, kernel_title
from kernelscope.views.parameters import BASELINE, CANDIDATE, KERNEL, LAUNCH, REGION, STEPS, VIEW_NAME
from kernelscope.views.parts.matches import still_applying
from kernelscope.views.payloads import Block, Notice, Page
from kernelscope.views.runs import Progress, Runs
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from kernelscope.views.state import Parameters, State
from kernelscope.views.view import Card, View


def all_parameters() -> Parameters:
    return tuple(dict.fromkeys([VIEW_NAME, *(found for view in VIEWS.values() for found in view.parameters())]))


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
        return Page(state=state.query(), kernel_title="", frame=around, cards=[])
    if notice := blocks.notice(doubt, "warn"):
        around["notices"].append(notice)
    cards = [card.payload(None if card.slow else _cached_blocks(view, scene, card)) for card in view.cards(scene)]
    return Page(state=scene.state.query(), kernel_title=kernel_title(scene), frame=around, cards=cards)


def card_blocks(runs: Runs, state: State, card_id: str) -> list[Block]:
    """`state` is as `page` returned it."""
    view, scene = VIEWS[state[VIEW_NAME]], Scene(runs, state)
    return next((_cached_blocks(view, scene, card) for card in view.cards(scene) if card.id == card_id), [])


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
    return VIEWS["series" if state[STEPS] and not state[REGION] else "compare" if scene.comparing else "overview"]


def _cached_blocks(view: View, scene: Scene, card: Card) -> list[Block]:
    """For all visitors. The runs are in the key, since a name stands for another once its file changes."""
    if not view.cached:
        return card.blocks()
    return scene.cache.get((view.name, view.confine(scene).state, scene.compared, card.id), card.blocks)
