"""Where the difference in time sits. Every table here sums pairs, so all of them add up to the same total."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.by_grouping import pair_parts
from kernelscope.analysis.comparison.elapsed import Elapsed
from kernelscope.analysis.comparison.pairs import judge
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.region_tree import region_name
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.scopes import ScopeTree

WATERFALLS = [name for name in GROUPINGS if name != "launch"]
_SUMMED = ["baseline_ns", "candidate_ns", "delta_ns", "baseline_launches", "candidate_launches"]


def roll_up(pairs: pd.DataFrame, keys: Iterable[object], threshold: float) -> pd.DataFrame:
    """Sums the pairs that share a key, and judges each sum. `key` is the first column, and `pairs` lists them."""
    codes, names = pd.factorize(pd.Series(list(keys), dtype="object"))
    # The pairs vary independently, so their uncertainties add in squares.
    variance = (pairs["noise"] * pairs[["baseline_ns", "candidate_ns"]].min(axis=1)) ** 2
    groups = Rollup(pd.RangeIndex(len(names)), codes, pairs.index)
    table = groups.total(pairs[_SUMMED]).astype(pairs[_SUMMED].dtypes)
    table.insert(0, "key", pd.Series(list(names), dtype="object"))
    shorter = table[["baseline_ns", "candidate_ns"]].min(axis=1)
    table["noise"] = groups.total_of_known(variance) ** 0.5 / shorter
    table["speedup"], table["verdict"] = judge(table, threshold)
    members: list[list[int]] = [[] for _ in names]
    for code, pair in zip(codes.tolist(), pairs["pair"].tolist(), strict=True):
        members[code].append(pair)
    return table.assign(pairs=pd.Series([tuple(dict.fromkeys(found)) for found in members], dtype="object"))


def total_row(pairs: pd.DataFrame, threshold: float) -> pd.Series:
    table = roll_up(pairs, ["total"] * len(pairs), threshold).drop(columns=["key", "pairs"])
    if table.empty:
        return pd.Series({**dict.fromkeys(_SUMMED, 0), "noise": np.nan, "speedup": np.nan, "verdict": "unknown"})
    return table.iloc[0].rename(None)


def region_table(pairs: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """One row per region, parents first. Times include nested regions; `self_delta_ns` does not, and sums exactly."""
    tree = ScopeTree(enumerate(pairs["path"]))
    rows = [row for members in tree.members for row in members]
    paths = (path for path, members in zip(tree.nodes, tree.members, strict=True) for _ in members)
    table = roll_up(pairs.iloc[rows], paths, threshold).rename(columns={"key": "path"})
    changes = pairs["delta_ns"].to_numpy()
    table.insert(0, "region", pd.Series(list(map(region_name, tree.nodes)), dtype=TEXT))
    table.insert(2, "depth", pd.Series([max(len(path) - 1, 0) for path in tree.nodes], dtype="int64"))
    table.insert(6, "self_delta_ns", pd.Series([changes[own].sum() for own in tree.own], dtype="float64"))
    return table


def kernel_table(pairs: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """One row per kernel, or set of kernels that replaced another, over all regions. The largest change comes first."""
    table = roll_up(pairs, pairs["label"], threshold).rename(columns={"key": "label"}).astype({"label": TEXT})
    table["title"] = table["label"].map(_titles(pairs)).astype(TEXT)
    return table.sort_values("delta_ns", key=abs, ascending=False, kind="stable", ignore_index=True)


def _titles(pairs: pd.DataFrame) -> dict[str, str]:
    return dict(zip(pairs["label"], pairs["title"], strict=True))


def _computing(side: SideAverages) -> list[int]:
    """The pairs that are more than communication."""
    launches = side.profile.launches
    computes = side.launches["launch"].isin(launches["launch"][launches["category"] != "communication"])
    return side.launches["pair"][computes].unique().tolist()


def waterfall_table(
    pairs: pd.DataFrame,
    sides: tuple[SideAverages, SideAverages],
    threshold: float,
    *,
    by: str,
    depth: int | None,
    top: int | None,
    elapsed: Elapsed | None = None,
) -> pd.DataFrame:
    """Bars from the baseline's total to the candidate's: savings, then costs, each from the largest.

    With `elapsed`, those are its totals. Communication's kernels then make way for its bars, which come last.
    """
    if by not in WATERFALLS:
        raise ReportError(f"by must be kernel or region, or one of {', '.join(WATERFALLS[2:])}, not {by!r}")
    for name, value in (("depth", depth), ("top", top)):
        if value is not None and value < 1:
            raise ReportError(f"{name} must be at least 1, not {value}")
    grouping = GROUPINGS[by]
    if elapsed:
        pairs = elapsed.weighted(pairs[pairs["pair"].isin([pair for side in sides for pair in _computing(side)])])
    if by == "kernel":
        parts, titles = pairs.assign(key=pairs["label"]), _titles(pairs)
    elif by == "region":
        parts, titles = pairs.assign(key=[region_name(path[:depth]) for path in pairs["path"]]), {}
    else:
        parts, titles = pair_parts(pairs, sides, grouping), {"": grouping.blank, **grouping.names}
        if by == "module" and depth:
            parts["key"] = ["/".join(key.split("/")[:depth]) for key in parts["key"]]
    steps = roll_up(parts, parts["key"], threshold).sort_values("delta_ns", key=abs, ascending=False, kind="stable")
    shown = steps if top is None or len(steps) <= top + 1 else steps.head(top)
    bars = [shown.iloc[np.argsort(shown["delta_ns"].to_numpy() >= 0, kind="stable")].assign(kind="change")]
    if len(shown) < len(steps):
        rest = parts[~parts["key"].isin(shown["key"])]
        name = f"{len(steps) - len(shown)} other {grouping.plural}"
        bars.append(roll_up(rest, [name] * len(rest), threshold).assign(kind="other"))
    table = pd.concat(bars, ignore_index=True).rename(columns={"key": "step"})
    before, after = (pairs[name].sum(skipna=False) for name in ("baseline_ns", "candidate_ns"))
    if elapsed:
        before, after = elapsed.before.elapsed_ns, elapsed.after.elapsed_ns
        parts_of_both = [part for part in (table, elapsed.bars(pairs, threshold)) if len(part)]
        table = pd.concat(parts_of_both or [table], ignore_index=True)
    table["end_ns"] = before + table["delta_ns"].cumsum()
    table["start_ns"] = table["end_ns"] - table["delta_ns"]
    first, last = (
        pd.DataFrame([{"step": side, "kind": "total", "start_ns": 0.0, "end_ns": time, "delta_ns": 0.0, "pairs": ()}])
        for side, time in (("baseline", before), ("candidate", after))
    )
    columns = ["step", "kind", "start_ns", "end_ns", "delta_ns", "baseline_ns", "candidate_ns", "speedup", "verdict"]
    table = pd.concat([first, table, last], ignore_index=True).astype({"step": TEXT, "kind": TEXT})[[*columns, "pairs"]]
    named = table["step"].map(titles).astype(TEXT).where(table["kind"] == "change")
    return table.assign(title=named.fillna(table["step"]))
