"""Splits each pair's time among categories, operators or the like, so that they too add up to the total."""

import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.groupings import Grouping

# These describe a kernel itself. The others say where in the model it stands, which its replacement inherits.
_OF_THE_KERNEL = ("category", "library", "report")


def pair_parts(pairs: pd.DataFrame, sides: tuple[SideAverages, SideAverages], grouping: Grouping) -> pd.DataFrame:
    """A row per pair and `key`, with the columns of `pairs` that `roll_up` sums.

    A compiled kernel has no module, and an operator of its own. Where the two sides of a pair are in different groups,
    the side that has groups, or else the baseline, therefore lends them to the other, in proportion to its time.
    """
    old, new = (_shares(side, grouping) for side in sides)
    rows = []
    for pair in pairs.to_dict("records"):
        before, after = old.get(pair["pair"], {}), new.get(pair["pair"], {})
        if before and after and before.keys() != after.keys() and grouping.name not in _OF_THE_KERNEL:
            before = after = before if any(before) else after
        for key in before | after:
            row = {"pair": pair["pair"], "key": key, "noise": pair["noise"]}
            for side, shares in zip(SIDES, (before, after), strict=True):
                time, launches = shares.get(key, (0, 0))
                row[f"{side}_ns"] = pair[f"{side}_ns"] * time
                row[f"{side}_launches"] = pair[f"{side}_launches"] * launches
            rows.append(row)
    columns = ["pair", "key", "noise", *(f"{side}_{name}" for side in SIDES for name in ("ns", "launches"))]
    table = pd.DataFrame(rows, columns=columns).astype({"pair": "int64", **dict.fromkeys(columns[2:], float)})
    return table.assign(delta_ns=table["candidate_ns"] - table["baseline_ns"])


def _shares(side: SideAverages, grouping: Grouping) -> dict[int, dict[str, tuple[float, float]]]:
    """By pair and group, its shares of the side's time and of its launches."""
    keys = grouping.keys(side.profile.launches.set_index("launch")).reindex(side.members).to_numpy()
    rows = side.launches[["pair", "invocations"]].assign(key=keys, time=side.weights)
    sums = rows.groupby(["pair", "key"], sort=False)[["time", "invocations"]].sum()
    shares = (sums / sums.groupby("pair").transform("sum")).fillna(0).reset_index()
    found: dict[int, dict[str, tuple[float, float]]] = {}
    for pair, key, time, launches in shares.to_numpy().tolist():
        found.setdefault(pair, {})[key] = time, launches
    return found
