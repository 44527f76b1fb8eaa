"""The figures that a tuner checks first, for both sides of a pair."""

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.metric_diff import with_changes
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.analysis.kernel.memory import combine, memory
from kernelscope.analysis.kernel.stalls import shares_by_launch, stalls
from kernelscope.catalog import limiter_metrics as limiters
from kernelscope.catalog.comparison_metrics import SIDE_BY_SIDE
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.catalog.metric_trends import better_direction
from kernelscope.catalog.quantities import MISSING, format_quantity
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import with_text_columns

_SHAPES_AT_MOST = 3
_MEASURES = {
    "dram_pct": limiters.DRAM,
    "l2_pct": limiters.L2,
    "l1_pct": limiters.L1,
    "active_threads": limiters.ACTIVE_THREADS,
    "achieved_occupancy_pct": limiters.ACHIEVED_OCCUPANCY,
    "theoretical_occupancy_pct": limiters.THEORETICAL_OCCUPANCY,
}
_VALUES = ["baseline_value", "candidate_value"]


def side_by_side(pair: pd.Series, sides: tuple[SideAverages, SideAverages], threshold: float) -> pd.DataFrame:
    """`pair` is a row of the pairs table, and `sides` hold its launches. A figure that neither side has is left out."""
    names = [name for figure in SIDE_BY_SIDE for name in figure.metrics]
    values = pd.concat([_figures(side, names).reindex([pair["pair"]]) for side in sides], ignore_index=True)
    rows: list[tuple[object, ...]] = [
        ("Time", "Total time", "", "ns", pair["baseline_ns"], pair["candidate_ns"], -1),
        ("Time", "Launches", "", "", pair["baseline_launches"], pair["candidate_launches"], 0),
        ("Time", "Time per launch", "", "ns", pair["baseline_per_launch_ns"], pair["candidate_per_launch_ns"], -1),
    ]
    for figure in SIDE_BY_SIDE:
        held = values[list(figure.metrics)].count()
        if held.max():
            name = str(held.idxmax())
            rows.append((figure.group, figure.label, name, figure.unit, *values[name], better_direction(name)))
    table = pd.DataFrame(rows, columns=["group", "quantity", "metric", "unit", *_VALUES, "direction"])
    directions = table.pop("direction").to_numpy() * (pair["verdict"] not in ("added", "removed"))
    table = with_changes(table.astype(dict.fromkeys(_VALUES, np.float64)), directions, threshold)
    for side in SIDES:
        table[side] = list(map(format_quantity, table[f"{side}_value"], table["unit"]))
    shapes = pd.DataFrame(
        {"group": "Launch", "quantity": column.title(), "metric": "", "unit": "", "change": ""}
        | {name: _shapes(side, column) for name, side in zip(SIDES, sides, strict=True)}
        for column in ("grid", "block")
    )
    return with_text_columns(pd.concat([table.iloc[:3], shapes, table.iloc[3:]], ignore_index=True))


def _figures(side: SideAverages, names: list[str]) -> pd.DataFrame:
    """Where a kernel's page or the memory tables work a figure out, it is theirs."""
    values = side.metrics_named(names)
    if side.launches.empty:
        return values
    measures = side.mean(launch_measures(side.profile)[list(_MEASURES)]).rename(columns=_MEASURES)
    values[measures.columns] = measures
    if len(side.launches) > 1:
        rates = combine(memory(side.profile, by="kernel"), ["path"])["hit_rate"]
        values = values.assign(**{PATHS[cache].hit_percent[0]: 100 * rates[cache] for cache in ("l1", "l2")})
    return values


def paired_stalls(sides: tuple[SideAverages, SideAverages]) -> pd.DataFrame:
    parts, advice = [], ""
    for name, side in zip(SIDES, sides, strict=True):
        rows = stalls(side.profile)
        advice = advice or rows.attrs.get("missing", "")
        shares = shares_by_launch(rows, side.launches["launch"])
        by_pair = side.mean(shares).rename_axis(index="pair").reset_index()
        parts.append(by_pair.melt("pair", var_name="reason", value_name="share").assign(side=name))
    table = pd.concat(parts).query("share > 0")[["pair", "side", "reason", "share"]].astype({"side": TEXT})
    table = table.sort_values(["pair", "side", "share"], ascending=[True, True, False], ignore_index=True)
    table.attrs["missing"] = advice
    return table


def _shapes(side: SideAverages, column: str) -> str:
    shapes = side.profile.launches[column].dropna().unique().tolist()
    more = f" and {len(shapes) - _SHAPES_AT_MOST} more" if len(shapes) > _SHAPES_AT_MOST else ""
    return ", ".join(shapes[:_SHAPES_AT_MOST]) + more or MISSING
