"""A comparison as text cells, shared by the notebook, the terminal and Markdown."""

import html
import math
from collections.abc import Iterable

import pandas as pd

from kernelscope.catalog.quantities import MISSING, format_quantity

NUMBER_COLUMNS = ("Pair", "Baseline", "Candidate", "Change", "Speedup", "Share", "Launches", "Per launch")
_VERDICTS = ("faster", "slower", "unchanged", "added", "removed", "unknown")
_NOTEBOOK_ROWS = 20


def signed_time(delta_ns: float) -> str:
    return ("" if not delta_ns or math.isnan(delta_ns) else "+" if delta_ns > 0 else "-") + time_text(abs(delta_ns))


def time_text(nanoseconds: float) -> str:
    return format_quantity(nanoseconds, "ns")


def speedup_text(speedup: float) -> str:
    return f"{speedup:.2f}×" if math.isfinite(speedup) else ""


def headline(total: pd.Series, pairs: pd.DataFrame) -> str:
    """`2.91 ms → 772 µs, 3.77× faster; pairs: 6 faster, 1 slower, 1 unchanged`."""
    speedup, verdict = total["speedup"], total["verdict"]
    if verdict in ("faster", "slower"):
        verdict = f"{speedup_text(max(speedup, 1 / speedup) if speedup else math.inf)} {verdict}".strip()
    counts = pairs["verdict"].value_counts()
    tally = ", ".join(f"{counts[name]} {name}" for name in _VERDICTS if name in counts) or "none"
    return f"{time_text(total['baseline_ns'])} → {time_text(total['candidate_ns'])}, {verdict}; pairs: {tally}"


def time_cells(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that tables of pairs, kernels and regions have in common."""
    return pd.DataFrame(
        {
            "Baseline": table["baseline_ns"].map(time_text).where(table["verdict"] != "added", ""),
            "Candidate": table["candidate_ns"].map(time_text).where(table["verdict"] != "removed", ""),
            "Change": table["delta_ns"].map(signed_time),
            "Speedup": table["speedup"].map(speedup_text),
            "Verdict": table["verdict"],
        }
    )


def overview(pairs: pd.DataFrame, causes: pd.DataFrame) -> pd.DataFrame:
    """One row per pair with its first cause, the largest change first. Columns that say nothing are left out."""
    pairs = pairs.sort_values("delta_ns", key=abs, ascending=False, kind="stable")
    first = causes[causes["priority"] == 1].set_index("pair").reindex(pairs["pair"]).set_axis(pairs.index)
    cells = pd.concat([pairs["pair"].astype(str).rename("Pair"), pairs["region"].rename("Region")], axis=1)
    cells = pd.concat([cells.assign(Kernels=pairs["label"]), time_cells(pairs)], axis=1)
    if (pairs[["baseline_launches", "candidate_launches"]] > 1).any(axis=None):
        cells["Launches"] = _arrows(pairs["baseline_launches"].astype(str), pairs["candidate_launches"].astype(str))
    if (pairs["baseline_per_launch_ns"] < pairs["baseline_ns"]).any() or (
        pairs["candidate_per_launch_ns"] < pairs["candidate_ns"]
    ).any():
        times = (pairs[f"{side}_per_launch_ns"].map(time_text) for side in ("baseline", "candidate"))
        cells["Per launch"] = _arrows(*times)
    cells["Matched by"] = pairs["matched_by"].where(pairs["matched_by"] != "none", "")
    cells["Cause"] = cause_names(first)
    cells["Evidence"] = evidence_text(first)
    return cells.loc[:, (cells != "").any() | cells.empty]


def cause_names(causes: pd.DataFrame) -> pd.Series:
    names = causes["cause"].fillna("")
    return names.mask(causes["confidence"] == "inferred", names + " (inferred)")


def evidence_text(rows: pd.DataFrame) -> list[str]:
    """`Excess global sectors: 29.4M → 0` for each row of causes or evidence."""
    columns = (rows[name].tolist() for name in ("label", "baseline_value", "candidate_value", "unit"))
    return [
        f"{label}: {format_quantity(before, unit)} → {format_quantity(after, unit)}" if isinstance(label, str) else ""
        for label, before, after, unit in zip(*columns, strict=True)
    ]


def as_html(title: str, cells: pd.DataFrame, notes: Iterable[str]) -> str:
    # Jupyter would typeset a pair of dollar signs in a kernel's name.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    table = cells.head(_NOTEBOOK_ROWS).to_html(index=False, border=0, na_rep=MISSING)
    more = [f"{len(cells) - _NOTEBOOK_ROWS} smaller rows are not shown."] * (len(cells) > _NOTEBOOK_ROWS)
    lines = "".join(f"<p>{html.escape(note)}</p>" for note in [*more, *notes] if note)
    return f"{opening}<p><b>{html.escape(title)}</b></p>{table}{lines}</div>"


def _arrows(before: pd.Series, after: pd.Series) -> list[str]:
    return [f"{old} → {new}" for old, new in zip(before, after, strict=True)]
