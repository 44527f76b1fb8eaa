"""The causes of all changed pairs, and the figures behind them, as tables."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.causes.compute_rules import operand_bits
from kernelscope.analysis.comparison.causes.contrast import MEMORY_LEVELS, Contrast, known, over
from kernelscope.analysis.comparison.causes.ranking import Finding, rank
from kernelscope.analysis.comparison.causes.signals import Signals, signal_tables
from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog import limiter_metrics as limiters
from kernelscope.catalog.causes import CAUSES
from kernelscope.model.dtypes import TEXT
from kernelscope.model.names import canonical_name
from kernelscope.model.schema import conform

_FIGURE = {"metric": TEXT, "label": TEXT, "unit": TEXT, "baseline_value": "float64", "candidate_value": "float64"}
_EVIDENCE = {"pair": "int64", "cause": TEXT, **_FIGURE}
_CAUSES = {
    **{"pair": "int64", "priority": "int64", "cause": TEXT, "share": "float64", "accounts_for_ns": "float64"},
    **_FIGURE,
    **dict.fromkeys(["resource", "consequence_of", "confidence", "missing"], TEXT),
}
_FIGURE_METRICS = list({name: None for cause in CAUSES.values() for one in cause.figures for name in one.metrics})
_ESSENTIAL = {
    "sm": limiters.SM,
    "theoretical": limiters.THEORETICAL_OCCUPANCY,
    "thread_instructions": limiters.ACTIVE_THREADS,
    "memory_stalls": "smsp__average_warps_issue_stalled_*",
    "sector_waste": names.EXCESS_SECTORS,
    "excess_wavefronts": names.EXCESS_WAVEFRONTS,
    "requests": names.LOAD_REQUESTS,
    "local_sectors": limiters.LOCAL_LOAD_SECTORS,
    "atomic_sectors": names.ATOMIC_SECTORS[0],
}
_CHANGED = ("faster", "slower")
_MOVED = 1.04
_SAME_WORK = 1.3

Row = dict[str, Any]


class _Side:
    """One side's signals and figures, for the pairs that changed."""

    def __init__(self, side: SideAverages) -> None:
        counts, rates = signal_tables(side)
        self._rounds = side.rounds.tolist()
        self._counts: dict[Any, Any] = counts.to_dict("index")
        self._rates: dict[Any, Any] = rates.to_dict("index")
        self._metrics = side.metrics_named(_FIGURE_METRICS).to_dict("index")
        launches = side.launches.merge(side.profile.launches[["launch", "device_name"]], on="launch")
        launches["each_ns"] = launches["duration_ns"] / launches["invocations"]
        self._launches: dict[int, list[tuple[str, float, int, str]]] = {}
        columns = (launches[name].tolist() for name in ("pair", "kernel", "each_ns", "invocations"))
        for pair, *launch in zip(*columns, launches["device_name"].fillna("").tolist(), strict=True):
            self._launches.setdefault(pair, []).append(tuple(launch))

    def rounds(self, pair: int) -> float:
        return self._rounds[pair]

    def signals(self, pair: int, *, whole: bool) -> Signals:
        """For one round or, if `whole`, for all of them together."""
        launches, rounds = self._launches[pair], self._rounds[pair]
        counts = {name: value * (rounds if whole else 1) for name, value in self._counts[pair].items()}
        times = sorted((time for _, time, count, _ in launches for _ in range(min(count, 10_000))), reverse=True)
        return Signals(
            device=launches[0][3],
            launch_times=tuple(times[:: 1 if whole else int(rounds)]),
            kernels=len({launch[0] for launch in launches}),
            **counts,
            **self._rates[pair],
        )

    def figures(self, pair: int, signals: Signals) -> dict[Any, Any]:
        busy = {
            f"{level}_busy_ns": getattr(signals, level) * signals.time_ns
            for level in (*MEMORY_LEVELS, "lsu", "l2_inbound")
        }
        # Loads through TMA bypass this counter, which would then read as if the loads were gone.
        bypassed = {limiters.GLOBAL_LOAD_SECTORS: math.nan} if signals.tma_sectors > 0 else {}
        return self._metrics[pair] | bypassed | vars(signals) | busy | {"operand_bits": operand_bits(signals)}


def explain(pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The causes table and the evidence table."""
    changed = pairs[pairs["verdict"].isin(_CHANGED) | pairs["per_launch_verdict"].isin(_CHANGED)]
    causes: list[Row] = []
    evidence: list[Row] = []
    lacking: dict[str, None] = {}
    if len(changed):
        old, new = (_Side(side.only(*changed["pair"])) for side in (baseline, candidate))
        for pair in changed.to_dict("records"):
            findings, figures, missing = _explain_pair(pair, old, new)
            for priority, finding in enumerate(findings, start=1):
                rows = [
                    {"pair": pair["pair"], "cause": finding.cause, **row} for row in _evidence(finding.cause, *figures)
                ]
                evidence += rows
                causes.append({**(rows[0] if rows else {}), **_cause_row(pair, priority, finding, missing)})
            lacking |= dict.fromkeys(missing)
    table = conform(causes, _CAUSES) if causes else conform(dict.fromkeys(_CAUSES, ()), _CAUSES)
    table.attrs["missing"] = names.COMPARE_NEEDS.advice(lacking)
    return table, conform(evidence or dict.fromkeys(_EVIDENCE, ()), _EVIDENCE)


def _explain_pair(pair: dict[Any, Any], old: _Side, new: _Side) -> tuple[list[Finding], list[Row], list[str]]:
    number = pair["pair"]
    rounds = old.rounds(number), new.rounds(number)
    # With per_launch, the candidate's time stands for as many rounds as the baseline ran.
    uneven = rounds[0] != rounds[1] and math.isclose(pair["candidate_ns"], pair["candidate_per_launch_ns"] * rounds[1])
    whole = uneven and _same_job(old.signals(number, whole=True), new.signals(number, whole=True))
    before, after = old.signals(number, whole=whole), new.signals(number, whole=whole)
    figures = [old.figures(number, before), new.figures(number, after)]
    slow, fast = (before, after) if before.time_ns > after.time_ns else (after, before)
    kernels = [set(map(canonical_name, pair[f"{side}_kernels"])) for side in ("baseline", "candidate")]
    contrast = Contrast(slow, fast, same_kernels=kernels[0] == kernels[1])
    if uneven and not whole:
        findings = _with_repeats(pair, contrast, min(rounds))
        figures[0]["launches"], figures[1]["launches"] = pair["baseline_launches"], pair["candidate_launches"]
    else:
        findings = _apportioned(contrast, pair["delta_ns"], 1) if pair["verdict"] in _CHANGED else []
    lacking = [name for signal, name in _ESSENTIAL.items() if math.isnan(getattr(slow, signal) + getattr(fast, signal))]
    return findings, figures, lacking if findings and findings[0].cause != "launch_count" else []


def _apportioned(contrast: Contrast, delta_ns: float, weight: float) -> list[Finding]:
    return [replace(found, share=found.share * weight, delta_ns=found.share * delta_ns) for found in rank(contrast)]


def _same_job(before: Signals, after: Signals) -> bool:
    """Whether different numbers of launches split one job between them, and are not different numbers of iterations."""
    operations = over(before.operations, after.operations) if before.operations + after.operations > 0 else math.nan
    factor = known(operations, over(before.dram_read, after.dram_read))
    repeats = over(before.launches, after.launches)
    return 1 / _SAME_WORK < factor < _SAME_WORK and abs(math.log(factor)) < abs(math.log(repeats)) / 2


def _with_repeats(pair: dict[Any, Any], contrast: Contrast, common_rounds: float) -> list[Finding]:
    """The rounds that both sides ran changed by the kernel's causes, and the other rounds by the launch count."""
    kernel_ns = (pair["candidate_per_launch_ns"] - pair["baseline_per_launch_ns"]) * common_rounds
    count_ns = pair["delta_ns"] - kernel_ns
    weight = abs(kernel_ns) / (abs(kernel_ns) + abs(count_ns))
    findings = _apportioned(contrast, kernel_ns, weight) if pair["per_launch_verdict"] in _CHANGED else []
    count = Finding("launch_count", 1 - weight, 1 - weight, delta_ns=count_ns)
    # Where the two cancel out, the news is the change in the kernel.
    count_leads = pair["verdict"] in _CHANGED and weight < 0.5
    return [count, *findings] if count_leads else [*findings, count]


def _evidence(cause: str, before: Row, after: Row) -> Iterator[Row]:
    """The cause's figures that both sides hold and that moved the way it predicts."""
    labels = set()
    for figure in CAUSES[cause].figures:
        name = next((name for name in figure.metrics if not math.isnan(before[name] + after[name])), None)
        if name and figure.label not in labels:
            values = before[name], after[name]
            supports = figure.trend * (values[1] - values[0]) * (before["time_ns"] - after["time_ns"]) >= 0
            if supports and (max(values) > _MOVED * min(values) or cause == "unexplained"):
                labels.add(figure.label)
                yield dict(zip(_FIGURE, (name, figure.label, figure.unit, *values), strict=True))


def _cause_row(pair: dict[Any, Any], priority: int, finding: Finding, missing: list[str]) -> Row:
    unexplained = finding.cause == "unexplained"
    return {
        "pair": pair["pair"],
        "priority": priority,
        "cause": finding.cause,
        "share": finding.share,
        "accounts_for_ns": finding.delta_ns,
        "resource": finding.resource,
        "consequence_of": finding.consequence_of,
        "confidence": "" if unexplained else "inferred" if finding.inferred else "measured",
        "missing": names.COMPARE_NEEDS.advice(missing),
    }
