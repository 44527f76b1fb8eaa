"""A comparison as text cells, shared by the notebook, the terminal and Markdown."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from kernelscope.analysis.comparison.elapsed import WHOLE_RUN_PAIR
from kernelscope.analysis.comparison.noise import DEFAULT_THRESHOLD
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.catalog.quantities import MISSING, format_quantity
from kernelscope.templates import render

if TYPE_CHECKING:
    from kernelscope.analysis.comparison.result import Comparison
    from kernelscope.analysis.comparison.tuning_series import TuningSeries

NUMBER_COLUMNS = (
    "Pair",
    "Baseline",
    "Candidate",
    "Change",
    "Speedup",
    "Share",
    "Launches",
    "Per launch",
    "Slowdown",
    "Time",
    "Over previous",
    "Ratio",
)
_VERDICTS = ("faster", "slower", "unchanged", "added", "removed", "unknown")
_NOTEBOOK_ROWS = 20


def signed_time(delta_ns: float) -> str:
    return ("" if not delta_ns or math.isnan(delta_ns) else "+" if delta_ns > 0 else "-") + time_text(abs(delta_ns))


def time_text(nanoseconds: float) -> str:
    return format_quantity(nanoseconds, "ns")


def speedup_text(speedup: float) -> str:
    return f"{speedup:.2f}×" if math.isfinite(speedup) else ""


def verdict_text(total: pd.Series) -> str:
    speedup, verdict = total["speedup"], str(total["verdict"])
    if verdict in ("faster", "slower"):
        return f"{speedup_text(max(speedup, 1 / speedup) if speedup else math.inf)} {verdict}".strip()
    return verdict


def change_text(total: pd.Series) -> str:
    return f"{time_text(total['baseline_ns'])} → {time_text(total['candidate_ns'])}, {verdict_text(total)}"


def headline(comparison: "Comparison") -> str:
    """`2.91 ms → 772 µs, 3.77× faster; pairs: 6 faster, 1 slower, 1 unchanged`."""
    counts = comparison.pairs["verdict"].value_counts()
    tally = ", ".join(f"{counts[name]} {name}" for name in _VERDICTS if name in counts) or "none"
    floor = "" if comparison.threshold == DEFAULT_THRESHOLD else f"; {floor_text(comparison.threshold)}"
    doubt = f", but {comparison.caveat}" if comparison.caveat else ""
    return f"{change_text(comparison.total)}{doubt}; pairs: {tally}{floor}"


def floor_text(threshold: float) -> str:
    return f"noise floor {threshold * 100:g}%"


def serious_warnings(comparison: "Comparison") -> str:
    """What must go with a table of its verdicts that is passed on."""
    warnings, threshold = comparison.warnings, comparison.threshold
    floor = [] if threshold == DEFAULT_THRESHOLD else [f"{floor_text(threshold).capitalize()}."]
    return " ".join([*warnings["message"][warnings["caveat"] != ""], *floor])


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
    cells = pd.DataFrame({"Pair": pairs["pair"].astype(str), "Region": pairs["region"], "Kernels": pairs["title"]})
    cells = pd.concat([cells, time_cells(pairs)], axis=1)
    if any((pairs[f"{side}_per_launch_ns"] < pairs[f"{side}_ns"]).any() for side in SIDES):
        cells["Launches"] = _arrows(*(pairs[f"{side}_launches"].astype(str) for side in SIDES))
        cells["Per launch"] = _arrows(*(pairs[f"{side}_per_launch_ns"].map(time_text) for side in SIDES))
    differs = pairs["per_launch_verdict"] != pairs["verdict"]
    cells["Verdict"] = pairs["verdict"].mask(
        differs, pairs["verdict"] + " (" + pairs["per_launch_verdict"] + " per launch)"
    )
    cells["Matched by"] = pairs["matched_by"].where(pairs["matched_by"] != "none", "")
    cells["Cause"] = cause_names(first)
    cells["Evidence"] = evidence_text(first)
    return cells.loc[:, (cells != "").any() | cells.empty]


DOUBTS = ("inferred", "possible")
"""The values of a cause's `confidence` that are said beside its name."""


def pair_names(pairs: pd.Series) -> pd.Series:
    return pairs.astype(str).mask(pairs == WHOLE_RUN_PAIR, "run")


def part_cells(parts: pd.DataFrame) -> pd.DataFrame:
    """Of the parts of elapsed time that either side has."""
    parts = parts[(parts[["baseline_ns", "candidate_ns"]] > 0).any(axis=1)]
    return pd.concat([parts["part"].rename("Elapsed time"), time_cells(parts).drop(columns="Speedup")], axis=1)


def cause_cells(causes: pd.DataFrame) -> pd.DataFrame:
    cells = {
        "Pair": pair_names(causes["pair"]),
        "Cause": cause_names(causes),
        "Share": causes["share"].map("{:.0%}".format),
        "Change": causes["accounts_for_ns"].map(signed_time),
        "Through": causes["resource"],
        "Follows from": causes["consequence_of"],
        "Evidence": evidence_text(causes),
    }
    return pd.DataFrame(cells)


def region_cells(regions: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([regions["region"].rename("Region"), time_cells(regions)], axis=1)


def waterfall_cells(bars: pd.DataFrame, heading: str) -> pd.DataFrame:
    changes = bars[bars["kind"] != "total"]
    return pd.concat([time_cells(changes), changes["title"].rename(heading)], axis=1)


def gate_cells(regressions: pd.DataFrame) -> pd.DataFrame:
    cells = time_cells(regressions.assign(speedup=math.nan)).drop(columns=["Speedup", "Verdict"])
    slowdown = regressions["slowdown"].map("+{:.1%}".format).where(regressions["verdict"] != "added", "added")
    return pd.concat([regressions["title"].rename("Regression"), cells, slowdown.rename("Slowdown")], axis=1)


def step_cells(steps: pd.DataFrame) -> pd.DataFrame:
    cells = {
        "Step": steps["name"],
        "Launches": steps["launches"].astype(str),
        "Time": steps["duration_ns"].map(time_text),
        "Speedup": steps["speedup"].map(speedup_text),
        "Over previous": steps["step_speedup"].map(speedup_text),
        "Verdict": steps["verdict"] + (", but " + steps["caveat"]).where(steps["caveat"] != "", ""),
    }
    return pd.DataFrame(cells)


def track_cells(series: "TuningSeries") -> pd.DataFrame:
    """The longest track first."""
    wide = series.wide().set_axis(pd.Index(series.kernels.groupby("track")["title"].first()))
    ordered = wide.iloc[(-wide.max(axis=1).fillna(0)).argsort(kind="stable")]
    cells = ordered.map(lambda time: "" if pd.isna(time) else time_text(time))
    return cells.rename_axis("Kernel").reset_index(allow_duplicates=True)


def change_cells(kernels: pd.DataFrame) -> pd.DataFrame:
    changed = kernels[~kernels["verdict"].isin(["", "unchanged"])].sort_values("step", kind="stable")
    cells = {
        "Step": changed["name"],
        "Kernel": changed["title"],
        "Time": changed["duration_ns"].map(time_text),
        "Verdict": changed["verdict"],
        "Cause": changed["cause"],
    }
    return pd.DataFrame(cells)


def cause_names(causes: pd.DataFrame) -> pd.Series:
    names = causes["cause"].fillna("")
    return names.mask(causes["confidence"].isin(DOUBTS), names + " (" + causes["confidence"].fillna("") + ")")


def evidence_text(rows: pd.DataFrame) -> list[str]:
    """`Excess global sectors: 29.4M → 0` for each row of causes or evidence."""
    columns = (rows[name].tolist() for name in ("label", "baseline_value", "candidate_value", "unit"))
    return [
        f"{label}: {format_quantity(before, unit)} → {format_quantity(after, unit)}" if isinstance(label, str) else ""
        for label, before, after, unit in zip(*columns, strict=True)
    ]


def as_html(title: str, cells: pd.DataFrame, notes: Iterable[str]) -> str:
    table = cells.head(_NOTEBOOK_ROWS).to_html(index=False, border=0, na_rep=MISSING)
    return render("comparison.html", title=title, table=table, left_out=len(cells) - _NOTEBOOK_ROWS, notes=notes)


def _arrows(before: pd.Series, after: pd.Series) -> list[str]:
    return [f"{old} → {new}" for old, new in zip(before, after, strict=True)]
