"""A table as CSV that is safe in a spreadsheet, or as plain JSON values."""

import math
from typing import Any

import numpy as np
import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]).columns:
        safe[name] = table[name].map(_as_text)
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(value: Any) -> Any:
    if isinstance(value, tuple | list):
        value = " | ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def json_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """One dict per row, at full precision, with None for what is missing or not finite."""
    return [{str(name): json_value(value) for name, value in row.items()} for row in table.to_dict("records")]


def json_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple | list):
        return [json_value(item) for item in value]
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value
