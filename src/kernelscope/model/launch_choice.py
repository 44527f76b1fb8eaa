"""Which launches the `launches=` of a selection keeps: ids, a mask, or the rows of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.errors import ReportError

LaunchChoice = int | Iterable[int] | Iterable[bool] | pd.DataFrame

_ID_KINDS = ("integer", "floating", "mixed-integer-float", "empty")


def match_launches(launches: pd.DataFrame, choice: LaunchChoice) -> NDArray[np.bool_]:
    if isinstance(choice, pd.DataFrame):
        return _in_table(launches, choice)
    values = choice if isinstance(choice, pd.Series) else pd.Series(_listed(choice), dtype=object)
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind == "boolean":
        return _masked(launches, values.astype("boolean").fillna(False).astype(bool))
    if kind not in _ID_KINDS or (values.dropna() % 1 != 0).any():
        shown = values.head(3).tolist()
        raise ReportError(f"launches takes ids, a mask of booleans or a table with a launch column, not {shown}")
    return launches["launch"].isin(values.dropna().astype("int64")).to_numpy()


def _listed(choice: Any) -> list[Any]:
    return list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]


def _masked(launches: pd.DataFrame, mask: pd.Series) -> NDArray[np.bool_]:
    """A mask from `wide` is indexed by launch, and goes by that. Any other goes by the rows of `launches`."""
    if mask.index.name == "launch":
        return launches["launch"].isin(mask.index[mask]).to_numpy()
    if len(mask) != len(launches) or not launches.index.isin(mask.index).all():
        raise ReportError(
            f"this mask of {len(mask):,} values is not of this profile's {len(launches):,} launches. "
            "Make it from this profile's launches, or pass the filtered table itself"
        )
    return mask.reindex(launches.index).to_numpy()


def _in_table(launches: pd.DataFrame, table: pd.DataFrame) -> NDArray[np.bool_]:
    if table.index.name == "launch":
        return match_launches(launches, table.index)
    if "side" in table and table["side"].nunique() > 1:
        raise ReportError("this table has launches of both sides of a comparison: keep the rows of one side")
    # Results put what they are grouped by first. A group's `launch` is only the one that stands for it.
    grouped_by = table.columns[0] if len(table.columns) else None
    if grouped_by == "kernel" and ("launches" in table or "launch" not in table):
        return launches["kernel"].isin(table["kernel"]).to_numpy()
    if "launch" not in table or (grouped_by != "launch" and "launches" in table):
        raise ReportError("launches takes a table with a row for each launch or each kernel, and this one has neither")
    return match_launches(launches, table["launch"])
