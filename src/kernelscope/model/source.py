"""Per-instruction data, which a reader fetches only when asked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class LaunchSource:
    """One launch's SASS and what was counted on it."""

    instructions: pd.DataFrame
    """A row per instruction, by address: `address`, `sass`, `file`, `line`, then a column per per-instruction metric.

    `sass` is missing without a stored binary, and `file` and `line` without line information.
    """
    files: Mapping[str, str]
    """The text of the source files that the report embeds, by path."""


SourceProvider = Callable[[int], LaunchSource]
"""Takes a launch's position in its own report. Raises ReportError if the data cannot be had."""
