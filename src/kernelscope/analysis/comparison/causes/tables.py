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
from kernelscope.model.tables import conform

_FIGURE = {"metric": "str", "label": "str", "unit": "str", "baseline_value": "float64", "candidate_value": "float64"}
_EVIDENCE = {"pair": "int64", "cause": "str", **_FIGURE}
_CAUSES = {
    **{"pair": "int64", "priority": "int64", "cause": "str", "share": "float64", "accounts_for_ns": "float64"},
    **_FIGURE,
    **dict.fromkeys(["resource", "consequence_of", "confidence", "missing"], "str"),
}
_FIGURE_METRICS = list({name: None for cause in CAUSES.values() for one in cause.figures for name in one.metrics})
_ESSENTIAL = {
    "sm": limiters.SM,
    "theoretical": limiters.THEORETICAL_OCCUPANCY,
    "thread_instructions": limiters.ACTIVE_THREADS,
    "memory_stalls": "smsp__average_warps_issue_stalled_*",
    "excess_sectors": names.EXCESS_SECTORS,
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
        self._counts, self._rates = counts.to_dict("index"), rates.to_dict("index")
        self._metrics = side.metrics(_FIGURE_METRICS).to_dict("index")
        launches = side.members.merge(side.profile.launches[["launch", "device_name"]], on="launch")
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
            **self._rates[pair],  # type: ignore[misc]
        )

    def figures(self, pair: int, signals: Signals) -> dict[Any, Any]:
        busy = {f"{level}_busy_ns": getattr(signals, level) * signals.time_ns for level in MEMORY_LEVELS}
        return self._metrics[pair] | vars(signals) | busy | {"operand_bits": operand_bits(signals)}


def explain(pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The causes table and the evidence table."""
    changed = pairs[pairs["verdict"].isin(_CHANGED)]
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
    counted = math.isclose(pair["candidate_ns"], pair["candidate_per_launch_ns"] * new.rounds(number))
    repeats = over(old.rounds(number), new.rounds(number))
    whole = counted and repeats != 1 and _same_job(old.signals(number, whole=True), new.signals(number, whole=True))
    before, after = old.signals(number, whole=whole), new.signals(number, whole=whole)
    figures = [old.figures(number, before), new.figures(number, after)]
    contrast = Contrast(before, after) if pair["verdict"] == "faster" else Contrast(after, before)
    if whole or repeats == 1 or not counted:
        findings = rank(contrast)
    else:
        findings = _with_repeats(contrast, max(pair["speedup"], 1 / pair["speedup"]), pair["per_launch_verdict"])
        figures[0]["launches"], figures[1]["launches"] = pair["baseline_launches"], pair["candidate_launches"]
    missing = [
        name for signal, name in _ESSENTIAL.items() if math.isnan(getattr(before, signal) + getattr(after, signal))
    ]
    return findings, figures, missing


def _same_job(before: Signals, after: Signals) -> bool:
    """Whether different numbers of launches split one job between them, and are not different numbers of iterations."""
    operations = over(before.operations, after.operations) if before.operations + after.operations > 0 else math.nan
    factor = known(operations, over(before.dram_read, after.dram_read))
    repeats = over(before.launches, after.launches)
    return 1 / _SAME_WORK < factor < _SAME_WORK and abs(math.log(factor)) < abs(math.log(repeats)) / 2


def _with_repeats(contrast: Contrast, total_speedup: float, launch_verdict: str) -> list[Finding]:
    """The total changed by the number of launches times the time of each. Each factor takes its logarithmic share."""
    each = math.log(contrast.speedup) / math.log(total_speedup) if 0 < contrast.speedup < math.inf else 0
    each = min(each, 1) if launch_verdict in _CHANGED and each > 0 else 0
    findings = [replace(finding, share=finding.share * each) for finding in rank(contrast)] if each else []
    if each < 1:
        findings.insert(0, Finding("launch_count", 1 - each, 1 - each))
    return sorted(findings, key=lambda finding: -finding.share)


def _evidence(cause: str, before: Row, after: Row) -> Iterator[Row]:
    """The cause's figures that both sides hold and that moved."""
    labels = set()
    for figure in CAUSES[cause].figures:
        name = next((name for name in figure.metrics if not math.isnan(before[name] + after[name])), None)
        if name and figure.label not in labels:
            values = before[name], after[name]
            if max(values) > _MOVED * min(values) or cause == "unexplained":
                labels.add(figure.label)
                yield dict(zip(_FIGURE, (name, figure.label, figure.unit, *values), strict=True))


def _cause_row(pair: dict[Any, Any], priority: int, finding: Finding, missing: list[str]) -> Row:
    unexplained = finding.cause == "unexplained"
    return {
        "pair": pair["pair"],
        "priority": priority,
        "cause": finding.cause,
        "share": finding.share,
        "accounts_for_ns": finding.share * pair["delta_ns"],
        "resource": finding.resource,
        "consequence_of": finding.consequence_of,
        "confidence": "" if unexplained else "inferred" if finding.inferred else "measured",
        "missing": names.COMPARE_NEEDS.advice(missing),
    }
