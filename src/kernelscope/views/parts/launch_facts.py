"""The quick half of a kernel's page. It works from plain records, so that a snapshot can hold it for every launch."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kernelscope.analysis.counter_coverage import has_counters, record_command
from kernelscope.analysis.joining.doubts import durations_differ
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.kernel.measures import first_held, launch_measures
from kernelscope.analysis.kernel.occupancy import occupancy
from kernelscope.analysis.kernel.stall_shares import QUOTED
from kernelscope.analysis.kernel.stalls import complete_reasons, issue_rates, stalls
from kernelscope.catalog.comparison_metrics import INSTRUCTIONS, SM_CLOCK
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
from kernelscope.views.parameters import REASON, REVEAL
from kernelscope.views.parts.columns import cap_text
from kernelscope.views.payloads import Block, Fact

Record = dict[Any, Any]

_SHOWN_ABOVE = 0.005
_METRICS = {
    "sm_hz": SM_CLOCK,
    "active_warps": ("smsp__warps_active.avg.per_cycle_active",),
    "instructions": INSTRUCTIONS,
}
_STALL_COLUMNS = ["launch", "reason", "share", "cycles", "top", "basis"]
_ELAPSED = "Share of its peak throughput, over all of the launch's cycles"
_THROUGHPUTS = {
    "SM": ("sm_pct", _ELAPSED),
    "Memory": ("memory_pct", f"{_ELAPSED}: that of the busiest part of L1, L2 and DRAM"),
    "L1": ("l1_pct", f"{_ELAPSED}. ncu's L1/TEX Cache Throughput counts only those in which L1 is active."),
    "L2": ("l2_pct", _ELAPSED),
    "DRAM": ("dram_pct", _ELAPSED),
}


@dataclass(frozen=True)
class LaunchFacts:
    row: Record
    """Its columns of the launch table, `bottlenecks`, `occupancy` and `issue_rates`, and a few metrics."""
    stalls: list[Record]
    missing: Mapping[str, str]
    """By card, what the launches that were analysed together lack."""


def launch_facts(among: CachedProfile, thresholds: Thresholds) -> dict[int, LaunchFacts]:
    limits, caps = among.result(bottlenecks, by="launch", thresholds=thresholds), among.result(occupancy)
    found, measures = among.result(stalls, by="launch"), launch_measures(among.profile)
    values = metric_values(among.profile, [name for names in _METRICS.values() for name in names])
    parts = [
        among.launches.assign(counted=has_counters),
        limits.set_index("launch"),
        caps.set_index("launch").rename(columns={"missing": "occupancy_missing"}),
        among.result(issue_rates).set_index("launch"),
        measures[["active_threads", "dram_bytes", "counted_ns"]],
        pd.DataFrame({column: first_held(values, names) for column, names in _METRICS.items()}),
        (~complete_reasons(found)).rename("stalls_lacking"),
    ]
    rows = pd.concat(parts, axis=1)
    reasons: dict[int, list[Record]] = {}
    for stall in found.loc[found["share"] >= _SHOWN_ABOVE, _STALL_COLUMNS].to_dict("records"):
        reasons.setdefault(stall["launch"], []).append(stall)
    results = {"throughput": limits, "occupancy": caps, "stalls": found}
    missing = {card: result.attrs["missing"] for card, result in results.items()}
    return {
        row["launch"]: LaunchFacts(row, reasons.get(row["launch"], []), missing)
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
        return blocks.advice("ncu did not record this kernel at this launch shape.", command)
    whose = "this launch" if row[COUNTERS_FROM] == "launch" else "another launch of this kernel"
    each = format_quantity(row[REPLAYED_NS] / row["invocations"], "ns")
    text = f"The time is the trace's. Counters and rates are from ncu's replay of {whose}, which took {each}."
    if durations_differ(launch).all():
        return blocks.notice(
            f"{text} That is far from the trace's time, so they may describe other conditions.", "warn"
        )
    return blocks.notice(text, "plain")


def configuration(facts: LaunchFacts) -> Iterator[Block | None]:
    row, capability = facts.row, _text(facts.row, "compute_capability")
    device = _text(row, "device_name") or (capability and f"CC {capability}")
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
    dram_rate = row["dram_bytes"] * 1e9 / row["counted_ns"] if row["counted_ns"] else None
    yield blocks.facts(
        [
            *(fact(label, row[column], "%", help=help) for label, (column, help) in _THROUGHPUTS.items()),
            fact("DRAM rate", dram_rate, "byte/s"),
            fact("SM clock", row["sm_hz"], "hz"),
        ]
    )
    yield _lacking(facts, "throughput") if _text(row, "missing") else None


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
    yield _lacking(facts, "occupancy") if _text(row, "occupancy_missing") else None


def scheduler(facts: LaunchFacts) -> Iterator[Block | None]:
    row = facts.row
    yield blocks.facts(
        [
            fact("No eligible", row["no_eligible"], "share", help="Cycles in which a scheduler had nothing to issue"),
            fact("IPC", row["ipc"], help="Instructions per active cycle and SM"),
            fact("Active warps", row["active_warps"], help="Per scheduler"),
            fact("Eligible warps", row["eligible_warps"], help="Per scheduler"),
            fact("Cycles per instruction", row["warp_cycles"], help="Warp cycles per issued instruction"),
            fact("Threads per warp", row["active_threads"]),
            fact("Instructions", row["instructions"]),
        ]
    )


def stall_facts(facts: LaunchFacts, *, linked: bool) -> Iterator[Block | None]:
    """With `linked`, a click on a reason narrows the source lines to its samples."""
    if not facts.stalls:
        yield _lacking(facts, "stalls", "No stall reasons were recorded for this launch.")
        return
    yield blocks.facts(_stall_fact(stall, linked) for stall in facts.stalls)
    for reason in (REASONS[stall["reason"]] for stall in facts.stalls if stall["top"]):
        yield blocks.notice(f"{reason.label}: {reason.explanation} {reason.remedy}", "plain")
    if facts.stalls[0]["basis"] == QUOTED:
        yield _lacking(facts, "stalls", "These are only the reasons that NVIDIA's rules quote.")
    elif facts.row["stalls_lacking"]:
        yield _lacking(facts, "stalls")


def _lacking(facts: LaunchFacts, card: str, instead: str = "") -> Block | None:
    return blocks.missing(facts.missing[card], instead=instead, full_set=True)


def _stall_fact(stall: Record, linked: bool) -> Fact:
    key, reason = stall["reason"], REASONS[stall["reason"]]
    help = f"{reason.explanation}\n{format_quantity(stall['cycles'])} cycles per instruction, from {stall['basis']}"
    go = REASON.to(key) | REVEAL.to("source") if linked else None
    return fact(reason.label, stall["share"], "share", help=help, colour=STALL_COLOURS[key], go=go)


def _text(row: Record, column: str) -> str | None:
    return None if pd.isna(row[column]) else str(row[column])
