"""`ks.plot.timeline`. Times of invented traces are in microseconds, and the chart's in milliseconds."""

import holoviews as hv
import pytest

import kernelscope as ks
from kernelscope.plots.timeline import chart
from tests.support import made_up
from tests.tracing import Trace


def boxes(overlay):
    return overlay.get(1).dframe()


def test_two_runs_are_stacked_and_each_starts_at_zero():
    old, new = Trace().kernel("a", 1000, 3000).kernel("b", 4000, 5000), Trace().kernel("a", 7000, 7500)
    drawn = ks.plot.timeline(ks.compare(old.profile(), new.profile()))
    found = boxes(drawn).sort_values(["y0", "x0"])
    assert found[["title", "x0", "x1"]].to_numpy().tolist() == [
        ["a", 0, 2],
        ["b", 3, 4],
        ["Unknown", 2, 3],
        ["a", 0, 0.5],
    ]
    assert "CANDIDATE · GPU 0" in hv.render(drawn).yaxis[0].major_label_overrides.values()


def test_a_long_run_is_merged_until_the_reader_zooms(monkeypatch):
    monkeypatch.setattr(chart, "_MOST_BARS", 20)
    trace = Trace().kernel("long", 100, 100_000)
    for start in range(100):
        trace.kernel("short", start, start + 1)
    drawn = ks.plot.timeline(trace.profile())
    *merged, single = sorted(boxes(drawn[()])["title"])
    assert (sum(int(title.removesuffix(" merged")) for title in merged), single) == (100, "long")
    drawn.event(x_range=(0.010, 0.014))
    assert set(boxes(drawn[()])["title"]) == {"short"}


def test_it_says_what_it_lacks():
    assert "nsys profile" in ks.plot.timeline(made_up({"kernel": "k", "duration_ns": 1})).data
    trace = Trace().kernel("a", 0, 1).profile()
    assert "No launch has counters" in ks.plot.timeline(trace, colour="limiter").data
    with pytest.raises(ks.ReportError, match="category or limiter"):
        ks.plot.timeline(trace, colour="red")
