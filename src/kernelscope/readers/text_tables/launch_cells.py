"""The cells that say which launch a row is about, in the spellings of the launches table."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import DIMENSIONS

_WHOLE = re.compile(r"(\d{1,3}(?:[,. ']\d{3}){1,5}|\d{1,18})(?:[.,]0+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d{1,17})?[eE]\+?\d\d?")


def each_distinct(cells: pd.Series, convert: Callable[[str], Any], dtype: str = TEXT) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    converted = pd.Series([convert(text) for text in distinct.tolist()], dtype=dtype).array
    return pd.Series(converted.take(codes), index=cells.index)


def whole_number(text: str) -> int | None:
    """Also as a spreadsheet or pandas writes it back: 4,100 or 4100.0."""
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    found = _WHOLE.fullmatch(_without_exponent(text))
    return int(re.sub(r"\D", "", found[1])) if found else None


def mangled(kernel: str) -> str | None:
    return kernel if kernel.startswith("_Z") else None


def dimension_columns(shape: str, distinct: Sequence[str], choice: NDArray[np.signedinteger]) -> dict[str, Any]:
    """The integer columns of `grid` or `block`, from its distinct cells and each row's position among them."""
    sizes = np.array([_sizes(text) or (-1, -1, -1) for text in distinct], np.int64).reshape(-1, 3)
    axes = (axis.take(choice) for axis in sizes.T)
    return {name: pd.arrays.IntegerArray(axis, axis < 0) for name, axis in zip(DIMENSIONS[shape], axes, strict=True)}


def _sizes(text: str) -> tuple[int, ...] | None:
    """From `(64, 64, 1)`, `64,   64,    1` or `64 64 1`."""
    sizes = re.findall(r"\d{1,18}", text)
    if len(sizes) > 3:
        sizes = [re.sub(r"\D", "", size)[:18] or "0" for size in re.split(r"[,;] +", text)]
    return tuple(map(int, sizes)) if len(sizes) == 3 else None


def compute_capability(text: str) -> str | None:
    """A spreadsheet turns 9.0 into 9, and 8.6 into 8,6."""
    found = re.fullmatch(r"(\d{1,2})(?:[.,](\d)0*)?", _without_exponent(text))
    return f"{found[1]}.{found[2] or 0}" if found else None


def _without_exponent(text: str) -> str:
    return f"{float(text.replace(',', '.')):.1f}" if _SCIENTIFIC.fullmatch(text) else text


def device_parts(text: str) -> tuple[str | None, int | None]:
    """The name and index in `NVIDIA B200 (0)`, either of which may be alone."""
    if (index := whole_number(text)) is not None:
        return None, index
    found = re.search(r" \((\d{1,9})\)$", text)
    return (text[: found.start()], int(found[1])) if found else (text or None, None)


def device_columns(cells: pd.Series) -> dict[str, pd.Series]:
    return {
        "device_name": each_distinct(cells, lambda text: device_parts(text)[0]),
        "device": each_distinct(cells, lambda text: device_parts(text)[1], "Int64"),
    }
