"""What the reader has set that changes a figure or a verdict, in the words that its parameter declares."""

from collections.abc import Iterable, Iterator
from typing import Any

from kernelscope.errors import ReportError
from kernelscope.views.parameters import FILTERS, SETTINGS, VIEW_NAME
from kernelscope.views.payloads import Chip
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from kernelscope.views.state import Parameter, cleared


def settings_in_words(scene: Scene) -> list[str]:
    """The noise floor, per launch, thresholds, ceilings and matches, where they are not the default."""
    return [words for words, _ in _stated(scene, SETTINGS)]


def chips(scene: Scene) -> list[Chip]:
    """The filters, and what else is set that the view reads. A snapshot's views share a frame, and change nothing."""
    if scene.offline:
        return [Chip(words, None) for words in settings_in_words(scene)]
    view = VIEWS.get(scene.state[VIEW_NAME])
    return list(_stated(scene, dict.fromkeys([*FILTERS, *(view.parameters() if view else SETTINGS)])))


def _stated(scene: Scene, parameters: Iterable[Parameter[Any]]) -> Iterator[Chip]:
    for parameter in parameters:
        if parameter.in_words and (text := scene.state.text(parameter)):
            try:
                terms = list(parameter.in_words(scene.state[parameter], scene))
            except ReportError:  # the card that reads it says what is wrong, and this chip takes it away
                yield Chip(f"{parameter.name.replace('_', ' ').capitalize()}: {text}", cleared(parameter))
                continue
            for words, rest in terms:
                yield Chip(words, cleared(parameter) if rest is None else parameter.to(rest))
