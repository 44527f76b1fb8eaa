"""The memory diagram and the table of its paths, from rows of `memory`."""

import pandas as pd

from kernelscope.analysis.kernel.memory import combine
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.plots.memory_layout import is_measured, memory_layout
from kernelscope.views import blocks
from kernelscope.views.payloads import Block, Diagram
from kernelscope.views.tables import Column, table, with_values

_BY_TIME = (
    "Without counts of sectors, these hit rates are means by time, which can be far from the share of all accesses."
)


def diagram(rows: pd.DataFrame) -> Block | None:
    return Diagram(kind="diagram", **memory_layout(rows)) if is_measured(rows) else None


def hit_rate_caveat(traffic: pd.DataFrame) -> Block | None:
    """For rows that are shown combined."""
    unweighted = traffic[traffic["hit_rate"].notna() & traffic["sectors"].isna()]
    return blocks.notice(_BY_TIME, "plain") if unweighted["path"].duplicated().any() else None


def path_table(traffic: pd.DataFrame) -> Block | None:
    rows = combine(traffic, ["path"])
    rows = rows.reindex([name for name in PATHS if name in rows.index]).reset_index()
    columns = with_values(
        rows,
        Column("bytes", "Bytes", "byte"),
        Column("bytes_per_s", "Rate", "byte/s"),
        Column("share_of_peak", "Of peak", "share", bar=True),
        Column("hit_rate", "Hit rate", "share"),
        Column("requests", "Requests", ""),
        Column("sectors_per_request", "Sectors per request", ""),
        Column("bank_conflicts", "Bank conflicts", ""),
    )
    used = rows[(rows["bytes"] > 0) | (rows["requests"] > 0) | (rows["share_of_peak"] > 0) | (rows["hit_rate"] > 0)]
    labels = {name: path.label for name, path in PATHS.items()}
    return table(used, [Column("path", "Path", labels=labels), *columns]) if columns else None
