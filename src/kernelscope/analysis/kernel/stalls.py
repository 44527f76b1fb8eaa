"""Why warps wait, per launch, kernel or region."""

import numpy as np
import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.collecting import launches_lacking
from kernelscope.analysis.condensing import condensed, holds_counters
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.kernel.measures import largest
from kernelscope.analysis.kernel.stall_shares import BASES, EVERYWHERE, QUOTED, StallShares, stall_shares
from kernelscope.analysis.missing import missing_metrics, with_missing
from kernelscope.catalog import stall_reasons as names
from kernelscope.catalog.stall_reasons import FAMILIES, ISSUING, REASONS, SAMPLING_NEEDS, STALL_NEEDS
from kernelscope.errors import ReportError
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import (
    Profile,
    metric_values,
    once_per_launch,
    once_per_profile,
    require_profile,
    take_launches,
)

MOST_OF_THE_TIME = 0.5
"""Stalls that rules quote for less of a group name no top stall."""

_SCHEDULERS_PER_SM = 4
_ISSUE_METRICS = {"ipc": names.IPC, "eligible_warps": names.ELIGIBLE_WARPS, "no_eligible": names.NO_ELIGIBLE}


def stalls(profile: Profile, *, by: By = "launch", basis: str = "auto") -> pd.DataFrame:
    """One row per launch (or kernel, or region) and stall reason, the largest reason first.

    `share` is of all warp cycles, and `cycles` is per issued instruction. `selected` is marked `issuing` and is
    never the `top` stall. `ipc`, `eligible_warps` and `no_eligible` say whether issue slots go unused at all.

    `basis` is `counters`, `sampling`, or `rule` for the stalls that NVIDIA's messages quote. `auto` takes, for each
    group, the one that covers it best; a group never mixes them. Groups without any have no rows, and
    `attrs["missing"]` says what to collect.
    """
    require_profile(profile)
    if basis != "auto" and basis not in BASES:
        raise ReportError(f"basis must be auto, {', '.join(BASES)}, not {basis!r}")
    return _by_launch(profile) if (by, basis) == ("launch", "auto") else _table(profile, by, basis)


@once_per_profile
def _by_launch(profile: Profile) -> pd.DataFrame:
    return _table(profile, "launch", "auto")


def _table(profile: Profile, by: By, basis: str) -> pd.DataFrame:
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    found = _shares_by_basis(profile, grouped, basis)
    chosen = _best_basis(grouped, found)
    rolled = [_roll_up(grouped, shares, quoted=name == QUOTED)[chosen == name] for name, shares in found.items()]
    groups = pd.concat(rolled).reindex(chosen.dropna().index)
    issue = _issue_rates(profile).loc[grouped.launches.index]
    facts = grouped.identity().join(grouped.mean(issue)).assign(basis=chosen).loc[groups.index]
    table = _rows(groups, facts.rename_axis(by).reset_index())
    lacking = _missing(profile, found, issue[grouped.counted], basis)
    return with_missing(title_last(table), [*grouped.unrecorded, *lacking])


def issue_rates(profile: Profile, *, by: By = "launch") -> pd.DataFrame:
    """A row for every group, with or without stall reasons: its `ipc`, `eligible_warps` and `no_eligible`."""
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    return title_last(grouped.identity().join(grouped.mean(_issue_rates(profile))).reset_index())


def shares_by_launch(table: pd.DataFrame, launches: pd.Series) -> pd.DataFrame:
    """Launches × reasons of a result of `stalls`, to be averaged. What the rules do not quote counts as none."""
    shares = table.astype({"reason": TEXT}).pivot(index="launch", columns="reason", values="share")
    is_quoted = len(table) and (table["basis"] == QUOTED).all()
    return (shares.reindex(pd.Index(launches)) if is_quoted else shares).fillna(0)


def complete_reasons(table: pd.DataFrame) -> pd.Series:
    """For each launch in a result of `stalls`, whether it has all the reasons that every GPU has."""
    return table["reason"].isin(EVERYWHERE).groupby(table["launch"]).sum() == len(EVERYWHERE)


def may_hold_stalls(profile: Profile) -> bool:
    """False for a plain trace, in which looking for them would take longer than all else."""
    return holds_counters(profile) or not profile.findings.empty


@once_per_launch
def top_stalls(profile: Profile) -> pd.DataFrame:
    """The `reason` and `share` of each launch's top stall, indexed by launch, and missing where there is none."""
    launches = pd.Index(profile.launches["launch"])
    if not may_hold_stalls(profile):
        return pd.DataFrame({"reason": pd.Series(index=launches, dtype=TEXT), "share": np.nan})
    table = stalls(profile)
    top = table.loc[table["top"], ["launch", "reason", "share"]].set_index("launch")
    return top.reindex(launches)


def _shares_by_basis(profile: Profile, grouped: GroupedLaunches, basis: str) -> dict[str, StallShares]:
    profile = take_launches(profile, grouped.launches.index)
    found = {}
    for name in BASES if basis == "auto" else (basis,):
        found[name] = stall_shares(profile, name)
        if found[name].complete.all():
            break
    return found


def _best_basis(grouped: GroupedLaunches, found: dict[str, StallShares]) -> pd.Series:
    """Per group, the basis that explains the most time. An incomplete list of reasons counts for little."""
    cover = pd.DataFrame({name: np.maximum(one.complete, (one.held > 0) / 100) for name, one in found.items()})
    cover = grouped.mean(cover).round(9)
    return largest(cover.where(cover > 0))


def _roll_up(grouped: GroupedLaunches, found: StallShares, *, quoted: bool) -> pd.DataFrame:
    # A reason absent from a complete list does not exist on that GPU, so it took none of that launch's cycles.
    # Rules quote only the large stalls, and the few launches that have one must not speak for their group.
    as_zero = grouped.counted if quoted else found.complete
    filled = found.shares.mask(found.shares.isna().mul(as_zero, axis=0), 0)
    shares = grouped.mean(filled).where(grouped.mean(found.shares).notna())
    cycles = grouped.mean(found.totals[["cycles"]].where(found.held > 0, axis=0))
    samples = grouped.total(found.totals[["samples"]].fillna(0))
    has_top = (grouped.mean(found.held > 0) >= MOST_OF_THE_TIME) | (not quoted)
    return pd.concat([shares, cycles, samples.where(samples > 0), has_top.rename("has_top")], axis=1)


def _issue_rates(profile: Profile) -> pd.DataFrame:
    values = metric_values(profile, [*_ISSUE_METRICS.values(), names.ISSUE_RATE, names.WARP_CYCLES])
    issued = values[names.ISSUE_RATE]
    return pd.DataFrame(
        {
            "ipc": values[names.IPC].fillna(issued * _SCHEDULERS_PER_SM),
            "eligible_warps": values[names.ELIGIBLE_WARPS],
            "no_eligible": (values[names.NO_ELIGIBLE] / 100).fillna(1 - issued),
            "warp_cycles": values[names.WARP_CYCLES],
        }
    )


def _rows(groups: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """The wide `groups` as a row per group and reason, beside the group's `facts`."""
    keys = pd.Index(list(REASONS), dtype=TEXT)
    shares = groups[keys].to_numpy(float)
    group, reason = np.nonzero(~np.isnan(shares))
    order = np.lexsort((-shares[group, reason], group))
    group, reason = group[order], reason[order]
    share = shares[group, reason]
    top = keys.get_indexer(pd.Index(largest(groups[keys.drop(ISSUING)])))
    rates = ["basis", *_ISSUE_METRICS, "warp_cycles"]
    facts = facts.take(group).reset_index(drop=True)
    return facts.drop(columns=rates).assign(
        reason=keys.take(reason),
        share=share,
        cycles=share * groups["cycles"].to_numpy(float)[group],
        samples=(share * groups["samples"].to_numpy(float)[group]).round(),
        issuing=reason == keys.get_loc(ISSUING),
        top=(reason == top[group]) & (share > 0) & groups["has_top"].to_numpy(bool)[group],
        **{name: facts[name] for name in rates},
        **{
            text: pd.Categorical(pd.array([getattr(one, text) for one in REASONS.values()], TEXT)).take(reason)
            for text in ("label", "explanation", "remedy")
        },
    )


def _missing(profile: Profile, found: dict[str, StallShares], issue: pd.DataFrame, basis: str) -> list[Diagnostic]:
    lacking = ~pd.DataFrame({name: one.complete for name, one in found.items()}).any(axis=1).loc[issue.index]
    rates = [metric for column, metric in _ISSUE_METRICS.items() if issue[column].hasnans]
    if not (rates or lacking.any()):
        return []
    launches = launches_lacking(profile, issue[list(_ISSUE_METRICS)].isna().assign(reasons=lacking))
    if not lacking.any():
        return missing_metrics("stalls", rates, STALL_NEEDS, launches)
    family = FAMILIES["sampling" if basis == "sampling" else "counters"][0]
    needs = SAMPLING_NEEDS | STALL_NEEDS if basis == "sampling" else STALL_NEEDS
    counted = missing.SOME_STALLS if len(lacking) > 1 else missing.ITS_STALLS
    notes = [counted.of("stalls", lacking=lacking.sum(), launches=len(lacking))]
    if any((one.totals["relative"] & (one.held > 0) & lacking).any() for one in found.values()):
        notes.append(missing.RELATIVE_STALLS.of("stalls"))
    return notes + missing_metrics("stalls", [family.template.format("*"), *rates], needs, launches)
