"""A state together with the launches that it stands for. Every view is a function of a Scene."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from kernelscope.errors import ReportError
from kernelscope.views.memo import Memo
from kernelscope.views.runs import Run, Runs, Selection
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

    @cached_property
    def baseline(self) -> Run:
        return self.runs.open(self.state.baseline)

    @cached_property
    def candidate(self) -> Run:
        return self.runs.open(self.state.candidate)

    @property
    def comparing(self) -> bool:
        return bool(self.state.candidate)

    @property
    def side(self) -> str:
        return "candidate" if self.comparing and self.state.side == "candidate" else "baseline"

    @property
    def run(self) -> Run:
        """The run that views of one run show."""
        return self.candidate if self.side == "candidate" else self.baseline

    @cached_property
    def selection(self) -> Selection:
        return self.run.narrowed(self.state)

    @property
    def memo(self) -> Memo:
        """For results that depend on the state. Those that involve an upload go when its visitor does."""
        runs = [self.baseline, *(self.runs.open(name) for name in self.state.run_names()[1:])]
        return next((run for run in runs if run.private), self.baseline).memo

    def option(self, field: str, options: Collection[str]) -> str:
        """The state's `field` if it is among `options`, or else the first of them."""
        value = getattr(self.state, field)
        return value if value in options else next(iter(options), "")

    def number(self, field: str, default: float, *, low: float, high: float) -> float:
        typed = getattr(self.state, field)
        try:
            value = float(typed.removesuffix("%") or default)
        except ValueError:
            value = float("nan")
        if not low <= value <= high:
            raise ReportError(f"{field} must be a number from {low:g} to {high:g}, not {typed!r}")
        return value
