"""The results of NVIDIA's rules stored with a launch, as rows of the findings table."""

import math
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import FINDINGS

_SEVERITIES = {0: "info", 1: "info", 2: "warning", 3: "error", 4: "optimization"}
_SPEEDUP_TYPES = {1: "local", 2: "global"}
# The desktop tool's links: @section:Id:Title@, @metric:name:Title@, @source:place:Title@ and @url:Title:address@.
_INNER_LINK = re.compile(r"@(?:(?:section|metric):[^:@]*|source:[^@]*):([^@]*)@")
_WEB_LINK = re.compile(r"@url:([^:@]*):([^@]*)@")


def rule_rows(launch: int, rules: Iterable[Any]) -> list[list[Any]]:
    """Rows for `findings_table`, one per message."""
    rows: list[list[Any]] = []
    for rule in rules:
        row = None
        for item in rule.body.items:
            if item.HasField("message"):
                note = item.message
                row = [
                    launch,
                    rule.identifier,
                    note.type,
                    note.text,
                    math.nan,
                    0,
                    note.title or rule.name,
                    rule.section,
                ]
                rows.append(row)
            if row and item.HasField("speedup"):
                row[4:6] = item.speedup.percent, item.speedup.type
    return rows


def findings_table(rows: list[list[Any]]) -> pd.DataFrame:
    """From rows of `FINDINGS` as the report has them: text in bytes, and numbers for the two kinds."""
    table = pd.DataFrame(rows, columns=list(FINDINGS.columns))
    for name in ("rule", "message", "title", "section"):
        table[name] = pd.Series([raw.decode("utf-8", "replace") for raw in table[name].tolist()], dtype=TEXT)
    table["message"] = (
        table["message"]
        .str.replace(_INNER_LINK.pattern, r"\1", regex=True)
        .str.replace(_WEB_LINK.pattern, r"\1 (\2)", regex=True)
    )
    table["severity"] = table["severity"].map(_SEVERITIES)
    table["speedup_type"] = table["speedup_type"].map(_SPEEDUP_TYPES)
    return table
