"""A Profile as the value of a notebook's cell."""

import pandas as pd

from kernelscope.catalog.kernel_titles import CATEGORY_LABELS, OTHER
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.templates import render

_ROWS = 8


def profile_html(reports: pd.DataFrame, launches: pd.DataFrame, warnings: pd.DataFrame, metric_count: int) -> str:
    total = launches["duration_ns"].sum(min_count=1)
    facts = [
        *reports["device"].dropna().unique(),
        f"{format_quantity(total, 'ns')} of kernel time",
        f"{counted(launches['invocations'].sum(), 'launch')} of {counted(launches['kernel'].nunique(), 'kernel')}",
        counted(metric_count, "metric"),
    ]
    tables = {"Kernel": _longest_first(launches, "kernel", launches["title"])}
    if (launches["category"] != OTHER).any():
        kinds = _longest_first(launches, "category", launches["category"].replace(CATEGORY_LABELS))
        tables = {"Kind of work": kinds, **tables}
    if len(in_ranges := launches[launches["region"] != ""]):
        tables["NVTX region"] = _longest_first(in_ranges, "region", in_ranges["region"])
    names = reports["report"].tolist()
    return render("profile.html", reports=names, facts=facts, tables=tables, total=total, warnings=warnings, rows=_ROWS)


def _longest_first(launches: pd.DataFrame, column: str, labels: pd.Series) -> pd.DataFrame:
    groups = launches.groupby(column)[["invocations", "duration_ns"]].sum(min_count=1)
    groups["label"] = labels.groupby(launches[column]).first()
    return groups.sort_values("duration_ns", ascending=False)
