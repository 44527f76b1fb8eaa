"""Building DataFrames with stated columns and types."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.model.dtypes import TEXT

Dtypes = Mapping[str, Any]
Rows = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]

_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


def as_frame(rows: Rows | None) -> pd.DataFrame:
    return rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)


def detached(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame that a caller may edit without changing `frame`. From pandas 3 on, that costs no copy."""
    return frame.copy(deep=not _COPIES_ON_WRITE)


def with_text_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns of strings as `TEXT`. pandas 3 infers that, and pandas 2 leaves them objects."""
    objects = [name for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    texts = [name for name in objects if pd.api.types.infer_dtype(frame[name].dropna()) == "string"]
    return frame.astype(dict.fromkeys(texts, TEXT)) if texts else frame


def conform(rows: Rows | None, dtypes: Dtypes, defaults: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """`rows` with these columns first and in these types. Absent values get their default, or are missing."""
    frame, defaults = as_frame(rows).reset_index(drop=True), defaults or {}
    columns = {name: _typed(frame, name, dtype, defaults.get(name)) for name, dtype in dtypes.items()}
    columns.update({name: frame[name] for name in frame.columns if name not in dtypes})
    return pd.DataFrame(columns, copy=False)


def stack(parts: Sequence[pd.DataFrame], dtypes: Dtypes, defaults: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The parts below one another, conformed once: a folder can have thousands."""
    parts = [part for part in parts if len(part)]
    if len(parts) < 2:
        return conform(parts[0] if parts else None, dtypes, defaults)
    # pd.concat would turn categories that differ into millions of strings.
    categorical = [name for name, dtype in dtypes.items() if dtype == "category"]
    plain = [part.drop(columns=categorical, errors="ignore") for part in parts] if categorical else parts
    table = pd.concat(_without_untyped_blanks(plain), ignore_index=True)
    for name in categorical:
        table[name] = _joined_categories([_typed(part, name, "category", None).array for part in parts])
    return conform(table, dtypes, defaults)


def _without_untyped_blanks(parts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Leaves out a column with no value where other parts give it another type. pandas 2 would warn of it."""
    typed_names = {pair for part in parts for pair in part.dtypes.items()}
    disputed = {name for name, count in Counter(name for name, _ in typed_names).items() if count > 1}
    blanks = ([name for name in disputed.intersection(part.columns) if not part[name].count()] for part in parts)
    return [part.drop(columns=blank) if blank else part for part, blank in zip(parts, blanks, strict=True)]


def _joined_categories(columns: list[Any]) -> pd.Categorical:
    positions: dict[str, int] = {}
    codes = []
    for column in columns:
        own = [positions.setdefault(text, len(positions)) for text in column.categories.tolist()]
        codes.append(np.array([*own, -1], np.int32)[column.codes])
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(list(positions), dtype=TEXT), validate=False)


def _typed(frame: pd.DataFrame, name: str, dtype: Any, default: Any) -> pd.Series:
    if name not in frame:
        if dtype == "category":
            return pd.Series(pd.Categorical.from_codes(np.full(len(frame), -1, np.int8), pd.Index([], dtype=TEXT)))
        return pd.Series(default, index=frame.index, dtype=dtype)
    column = frame[name]
    if default is not None and column.hasnans:
        column = column.where(column.notna(), default)
    if dtype == "category" and column.dtype == object:
        column = column.astype(TEXT)
    return column if column.dtype == dtype else column.astype(pd.api.types.pandas_dtype(dtype))


def per_distinct_row(rows: pd.DataFrame, text_of: Callable[..., str]) -> NDArray[np.object_]:
    """For each row, `text_of` its values, of which a missing one is None. Rows that are alike share one call."""
    codes = rows.groupby(list(rows), sort=False, dropna=False, observed=True).ngroup().to_numpy()
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    distinct = rows.take(firsts).astype(object)
    values = distinct.where(distinct.notna(), None).itertuples(index=False, name=None)
    return np.array([text_of(*row) for row in values], object)[which]
