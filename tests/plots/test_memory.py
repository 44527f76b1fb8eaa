import holoviews as hv

import kernelscope as ks
from kernelscope.plots.memory import memory_diagram


def written(profile):
    chart = memory_diagram(ks.memory(profile))
    hv.render(chart)
    return "\n".join(text for labels in chart.traverse(specs=[hv.Labels]) for text in labels.dimension_values(2))


def test_the_diagram_names_each_unit_and_carries_its_figures(sample):
    text = written(sample("tuning_baseline").select(include="saxpy"))
    assert {"SM", "Shared memory", "L1 cache", "L2 cache", "DRAM"} <= set(text.splitlines())
    assert "Global loads 134 MB\n0.0% hits\n4 sectors/request" in text
    assert "% of peak" in text


def test_several_launches_are_summed(sample):
    assert "Global loads 201 MB" in written(sample("tuning_baseline").select(include=["saxpy", "square"]))


def test_tma_has_its_own_arrows_only_where_it_is_used(sample):
    assert "TMA" in written(sample("gemms").select(nvtx="bf16"))
    assert "TMA" not in written(sample("gemms").select(nvtx="fp32"))


def test_traffic_that_was_not_collected_is_not_shown_as_none(sample):
    lines = written(sample("graph")).splitlines()
    assert "n/a" in lines
    assert "none" not in lines


def test_an_empty_table_gives_a_notice(sample):
    assert isinstance(ks.plot.memory(sample("graph").select(include="nothing")), hv.Div)
