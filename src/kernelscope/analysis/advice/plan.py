"""The run's floor, and what each finding adds once those above it are done."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.causes.launch_overhead import TINY_KERNEL_NS
from kernelscope.analysis.causes.reasoning.signals import FP32_OF_PEAK, TENSOR_OF_PEAK
from kernelscope.analysis.causes.reasoning.symptom import Checkup
from kernelscope.catalog.quantities import counted, format_quantity

_WORTH_A_SENTENCE, _MUCH_START_UP, _FAR_ABOVE_THE_FLOOR = 0.995, 0.2, 0.6


class Floor(NamedTuple):
    floor_ns: float
    """The kernels' time if each ran at its roof, with its operations and bytes as they are."""
    measured_share: float
    """Of the kernel time. The rest has no counters, and counts in full."""


def run_floor(run: Checkup) -> Floor:
    launches = run.launches
    arithmetic = [run.signal(TENSOR_OF_PEAK), run.signal(FP32_OF_PEAK).fillna(launches["fma_pipe_pct"] / 100)]
    arithmetic += [launches[f"{pipe}_pipe_pct"] / 100 for pipe in ("fp64", "fp16")]
    # Without the pipes, only an SM that is less busy than DRAM is known not to be the nearer roof.
    below_dram = launches["sm_pct"].where(launches["sm_pct"] <= launches["dram_pct"]) / 100
    computing = pd.concat(arithmetic, axis=1).max(axis=1).where(arithmetic[1].notna(), below_dram)
    share = pd.Series(np.maximum(computing, launches["dram_pct"] / 100)).clip(upper=1)
    time = launches["duration_ns"]
    if not (measured := time[share.notna()].sum()):
        return Floor(np.nan, 0.0)
    return Floor(float((time * share.fillna(1)).sum()), float(measured / time.sum()))


def planned_savings(steps: pd.DataFrame, findings: pd.DataFrame, launches: pd.DataFrame) -> pd.Series:
    """For `steps` in order. Each launch's time is claimed once: a later step gets only what it cuts beyond the others.

    `findings` has a row per launch and the `step` that it is part of. A step with none is of the whole run.
    """
    ordered = findings.assign(order=findings["step"].map(pd.Series(steps.index, steps["step"]))).dropna(subset="order")
    ordered = ordered.sort_values("order", kind="stable")
    claimed = ordered["estimated_cut"].fillna(0).groupby(ordered["launch"]).cummax()
    added = (claimed - claimed.groupby(ordered["launch"]).shift(fill_value=0)) * ordered["duration_ns"]
    planned = added.groupby(ordered["order"]).sum().reindex(steps.index).fillna(steps["estimated_saving_ns"])
    # Of all findings on the whole run, only this one is about the kernels' own time.
    tiny = added[ordered["launch"].map(launches["each_ns"]) < TINY_KERNEL_NS].sum()
    planned = planned.mask(steps["finding"] == "tiny_kernels", (planned - tiny).clip(lower=0))
    return planned.where(steps["estimated_saving_ns"].notna())


def plan_text(table: pd.DataFrame, steps: int) -> str:
    """What the first rows of `opportunities` would leave, and the floor."""
    facts, done = table.attrs, table.head(steps)
    done, floor, whole = done[done["planned_ns"] > 0], facts["floor_ns"], facts["whole_ns"]
    left = done["remaining_ns"].iloc[-1] if len(done) else whole
    sentences = []
    if left < _WORTH_A_SENTENCE * whole:
        these = "This step" if len(done) == 1 else f"These {len(done)} steps, with no time counted twice,"
        run = f"the time of the {facts['devices']} GPUs, summed," if facts["devices"] > 1 else "the run"
        sentences.append(f"{these} could take {run} from {_time(whole)} to {_time(left)}.")
    if facts["start_up_ns"] > _MUCH_START_UP * whole:
        sentences.append(f"{_time(facts['start_up_ns'])} of it is start-up or happens once, and is in no saving.")
    if floor > 0:
        unknown = 1 - facts["floor_share"]
        rest = f" ({unknown:.0%} of their time lacks the counters, and counts in full)" if unknown > 0.005 else ""
        beyond = "; these steps change the work, and so can go below that" if left < floor else ""
        sentences.append(f"At their roofs, the kernels' operations and bytes would take {_time(floor)}{rest}{beyond}.")
    if table.empty and floor < _FAR_ABOVE_THE_FLOOR * whole and not facts["devices"]:
        sentences.append(f"They take {_time(whole)}, for no reason that is known here.")
    return " ".join(sentences)


def _time(ns: float) -> str:
    return format_quantity(ns, "ns")


def saving_range(low_ns: float, high_ns: float) -> str:
    return f"between {_time(low_ns)} and {_time(high_ns)}"


def no_findings_text(table: pd.DataFrame) -> str:
    """For an empty table of findings or flags, which is good news only if everything was checked."""
    return "No finding, but not everything could be checked." if table.attrs["missing"] else "Nothing stands out."


def with_other_kernels(title: str, kernels: int) -> str:
    return f"{title} and {counted(kernels - 1, 'other kernel')}" if kernels > 1 else title
