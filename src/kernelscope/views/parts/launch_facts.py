"""The quick half of a kernel's page. It works from plain records, so that a snapshot can hold it for every launch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kernelscope.analysis.counter_coverage import has_counters, record_command
from kernelscope.analysis.joining.doubts import durations_differ
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.kernel.occupancy import occupancy
from kernelscope.analysis.kernel.stalls import stalls
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.model.profile import metric_values
from kernelscope.model.schema import COUNTERS_FROM, REPLAYED_NS
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.views import blocks
from kernelscope.views.blocks import fact
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import REASON
from kernelscope.views.parts.columns import cap_text
from kernelscope.views.payloads import Block, Fact

Record = dict[Any, Any]

_SHOWN_ABOVE = 0.005
_METRICS = {
    "sm_hz": "gpc__cycles_elapsed.avg.per_second",
    "dram_bytes_per_s": "dram__bytes.sum.per_second",
    "active_warps": "smsp__warps_active.avg.per_cycle_active",
    "active_threads": "smsp__thread_inst_executed_per_inst_executed.ratio",
    "instructions": "smsp__inst_executed.sum",
}


@dataclass(frozen=True)
class LaunchFacts:
    row: Record
    """Its columns of the launch table, `bottlenecks` and `occupancy`, and a few metrics."""
    stalls: list[Record]
    stalls_missing: str


def launch_facts(among: CachedProfile, thresholds: Thresholds) -> dict[int, LaunchFacts]:
    parts = [
        among.launches.assign(counted=has_counters),
        among.result(bottlenecks, by="launch", thresholds=thresholds).set_index("launch"),
        among.result(occupancy).set_index("launch").rename(columns={"missing": "occupancy_missing"}),
        metric_values(among.profile, list(_METRICS.values())).set_axis(list(_METRICS), axis=1),
    ]
    rows = pd.concat(parts, axis=1)
    found = among.result(stalls, by="launch")
    columns = [
        "launch",
        "reason",
        "share",
        "cycles",
        "top",
        "basis",
        "ipc",
        "eligible_warps",
        "no_eligible",
        "warp_cycles",
    ]
    reasons: dict[int, list[Record]] = {}
    for stall in found.loc[found["share"] >= _SHOWN_ABOVE, columns].to_dict("records"):
        reasons.setdefault(stall["launch"], []).append(stall)
    return {
        row["launch"]: LaunchFacts(row, reasons.get(row["launch"], []), found.attrs["missing"])
        for row in rows.loc[:, ~rows.columns.duplicated()].to_dict("records")
    }


def headline(facts: LaunchFacts) -> Block:
    row = facts.row
    top = next((stall for stall in facts.stalls if stall["top"]), None)
    repeats = f"all {row['invocations']:,} launches" if row["invocations"] > 1 else row["region"]
    stall = top and blocks.stat(
        "Top stall",
        REASONS[top["reason"]].label,
        f"{top['share']:.0%} of warp cycles",
        colour=STALL_COLOURS[top["reason"]],
    )
    evidence = _text(row, "evidence") or ""
    return blocks.stats(
        blocks.stat("Time", "Failed" if row["failed"] else format_quantity(row["duration_ns"], "ns"), repeats),
        blocks.stat(
            "Limiter", LIMITER_LABELS[row["limiter"]], evidence, colour=LIMITER_COLOURS[row["limiter"]], help=evidence
        ),
        stall or None,
    )


def origin_of_counters(facts: LaunchFacts) -> Block | None:
    """Only a joined launch has anything to say."""
    if COUNTERS_FROM not in facts.row:
        return None
    row, launch = facts.row, pd.DataFrame([facts.row])
    if not row["counted"]:
        command = record_command([row["function"]])
        return blocks.notice(f"ncu did not record this kernel at this launch shape. To record it: {command}")
    whose = "this launch" if row[COUNTERS_FROM] == "launch" else "another launch of this kernel"
    each = format_quantity(row[REPLAYED_NS] / row["invocations"], "ns")
    text = f"The time is the trace's. Counters and rates are from ncu's replay of {whose}, which took {each}."
    if durations_differ(launch).all():
        return blocks.notice(
            f"{text} That is far from the trace's time, so they may describe other conditions.", "warn"
        )
    return blocks.notice(text, "plain")


def configuration(facts: LaunchFacts) -> Iterator[Block | None]:
    row, device = facts.row, _text(facts.row, "device_name")
    yield blocks.facts(
        [
            fact("Grid", _text(row, "grid")),
            fact("Block", _text(row, "block")),
            fact("Registers per thread", row["registers_per_thread"]),
            fact("Shared per block", row["shared_bytes_per_block"], "byte"),
            fact("Waves per SM", row["waves"]),
            fact("Stream", _text(row, "stream")),
            fact("Device", device and device.removeprefix("NVIDIA ")),
        ]
    )


def throughput(facts: LaunchFacts) -> Iterator[Block | None]:
    row = facts.row
    parts = {"SM": "sm_pct", "Memory": "memory_pct", "L1": "l1_pct", "L2": "l2_pct", "DRAM": "dram_pct"}
    yield blocks.facts(
        [
            *(fact(label, row[column], "%", help="Share of its peak throughput") for label, column in parts.items()),
            fact("DRAM rate", row["dram_bytes_per_s"], "byte/s"),
            fact("SM clock", row["sm_hz"], "hz"),
        ]
    )
    yield blocks.notice(_text(row, "missing") or "")


def occupancy_facts(facts: LaunchFacts) -> Iterator[Block | None]:
    row = facts.row
    limits = {"registers": "limit_registers", "shared mem.": "limit_shared_memory", "warp slots": "limit_warps"}
    yield blocks.facts(
        [
            fact("Achieved", row["achieved_pct"], "%"),
            fact("Theoretical", row["theoretical_pct"], "%"),
            fact("Capped by", cap_text(_text(row, "capped_by") or "unknown")),
            *(
                fact(f"Blocks by {name}", row[column], help="Blocks per SM that it allows")
                for name, column in limits.items()
            ),
        ]
    )
    yield blocks.notice(_text(row, "advice") or "", "plain")
    yield blocks.notice(_text(row, "occupancy_missing") or "")


def scheduler(facts: LaunchFacts) -> Iterator[Block | None]:
    rates, row = facts.stalls[0] if facts.stalls else {}, facts.row
    yield blocks.facts(
        [
            fact(
                "No eligible",
                rates.get("no_eligible"),
                "share",
                help="Cycles in which a scheduler had nothing to issue",
            ),
            fact("IPC", rates.get("ipc"), help="Instructions per active cycle and SM"),
            fact("Active warps", row["active_warps"], help="Per scheduler"),
            fact("Eligible warps", rates.get("eligible_warps"), help="Per scheduler"),
            fact("Cycles per instruction", rates.get("warp_cycles"), help="Warp cycles per issued instruction"),
            fact("Threads per warp", row["active_threads"]),
            fact("Instructions", row["instructions"]),
        ]
    )


def stall_facts(facts: LaunchFacts, *, linked: bool) -> Iterator[Block | None]:
    """With `linked`, a click on a reason narrows the source lines to its samples."""
    if not facts.stalls:
        yield blocks.notice(facts.stalls_missing or "This launch has no stall data.")
        return
    yield blocks.facts(_stall_fact(stall, linked) for stall in facts.stalls)
    for reason in (REASONS[stall["reason"]] for stall in facts.stalls if stall["top"]):
        yield blocks.notice(f"{reason.label}: {reason.explanation} {reason.remedy}", "plain")


def _stall_fact(stall: Record, linked: bool) -> Fact:
    key, reason = stall["reason"], REASONS[stall["reason"]]
    help = f"{reason.explanation}\n{format_quantity(stall['cycles'])} cycles per instruction, from {stall['basis']}"
    go = REASON.to(key) if linked else None
    return fact(reason.label, stall["share"], "share", help=help, colour=STALL_COLOURS[key], go=go)


def _text(row: Record, column: str) -> str | None:
    return None if pd.isna(row[column]) else str(row[column])
