"""The slow side against the fast one: which resources the slow side's time depends on, and how their work changed.

A cause is a factor by which the slow side asks more of a resource for the same result. What removing it can save is
given by Amdahl's law: the share of the time that depends on that resource, times 1 - 1/factor.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kernelscope.analysis.comparison.causes.signals import Signals

MEMORY_LEVELS = ("dram", "l2", "l1")
_GPU_WIDE = ("dram", "l2", "atomic")
_SATURATED = 0.7
_SMALLEST_FACTOR = 1.04
_TIMER_NS = 500


class Estimate(NamedTuple):
    """The share of the slow side's time that a cause can account for, and the resource through which it does."""

    saving: float = 0.0
    resource: str = ""
    inferred: bool = False
    """True if the counters for this cause are missing, and it was worked out from how busy the units are."""


def known(*values: float) -> float:
    """The first value that is not NaN."""
    return next((value for value in values if not math.isnan(value)), math.nan)


def least(*values: float) -> float:
    """The smallest, where the first must be known and the others are bounds that may not be."""
    return math.nan if math.isnan(values[0]) else min(value for value in values if not math.isnan(value))


def most(*values: float) -> float:
    return max((value for value in values if not math.isnan(value)), default=math.nan)


def over(top: float, bottom: float) -> float:
    """A quotient in which 0 over 0 is no change."""
    if bottom == 0:
        return math.inf if top > 0 else 1.0 if top == 0 else math.nan
    return top / bottom


def growth(factor: float) -> float:
    """A factor that can be divided out of another: 1 if it is unknown or points the other way."""
    return min(factor, 1e9) if factor > 1 else 1.0


def amdahl(exposure: float, factor: float, resource: str, *, inferred: bool = False) -> Estimate:
    if not (factor > _SMALLEST_FACTOR and exposure > 0):
        return Estimate()
    return Estimate(min(exposure, 1) * (1 - 1 / factor), resource, inferred)


@dataclass(frozen=True)
class Contrast:
    slow: Signals
    fast: Signals
    same_kernels: bool

    @property
    def speedup(self) -> float:
        return over(self.slow.time_ns, self.fast.time_ns)

    @property
    def gap(self) -> float:
        """The share of the slow side's time that the fast side saves."""
        return 1 - 1 / self.speedup

    def ratio(self, signal: str) -> float:
        """Slow over fast."""
        return over(getattr(self.slow, signal), getattr(self.fast, signal))

    def capacity_gain(self, resource: str) -> float:
        """How much more of the resource the fast side's GPU has, at its clocks."""
        if resource == "dram":
            same_memory = self.slow.device == self.fast.device
            loss = known(self.ratio("dram_clock") if same_memory else self.ratio("dram_peak"), 1)
        else:
            loss = known(self.ratio("sm_clock"), 1) * known(self.ratio("sm_count"), 1)
        # A clock is cycles over time, and the two are not measured over quite the same interval.
        return 1.0 if abs(loss - 1) < min(over(_TIMER_NS, self.fast.time_ns), 0.2) else over(1, loss)

    def work_ratio(self, resource: str) -> float:
        """How much more the slow side asks of a resource. Unlike utilisation, this does not move with the time."""
        return over(self.ratio(resource) * self.speedup, self.capacity_gain(resource))

    @cached_property
    def utilisation_gain(self) -> float:
        """How much busier the fast side keeps its busiest resource: all that more concurrency can have gained."""
        before, after = (most(side.dram, side.l2, side.l1, side.sm, side.execution) for side in (self.slow, self.fast))
        return over(after, before)

    def load(self, resource: str) -> float:
        """The slow side's utilisation. An SM's units are judged while that SM has work."""
        busy = getattr(self.slow, resource)
        return busy if resource in _GPU_WIDE else min(over(busy, known(self.slow.sm_active, 1)), 1)

    @cached_property
    def limiter(self) -> str:
        """The slow side's busiest resource, or `latency` if none is near its peak. Empty if unknown."""
        loads = {name: self.load(name) for name in (*MEMORY_LEVELS, "execution", "sm")}
        if math.isnan(top := most(*loads.values())):
            return ""
        return "latency" if top < 0.6 else next(name for name, load in loads.items() if load >= 0.98 * top)

    def pressure(self, resource: str) -> float:
        """1 for the resource that limits the slow side. It falls off quickly for those with room to spare."""
        top = most(*(self.load(name) for name in (*MEMORY_LEVELS, "execution", "sm")))
        # With no stalls to say what an unsaturated kernel waits for, its busiest unit is the best guess.
        floor = 0 if math.isnan(self.slow.memory_stalls) else _SATURATED
        return least(over(self.load(resource), most(top, floor)) ** 2, 1)

    def waiting(self, stalls: str) -> float:
        """The share of the slow side's warp time. Warps at a barrier wait for whatever holds up the others."""
        return least(over(getattr(self.slow, stalls), 1 - min(known(self.slow.barrier_stalls, 0), 0.99)), 1)

    def exposure(self, resource: str) -> float:
        """The share of the slow side's time that depends on a resource, by its throughput or by waiting for it."""
        if resource == "execution":
            waits = self.waiting("execution_stalls") + known(self.waiting("shared_stalls"), 0) * self._special_share
            if math.isnan(self.slow.xu) and self.load("l1") < self.load("sm") / 2:
                waits = most(waits, self.pressure("sm"))  # a pipe that the report does not name
        else:
            among = over(self.load(resource), most(*map(self.load, MEMORY_LEVELS)))
            waits = self.waiting("memory_stalls") * known(among, 1)
        exposure = most(self.pressure(resource), waits)
        # A hand-picked list of counters may say nothing about where the time goes.
        return 0.5 if math.isnan(exposure) else exposure

    def through_memory(self, factor: float, *, inferred: bool = False) -> Estimate:
        """The best saving at any level of memory whose work fell, if a cause inflates traffic by `factor`."""
        return max(
            amdahl(self.exposure(level), least(factor, self.work_ratio(level)), level, inferred=inferred)
            for level in MEMORY_LEVELS
        )

    def in_l1(self, wavefronts: float) -> Estimate:
        """What it saves to rid L1 of this many shared-memory wavefronts. An SM serves one in each cycle."""
        slow = self.slow
        busy = slow.l1 * slow.time_ns * 1e-9 * slow.sm_clock * slow.sm_count
        of_shared = known(over(wavefronts, slow.shared_wavefronts), 0)
        by_throughput = self.exposure("l1") * least(known(over(wavefronts, busy), of_shared), 1)
        saving = most(by_throughput, self.waiting("shared_stalls") * min(of_shared, 1))
        return Estimate(saving, "shared_memory") if wavefronts > 0 and saving > 0 else Estimate()

    @property
    def _special_share(self) -> float:
        """Special functions wait on the same scoreboard as shared memory."""
        return known(over(self.slow.xu, self.slow.xu + known(self.slow.l1, 0)), 0)
