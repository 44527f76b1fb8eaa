"""Every metric of every pair, before and after."""

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.catalog.metric_trends import better_direction
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import metric_names


def metric_diff(baseline: SideAverages, candidate: SideAverages, threshold: float) -> pd.DataFrame:
    """One row per pair and numeric metric that either side holds."""
    names = list(dict.fromkeys(metric_names(baseline.profile) + metric_names(candidate.profile)))
    before, after = baseline.metrics_named(names).align(candidate.metrics_named(names), axis=0)
    old, new = before.to_numpy(dtype="float64"), after.to_numpy(dtype="float64")
    rows, columns = np.nonzero(~(np.isnan(old) & np.isnan(new)))
    catalog = pd.concat([baseline.profile.catalog, candidate.profile.catalog]).groupby("metric").first()
    described = catalog.reindex(pd.Index(names, dtype=TEXT, name="metric"))[["label", "section", "unit"]].fillna("")
    table = described.reset_index().take(columns).reset_index(drop=True)
    table.insert(0, "pair", before.index.to_numpy(dtype="int64")[rows])
    table = table.assign(baseline_value=old[rows, columns], candidate_value=new[rows, columns])
    directions = np.array([better_direction(name) for name in names], int)[columns]
    return with_changes(table, directions, threshold)


def with_changes(table: pd.DataFrame, directions: np.ndarray, threshold: float) -> pd.DataFrame:
    """Adds `delta`, `ratio` (candidate over baseline) and `change`: better, worse, or empty if neither applies."""
    before, after = table["baseline_value"], table["candidate_value"]
    delta = after - before
    moved = delta.abs() > threshold * np.minimum(before.abs(), after.abs())
    # What is better when higher is an efficiency, which ncu gives as 0 where there was nothing to measure.
    moved &= (directions < 0) | ((before != 0) & (after != 0))
    gain = np.sign(delta.where(moved, 0)) * directions
    return table.assign(
        delta=delta,
        ratio=(after / before.where(before != 0)).mask(delta == 0, 1.0),
        change=pd.Series(np.select([gain > 0, gain < 0], ["better", "worse"], ""), index=table.index, dtype=TEXT),
    )
