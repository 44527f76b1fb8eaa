"""The public charts render on full, sparse and empty profiles."""

import holoviews as hv
import pytest
from bokeh.models import ColumnDataSource

import kernelscope as ks
from tests.support import made_up

OF_A_PROFILE = ["bottlenecks", "flags", "memory", "occupancy", "opportunities", "regions", "roofline", "stalls"]


def drawn(chart, column):
    sources = hv.render(chart).select({"type": ColumnDataSource})
    return [value for source in sources for value in source.data.get(column, [])]


@pytest.mark.parametrize("name", OF_A_PROFILE)
def test_a_full_report_is_drawn_and_a_bare_one_says_what_to_collect(name, sample):
    assert list(hv.render(getattr(ks.plot, name)(sample("tuning_baseline"))).select({"type": ColumnDataSource}))
    bare = getattr(ks.plot, name)(made_up({"kernel": "k"}))
    assert "ncu --" in bare.data


@pytest.mark.parametrize("name", ["causes", "roofline_shift", "stall_shift", "waterfall"])
def test_charts_of_a_comparison(name, sample):
    chart = getattr(ks.plot, name)(ks.compare(sample("tuning_baseline"), sample("tuning_fast")))
    assert list(hv.render(chart).select({"type": ColumnDataSource}))


def test_icicle_puts_children_under_their_parent():
    times = {("a",): 10, ("a", "x"): 20, ("a", "y"): 30, ("b",): 40}
    chart = ks.plot.regions(made_up(*({"kernel": "k", "path": path, "duration_ns": ns} for path, ns in times.items())))
    corners = chart.get(0).dframe(["x0", "x1", "y0", "region"]).set_index("region").T.to_dict("list")
    assert corners == {"a": [0, 60, 0], "a/x": [0, 20, 1], "a/y": [20, 50, 1], "b": [60, 100, 0]}


def test_histogram_and_scatter_hold_every_launch(sample):
    profile = sample("tuning_baseline")
    counts = drawn(ks.plot.histogram(profile, "Duration", bins=5), "count")
    assert (len(counts), sum(counts)) == (5, 10)
    assert sorted(drawn(ks.plot.scatter(profile, "Duration", "dram__bytes_read.sum"), "launch")) == list(range(10))


def test_a_profile_in_a_cell_keeps_names_as_text(sample):
    html = sample("nvtx_awkward")._repr_html_()
    assert "shift&lt;float, 3&gt;" in html
    assert "&lt;/script&gt;" in html
    assert "</script>" not in html
