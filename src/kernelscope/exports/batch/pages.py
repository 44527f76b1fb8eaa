"""The batch report's Markdown: a page per NVTX region, and the front page."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from kernelscope.analysis.groupings import distinct_titles, title_last
from kernelscope.analysis.regions import region_times
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.exports.batch.tables import kernels_by_region
from kernelscope.exports.cells import csv_text
from kernelscope.exports.folders import file_names, indexed_folder
from kernelscope.exports.markup import code, pipe_table
from kernelscope.exports.privacy import shareable_table
from kernelscope.model.atomic import write_whole
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.model.profile import Profile

Row = dict[Any, Any]

# No name made from a kernel's starts like this.
OVERVIEW = "_all_kernels.png"

_SUMMED_TIME = "A region's time is the sum of its kernels' times, nested ranges included. It is not wall time."
_TOTALS = ["Launches", "Time", "Share"]
_LISTED = 20


class Images(NamedTuple):
    histograms: int
    rooflines: pd.DataFrame
    notes: list[str]


def write_regions(profile: Profile, launches: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Writes region_kernels.csv and a page per region, and returns the regions with the `file` of their page."""
    regions, members = region_times(profile)
    keys = list(zip(regions["domain"], regions["kind"], regions["path"], strict=True))
    labels = {key: ".".join(key[2]) or name for key, name in zip(keys, regions["region"], strict=True)}
    kernels = kernels_by_region(launches, members)
    regions = regions.assign(file=list(file_names(labels, ".md").values()), kernels=kernels["position"].value_counts())
    inside = defaultdict(list)
    for kernel in kernels.assign(title=distinct_titles(kernels)).to_dict("records"):
        inside[kernel["position"]].append(kernel)
    named = regions[["region", "domain", "kind"]].join(kernels.set_index("position"), how="right")
    write_whole(folder / "region_kernels.csv", csv_text(title_last(named)))
    with indexed_folder(folder / "regions", regions.drop(columns=["name", "path"])) as draft:
        for position, region in enumerate(regions.to_dict("records")):
            (draft / region["file"]).write_text(_region_page(region, inside[position]), encoding="utf-8", newline="")
    return regions


def _region_page(region: Row, kernels: list[Row]) -> str:
    rows = [
        [
            code(kernel["title"]),
            *_totals(kernel),
            LIMITER_LABELS[kernel["limiter"]],
            *(format_quantity(kernel[name], "%") for name in ("sm_pct", "dram_pct")),
        ]
        for kernel in kernels
    ]
    whole = 1.0 if region["duration_ns"] > 0 else None
    total = ["**Total**", *_totals(region | {"share": whole}), "", "", ""]
    _, time, share = _totals(region)
    own = format_quantity(region["self_ns"], "ns")
    return _page(
        f"# {_region_name(region)}",
        f"{time} in all, {share} of the profile; {own} outside nested ranges. {_SUMMED_TIME}",
        pipe_table(["Kernel", *_TOTALS, "Limiter", "SM", "DRAM"], [*rows, total], right=[*_TOTALS, "SM", "DRAM"]),
        "[region_kernels.csv](../region_kernels.csv) has the kernels' full names.",
    )


def front_page(
    profile: Profile, launches: pd.DataFrame, classes: pd.DataFrame, regions: pd.DataFrame, images: Images | None
) -> str:
    counted = launches[~launches["failed"]]
    time = format_quantity(counted["duration_ns"].sum(min_count=1), "ns")
    devices = ", ".join(map(code, profile.reports["device"].dropna().unique())) or "not recorded"
    class_rows = [[row["bound"], LIMITER_LABELS[row["limiter"]], *_totals(row)] for row in classes.to_dict("records")]
    longest = regions.sort_values("duration_ns", ascending=False, kind="stable")[:_LISTED].to_dict("records")
    region_rows = [[f"[{_region_name(row)}](regions/{row['file']})", *_totals(row)] for row in longest]
    warnings = shareable_table(profile, "warnings").itertuples()
    notes = [
        launches.attrs["missing"],
        *(images.notes if images else ()),
        *(f"{w.report}: {w.message}" for w in warnings),
    ]
    return _page(
        "# Batch report",
        f"Kernels: {counted['kernel'].nunique():,}. Launches: {counted['launches'].sum():,}. "
        f"Time: {time}. GPU: {devices}.",
        "## Files",
        pipe_table(["File", "Holds"], _files(images)),
        "## What limits the time",
        pipe_table(["Bound", "Limiter", *_TOTALS], class_rows, right=_TOTALS),
        *_roofline_section(images.rooflines if images else None),
        "## Longest regions",
        pipe_table(["Region", *_TOTALS], region_rows, right=_TOTALS),
        _SUMMED_TIME,
        *(["## Notes", "\n".join(f"- {code(note)}" for note in notes if note)] if any(notes) else []),
    )


def _files(images: Images | None) -> list[list[str]]:
    files = {
        "metrics_summary.csv": "a row per launch, with its limiter and key metrics",
        "classification_summary.csv": "a row per bound and limiter",
        "all_metrics_long.csv": "a row per launch and metric",
        "regions/index.csv": "a row per region, with its totals and its page",
        "region_kernels.csv": "a row per region and kernel",
    }
    if images:
        files["histograms/index.csv"] = f"each metric's range, and its image ({images.histograms:,} drawn)"
        files["rooflines/index.csv"] = f"each kernel's image ({images.rooflines['file'].count():,} drawn)"
    return [[f"[{name}]({name})", holds] for name, holds in files.items()]


def _roofline_section(index: pd.DataFrame | None) -> list[str]:
    if index is None or not index["file"].count():
        return []
    rows = [
        [f"[{code(row['title'])}](rooflines/{row['file']})", format_quantity(row["duration_ns"], "ns")]
        for row in index.assign(title=distinct_titles(index)).dropna(subset="file")[:_LISTED].to_dict("records")
    ]
    table = pipe_table(["Longest kernels", "Time"], rows, right=["Time"])
    return ["## Rooflines", f"![All kernels](rooflines/{OVERVIEW})", table]


def _region_name(region: Row) -> str:
    return code(region["region"]) + ("" if region["domain"] == DEFAULT_DOMAIN else f" in {code(region['domain'])}")


def _totals(row: Row) -> list[str]:
    return [f"{row['launches']:,}", format_quantity(row["duration_ns"], "ns"), format_quantity(row["share"], "share")]


def _page(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"
