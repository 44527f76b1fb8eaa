"""Two traces by the clock on the wall: the verdict, the parts of the difference, and its causes."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from kernelscope.analysis.causes import RUN_CAUSES
from kernelscope.analysis.comparison.noise import verdicts
from kernelscope.analysis.timeline.totals import RunTotals, run_totals
from kernelscope.analysis.timeline.tracks import PARTS
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile

KERNEL_TIME, ELAPSED_TIME = TIMES = ("kernel", "elapsed")
WHOLE_RUN_PAIR = -1
"""The `pair` of a cause that lies between the kernels."""
NEEDS_TRACES = (
    "elapsed time needs a trace on both sides: ncu replays each launch alone, and a summary holds only totals. "
    "Record with nsys profile --trace cuda,nvtx or the PyTorch profiler"
)

_LEAST_CHANGE = 0.01
_MOVED = 1.04


class Bar(NamedTuple):
    title: str
    causes: tuple[str, ...]


BARS = {
    "overlap_ns": Bar("Overlap of kernels", ("overlap",)),
    "exposed_communication_ns": Bar(PARTS["exposed_communication_ns"], ()),
    "exposed_transfer_ns": Bar(PARTS["exposed_transfer_ns"], ("transfers", "overlap")),
    "idle_ns": Bar("Idle time", ("launch_overhead", "host_wait")),
}
"""What a waterfall needs beside the kernels to add up to the elapsed time."""


@dataclass(frozen=True)
class Elapsed:
    before: RunTotals
    after: RunTotals

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.before.elapsed_ns + self.after.elapsed_ns)

    @property
    def per_gpu(self) -> bool:
        """Whether the parts are means over several GPUs, where the times of pairs are sums."""
        return min(self.before.weight, self.after.weight) < 1

    def total(self, threshold: float) -> pd.Series:
        return _judged([self.before.elapsed_ns], [self.after.elapsed_ns], threshold).iloc[0].rename(None)

    def parts(self, threshold: float) -> pd.DataFrame:
        before, after = ([getattr(side, part) for part in PARTS] for side in (self.before, self.after))
        table = _judged(before, after, threshold)
        table.insert(0, "part", pd.Series(list(PARTS.values()), dtype=TEXT))
        return table

    def weighted(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The pairs' times as means over the GPUs."""
        before, after = pairs["baseline_ns"] * self.before.weight, pairs["candidate_ns"] * self.after.weight
        return pairs.assign(baseline_ns=before, candidate_ns=after, delta_ns=after - before)

    def bars(self, kernels: pd.DataFrame, threshold: float) -> pd.DataFrame:
        """The rest of each side's elapsed time, beside these `weighted` pairs. Overlap is a negative time."""

        def times(side: RunTotals, kernels_ns: float) -> list[float]:
            figures = side._asdict() | {"overlap_ns": side.compute_ns - kernels_ns}
            return [figures[key] for key in BARS]

        before, after = (
            times(self.before, kernels["baseline_ns"].sum()),
            times(self.after, kernels["candidate_ns"].sum()),
        )
        table = _judged(before, after, threshold).assign(step=[bar.title for bar in BARS.values()], kind="change")
        overlap = table.iloc[:1]
        table.loc[:0, "verdict"] = verdicts(-overlap["candidate_ns"], -overlap["baseline_ns"], threshold)
        table.loc[:0, "speedup"] = math.nan
        present = (table[["baseline_ns", "candidate_ns"]].abs() >= 1).any(axis=1)
        return table.assign(pairs=pd.Series([()] * len(table), dtype=object))[present]

    def explanation(self, threshold: float) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Rows for the tables of causes and of evidence. A cause must move the elapsed time by `threshold` at least."""
        least = max(threshold, _LEAST_CHANGE) * min(self.before.elapsed_ns, self.after.elapsed_ns)
        whole = self.after.elapsed_ns - self.before.elapsed_ns
        changes = {key: cause.change(self.before, self.after) for key, cause in RUN_CAUSES.items() if self.is_known}
        notable = [key for key, change in changes.items() if abs(change) > least]
        causes: list[dict[str, Any]] = []
        evidence: list[dict[str, Any]] = []
        for priority, key in enumerate(sorted(notable, key=lambda key: (changes[key] * whole < 0, -abs(changes[key])))):
            rows = self._evidence(key)
            evidence += rows
            sized = {"share": abs(changes[key]) / max(abs(whole), abs(changes[key])), "accounts_for_ns": changes[key]}
            words = {"resource": "", "consequence_of": "", "confidence": "measured", "missing": ""}
            causes.append({**rows[0], "priority": priority + 1, **sized, **words})
        return causes, evidence

    def _evidence(self, cause: str) -> list[dict[str, Any]]:
        """The cause's first figure, and its others as far as they moved."""
        rows = []
        for position, (metric, label, unit, value) in enumerate(RUN_CAUSES[cause].evidence):
            old, new, label = value(self.before), value(self.after), label + ", per GPU" * self.per_gpu
            if not position or old > _MOVED * new or new > _MOVED * old:
                figure = {"metric": metric, "label": label, "unit": unit, "baseline_value": old, "candidate_value": new}
                rows.append({"pair": WHOLE_RUN_PAIR, "cause": cause, **figure})
        return rows


def elapsed_of(baseline: Profile, candidate: Profile, scale: float) -> Elapsed | None:
    """None unless both sides are traces. `scale` brings the candidate to the baseline's launch counts."""
    before, after = run_totals(baseline), run_totals(candidate)
    if before is None or after is None:
        return None
    return Elapsed(before, after.scaled(scale)._replace(weight=after.weight))


def for_time(elapsed: Elapsed | None, time: str) -> Elapsed | None:
    """What a `time=` argument asks for: None for kernel time."""
    if time not in TIMES:
        raise ReportError(f"time must be kernel or elapsed, not {time!r}")
    if time == ELAPSED_TIME and elapsed is None:
        raise ReportError(NEEDS_TRACES)
    return elapsed if time == ELAPSED_TIME else None


def _judged(before: list[float], after: list[float], threshold: float) -> pd.DataFrame:
    old, new = pd.Series(before, dtype=float), pd.Series(after, dtype=float)
    columns = {"baseline_ns": old, "candidate_ns": new, "delta_ns": new - old, "speedup": old / new.where(new != 0)}
    return pd.DataFrame({**columns, "verdict": verdicts(old, new, threshold)})
