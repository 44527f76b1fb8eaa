"""The table of matched pairs, and the table that says which pair each launch is in."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import complete_sums
from kernelscope.analysis.comparison.matching import Pair
from kernelscope.analysis.comparison.matching.launch_groups import Path, launches_of
from kernelscope.analysis.comparison.noise import pair_noise, verdicts
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.profile import Profile
from kernelscope.model.scopes import path_text

SIDES = ("baseline", "candidate")

_NAMED_AT_MOST = 3
_COLUMNS = {
    "pair": "int64",
    "region": TEXT,
    "label": TEXT,
    "baseline_kernels": "object",
    "candidate_kernels": "object",
    "baseline_ns": "float64",
    "candidate_ns": "float64",
    "delta_ns": "float64",
    "speedup": "float64",
    "matched_by": TEXT,
    "verdict": TEXT,
    "noise": "float64",
    "baseline_launches": "int64",
    "candidate_launches": "int64",
    "baseline_per_launch_ns": "float64",
    "candidate_per_launch_ns": "float64",
    "per_launch_speedup": "float64",
    "per_launch_verdict": TEXT,
    "baseline_short_names": "object",
    "candidate_short_names": "object",
    "path": "object",
    "title": TEXT,
}


def member_table(matched: list[Pair], baseline: Profile, candidate: Profile) -> pd.DataFrame:
    """One row per side and launch that did not fail."""
    parts = []
    for index, (side, profile) in enumerate(zip(SIDES, (baseline, candidate), strict=True)):
        rows = [(number, launch) for number, pair in enumerate(matched) for launch in launches_of(pair.sides[index])]
        members = pd.DataFrame(rows, columns=["pair", "launch"], dtype="int64")
        members.insert(1, "side", pd.Series(side, index=members.index, dtype=TEXT))
        details = profile.launches[["launch", "kernel", "short_name", "region", "duration_ns", "invocations", "title"]]
        parts.append(members.merge(details, on="launch"))
    return pd.concat(parts, ignore_index=True)


def pair_table(
    matched: list[Pair],
    members: pd.DataFrame,
    threshold: float,
    *,
    per_launch: bool,
    added_scales: Mapping[Pair, float],
) -> pd.DataFrame:
    columns: dict[str, Any] = {
        "pair": range(len(matched)),
        "region": [path_text(pair.path) for pair in matched],
        "path": pd.Series([pair.path for pair in matched], dtype="object"),
        "matched_by": [pair.matched_by for pair in matched],
    }
    log_times = []
    for index, side in enumerate(SIDES):
        launches = members[members["side"] == side]
        described = _describe_side(launches, [pair.rounds[index] for pair in matched])
        columns.update({f"{side}_{name}": values for name, values in described.items()})
        timed = launches[launches["duration_ns"] > 0]
        each = np.log((timed["duration_ns"] / timed["invocations"]).to_numpy())
        log_times.append(dict(zip(timed["launch"].tolist(), each.tolist(), strict=True)))
    columns["noise"] = [pair_noise(pair, *log_times) for pair in matched]
    columns["label"] = [
        pair_label(*names, limit=_NAMED_AT_MOST)
        for names in zip(columns["baseline_short_names"], columns["candidate_short_names"], strict=True)
    ]
    titles = zip(columns.pop("baseline_titles"), columns.pop("candidate_titles"), strict=True)
    columns["title"] = [pair_label(*both, limit=_NAMED_AT_MOST) for both in titles]
    table = conform(columns, _COLUMNS)
    if per_launch:
        as_often = table["candidate_per_launch_ns"] * [pair.rounds[0] for pair in matched]
        uneven = np.array([0 < pair.rounds[0] != pair.rounds[1] > 0 for pair in matched], bool)
        scales = [added_scales.get(pair, 1.0) for pair in matched]
        table["candidate_ns"] = as_often.where(uneven, table["candidate_ns"] * scales)
    table["delta_ns"] = table["candidate_ns"] - table["baseline_ns"]
    for prefix in ("", "per_launch_"):
        table[f"{prefix}speedup"], table[f"{prefix}verdict"] = judge(table, threshold, f"{prefix}ns")
    return table


def by_home(pairs: pd.DataFrame, matched: list[Pair]) -> pd.DataFrame:
    """The table of pairs, in which a pair that spans regions has a row for its part in each."""
    parts: list[tuple[int, Path, list[float]]] = []
    for number, pair in enumerate(matched):
        shares: dict[Path, list[float]] = defaultdict(lambda: [0.0] * 4)
        for side, groups in enumerate(pair.sides):
            time_ns, count = sum(group.time_ns for group in groups), sum(group.count for group in groups)
            for home, own_count, own_ns in (sized for group in groups for sized in group.sizes_by_home()):
                shares[home][side] += own_ns / time_ns if time_ns > 0 else own_count / count
                shares[home][2 + side] += own_count
        parts += [(number, home, found) for home, found in shares.items()]
    if [home for _, home, _ in parts] == pairs["path"].tolist():
        return pairs
    numbers, homes, amounts = zip(*parts, strict=True)
    table = pairs.iloc[list(numbers)].reset_index(drop=True).assign(path=pd.Series(homes, dtype="object"))
    for side, name in enumerate(SIDES):
        table[f"{name}_ns"] *= [found[side] for found in amounts]
        table[f"{name}_launches"] = [int(found[2 + side]) for found in amounts]
    return table.assign(delta_ns=table["candidate_ns"] - table["baseline_ns"])


def judge(table: pd.DataFrame, threshold: float, time: str = "ns") -> tuple[pd.Series, pd.Series]:
    """The speedup and verdict of each row, from both sides' times and launches and its noise."""
    before, after = table[f"baseline_{time}"], table[f"candidate_{time}"]
    added, removed = table["baseline_launches"] == 0, table["candidate_launches"] == 0
    verdict = verdicts(before, after, table["noise"].fillna(0).clip(lower=threshold))
    return (before / after).mask(added | removed), verdict.mask(added, "added").mask(removed, "removed")


def _describe_side(launches: pd.DataFrame, runs: list[int]) -> dict[str, pd.Series]:
    pairs = pd.RangeIndex(len(runs))
    groups = launches.groupby("pair")
    total = complete_sums(groups["duration_ns"]).reindex(pairs, fill_value=0.0)
    names: list[dict[str, str]] = [{} for _ in pairs]
    titles: list[dict[str, None]] = [{} for _ in pairs]
    for pair, kernel, short, title in launches[["pair", "kernel", "short_name", "title"]].drop_duplicates().to_numpy():
        names[pair][kernel] = short
        titles[pair][title] = None
    return {
        "kernels": pd.Series([tuple(found) for found in names], dtype="object"),
        "short_names": pd.Series([tuple(found.values()) for found in names], dtype="object"),
        "titles": pd.Series(list(map(tuple, titles)), dtype="object"),
        "launches": groups["invocations"].sum().reindex(pairs, fill_value=0),
        "ns": total,
        "per_launch_ns": total / pd.Series(runs, dtype="float64"),
    }


def pair_label(before: tuple[str, ...], after: tuple[str, ...], *, limit: int | None = None) -> str:
    """`a + b → c`, or just `a` for a kernel that kept its name. A side lists `limit` names at most."""

    def listed(names: tuple[str, ...]) -> str:
        return " + ".join(
            [*names[: limit - 1], f"{len(names) - limit + 1} more"] if limit and len(names) > limit else names
        )

    return " → ".join(dict.fromkeys(listed(names) for names in (before, after) if names))
