import math
import sys

import pytest
import thicket

import kernelscope as ks
from tests.support import made_up

READ, HITS = "dram__bytes_read.sum", "lts__t_sector_hit_rate.pct"

# Hatchet and Thicket pass `inplace`, which pandas deprecates.
pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")


def run(gemm_ns, *more, **info):
    launches = [
        {"kernel": "gemm()", "duration_ns": gemm_ns, "path": ("step", "a/b"), "metrics": {READ: 10.0, HITS: 20.0}},
        {"kernel": "relu()", "duration_ns": 100.0, "path": ("step",), "metrics": {READ: 1, HITS: 60}},
        {"kernel": "fill()", "duration_ns": 50.0},
        {"kernel": "crashed()", "path": ("step",)},
        *more,
    ]
    return made_up(*({"invocations": 4 if row["kernel"] == "relu()" else 1, **row} for row in launches), **info)


def by_name(frame):
    return frame.dataframe.set_index("name")


def test_counts_add_up_the_tree_and_rates_are_weighted_by_time():
    frame = ks.export.hatchet(run(300.0))
    nodes = by_name(frame)
    paths = {tuple(step.frame["name"] for step in node.path())[1:] for node in frame.graph.traverse()}
    assert paths == {(), ("fill",), ("step",), ("step", "relu"), ("step", "a/b"), ("step", "a/b", "gemm")}
    columns = ["time", "time (inc)", "launches (inc)", f"{READ} (inc)", HITS]
    assert nodes.loc["step", columns].tolist() == [0, 400, 5, 10 + 4 * 1, (300 * 20 + 100 * 60) / 400]
    assert nodes.loc["all kernels", "time (inc)"] == 450
    assert math.isnan(nodes.loc["all kernels", f"{READ} (inc)"])


def test_hatchet_arrives_at_the_same_totals_and_counts_each_launch_once(sample):
    profile = sample("nvtx_awkward")
    frame = ks.export.hatchet(profile)
    ours = frame.dataframe["time (inc)"].tolist()
    frame.update_inclusive_columns()
    assert frame.dataframe["time (inc)"].tolist() == ours
    assert ours[0] == profile.launches["duration_ns"].sum()
    assert "größe 注意" in frame.tree()


def test_hatchet_filters_and_subtracts():
    slow, fast = ks.export.hatchet(run(300.0)), ks.export.hatchet(run(120.0))
    assert sorted(by_name(slow.filter([{"name": "a/b"}, "*"])).index) == ["a/b", "gemm"]
    assert by_name(slow - fast).loc[["gemm", "relu", "step"], "time (inc)"].tolist() == [180, 0, 180]


def test_metrics_are_chosen_by_glob():
    assert HITS not in ks.export.hatchet(run(1.0), metrics="dram__*").dataframe
    with pytest.raises(ks.ReportError, match="ncu --metrics sm__cycles"):
        ks.export.hatchet(run(1.0), metrics="sm__cycles")


def test_thicket_takes_statistics_over_runs_and_filters_by_their_settings():
    ensemble = ks.export.thicket(run(100.0, tile=8), run(200.0, tile=16), run(600.0, tile=32))
    assert list(ensemble.profile_mapping.values()) == ["made-up", "made-up (2)", "made-up (3)"]
    thicket.stats.mean(ensemble, ["time"])
    assert by_name(ensemble.statsframe).loc["gemm", "time_mean"] == 300
    small = ensemble.filter_metadata(lambda settings: settings["tile"] < 32)
    assert sorted(by_name(small).loc["gemm", "time"]) == [100, 200]


def test_a_kernel_of_one_run_only_is_nan_in_the_other():
    ensemble = ks.export.thicket(run(1.0, report="a"), run(1.0, {"kernel": "new()", "duration_ns": 7.0}, report="b"))
    times = ensemble.dataframe.loc[ensemble.get_node("new"), "time"].rename(ensemble.profile_mapping)
    assert math.isnan(times["a"])
    assert times["b"] == 7
    assert "new" not in by_name(ensemble.intersection()).index


def test_thickets_made_apart_can_be_joined(sample):
    profiles = [sample("tuning_baseline"), sample("tuning_fast")]
    joined = thicket.Thicket.concat_thickets([ks.export.thicket(profile) for profile in profiles], disable_tqdm=True)
    totals = joined.dataframe.loc[joined.get_node("all kernels"), "time (inc)"]
    assert sorted(totals) == sorted(profile.launches["duration_ns"].sum() for profile in profiles)
    assert sorted(joined.metadata["path"]) == ["tuning_baseline.ncu-repz", "tuning_fast.ncu-repz"]


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "hatchet", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install 'kernelscope\[hatchet\]'"):
        ks.export.hatchet(run(1.0))
