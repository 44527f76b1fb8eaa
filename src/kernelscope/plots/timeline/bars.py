"""The bars of a run's lanes with their colours, and for any window as many of them as can be drawn."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.kernel.launch_limiters import launch_limiters
from kernelscope.analysis.lanes.clock import Span
from kernelscope.analysis.lanes.layout import Lane, LaneKind, extent, lane_groups
from kernelscope.analysis.lanes.merging import merge_short
from kernelscope.analysis.timeline.intervals import Integers
from kernelscope.analysis.timeline.work import ABSENT
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile, once_per_profile
from kernelscope.plots.timeline import styles
from kernelscope.plots.timeline.styles import Style
from kernelscope.plots.timeline.texts import TEXTS, bar_texts

COLOURINGS = {"category": "Kind of work", "limiter": "Limiter"}
NO_COUNTERS = (
    "No launch has counters, so none has a limiter. Open the trace together with an ncu report of the same program, "
    "or pass both to ks.join. kernelscope discover and then kernelscope record make such a pair."
)

# What share of the bars each kind of lane may have. Kernels are merged last, since only single ones can be opened.
_SHARES: Mapping[LaneKind, float] = {"stream": 0.42, "idle": 0.2, "calls": 0.22, "ranges": 0.1, "regions": 0.06}
_NOUNS = {"stream": "launches and copies", "idle": "gaps", "calls": "host calls", "ranges": "ranges"}
_COLUMNS = ["row", "start", "end", "style", "merged", "busy", "launch", "call", *TEXTS]
_DEFAULTS: Mapping[str, int | str] = {
    "merged": 0,
    "busy": 0,
    "launch": ABSENT,
    "call": ABSENT,
    **dict.fromkeys(TEXTS, ""),
}


class Drawn(NamedTuple):
    bars: pd.DataFrame
    """By `row` and `start`. A bar's `style` is a position, and `merged` is 0 for a single one."""
    resolution: int
    """No bar this long was merged. 0 if none was."""
    merges: str
    """What was merged, in words."""


class ColouredLanes:
    def __init__(
        self, profile: Profile, colour: str, *, kept: Integers | None = None, thresholds: Thresholds | None = None
    ) -> None:
        """Launches that are not `kept` are faded."""
        if colour not in COLOURINGS:
            raise ReportError(f"colour must be category or limiter, not {colour!r}")
        self.profile, self.groups = profile, lane_groups(profile)
        self.first_rows = _first_rows(profile)
        self.extent = extent(list(self.first_rows))
        self.work = extent([lane for lane in self.first_rows if lane.kind == "stream"])
        self._positions: dict[Style, int] = {}
        self._bars = _bars_by_kind(profile)
        self._styles: dict[LaneKind, Integers] = {"stream": self._work_styles(colour, kept, thresholds)}
        for kind, bars in self._bars.items():
            if kind == "idle":
                self._styles[kind] = self._coded(bars["reason"], styles.gap_style)
            elif kind == "calls":
                self._styles[kind] = self._coded(bars["kind"], styles.call_style)
            elif kind != "stream":
                self._styles[kind] = self._coded(bars["name"], styles.range_style)
        self.styles = list(self._positions)
        self.rows = sum(lane.rows for lane in self.first_rows)

    def within(self, window: Span, most: int) -> Drawn:
        """About `most` bars at most. A kind of lane that needs less than its share leaves the rest to the others."""
        counts = {kind: _touching(bars, window) for kind, bars in self._bars.items()}
        parts, resolution, merges, shares = [], 0, {}, sum(_SHARES[kind] for kind in counts)
        for kind in sorted(counts, key=lambda kind: counts[kind] / _SHARES[kind]):
            styled = self._bars[kind].assign(style=self._styles[kind])
            single, merged, own = merge_short(styled, window, int(most * _SHARES[kind] / shares))
            parts += [_conformed(single.assign(**bar_texts(self.profile, kind, single))), _conformed(merged)]
            most, shares = max(0, most - len(single) - len(merged)), shares - _SHARES[kind]
            resolution = max(resolution, own)
            if own and kind in _NOUNS:
                count = f"{merged['merged'].sum():,} of {counts[kind]:,}"
                merges[kind] = f"{count} {_NOUNS[kind]} (each under {format_quantity(own, 'ns')})"
        bars = pd.concat([part for part in parts if len(part)] or parts[:1])
        words = ", ".join(merges[kind] for kind in _NOUNS if kind in merges)
        return Drawn(bars.sort_values(["row", "start", "style"], ignore_index=True), resolution, words)

    def _work_styles(self, colour: str, kept: Integers | None, thresholds: Thresholds | None) -> Integers:
        launches, bars = self.profile.launches, self._bars["stream"]
        by_limiter = colour == "limiter"
        values = launch_limiters(self.profile, thresholds) if by_limiter else launches["category"]
        style_of = styles.limiter_style if by_limiter else styles.category_style
        timed = launches["start_ns"].notna().to_numpy()
        passes = np.ones(len(launches), bool) if kept is None else np.isin(launches["launch"], kept)
        of_launch = np.zeros(len(launches), np.int64)
        of_launch[timed & passes] = self._coded(values[timed & passes], style_of)
        of_launch[timed & ~passes] = self._coded(
            values[timed & ~passes], lambda value: style_of(value)._replace(faded=True)
        )
        found, copied = np.zeros(len(bars), np.int64), bars["transfer"].to_numpy() != ABSENT
        positions = pd.Index(launches["launch"]).get_indexer(pd.Index(bars["launch"]))
        found[positions >= 0] = of_launch[positions[positions >= 0]]
        if (left_out := (positions < 0) & ~copied).any():
            found[left_out] = self._position(styles.LEFT_OUT)
        directions = self.profile.transfers["direction"].take(bars["transfer"].to_numpy()[copied])
        found[copied] = self._coded(directions, styles.transfer_style)
        return found

    def _coded(self, values: pd.Series, style_of: Callable[[str], Style]) -> Integers:
        codes, distinct = pd.factorize(values, use_na_sentinel=False, sort=True)
        names = ("other" if pd.isna(value) else value for value in distinct)
        return np.array([self._position(style_of(name)) for name in names], np.int64)[codes]

    def _position(self, style: Style) -> int:
        return self._positions.setdefault(style, len(self._positions))


@once_per_profile
def has_limiters(profile: Profile) -> bool:
    return bool((launch_limiters(profile) != "unknown").any())


@once_per_profile
def _first_rows(profile: Profile) -> dict[Lane, int]:
    lanes = [lane for group in lane_groups(profile) for lane in group.lanes]
    return dict(zip(lanes, np.cumsum([0, *(lane.rows for lane in lanes)]).tolist(), strict=False))


@once_per_profile
def _bars_by_kind(profile: Profile) -> dict[LaneKind, pd.DataFrame]:
    parts: dict[LaneKind, list[pd.DataFrame]] = {}
    for lane, first in _first_rows(profile).items():
        parts.setdefault(lane.kind, []).append(lane.bars.assign(row=lane.bars["row"] + first))
    return {kind: pd.concat(bars, ignore_index=True) for kind, bars in parts.items()}


def _touching(bars: pd.DataFrame, window: Span) -> int:
    return int(((bars["start"] <= window.end) & (bars["end"] >= window.start)).sum())


def _conformed(bars: pd.DataFrame) -> pd.DataFrame:
    return bars.assign(**{name: value for name, value in _DEFAULTS.items() if name not in bars})[_COLUMNS]
