"""The causes of all changed pairs, and the figures behind them, as tables."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import pandas as pd

from kernelscope.analysis.causes import ALIGNMENT, CAUSES, LAUNCH_COUNT, LAYOUT_CONVERSION, UNEXPLAINED
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast
from kernelscope.analysis.causes.reasoning.kernel_facts import name_facts
from kernelscope.analysis.causes.reasoning.scalar_math import first_non_nan, quotient
from kernelscope.analysis.causes.reasoning.side import GroupSignals, Side
from kernelscope.analysis.causes.reasoning.signals import DRAM_READ, ESSENTIAL, LAUNCHES, OPERATIONS, TIME_NS
from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.causes.ranking import Contribution, rank
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.counter_coverage import coverage_notes, has_counters
from kernelscope.analysis.missing import UNCOUNTED, missing_metrics, missing_text, with_missing
from kernelscope.catalog import comparison_metrics as names
from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.names import canonical_name
from kernelscope.model.profile import is_joined

_FIGURE = {"metric": TEXT, "label": TEXT, "unit": TEXT, "baseline_value": "float64", "candidate_value": "float64"}
_EVIDENCE = {"pair": "int64", "cause": TEXT, **_FIGURE}
_CAUSES = {
    **{"pair": "int64", "priority": "int64", "cause": TEXT, "share": "float64", "accounts_for_ns": "float64"},
    **_FIGURE,
    **dict.fromkeys(["resource", "consequence_of", "confidence", "missing"], TEXT),
}
_SOURCES = [source for cause in CAUSES.values() for figure in cause.evidence for source in figure.sources]
_EVIDENCE_METRICS = list(dict.fromkeys(name for source in _SOURCES for name in source.metrics))
_NEEDED = (*ESSENTIAL, *(signal for cause in CAUSES.values() for signal in cause.needs))
_CHANGED = ("faster", "slower")
_MOVED = 1.04
_SAME_WORK = 1.3
_IN_CHANGED_PAIRS = Problem(UNCOUNTED, "In the {side}'s changed pairs,")

Row = dict[str, Any]


class _Run:
    """One run's side of each pair that changed."""

    def __init__(self, run: SideAverages) -> None:
        self.rounds = run.rounds.tolist()
        self._signals = GroupSignals(run.profile, run)
        self._metrics: dict[Any, Any] = run.metrics_named(_EVIDENCE_METRICS).to_dict("index")
        launches = run.launches.merge(run.profile.launches[["launch", "device_name"]], on="launch")
        launches["each_ns"] = launches["duration_ns"] / launches["invocations"]
        uncounted = run.profile.launches["launch"][~has_counters(run.profile.launches)]
        self.uncounted_pairs = set(launches["pair"][launches["launch"].isin(uncounted)])
        """Those with launches that a join found no counters for."""
        self._launches: dict[int, list[tuple[str, float, int, str]]] = {}
        columns = (launches[name].tolist() for name in ("pair", "kernel", "each_ns", "invocations"))
        for pair, *launch in zip(*columns, launches["device_name"].fillna("").tolist(), strict=True):
            self._launches.setdefault(pair, []).append(tuple(launch))

    def side(self, pair: int, *, whole: bool) -> Side:
        """For one round or, if `whole`, for all of them together."""
        launches, rounds = self._launches[pair], self.rounds[pair]
        times = sorted((time for _, time, count, _ in launches for _ in range(min(count, 10_000))), reverse=True)
        return Side(
            self._signals,
            pair,
            passes=rounds if whole else 1,
            device=launches[0][3],
            kernels=len({launch[0] for launch in launches}),
            launch_times=tuple(times[:: 1 if whole else int(rounds)]),
            metrics=self._metrics[pair],
        )


class Explained(NamedTuple):
    """One pair, apart from its number."""

    ranked: list[Contribution]
    evidence: list[list[Row]]
    """For each of `ranked`."""
    lacking: tuple[str, ...]


def explain(
    pairs: pd.DataFrame,
    baseline: SideAverages,
    candidate: SideAverages,
    of_whole_run: tuple[list[Row], list[Row]],
    keys: Sequence[Hashable],
    known: dict[Hashable, Explained],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The causes table and the evidence table. Each begins with its rows `of_whole_run`.

    `keys` are by pair number. A pair whose key is in `known` is not explained again, and the others are added to it.
    """
    changed = pairs[pairs["verdict"].isin(_CHANGED) | pairs["per_launch_verdict"].isin(_CHANGED)]
    causes, evidence = map(list, of_whole_run)
    lacking: dict[str, None] = {}
    sides = [run.only(*changed["pair"]) for run in (baseline, candidate)] if len(changed) else []
    to_collect = cache(partial(_to_collect, sides))
    if unknown := [pair for pair in changed.to_dict("records") if keys[pair["pair"]] not in known]:
        old, new = map(_Run, sides)
        for pair in unknown:
            ranked, before, after, missing = _explain_pair(pair, old, new)
            figures = [list(_evidence(part.cause, before, after)) for part in ranked]
            known[keys[pair["pair"]]] = Explained(ranked, figures, tuple(missing))
    for number in changed["pair"].tolist():
        found = known[keys[number]]
        for priority, (part, own) in enumerate(zip(found.ranked, found.evidence, strict=True), start=1):
            named = {"pair": number, "cause": part.cause.id}
            rows = [named | row for row in own]
            evidence += rows
            causes.append((rows[0] if rows else named) | _cause_row(priority, part, to_collect(found.lacking)))
        lacking |= dict.fromkeys(found.lacking)
    for cause, figure in _without_partner(pairs):
        causes.append(figure | cause)
        evidence.append(figure)
    causes.sort(key=lambda row: row["pair"])
    table = conform(causes, _CAUSES) if causes else conform(dict.fromkeys(_CAUSES, ()), _CAUSES)
    table = with_missing(table, [*_uncounted(changed, baseline, candidate), *to_collect(tuple(lacking))])
    return table, conform(evidence or dict.fromkeys(_EVIDENCE, ()), _EVIDENCE)


def _to_collect(sides: list[SideAverages], metrics: tuple[str, ...]) -> list[Diagnostic]:
    """What a side lacks and can have. Where the two need different things, the command that serves both."""
    each = [missing_metrics("compare", metrics, names.COMPARE_NEEDS, side.profile) for side in sides]
    each = [advice for advice in each if advice]
    if len(each) == 2 and each[0] != each[1]:
        return missing_metrics("compare", metrics, names.COMPARE_NEEDS)
    return each[0] if each else []


def _without_partner(pairs: pd.DataFrame) -> Iterator[tuple[Row, Row]]:
    """A cause and its evidence for kernels that only one side runs, where their names say what they are for."""
    for pair in pairs[pairs["verdict"].isin(["added", "removed"])].to_dict("records"):
        facts = [name_facts(kernel) for side in SIDES for kernel in pair[f"{side}_kernels"]]
        if all(one.pads or one.rearranges for one in facts) and abs(pair["delta_ns"]) > 0:
            cause = ALIGNMENT if all(one.pads for one in facts) else LAYOUT_CONVERSION
            launches = ("launches", "Launches", "", pair["baseline_launches"], pair["candidate_launches"])
            part = Contribution(cause, 1, 1, delta_ns=pair["delta_ns"])
            named = {"pair": pair["pair"], "cause": cause.id}
            yield _cause_row(1, part, []), named | dict(zip(_FIGURE, launches, strict=True))


def _uncounted(changed: pd.DataFrame, *sides: SideAverages) -> list[Diagnostic]:
    """One side at a time, so that there is one command to run."""
    for name, side in zip(SIDES, sides, strict=True):
        if is_joined(side.profile) and (notes := coverage_notes(side.only(*changed["pair"]).profile.launches)):
            return [_IN_CHANGED_PAIRS.of(name, side=name), *notes]
    return []


def _explain_pair(pair: dict[Any, Any], old: _Run, new: _Run) -> tuple[list[Contribution], Side, Side, list[str]]:
    """Its ranked causes, the baseline's and the candidate's side to take evidence from, and the metrics it lacks."""
    number = pair["pair"]
    rounds = old.rounds[number], new.rounds[number]
    # With per_launch, the candidate's time stands for as many rounds as the baseline ran.
    uneven = rounds[0] != rounds[1] and math.isclose(pair["candidate_ns"], pair["candidate_per_launch_ns"] * rounds[1])
    whole = uneven and _same_job(old.side(number, whole=True), new.side(number, whole=True), rounds[0] / rounds[1])
    before, after = old.side(number, whole=whole), new.side(number, whole=whole)
    slow, fast = (before, after) if before[TIME_NS] > after[TIME_NS] else (after, before)
    kernels = [set(map(canonical_name, pair[f"{side}_kernels"])) for side in ("baseline", "candidate")]
    contrast = Contrast(slow, fast, same_kernels=kernels[0] == kernels[1])
    if uneven and not whole:
        ranked = _with_repeats(pair, contrast, min(rounds))
        before = replace(before, stated={LAUNCHES: pair["baseline_launches"]})
        after = replace(after, stated={LAUNCHES: pair["candidate_launches"]})
    else:
        ranked = _apportioned(contrast, pair["delta_ns"], 1) if pair["verdict"] in _CHANGED else []
    recorded = number not in old.uncounted_pairs and number not in new.uncounted_pairs
    needs_counters = recorded and ranked and ranked[0].cause is not LAUNCH_COUNT
    return ranked, before, after, [signal.collect for signal in _NEEDED if needs_counters and contrast.lacks(signal)]


def _apportioned(contrast: Contrast, delta_ns: float, weight: float) -> list[Contribution]:
    return [replace(part, share=part.share * weight, delta_ns=part.share * delta_ns) for part in rank(contrast)]


def _same_job(before: Side, after: Side, rounds: float) -> bool:
    """Whether different numbers of launches split one job between them, and are not different numbers of iterations."""
    computes = before[OPERATIONS] + after[OPERATIONS] > 0
    operations = quotient(before[OPERATIONS], after[OPERATIONS]) if computes else math.nan
    factor = first_non_nan(operations, quotient(before[DRAM_READ], after[DRAM_READ]))
    if before.kernels != after.kernels and 0 < factor < math.inf:
        return math.log(factor) / math.log(rounds) < 0.5  # other kernels count their work differently
    repeats = quotient(before[LAUNCHES], after[LAUNCHES])
    return 1 / _SAME_WORK < factor < _SAME_WORK and abs(math.log(factor)) < abs(math.log(repeats)) / 2


def _with_repeats(pair: dict[Any, Any], contrast: Contrast, common_rounds: float) -> list[Contribution]:
    """The rounds that both sides ran changed by the kernel's causes, and the other rounds by the launch count."""
    kernel_ns = (pair["candidate_per_launch_ns"] - pair["baseline_per_launch_ns"]) * common_rounds
    count_ns = pair["delta_ns"] - kernel_ns
    weight = abs(kernel_ns) / (abs(kernel_ns) + abs(count_ns))
    ranked = _apportioned(contrast, kernel_ns, weight) if pair["per_launch_verdict"] in _CHANGED else []
    count = Contribution(LAUNCH_COUNT, 1 - weight, 1 - weight, delta_ns=count_ns)
    # Where the two cancel out, the news is the change in the kernel.
    count_leads = pair["verdict"] in _CHANGED and weight < 0.5
    return [count, *ranked] if count_leads else [*ranked, count]


def _evidence(cause: Cause, before: Side, after: Side) -> Iterator[Row]:
    """The cause's figures that both sides hold and that moved the way it predicts."""
    labels = set()
    for figure in cause.evidence:
        read = ((source.name, source.value(before), source.value(after)) for source in figure.sources)
        name, old, new = next((found for found in read if not math.isnan(found[1] + found[2])), ("", 0, 0))
        supports = figure.trend * (new - old) * (before[TIME_NS] - after[TIME_NS]) >= 0
        moved = max(old, new) > _MOVED * min(old, new) or cause is UNEXPLAINED
        if name and supports and moved and figure.label not in labels:
            labels.add(figure.label)
            label = figure.label + (figure.context(before, after) if figure.context else "")
            yield dict(zip(_FIGURE, (name, label, figure.unit, old, new), strict=True))


def _confidence(part: Contribution) -> str:
    if part.cause is UNEXPLAINED:
        return ""
    return "possible" if part.possible else "inferred" if part.inferred else "measured"


def _cause_row(priority: int, part: Contribution, missing: list[Diagnostic]) -> Row:
    return {
        "priority": priority,
        "share": part.share,
        "accounts_for_ns": part.delta_ns,
        "resource": part.resource,
        "consequence_of": part.consequence_of,
        "confidence": _confidence(part),
        "missing": missing_text(missing),
    }
