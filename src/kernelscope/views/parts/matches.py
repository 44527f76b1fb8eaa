"""The reader's matches, as they apply to two runs, to the swapped runs and to the steps of a series."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from kernelscope.views.parameters import BASELINE, CANDIDATE, MATCHES, STEPS, Match
from kernelscope.views.runs import Run
from kernelscope.views.scene import Scene
from kernelscope.views.state import Query, State


def keyed_matches(scene: Scene) -> tuple[Match, ...]:
    """With the short names of older links turned into keys."""

    def key(name: str | None, run: Run) -> str | None:
        return run.kernels[name].key if name is not None and name in run.kernels else name

    return tuple(Match(*map(key, match, scene.compared)) for match in scene.state[MATCHES])


def by_full_name(matches: Sequence[Match], runs: Sequence[Run]) -> Iterator[Match]:
    """Those whose kernels the baseline and the candidate have, as `compare` takes them."""
    for match in matches:
        if all(key is None or key in run.kernels for key, run in zip(match, runs, strict=True)):
            yield Match(*(key and run.kernels[key].name for key, run in zip(match, runs, strict=True)))


def after_swap(state: State) -> Query:
    return MATCHES.to(_mirrored(state[MATCHES]) if state.accepts(MATCHES) else ())


def in_step_order(state: State) -> tuple[Match, ...]:
    """Matches go from the baseline to the candidate, which after a swap is against the order of the series."""
    steps, sides = state[STEPS], (state[BASELINE], state[CANDIDATE])
    swapped = set(sides) <= set(steps) and steps.index(sides[0]) > steps.index(sides[1])
    return _mirrored(state[MATCHES]) if swapped else state[MATCHES]


def still_applying(scene: Scene) -> Query:
    """The change that drops the matches which neither the comparison nor a step of the series has the kernels for."""
    state = scene.state
    if not state.text(MATCHES) or not state.accepts(MATCHES):
        return {}

    def applies(match: Match, in_steps: Match) -> bool:
        if scene.comparing and any(by_full_name([match], scene.compared)):
            return True
        return any(any(by_full_name([in_steps], runs)) for runs in pairwise(map(scene.runs.open, state[STEPS])))

    both = zip(state[MATCHES], in_step_order(state), strict=True)
    # The menus can turn the sides round without a Swap, and a match then applies only as its mirror image.
    ways = ((given, _mirrored(given)) for given in both)
    kept = tuple(found for either in ways if (found := next((way[0] for way in either if applies(*way)), None)))
    return {} if kept == state[MATCHES] else MATCHES.to(kept)


def _mirrored(matches: tuple[Match, ...]) -> tuple[Match, ...]:
    return tuple(Match(after, before) for before, after in matches)
