import holoviews as hv
import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.plots.occupancy import occupancy_chart


def test_a_bar_splits_the_warp_slots_into_used_unused_and_capped(sample):
    table = ks.occupancy(sample("gemms")).set_index("launch", drop=False).rename_axis(None)
    chart = occupancy_chart(table, top=3)
    hv.render(chart)
    parts = pd.concat(bars.dframe() for bars in chart.traverse(specs=[hv.Rectangles]))
    assert set(parts["launch"]) == set(table.nlargest(3, "duration_ns")["launch"])
    assert parts.groupby("launch")["length"].sum().tolist() == pytest.approx([100] * 3)
    fp64 = parts[parts["launch"] == 0].set_index("part")["length"]
    assert fp64[["Achieved", "Capped by registers"]].tolist() == [table.loc[0, "achieved_pct"], 87.5]


def test_an_empty_table_gives_a_notice(sample):
    assert isinstance(ks.plot.occupancy(sample("gemms").select(include="nothing")), hv.Div)
