"""A histogram over launches for each metric."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from kernelscope.catalog.quantities import format_quantity
from kernelscope.exports.batch.lettering import save_png, write
from kernelscope.exports.folders import file_names, indexed_folder
from kernelscope.exports.key_metrics import KEY_METRICS
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, metric_names, metric_values

Values = NDArray[np.float64]

_SIZE = (720, 400)
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 670, 90, 340
_BINS = MaxNLocator(20, steps=[1, 2, 5, 10])
_COUNT_TICKS = MaxNLocator(4, integer=True, steps=[1, 2, 5, 10])
# One byte per pixel encodes quickest. These shades are positions on a ramp from near black through blue to white.
_TEXT, _FAINT_TEXT, _BAR, _GRID, _PAPER = 0, 60, 128, 236, 255
_RAMP = [(0, (20, 24, 30)), (60, (70, 86, 100)), (128, (0, 114, 178)), (180, (160, 190, 210)), (255, (255, 255, 255))]
_PALETTE = bytes(
    round(np.interp(shade, [at for at, _ in _RAMP], [colour[channel] for _, colour in _RAMP]))
    for shade in range(256)
    for channel in range(3)
)


class Histograms:
    """Of the `chosen` metrics; with none chosen, of the key metrics and all that differ between launches."""

    def __init__(self, profile: Profile, chosen: list[str] | None) -> None:
        values = metric_values(profile, chosen or metric_names(profile))[~profile.launches["failed"].to_numpy()]
        values = values.where(np.isfinite(values))
        self._values = values = values.loc[:, values.notna().any()]
        catalog = profile.catalog.set_index("metric").reindex(values.columns)[["label", "unit"]].fillna("")
        index = catalog.assign(launches=values.count(), min=values.min(), median=values.median(), max=values.max())
        drawn = index.index[(index["min"] < index["max"]) | index.index.isin(chosen or list(KEY_METRICS))]
        files = pd.Series(file_names({name: name for name in drawn}, ".png"), dtype=TEXT)
        self.index = index.assign(file=files).rename_axis("metric").reset_index()

    def __len__(self) -> int:
        return int(self.index["file"].count())

    def write(self, folder: Path, advance: Callable[[], object]) -> None:
        with indexed_folder(folder, self.index) as draft:
            for row in self.index.dropna(subset="file").to_dict("records"):
                values = self._values[row["metric"]].to_numpy()
                save_png(_draw(values[~np.isnan(values)], row), draft / row["file"])
                advance()


class Bins(NamedTuple):
    counts: NDArray[np.int64]
    edges: Values
    per_label: int
    logarithmic: bool = False


def binned(values: Values, unit: str) -> Bins:
    """Bins with round edges, logarithmic if the values span two decades. Values that are all alike share one."""
    low, high = values.min(), values.max()
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        return Bins(np.array([len(values)]), np.array([low, low]), 1)
    logarithmic = bool(0 < 100 * low <= high) and unit != "%"
    if logarithmic:
        first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
        decades_per_label = math.ceil((last - first) / 6)
        per_label, labels = 4, math.ceil((last - first) / decades_per_label)
        edges = np.logspace(first, first + labels * decades_per_label, labels * per_label + 1)
    else:
        edges = np.asarray(_BINS.tick_values(low, high))
        per_label = 5 if len(edges) > 13 else 2
    # Rounding can leave the outer edges a hair inside the values.
    return Bins(np.histogram(values.clip(edges[0], edges[-1]), edges)[0], edges, per_label, logarithmic)


def _draw(values: Values, row: dict[Any, Any]) -> Image.Image:
    image = Image.new("L", _SIZE, _PAPER)
    unit, width = row["unit"], _SIZE[0] - 40
    counts, edges, step, logarithmic = binned(values, unit)
    if len(counts) > 1:
        sides = np.linspace(_LEFT, _RIGHT, len(edges))
        marks = dict(zip(sides[::step], edges[::step], strict=True))
    else:
        sides = (_LEFT + _RIGHT) / 2 + np.array([-30, 30])
        marks = {sides.mean(): edges[0]}
    _draw_bars(image, counts, sides)
    _draw_marks(image, marks, unit)
    title = KEY_METRICS[row["metric"]][0] if row["metric"] in KEY_METRICS else row["label"]
    facts = [
        f"n = {len(values):,}",
        *(f"{name} {format_quantity(row[name], unit)}" for name in ("min", "median", "max")),
    ]
    caption = ", ".join(facts) + (" (log scale)" if logarithmic else "")
    write(image, (20, 30), title or row["metric"], _TEXT, size=16, width=width)
    write(image, (20, 50), row["metric"] if title else "", _FAINT_TEXT, size=12, width=width)
    write(image, (20, _TOP - 14), "Launches", _FAINT_TEXT, size=12)
    write(image, (_SIZE[0] / 2, 386), caption, _FAINT_TEXT, size=12, anchor="ms", width=width)
    image.putpalette(_PALETTE)
    return image


def _draw_bars(image: Image.Image, counts: NDArray[np.int64], sides: Values) -> None:
    pen = ImageDraw.Draw(image)
    ticks = _COUNT_TICKS.tick_values(0, counts.max())
    scale = (_BOTTOM - _TOP) / ticks[-1]
    for tick in ticks:
        y = round(_BOTTOM - tick * scale)
        pen.line([_LEFT, y, _RIGHT, y], _GRID if tick else _FAINT_TEXT)
        write(image, (_LEFT - 8, y), f"{tick:,.0f}", _TEXT, size=12, anchor="rm")
    for count, left, right in zip(counts, sides, sides[1:], strict=False):
        if count:  # One launch among thousands must still show.
            pen.rectangle(
                [round(left) + 1, round(_BOTTOM - max(count * scale, 3)), round(right) - 1, _BOTTOM - 1], _BAR
            )


def _draw_marks(image: Image.Image, marks: dict[float, float], unit: str) -> None:
    shown_unit = unit if unit in ("%", "ns", "byte", "byte/s", "hz") else ""
    labels = [format_quantity(value, shown_unit) for value in marks.values()]
    if len(set(labels)) < len(labels):  # The spread is too narrow for three digits.
        labels = [f"{value:.10g}" for value in marks.values()]
    for x, label in zip(marks, labels, strict=True):
        ImageDraw.Draw(image).line([round(x), _BOTTOM, round(x), _BOTTOM + 4], _FAINT_TEXT)
        write(image, (x, _BOTTOM + 20), label, _TEXT, size=12, anchor="ms")
