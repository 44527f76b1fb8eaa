"""Each launch's warp cycles by reason, read from one family of metrics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelscope.analysis.kernel.rule_facts import quoted_stalls, rule_results
from kernelscope.catalog.stall_reasons import FAMILIES, ISSUING, PC_SAMPLES, REASONS, SAMPLE_COUNT, WARP_CYCLES, Family
from kernelscope.model.profile import Profile, metric_values

QUOTED = "rule"
BASES = (*FAMILIES, QUOTED)
EVERYWHERE = [key for key, reason in REASONS.items() if reason.everywhere]


@dataclass(frozen=True)
class StallShares:
    shares: pd.DataFrame
    """Launches × REASONS, NaN where not collected."""
    totals: pd.DataFrame
    """Per launch: the `cycles` per instruction and the `samples` that a share of 1 stands for, and `relative`,
    true where shares are of an incomplete list of reasons because the whole is unknown."""

    @property
    def held(self) -> pd.Series:
        return self.shares.notna().sum(axis=1)

    @property
    def complete(self) -> pd.Series:
        return _complete(self.shares)


def stall_shares(profile: Profile, basis: str) -> StallShares:
    """For each launch, the family of `basis` that holds the most reasons."""
    if basis == QUOTED:
        return _from_rules(profile)
    known = set(profile.catalog["metric"].tolist())
    first, *others = FAMILIES[basis]
    best = _from_family(profile, first, known)
    for family in others:
        if any(name in known for reason in REASONS for name in family.names(reason)):
            other = _from_family(profile, family, known)
            better = other.held > best.held
            best.shares.loc[better], best.totals.loc[better] = other.shares[better], other.totals[better]
    return best


def _complete(table: pd.DataFrame) -> pd.Series:
    return table[EVERYWHERE].notna().all(axis=1)


def _from_family(profile: Profile, family: Family, known: set[str]) -> StallShares:
    reasons = {name: reason for reason in REASONS for name in family.names(reason) if name in known}
    values = metric_values(profile, [*reasons, WARP_CYCLES, SAMPLE_COUNT])
    columns = dict.fromkeys(REASONS, np.full(len(values), np.nan))
    for name, reason in reasons.items():
        columns[reason] = np.fmax(columns[reason], values[name].to_numpy() * family.factor)
    raw = pd.DataFrame(columns, values.index)
    summed, complete, reported = raw.sum(axis=1), _complete(raw), values[WARP_CYCLES]
    unknown = pd.Series(np.nan, values.index)
    whole = {
        "cycles": reported,
        "share": unknown.fillna(1),
        "count": reported * raw[ISSUING],
        "samples": values[SAMPLE_COUNT] if family is PC_SAMPLES else unknown,
    }[family.measure]
    total = whole.mask(complete).fillna(summed).clip(lower=summed)
    # Issuing is no stall, so alone it would be all of an unknown whole.
    total = total.where((total > 0) & (whole.notna() | raw.drop(columns=ISSUING).notna().any(axis=1)))
    # A warp is selected for one cycle per instruction, which turns any count of warp cycles into cycles.
    by_selected = total / raw[ISSUING].where(raw[ISSUING] > 0)
    cycles = {"cycles": total, "samples": unknown}.get(family.measure, by_selected.fillna(reported * total / whole))
    samples = total if family.measure == "samples" else unknown
    totals = pd.DataFrame({"cycles": cycles, "samples": samples, "relative": ~complete & whole.isna()})
    return StallShares(raw.div(total, axis=0), totals)


def _from_rules(profile: Profile) -> StallShares:
    quoted, launches = quoted_stalls(rule_results(profile)), pd.Index(profile.launches["launch"])
    shares = quoted.pivot(index="launch", columns="reason", values="share")
    sums = quoted.groupby("launch")[["cycles", "share"]].sum().reindex(launches)
    return StallShares(
        shares.reindex(index=launches, columns=list(REASONS)).astype(float),
        pd.DataFrame({"cycles": sums["cycles"] / sums["share"], "samples": np.nan, "relative": False}),
    )
