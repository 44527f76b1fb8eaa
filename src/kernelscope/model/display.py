"""A Profile as the value of a notebook's cell."""

from html import escape

import pandas as pd

from kernelscope.catalog.quantities import counted, format_quantity

_ROWS = 8


def profile_html(reports: pd.DataFrame, launches: pd.DataFrame, warnings: pd.DataFrame, metric_count: int) -> str:
    total = launches["duration_ns"].sum(min_count=1)
    names = ", ".join(reports["report"][:3]) + (f" and {len(reports) - 3} more" if len(reports) > 3 else "")
    facts = [
        *reports["device"].dropna().unique(),
        f"{format_quantity(total, 'ns')} of kernel time",
        f"{counted(launches['invocations'].sum(), 'launch')} of {counted(launches['kernel'].nunique(), 'kernel')}",
        counted(metric_count, "metric"),
    ]
    tables = [_longest(launches, "short_name", "Kernel", total)]
    if (launches["region"] != "").any():
        tables.append(_longest(launches[launches["region"] != ""], "region", "NVTX region", total))
    notes = [f"<p>⚠ {escape(f'{row.report}: {row.message}')}</p>" for row in warnings.head(_ROWS).itertuples()]
    return (
        f"<div class='tex2jax_ignore mathjax_ignore'><p><b>{escape(names)}</b><br>{escape(' · '.join(facts))}</p>"
        f"<div style='display: flex; flex-wrap: wrap; gap: 2em; align-items: start'>{''.join(tables)}</div>"
        f"{''.join(notes)}</div>"
    )


def _longest(launches: pd.DataFrame, column: str, heading: str, total: float) -> str:
    groups = launches.groupby(column)[["invocations", "duration_ns"]].sum(min_count=1)
    groups = groups.sort_values("duration_ns", ascending=False)
    left = " style='text-align: left'"
    rows = [
        f"<tr><td{left}>{escape(str(name))}</td><td>{count:,}</td><td>{format_quantity(time, 'ns')}</td>"
        f"<td>{format_quantity(time / total if total else None, 'share')}</td></tr>"
        for name, count, time in groups.head(_ROWS).itertuples()
    ]
    if len(groups) > _ROWS:
        rows.append(f"<tr><td{left} colspan=4>and {len(groups) - _ROWS:,} more</td></tr>")
    header = f"<tr><th{left}>{heading}</th><th>Launches</th><th>Time</th><th>Share</th></tr>"
    return f"<table style='margin: 0; table-layout: auto'><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table>"
