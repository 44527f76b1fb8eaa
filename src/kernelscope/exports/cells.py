"""A table as CSV that is safe in a spreadsheet, or as plain JSON values."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

# Some spreadsheets trim spaces before they look for a formula.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
# Where the decimal mark is a comma, spreadsheets split at semicolons, which would start a cell in mid-text.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    columns = [[csv_cell(name), *map(csv_cell, column.tolist())] for name, column in table.items()]
    # A lone empty cell would be a blank line, which readers skip.
    return "".join((",".join(row) or '""') + "\n" for row in zip(*columns, strict=True))


def csv_cell(value: Any) -> str:
    """One cell as it stands in the file. Sequences and mappings are joined with ` | `."""
    if isinstance(value, Mapping):
        value = [f"{key}: {item}" for key, item in value.items()]
    if isinstance(value, tuple | list):
        value = " | ".join(map(str, value))
    if not isinstance(value, str):
        return "" if pd.isna(value) else str(value)
    text = f"'{value}" if _FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def json_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """One dict per row, at full precision, with None for what is missing or not finite."""
    return [{str(name): json_value(value) for name, value in row.items()} for row in table.to_dict("records")]


def json_value(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, tuple | list):
        return [json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): json_value(item) for key, item in value.items()}
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value
