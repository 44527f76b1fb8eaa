import holoviews as hv
import pandas as pd
import pytest
from bokeh.models import Plot

import kernelscope as ks
from kernelscope.plots import comparison as plots
from tests.analysis.comparison.builders import launch, run


@pytest.fixture(scope="module")
def tuning(sample):
    return ks.compare(sample("tuning_baseline"), sample("tuning_fast"))


def drawn(chart, kind):
    """The data of the chart's elements of one kind, once it is known to render."""
    assert isinstance(hv.render(chart, backend="bokeh"), Plot)
    return pd.concat([element.dframe() for element in chart.traverse(specs=[kind])])


def test_the_waterfall_runs_from_one_total_to_the_other(sample, tuning):
    bars = drawn(plots.waterfall(tuning, "region"), hv.Rectangles)
    totals = [sample(f"tuning_{side}").launches["duration_ns"].sum() / 1e6 for side in ("baseline", "fast")]
    assert bars["x1"].iloc[[0, -1]].tolist() == pytest.approx(totals)
    assert sorted(bars["pair"]) == [-1, -1, *range(8)]
    assert bars.set_index("step").loc["pipeline/memory/copy", "why"] == "coalescing"


def test_causes_of_all_pairs_and_of_one(tuning):
    assert drawn(plots.causes(tuning), hv.Rectangles).set_index("cause").loc["local_memory", "part"] == "Lost"
    assert drawn(plots.causes(tuning, 7), hv.Rectangles)["part"].tolist() == ["Cause", "Consequence"]
    assert "unchanged" in ks.plot.causes(tuning, pair=0).data


def test_stall_bars_are_as_long_as_the_times(tuning):
    lengths = drawn(plots.paired_stalls(tuning, 1), hv.Rectangles).groupby("side")["length"].sum()
    assert lengths.tolist() == pytest.approx([100, 100 / tuning.pairs.loc[1, "speedup"]])


def test_an_arrow_leads_up_the_roofline_to_the_faster_product(tuning):
    lines = drawn(plots.roofline_arrows(tuning, 4), hv.Segments)
    flops = [2 * 1024**3 / tuning.pairs.loc[4, f"{side}_ns"] * 1e9 for side in ("baseline", "candidate")]
    assert pytest.approx(flops, rel=0.01) in lines[["y0", "y1"]].to_numpy().tolist()


def test_the_series_chart_has_a_line_per_track_and_the_total():
    result = ks.series(*(run(launch("a", time), "b") for time in (900.0, 300.0, 100.0)))
    times = drawn(plots.series_chart(result), hv.Curve)["time_ns"].tolist()
    assert times == [1900, 1300, 1100, 1000, 1000, 1000, 900, 300, 100]


@pytest.mark.parametrize("chart", ["waterfall", "causes", "stall_shift", "roofline_shift"])
def test_without_data_a_chart_is_a_notice(chart):
    untimed = run(launch("k", None))
    for side in (untimed, untimed.select(include="other")):
        assert type(getattr(ks.plot, chart)(ks.compare(side, side))) is hv.Div
