"""A roofline image for each kernel, and one for all. Without operation counts, utilization is charted in its place."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from PIL import Image

from kernelscope.analysis.groupings import distinct_titles, title_last
from kernelscope.analysis.roofline import roofline
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.exports.batch import roofline_sheets as sheets
from kernelscope.exports.batch.lettering import save_png
from kernelscope.exports.batch.pages import OVERVIEW
from kernelscope.exports.batch.roofline_sheets import LEVELS, NEUTRAL, Mark, Sheet, Span
from kernelscope.exports.folders import file_names, indexed_folder
from kernelscope.exports.roofline_text import main_point, verdict
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile

Row = dict[Any, Any]

_NAMED_KERNELS = 8
_OVERVIEW_WIDTH = 1100


class Rooflines:
    """A kernel that ran on several GPU models has an image for each."""

    def __init__(self, profile: Profile) -> None:
        kernels, launches = roofline(profile, by="kernel"), roofline(profile, by="launch")
        self.missing, self.warnings = kernels.missing, kernels.warnings["message"].tolist()
        self._kernels = kernels
        self._points, self._launch_points = _by_kernel(kernels.points), _by_kernel(launches.points)
        self._usage, self._launch_usage = _by_kernel(kernels.utilization), _by_kernel(launches.utilization)
        self._colours = sheets.precision_colours(kernels.points["precision"].unique().tolist())
        # The same axes for every kernel of a device, so that images can be compared.
        main = launches.points[launches.points["main"]]
        self._spans = {device: _spans(points, self._roofs(device)) for device, points in main.groupby("device")}
        self._sheets: dict[object, Sheet] = {}
        self.index = self._index()

    def __len__(self) -> int:
        return int(self.index["file"].count())

    def write(self, folder: Path, advance: Callable[[], object]) -> None:
        drawn = self.index.assign(title=distinct_titles(self.index)).dropna(subset="file")
        overview = pd.DataFrame({"file": [OVERVIEW], "chart": ["all kernels"]})[: len(drawn)]
        index = pd.concat([self.index.astype({"launches": "Int64"}), overview])
        # The user's own settings must not change sizes or send labels through TeX.
        with matplotlib.style.context("default"), indexed_folder(folder, index) as draft:
            if len(drawn):
                save_png(_stacked([self._overview(device) for device in drawn["device"].unique()]), draft / OVERVIEW)
            for row in drawn.to_dict("records"):
                save_png(self._kernel_image(row), draft / row["file"])
                advance()

    def _index(self) -> pd.DataFrame:
        names = ["kernel", "short_name", "device", "launches", "title"]
        placed = self._kernels.points[[*names, "duration_ns"]].drop_duplicates(["kernel", "device"])
        index = pd.concat([placed, self._kernels.unplaced[[*names, "duration_ns", "reason"]]], ignore_index=True)
        keys = list(zip(index["kernel"], index["device"], strict=True))
        charts = ["roofline" if key in self._points else "utilization" if key in self._usage else "" for key in keys]
        labels = {key: name for key, name, chart in zip(keys, index["short_name"], charts, strict=True) if chart}
        files = file_names(labels, ".png")
        index = index.assign(chart=charts, file=pd.Series([files.get(key) for key in keys], dtype=TEXT))
        return title_last(index.sort_values("duration_ns", ascending=False, kind="stable", ignore_index=True))

    def _roofs(self, device: object) -> pd.DataFrame:
        return self._kernels.ceilings[self._kernels.ceilings["device"] == device]

    def _kernel_image(self, row: Row) -> Image.Image:
        key = row["kernel"], row["device"]
        several = row["launches"] > 1
        facts = f"{row['device']}, {counted(row['launches'], 'launch')}, {format_quantity(row['duration_ns'], 'ns')}"
        facts += ". Small marks are single launches." if several else ""
        if row["chart"] == "utilization":
            singles = [_usage_mark(usage, area=18, opacity=0.4) for usage in self._launch_usage[key] if several]
            notes = [facts, f"Utilization, not a roofline: {row['reason']}."]
            marks = [*singles, _usage_mark(self._usage[key][0], area=90)]
            return self._sheet("utilization", sheets.utilization_sheet).stamp(marks, row["title"], notes)
        spans = self._spans[row["device"]]
        points = [point for point in self._points[key] if point["main"] or _within(point, spans)]
        drawn = {point["precision"] for point in points}
        launches = [point for point in self._launch_points[key] if several and point["precision"] in drawn]
        marks = [self._mark(point, spans, area=18, opacity=0.4) for point in launches if _within(point, spans)]
        marks += [self._mark(point, spans, area=90 if point["main"] else 40) for point in points]
        return self._roofline_sheet(points, spans).stamp(marks, row["title"], [facts, verdict(points)])

    def _overview(self, device: str) -> Image.Image:
        rows = self.index[self.index["device"] == device]
        chart = "roofline" if (rows["chart"] == "roofline").any() else "utilization"
        shown = rows[rows["chart"] == chart]
        areas = 22 + 230 * (shown["duration_ns"] / shown["duration_ns"].max()).fillna(0)
        looks = {
            kernel: {"area": area, "opacity": 0.8, "label": str(rank) if rank <= _NAMED_KERNELS else ""}
            for rank, (kernel, area) in enumerate(zip(shown["kernel"], areas, strict=True), 1)
        }
        key = [f"{rank}: {name}" for rank, name in enumerate(distinct_titles(shown[:_NAMED_KERNELS]), 1)]
        notes = [f"{device}, {len(shown):,} of {len(rows):,} kernels. Size and number go by total time."]
        if chart == "utilization":
            marks = [_usage_mark(self._usage[kernel, device][0], **look) for kernel, look in looks.items()]
            notes.append(f"Utilization, not a roofline: {shown['reason'].mode()[0]}.")
            return sheets.utilization_sheet(_OVERVIEW_WIDTH).stamp(marks, "All kernels", notes, key)
        points = [main_point(self._points[kernel, device]) for kernel in looks]
        spans = _spans(pd.DataFrame(points), self._roofs(device))
        marks = [self._mark(point, spans, **looks[point["kernel"]]) for point in points]
        notes.append(
            "Each is placed by its main precision."
            + (" index.csv says why the others are not." if len(shown) < len(rows) else "")
        )
        return self._roofline_sheet(points, spans, width=_OVERVIEW_WIDTH).stamp(marks, "All kernels", notes, key)

    def _roofline_sheet(self, points: list[Row], spans: tuple[Span, Span], **size: int) -> Sheet:
        device = points[0]["device"]
        colours = {name: self._colours[name] for name in sorted({point["precision"] for point in points})}
        levels = [level for level in LEVELS if any(point["level"] == level for point in points)]
        used = frozenset(point["compute_ceiling"] for point in points)

        def make() -> Sheet:
            roofs = self._roofs(device)
            roofs = roofs[roofs["ceiling"].isin(used) | roofs["level"].notna()]
            return sheets.roofline_sheet(roofs, colours, spans, levels, **size)

        return self._sheet((device, used, *colours, *levels, *size.values()), make)

    def _sheet(self, key: object, make: Callable[[], Sheet]) -> Sheet:
        if key not in self._sheets:
            self._sheets[key] = make()
        return self._sheets[key]

    def _mark(self, point: Row, spans: tuple[Span, Span], **look: Any) -> Mark:
        # A kernel that moves no bytes at a level has no finite place, and sits at the right edge.
        x, y = float(np.clip(point["ops_per_byte"], *spans[0])), float(np.clip(point["ops_per_s"], *spans[1]))
        return Mark(x, y, self._colours[point["precision"]], point["level"], **look)


def _within(point: Row, spans: tuple[Span, Span]) -> bool:
    """Most kernels hold a few stray operations of another precision, which would stretch the axes by decades."""
    return point["ops_per_byte"] >= spans[0][0] and point["ops_per_s"] >= spans[1][0]


def _by_kernel(table: pd.DataFrame) -> dict[tuple[str, str], list[Row]]:
    rows = defaultdict(list)
    for row in table.to_dict("records"):
        rows[row["kernel"], row["device"]].append(row)
    return rows


def _usage_mark(usage: Row, **look: Any) -> Mark:
    return Mark(min(usage["dram_pct"], 100), min(usage["sm_pct"], 100), NEUTRAL, **look)


def _spans(points: pd.DataFrame, roofs: pd.DataFrame) -> tuple[Span, Span]:
    """Axes that hold the points and the ridges of their roofs."""
    peaks = roofs.loc[roofs["ceiling"].isin(points["compute_ceiling"]), "ops_per_s"].dropna()
    ridges = np.outer(peaks, 1 / roofs.loc[roofs["level"].isin(points["level"]), "bytes_per_s"]).ravel()
    return _span([*points["ops_per_byte"], *ridges]), _span([*points["ops_per_s"], *peaks])


def _span(values: Iterable[float]) -> Span:
    usable = [value for value in values if 0 < value < np.inf] or [1.0]
    return min(min(usable) / 3, max(usable) / 100), max(usable) * 3


def _stacked(images: list[Image.Image]) -> Image.Image:
    return Image.fromarray(np.vstack([np.asarray(image) for image in images]))
