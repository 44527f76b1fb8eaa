from itertools import combinations

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import kernelscope as ks
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots.bottlenecks import LIMITER_COLOURS, flag_grid, limiter_bars, throughput_map
from kernelscope.plots.hotspots import hotspot_bars
from kernelscope.plots.opportunities import saving_bars
from kernelscope.plots.stalls import STALL_COLOURS, stall_bars
from kernelscope.plots.style import NothingToDrawError
from tests.limit_support import launch
from tests.support import made_up

CHARTS = {
    "stalls": lambda profile, **options: stall_bars(ks.stalls(profile, **options)),
    "limiters": lambda profile, **options: limiter_bars(ks.bottlenecks(profile, **options)),
    "throughput": lambda profile, **options: throughput_map(ks.bottlenecks(profile, **options)),
    "flags": lambda profile, **options: flag_grid(ks.flags(profile, **options)),
}
# Linear RGB as seen without L or without M cones.
COLOUR_BLIND = {
    "protan": [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    "deutan": [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
}


def marks(chart):
    return [layer for layer in chart if isinstance(layer, hv.Rectangles | hv.Points)]


def colours(chart):
    found = {}
    for layer in marks(chart):
        options = layer.opts.get(backend="bokeh").kwargs
        parts = {part: options["cmap"][part] for part in layer["part"]} if "cmap" in options else None
        found |= parts or {layer.label: options["color"]}
    return found


@pytest.mark.parametrize("by", ["launch", "kernel", "region"])
@pytest.mark.parametrize("name", CHARTS)
def test_marks_keep_their_key_for_linking(sample, name, by):
    profile = sample("tuning_baseline")
    sources = [renderer.data_source.data for renderer in hv.render(CHARTS[name](profile, by=by)).renderers]
    keys = {key for data in sources for key in data.get(by, ())}
    assert keys
    assert keys <= set(ks.summary(profile, by=by)[by])


def test_stall_bars_fill_the_row_and_put_the_longest_launch_on_top(sample):
    bars = pd.concat(layer.dframe() for layer in stall_bars(ks.stalls(sample("tuning_baseline")), top=3))
    rows = bars.groupby("launch").agg(end=("x1", "max"), top=("y0", "min")).sort_values("top")
    assert rows.index.tolist() == sample("tuning_baseline").launches.nlargest(3, "duration_ns")["launch"].tolist()
    assert rows["end"].tolist() == pytest.approx([100] * 3)


def test_a_reason_has_one_colour_in_every_chart(sample, ncu_report):
    profile = sample("tuning_baseline")
    in_lines = colours(hotspot_bars(ks.hotspots(profile, 2)))
    assert in_lines["Barrier"] == STALL_COLOURS["barrier"]
    assert in_lines.items() <= colours(stall_bars(ks.stalls(profile))).items()
    assert list(STALL_COLOURS) == list(REASONS)


@pytest.mark.parametrize("vision", COLOUR_BLIND)
@pytest.mark.parametrize("palette", [STALL_COLOURS, LIMITER_COLOURS], ids=["stalls", "limiters"])
def test_colours_stay_apart_for_colour_blind_readers(palette, vision):
    def seen(colour):
        return 255 * (COLOUR_BLIND[vision] @ np.array(to_rgb(colour)) ** 2.2).clip(0, 1) ** (1 / 2.2)

    pairs = combinations(dict.fromkeys(palette.values()), 2)
    assert [pair for pair in pairs if np.linalg.norm(seen(pair[0]) - seen(pair[1])) < 30] == []


def test_saving_bars_are_marked_as_estimates():
    profile = made_up(launch("k", 1e6, sm=80, dram=0, threads=16), launch("other", 1e6))
    chart = saving_bars(ks.opportunities(profile))
    assert [layer.dimension_values("x1").tolist() for layer in chart] == [[25]]
    assert hv.render(chart).xaxis.axis_label.startswith("Estimated")


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_without_data_says_what_to_collect(name):
    with pytest.raises(NothingToDrawError, match=r"Collect with: ncu --se(ction|t)"):
        CHARTS[name](made_up(launch()))
