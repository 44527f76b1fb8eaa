"""What a view declares about itself, and the cards that it is made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from kernelscope.errors import ReportError
from kernelscope.views import blocks
from kernelscope.views.parameters import BASELINE, CANDIDATE, STEPS
from kernelscope.views.payloads import Block, CardPayload, Control
from kernelscope.views.scene import Scene
from kernelscope.views.state import Parameters, State, cleared


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    build: Callable[[], Iterable[Block | None]]
    note: str = ""
    span: int = 12
    """Its width, in twelfths of the page."""
    controls: Sequence[Control] = ()
    slow: bool = False
    """Sent after the rest of the page, which so appears at once."""
    preview: Callable[[], Iterable[Block | None]] | None = None
    """Like `build`, but works out only the first page of a long table. The live page waits for no more."""

    def blocks(self, *, at_once: bool = False) -> list[Block]:
        build = self.preview if at_once and self.preview else self.build
        try:
            return [block for block in build() if block]
        except ReportError as error:
            return [{"kind": "notice", "text": str(error), "tone": ""}]

    def payload(self, blocks: list[Block] | None) -> CardPayload:
        return CardPayload(
            id=self.id, title=self.title, note=self.note, span=self.span, controls=list(self.controls), blocks=blocks
        )


@dataclass(frozen=True)
class View:
    name: str
    """As links have it."""
    tab: str
    """Empty for a page that is reached by a click."""
    build: Callable[[Scene], Iterable[Card]]
    reads: Parameters
    """Besides the baseline and the candidate. Cache keys and a snapshot's pages follow from these."""
    reads_live: Parameters = ()
    """What it reads too, but not for a snapshot."""
    offered: Callable[[Scene], bool] = lambda _: True
    parent: str = ""
    """The list that a page without a tab belongs to."""
    needs_launches: bool = True
    """Whether it has nothing to show when no launch of its run passes the filters."""
    narrows_in_browser: bool = False
    """Whether its page by launch serves a snapshot for any region, by dropping rows and points."""
    cached: bool = True
    """False if it shows anything of one visitor's but the runs that it names."""

    def parameters(self, *, offline: bool = False) -> Parameters:
        return (BASELINE, CANDIDATE, *self.reads, *(() if offline else self.reads_live))

    def confine(self, scene: Scene) -> Scene:
        """The scene in which only what this view declares can be read."""
        return replace(scene, state=scene.state.only(self.parameters(offline=scene.offline)))

    def run_names(self, state: State) -> list[str]:
        """The runs that it shows, the baseline first."""
        steps = state[STEPS] if STEPS in self.reads else ()
        return list(dict.fromkeys(filter(None, [state[BASELINE], state[CANDIDATE], *steps])))

    def cards(self, scene: Scene) -> list[Card]:
        scene = self.confine(scene)
        try:
            if self.needs_launches and scene.filtered.launches.empty:
                raise ReportError("No launch passes the filters. Remove one above, or choose another region.")
            return list(self.build(scene))
        except ReportError as error:
            problem = blocks.notice(str(error), "bad")
            return [Card("problem", "", lambda: [problem, self._resets(scene)])]

    def _resets(self, scene: Scene) -> Block | None:
        """A mistyped setting can take away the card that holds its input."""
        mistyped = [found for found in self.parameters(offline=scene.offline) if not scene.state.accepts(found)]
        resets = [blocks.action(f"Reset {parameter.name}", cleared(parameter)) for parameter in mistyped]
        return blocks.buttons(*resets) if resets else None
