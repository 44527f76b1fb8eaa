import json

import pytest

import kernelscope as ks
from tests.limit_support import by_stage, launch, load_printed
from tests.support import made_up


def only(thresholds=None, **measures):
    return ks.bottlenecks(made_up(launch(**measures)), thresholds=thresholds).iloc[0]


@pytest.mark.parametrize(
    ("sm", "dram", "bound"),
    [(80, 20, "compute_bound"), (20, 80, "memory_bound"), (35.2, 30.2, "balanced"), (30, 35.1, "memory_bound")],
)
def test_bound_compares_sm_with_dram(sm, dram, bound):
    assert only(sm=sm, dram=dram)["bound"] == bound


def test_bounds_of_the_small_cases(shared):
    cases = json.loads((shared / "cases/expected.json").read_text())
    expected = {name: case["bound"] for name, case in cases.items() if "bound" in case}
    assert expected
    assert {name: ks.bottlenecks(ks.load(shared / "cases" / name))["bound"].tolist() for name in expected} == expected


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        (
            "tuning_baseline",
            {"saxpy": "dram", "copy": "l2", "transpose": "shared_memory", "square": "small_grid"}
            | {"sgemm": "l1", "polynomial": "fp64_pipe"},
        ),
        ("tuning_fast", {"copy": "dram", "transpose": "dram", "square": "dram", "polynomial": "fma_pipe"}),
        ("causes_baseline", {"table": "shared_memory", "barriers": "latency", "register_cap": "latency"}),
        ("causes_fast", {"intrinsics": "xu_pipe", "vectorised": "dram"}),
    ],
)
def test_limiters_of_the_known_programs(sample, stem, expected):
    limiters = by_stage(ks.bottlenecks(sample(stem)))["limiter"]
    assert {stage: limiters[stage] for stage in expected} == expected


def test_only_the_fp32_product_stays_off_tensor_cores(sample):
    assert ks.bottlenecks(sample("gemms"))["limiter"].tolist() == ["tensor_pipe", "fma_pipe", *["tensor_pipe"] * 5]


@pytest.mark.parametrize("options", [["--csv"], ["--csv", "--page", "raw"], []], ids=["details", "raw", "console"])
def test_printed_pages_give_the_limiters_of_the_report(ncu, tmp_path, sample, options):
    table = ks.bottlenecks(load_printed(ncu, tmp_path, "tuning_baseline", *options))
    assert table["limiter"].tolist() == ks.bottlenecks(sample("tuning_baseline"))["limiter"].tolist()


def test_percentages_are_nvidias(sample):
    profile = sample("tuning_baseline")
    units = {"sm_pct": "sm__", "dram_pct": "gpu__dram_", "l2_pct": "lts__", "l1_pct": "l1tex__"}
    theirs = profile.wide([f"{unit}throughput.avg.pct_of_peak_sustained_elapsed" for unit in units.values()])
    assert ks.bottlenecks(profile)[list(units)].to_numpy().tolist() == theirs.to_numpy().tolist()


@pytest.mark.parametrize(
    ("measures", "limiter"),
    [
        ({"sm": 20, "dram": 10, "waves": 8}, "latency"),
        ({"sm": 20, "dram": 10, "waves": 0.3}, "small_grid"),
        ({"sm": 20, "dram": 90, "waves": 0.3}, "dram"),
        ({"sm": 20, "dram": 64, "l2": 67}, "dram"),
        ({"sm": 20, "dram": 30, "l2": 67}, "l2"),
        ({"sm": 20, "memory": 90, "dram": 10}, "memory"),
        ({"sm": 90, "dram": 10}, "sm"),
        ({"sm": 90, "dram": 10, "issue": 90, "fma": 80}, "fma_pipe"),
        ({"sm": 90, "dram": 10, "issue": 90, "fma": 30}, "issue"),
        ({"sm": 20, "dram": 10, "l1": 90, "shared": 80}, "shared_memory"),
        ({"sm": 90, "memory": 90, "dram": 10, "l1": 90}, "l1"),
        ({"sm": 35}, "unknown"),
        ({"dram": 92}, "dram"),
        ({}, "unknown"),
    ],
)
def test_limiter_from_hand_picked_metrics(measures, limiter):
    assert only(**measures)["limiter"] == limiter


def test_a_missing_metric_is_named_and_not_taken_for_zero():
    row = only(sm=35)
    assert row["bound"] == "unknown"
    assert "gpu__dram_throughput" in row["missing"]
    assert "--section SpeedOfLight" in row["missing"]


def test_thresholds_can_be_set():
    assert only({"margin": 20}, sm=50, dram=35)["bound"] == "balanced"
    assert only({"busy": 45}, sm=50, dram=35)["limiter"] == "sm"
    assert only({"small_grid": 2}, sm=5, dram=5, waves=1.5)["limiter"] == "small_grid"


@pytest.mark.parametrize("thresholds", [{"bussy": 1}, {"busy": "60"}, {"low_occupancy": 80}, {"busy": float("nan")}])
def test_bad_thresholds_are_refused(thresholds):
    with pytest.raises(ks.ReportError, match="threshold"):
        only(thresholds)


def test_a_kernels_limiter_is_the_one_that_holds_most_time():
    profile = made_up(
        launch("short", 10, sm=90, dram=0),
        launch("mixed", 100, sm=10, dram=10),
        launch("mixed", 100, sm=10, dram=10),
        launch("mixed", 600, invocations=3, sm=10, dram=90),
    )
    row = ks.bottlenecks(profile, by="kernel").iloc[0]
    assert row[["kernel", "launches", "launch", "limiter"]].tolist() == ["mixed", 5, 3, "dram"]
    assert row[["limiter_share", "dram_pct"]].tolist() == pytest.approx([0.75, 70])


def test_a_failed_launch_stays_listed_without_a_verdict():
    profile = made_up(launch(sm=90, dram=0), launch(duration_ns=None, sm=0, dram=0))
    assert ks.bottlenecks(profile).iloc[1][["limiter", "bound", "missing"]].tolist() == ["unknown", "unknown", ""]
    assert ks.bottlenecks(profile, by="kernel")["launches"].tolist() == [1]


@pytest.mark.parametrize("analysis", ["stalls", "bottlenecks", "flags", "opportunities"])
def test_an_empty_selection_keeps_the_columns(sample, analysis):
    profile, analyse = sample("tuning_fast"), getattr(ks, analysis)
    table = analyse(profile.select(include="nothing"))
    assert table.empty
    assert table.columns.tolist() == analyse(profile).columns.tolist()
