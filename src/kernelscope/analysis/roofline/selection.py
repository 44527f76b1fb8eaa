"""Narrows a roofline's points to the levels and precisions that a chart or table shows."""

from collections.abc import Sequence

import pandas as pd

from kernelscope.catalog.roofline_metrics import LEVELS, is_precision
from kernelscope.errors import ReportError

Choice = str | Sequence[str] | None
"""Names, "all", or None for the default."""


def chosen_levels(points: pd.DataFrame, levels: Choice) -> list[str]:
    """The default is the outermost level that has points."""
    names = _as_list(levels)
    if unknown := [name for name in names if name not in (*LEVELS, "all")]:
        raise ReportError(f"unknown level {unknown[0]!r}: use {', '.join(LEVELS)} or all")
    held = [level for level in LEVELS if (points["level"] == level).any()]
    return held if "all" in names else names or held[:1]


def select_points(points: pd.DataFrame, levels: Choice, precisions: Choice) -> pd.DataFrame:
    """The default for `precisions` is each group's main one."""
    names = _as_list(precisions)
    if unknown := [name for name in names if name != "all" and not is_precision(name)]:
        raise ReportError(f"unknown precision {unknown[0]!r}: use fp64, fp32, fp16, a type such as tensor_bf16, or all")
    points = points[points["level"].isin(chosen_levels(points, levels))]
    return points if "all" in names else points[points["precision"].isin(names) if names else points["main"]]


def _as_list(choice: Choice) -> list[str]:
    return [choice] if isinstance(choice, str) else list(choice or ())
