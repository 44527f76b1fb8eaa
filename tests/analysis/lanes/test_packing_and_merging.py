"""What must hold of any bars once they are put on levels or merged."""

from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelscope.analysis.lanes.clock import Span
from kernelscope.analysis.lanes.merging import merge_short
from kernelscope.analysis.lanes.packing import levels, nesting_tracks

BARS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 12)), max_size=12).map(
    lambda bars: sorted(((start, start + length) for start, length in bars), key=lambda bar: (bar[0], -bar[1]))
)


def placed(place, bars):
    found = place(*np.array(bars, np.int64).reshape(-1, 2).T)
    together = [(bars[a], bars[b]) for a, b in combinations(range(len(bars)), 2) if found[a] == found[b]]
    return found, together


@given(BARS)
@settings(max_examples=60, deadline=None)
def test_no_bars_of_a_level_overlap_and_no_level_is_wasted(bars):
    found, together = placed(levels, bars)
    assert all(first[1] <= second[0] for first, second in together)
    assert len(set(found)) == max(sum(start <= time < end for start, end in bars) for time in range(31))


@given(BARS)
@settings(max_examples=60, deadline=None)
def test_bars_of_a_track_nest_or_follow_one_another(bars):
    assert all(first[1] <= second[0] or second[1] <= first[1] for first, second in placed(nesting_tracks, bars)[1])


def test_merging_keeps_each_colour_s_time_and_count_and_every_long_bar():
    random = np.random.default_rng(0)
    lengths = np.where(random.random(30_000) < 0.001, 10**6, random.integers(1, 100, 30_000))
    ends = np.cumsum(lengths + 3)
    bars = pd.DataFrame({"row": ends % 2, "style": ends % 3, "start": ends - lengths, "end": ends})
    single, merged, resolution = merge_short(bars, Span(0, int(ends[-1])), 3_000)
    assert 1_000 < len(single) + len(merged) <= 3_000
    assert set(bars.index[lengths >= resolution]) <= set(single.index)

    def totals(rows):
        return rows.groupby(["row", "style"])[["merged", "busy"]].sum()

    def unmerged(rows):
        return rows.assign(merged=1, busy=rows["end"] - rows["start"])

    assert totals(pd.concat([unmerged(single), merged])).equals(totals(unmerged(bars)))
    near = merge_short(bars, Span(int(ends[100]), int(ends[200])), 3_000)
    assert (near.resolution, near.single.index.tolist()) == (0, list(range(100, 201)))
