"""Fewer bars that look the same from afar: short neighbours are merged, and each colour keeps its time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.lanes.clock import Span

_FINEST, _COARSEST = 2**16, 2**9  # bins across the window
_OF_A_MERGE = {"start": "min", "end": "max", "merged": "sum", "busy": "sum", "row": "first", "style": "first"}


class Merged(NamedTuple):
    single: pd.DataFrame
    """The bars that stay as they were."""
    merged: pd.DataFrame
    """For each `row`, stretch and `style`: the stretch's `start` and `end`, how many were `merged`, and their time."""
    resolution: int
    """Bars that are at least this long were kept. 0 if all were."""


def merge_short(bars: pd.DataFrame, window: Span, most: int) -> Merged:
    """The bars that touch the window, at the finest resolution that leaves about `most` of them.

    `bars` have a `row`, a `style`, a `start` and an `end`.
    """
    bars = bars[(bars["start"] <= window.end) & (bars["end"] >= window.start)]
    sized = bars[["row", "style", "start", "end"]].assign(merged=1, busy=bars["end"] - bars["start"])
    if len(bars) <= most:
        return Merged(bars, sized.iloc[:0], 0)
    resolution = _resolution(sized, window, most)
    stretch = _stretches(sized, window, resolution)
    short = (sized["busy"] < resolution).to_numpy()
    together = short.copy()
    together[short] = pd.Series(stretch[short]).duplicated(keep=False)
    merged = sized[together].groupby([stretch[together], sized["style"].to_numpy()[together]]).agg(_OF_A_MERGE)
    of_stretch = merged.groupby(level=0)
    merged = merged.assign(start=of_stretch["start"].transform("min"), end=of_stretch["end"].transform("max"))
    return Merged(bars[~together], merged.reset_index(drop=True), resolution if len(merged) else 0)


def _stretches(bars: pd.DataFrame, window: Span, resolution: int) -> np.ndarray:
    bins = np.maximum(bars["start"].to_numpy() - window.start, 0) // resolution
    return bars["row"].to_numpy() * 2 * _FINEST + bins


def _resolution(bars: pd.DataFrame, window: Span, most: int) -> int:
    """Each doubling only joins bins, so the bars are gone through once."""
    resolution = finest = (window.end - window.start) // _FINEST + 1
    styles = int(bars["style"].max()) + 1
    cells = _stretches(bars, window, finest) * styles + bars["style"].to_numpy()
    lengths = bars["busy"].to_numpy()
    short, cells, lengths = pd.unique(cells[lengths < finest]), cells[lengths >= finest], lengths[lengths >= finest]

    def halved(found: np.ndarray) -> np.ndarray:
        return found // (2 * styles) * styles + found % styles

    while len(short) + len(cells) > most and resolution < finest * _FINEST // _COARSEST:
        resolution, cells = 2 * resolution, halved(cells)
        short = pd.unique(np.r_[halved(short), cells[lengths < resolution]])
        cells, lengths = cells[lengths >= resolution], lengths[lengths >= resolution]
    return resolution
