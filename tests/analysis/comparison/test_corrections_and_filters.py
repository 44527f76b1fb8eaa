"""A correction or a filter changes only what it names."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.analysis.comparison.time_lost import time_lost
from kernelscope.cli import main
from tests.analysis.comparison.builders import eager, fused, launch, layers, run
from tests.support import sample_path


def pairs_in(result, region):
    rows = result.pairs[result.pairs["region"].str.startswith(region)]
    return sorted(rows[["label", "baseline_ns", "candidate_ns"]].itertuples(index=False, name=None))


def region_times(result):
    return result.regions.set_index("region")[["baseline_ns", "candidate_ns"]].sort_index()


def test_a_confirmed_member_keeps_its_fused_group_in_each_layer():
    result = ks.compare(eager(), fused(), matches={"mean": "square_mean"})
    for layer in ("layer0", "layer1"):
        assert pairs_in(result, f"{layer}/norm") == [("square + mean → square_mean", 30, 8)]
    assert (result.pairs["matched_by"] == "override").sum() == 2


def test_a_kernel_joins_or_leaves_a_fused_group_alone():
    joined = ks.compare(eager(), fused(), matches={"copy": "square_mean"})
    assert ("square + mean + copy → square_mean", 35, 8) in pairs_in(joined, "layer1")
    left = ks.compare(eager(), fused(), matches={"square": None})
    assert pairs_in(left, "layer1/norm") == [("mean → square_mean", 20, 8), ("square", 10, 0)]


@pytest.mark.parametrize(
    "match", [("copy", "square_mean"), ("copy", "pad"), ("mean", None), ("mean", "gemm<2>"), (0, 5)]
)
def test_no_correction_changes_a_regions_time(match):
    result = ks.compare(eager(), fused(), matches=[match])
    expected = {"layer0": [135, 51], "layer0/norm": [30, 8], "layer1/mlp": [105, 40], "layer1/tail": [0, 3]}
    bars = result.waterfall("region").set_index("step")
    for region, times in expected.items():
        assert region_times(result).loc[region].tolist() == pytest.approx(times)
        assert result.select(nvtx=region).total[["baseline_ns", "candidate_ns"]].tolist() == times
    assert bars.loc["layer0/norm", "delta_ns"] == pytest.approx(8 - 30)


def test_kernels_that_a_correction_frees_find_each_other():
    old, new = run("keep", "gemm<1>", "scan<1>"), run("keep", "gemm<2>", "scan<2>", "gemm_b", "scan_b")
    labels = ks.compare(old, new, matches={"gemm<1>": "gemm_b"}).pairs["label"].tolist()
    assert sorted(labels) == ["gemm<1> → gemm_b", "gemm<2>", "keep", "scan<1> → scan<2>", "scan_b"]
    freed = ks.compare(run("gemm<1>"), run("gemm<1>", "gemm<2>"), matches=[(None, "gemm<1>")])
    assert sorted(freed.pairs["label"]) == ["gemm<1>", "gemm<1> → gemm<2>"]


def test_the_decoders_regions_are_the_sums_of_their_launches_after_a_correction(sample):
    old, new = sample("decoder_baseline"), sample("decoder_fast")
    group = ks.compare(old, new).pairs.set_index("region").loc["prefill/layer_0/attention/scores"]
    result = ks.compare(old, new, matches={group["baseline_kernels"][0]: group["candidate_kernels"][0]})
    for region, times in region_times(result).iterrows():
        inside = [side.select(nvtx=tuple(region.split("/"))).launches["duration_ns"].sum() for side in (old, new)]
        assert times.tolist() == pytest.approx(inside)
    assert set(group["baseline_kernels"]) in result.pairs["baseline_kernels"].map(set).tolist()


def test_a_region_keeps_its_time_when_it_cuts_a_correction(sample):
    fast, slow, path = sample("decoder_fast"), sample("decoder_baseline"), ("decode", "layer_1", "attention", "norm")
    result = ks.compare(fast, slow, matches={"regex:tst_64x8_64x16_4x1_v_bz_TNT": "regex:pow_tensor"}).select(nvtx=path)
    shown = region_times(result).loc["/".join(path)].tolist()
    assert shown == [side.select(nvtx=path).launches["duration_ns"].sum() for side in (fast, slow)]


def test_a_name_filter_keeps_or_drops_a_pair_whole():
    whole = ks.compare(eager(), fused())
    for name in ("mean", "square_mean"):
        assert whole.select(include=name).total[["baseline_ns", "candidate_ns"]].tolist() == [60, 16]
        assert whole.select(exclude=name).total[["baseline_ns", "candidate_ns"]].tolist() == [210, 86]
    assert "4 launches" in whole.select(include="mean").warnings.query("kind == 'filter'")["message"].item()
    assert whole.select(include="absent").pairs.empty


def test_a_pair_is_the_same_inside_its_region(sample):
    old, new = sample("decoder_baseline"), sample("decoder_fast")
    whole, inside = ks.compare(old, new), ks.compare(old, new).select(nvtx="decode/layer_1")
    own = whole.pairs[whole.pairs["region"].str.startswith("decode/layer_1")]
    pd.testing.assert_frame_equal(inside.pairs.drop(columns="pair"), own.drop(columns="pair").reset_index(drop=True))
    causes = whole.causes[whole.causes["pair"].isin(own["pair"])].reset_index(drop=True)
    for found in (inside, whole.select(nvtx="decode/layer_1")):
        pd.testing.assert_frame_equal(found.causes.drop(columns="pair"), causes.drop(columns="pair"))


def test_a_region_that_one_run_lacks_takes_the_partners_that_ran_in_its_turn():
    old = run(launch("k", 100, ["first"]), launch("k", 200, ["second"]))
    inside = ks.compare(old, run(launch("k", 10), launch("k", 20))).select(nvtx="second")
    assert pairs_in(inside, "") == [("k", 200, 20)]


def test_a_region_that_only_the_comparison_names_can_be_selected():
    whole = ks.compare(layers(("k", 10, "mlp")), layers(("k", 5, "mlp"), count=3))
    assert pairs_in(whole.select(nvtx=("layer*",)), "") == [("k", 20, 15)]
    assert pairs_in(whole.select(nvtx="layer1"), "") == [("k", 10, 5)]
    assert pairs_in(whole.select(nvtx="layer2"), "") == [("k", 0, 5)]


def test_per_launch_scales_a_new_kernel_as_its_region_is():
    def program(count, *kernels):
        steps = [launch(name, time, [f"step{at}"]) for at in range(count) for name, time in kernels]
        return run(launch("setup", 7), *steps)

    result = ks.compare(
        program(2, ("k", 100)), program(6, ("k", 100), ("pad", 10)), per_launch=True, matches={None: "pad"}
    )
    assert result.total[["baseline_ns", "candidate_ns"]].tolist() == pytest.approx([207, 227])


def test_a_series_step_agrees_with_its_comparison_per_launch():
    runs = [run(*[launch("k", 100)] * 2, launch("j", 50)), run(*[launch("k", 50)] * 4, launch("j", 50))]
    runs.append(run(launch("k", 50), launch("j", 350)))
    steps = ks.series(*runs, per_launch=True).steps
    assert steps["baseline_ns"].tolist()[1:] == [250, 250]
    assert steps["candidate_ns"].tolist()[1:] == [150, 550]
    assert steps["duration_ns"].tolist() == pytest.approx([250, 150, 2 * 50 + 350])
    assert steps["step_speedup"].tolist()[1:] == pytest.approx([250 / 150, 250 / 550])
    assert steps["verdict"].tolist() == ["", "faster", "slower"]


def test_a_series_takes_matches_at_the_steps_that_have_their_kernels():
    runs = run("a", "keep"), run("a", "keep"), run("keep", "z")
    assert ks.series(*runs, matches={"a": "z"}).wide().loc["z"].tolist() == [1000] * 3
    assert ks.series(*runs).select(include="keep").steps["duration_ns"].tolist() == [1000] * 3
    with pytest.raises(ks.ReportError, match="cannot match"):
        ks.series(*runs, matches={"z": "a"})


@pytest.mark.parametrize(
    ("candidate", "title", "lost"),
    [
        (["k", launch("other", 1010.0)], "New kernels", 1010),
        (["k"] * 3, "More launches", 2000),
        ([launch("k", 1500.0)], "Slower kernels", 500),
    ],
)
def test_lost_time_is_found_where_no_kernel_is_slower(candidate, title, lost):
    assert time_lost(ks.compare(run("k"), run(*candidate)))[0][:2] == (title, lost)


def test_serious_warnings_come_first_and_qualify_the_headline():
    result = ks.compare(run("k", cache_control="all"), run(launch("k", 500.0), tool="nsys", cache_control="none"))
    assert result.warnings["kind"].tolist() == ["tool", "cache_control"]
    assert "2.00× faster, but timed by different tools" in repr(result)


def test_the_command_filters_after_matching_and_its_csv_holds_the_warnings(sample):
    paths = [str(sample_path(name)) for name in ("tuning_baseline", "tuning_fast")]
    renamed = ks.compare(sample("tuning_baseline"), sample("tuning_fast")).pairs.set_index("label")
    label = next(label for label in renamed.index if " → " in label)
    name = renamed.loc[label, "baseline_kernels"][0]
    arguments = ["compare", *paths, "--include", name, "--threshold", "90%", "--format", "csv"]
    rows = pd.read_csv(io.StringIO(CliRunner().invoke(main, arguments).stdout))
    assert rows[["label", "warnings"]].to_numpy().tolist() == [[label, "Noise floor 90%."]]


def test_per_launch_a_series_that_returns_to_its_first_run_ends_at_one(sample):
    first = sample("decoder_baseline")
    steps = ks.series(first, sample("decoder_long"), first, per_launch=True).steps
    assert steps["speedup"].iloc[-1] == pytest.approx(1)
    assert steps["duration_ns"].iloc[-1] == pytest.approx(first.launches["duration_ns"].sum())
