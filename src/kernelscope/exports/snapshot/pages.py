"""Builds as many of a snapshot's pages as fit, and says which had to be left out."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from kernelscope.exports.snapshot.content import Content, Stored
from kernelscope.exports.snapshot.held_scene import HeldScene
from kernelscope.exports.snapshot.sides import held_side, is_listed
from kernelscope.exports.snapshot.store import Store
from kernelscope.exports.snapshot.wanted import Batch, Wanted, WantedPage
from kernelscope.model.profile import launch_source
from kernelscope.views.pages import settled
from kernelscope.views.parameters import BASELINE, BY, CANDIDATE, KERNEL, LAUNCH, MATCHES, VIEW_NAME
from kernelscope.views.runs import LoadedRuns, Progress
from kernelscope.views.screens import VIEWS, all_parameters
from kernelscope.views.state import Parameters, State, cleared
from kernelscope.views.view import View

# With Bokeh and in base 64, this makes a file of under 6 MB.
DATA_BYTES = 3_000_000


def page_parameters(view: View) -> Parameters:
    """Those that tell its pages apart. Every other one has the same value throughout a snapshot."""
    return _varied(view.parameters(offline=True))


@dataclass
class PageCollector:
    runs: LoadedRuns
    start: State
    source_text: bool
    store: Store = field(default_factory=Store)
    pages: dict[tuple[str, ...], Stored] = field(default_factory=dict)

    def content(self, progress: Progress | None) -> Content:
        opening = _opening(HeldScene(self.runs, self.start, source_text=self.source_text))
        self.start = opening.state
        wanted = Wanted(opening.but(cleared(VIEW_NAME, KERNEL, *_varied(all_parameters()))), opening.side)
        with ThreadPoolExecutor(max_workers=1) as ahead:
            _read_sources(wanted, ahead)
            omissions = list(self._add_all(list(wanted.batches(opening)), progress))
        return Content(
            start=self.start.query(),
            fixed=BASELINE.to(self.start[BASELINE]) | CANDIDATE.to(self.start[CANDIDATE]),
            fields={name: [parameter.name for parameter in page_parameters(view)] for name, view in VIEWS.items()},
            variants=[parameter.name for parameter in all_parameters() if parameter.in_snapshot == "variant"],
            pages=list(self.pages.items()),
            pairs=wanted.pairs,
            sides={side: held_side(scene, self.store, wanted.launches[side]) for side, scene in wanted.sides.items()},
            notices=[],
            omissions=list(dict.fromkeys(filter(None, [*omissions, *map(_unlisted, wanted.sides.values())]))),
        )

    def _add_all(self, batches: list[Batch], progress: Progress | None) -> Iterator[str]:
        """Yields what each batch had to leave out. The first is held whatever its size."""
        for number, batch in enumerate(batches):
            added = 0
            for page in batch.pages:
                if number and self.store.compressed_bytes > DATA_BYTES:
                    break
                if progress:
                    progress("Writing the snapshot…", (number + added / len(batch.pages)) / len(batches))
                self._add(page)
                added += 1
            yield batch.shortfall(added)

    def _add(self, page: WantedPage) -> None:
        view = VIEWS[page.state[VIEW_NAME]]
        key = (view.name, *map(page.state.text, page_parameters(view)))
        if key not in self.pages:
            self.pages[key] = self.store.share([card.payload(card.blocks()) for card in page.cards()])


def _opening(scene: HeldScene) -> HeldScene:
    state = settled(scene)[0].state.but({MATCHES.name: scene.state.text(MATCHES)})  # they were applied before the cut
    view = VIEWS[state[VIEW_NAME]]
    if LAUNCH in view.reads and state[LAUNCH] is None:
        state = state.but(VIEW_NAME.to(view.parent))
    # Only the comparison is held by region. Elsewhere a snapshot narrows to one instead.
    return replace(scene, state=state.but(cleared(BY)) if state[BY] == "region" and view.name != "compare" else state)


def _read_sources(wanted: Wanted, ahead: ThreadPoolExecutor) -> None:
    """A child process reads each, while the other pages are built. The kernel's page reports any failure."""
    for side, scene in wanted.sides.items():
        for launch in wanted.with_full_pages(side):
            ahead.submit(launch_source, scene.run.whole.profile, launch)


def _unlisted(scene: HeldScene) -> str:
    whose, count = f"The {scene.side}'s" if scene.comparing else "The", len(scene.run.whole.launches)
    return "" if is_listed(scene) else f"{whose} {count:,} launches are not listed one by one, so no span narrows them."


def _varied(parameters: Parameters) -> Parameters:
    return tuple(parameter for parameter in parameters if parameter.in_snapshot in ("page", "variant"))
