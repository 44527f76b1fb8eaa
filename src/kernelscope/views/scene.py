"""A state together with the launches that it stands for. Every view is a function of a Scene."""

from dataclasses import dataclass
from functools import cached_property

from kernelscope.views.cache import ResultCache
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import BASELINE, CANDIDATE, SIDE, SIDES
from kernelscope.views.runs import Run, Runs, common_cache
from kernelscope.views.state import State


@dataclass(frozen=True)
class Scene:
    runs: Runs
    state: State
    offline: bool = False
    """Whether it is for a snapshot, where inputs that need Python are left out."""
    source_text: bool = True
    brief: bool = False
    """Whether to leave out the costly cards, as a snapshot does for all but its main kernels and pairs."""
    alongside: tuple[int, ...] = ()
    """Launches whose pages are built too, of distinct kernels unless `brief`. They are cheaper to analyse together."""

    @cached_property
    def baseline(self) -> Run:
        return self.runs.open(self.state[BASELINE])

    @cached_property
    def candidate(self) -> Run:
        return self.runs.open(self.state[CANDIDATE])

    @property
    def comparing(self) -> bool:
        return bool(self.state[CANDIDATE])

    @property
    def compared(self) -> tuple[Run, ...]:
        """The baseline, and the candidate if there is one."""
        return (self.baseline, self.candidate) if self.comparing else (self.baseline,)

    @property
    def sides(self) -> tuple[str, ...]:
        """Those of `compared`."""
        return SIDES if self.comparing else SIDES[:1]

    @property
    def side(self) -> str:
        side = self.state[SIDE]
        return side if self.comparing else "baseline"

    @property
    def run(self) -> Run:
        """The run that views of one run show."""
        return self.of_side(self.side)

    @property
    def other_side(self) -> str:
        return "baseline" if self.side == "candidate" else "candidate"

    @property
    def other_run(self) -> Run:
        """Of a comparison."""
        return self.of_side(self.other_side)

    @cached_property
    def filtered(self) -> CachedProfile:
        """The launches of `run` that pass the name filters, and lie in the chosen region and span."""
        return self.filtered_of(self.side)

    def of_side(self, side: str) -> Run:
        return self.candidate if side == "candidate" else self.baseline

    def name_of(self, side: str) -> str:
        return self.state[CANDIDATE if side == "candidate" else BASELINE]

    def filtered_of(self, side: str) -> CachedProfile:
        return self.of_side(side).filtered(self.state, side)

    @property
    def cache(self) -> ResultCache:
        return common_cache(self.compared)
