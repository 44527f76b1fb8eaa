import io
import math

import pytest
import zstandard

import kernelscope as ks
from kernelscope.model.assemble import Report, assemble
from tests.analysis.comparison.builders import launch, run, work
from tests.support import sample_path


def timed(*times):
    return run(*(launch("k", float(time)) for time in times))


@pytest.mark.parametrize("options", [{}, {"top": 3}, {"by": "region"}, {"by": "region", "depth": 1, "top": 1}])
def test_the_waterfall_adds_up_exactly(sample, compared, options):
    bars = compared("decoder_baseline", "decoder_fast").waterfall(**options)
    before, after = (sample(f"decoder_{side}").launches["duration_ns"].sum() for side in ("baseline", "fast"))
    assert bars["end_ns"].iloc[[0, -2, -1]].tolist() == [before, after, after]
    assert bars["start_ns"].iloc[1:-1].tolist() == bars["end_ns"].iloc[:-2].tolist()


def test_regions_agree_with_each_sides_own(sample, compared):
    regions = compared("tuning_baseline", "tuning_fast").regions
    own = ks.regions(sample("tuning_fast")).set_index("region")["duration_ns"]
    assert regions.set_index("region")["candidate_ns"].to_dict() == own.to_dict()


@pytest.mark.parametrize(
    ("before", "after", "options", "verdict"),
    [
        ([1000], [1050], {}, "unchanged"),
        ([1000], [1051], {}, "slower"),
        ([1051], [1000], {}, "faster"),
        ([1000], [1020], {"threshold": 0.01}, "slower"),
        ([1000, 1001, 999], [1100, 1101, 1099], {}, "slower"),
        ([1000, 1400, 800, 1200], [1300, 900, 1500, 1100], {}, "unchanged"),
        ([1000, 1400, 800, 1200], [1200, 1680, 960, 1440], {}, "slower"),
        ([1000, 1300], [2600, 2000], {}, "slower"),
        ([1000, 4000, 1000, 4000], [1200, 4800, 1200, 4800], {}, "slower"),
        ([1000] * 2, [1000] * 6, {}, "slower"),
        ([1000] * 2, [1000] * 6, {"per_launch": True}, "unchanged"),
    ],
)
def test_verdicts_allow_for_the_floor_and_the_spread(before, after, options, verdict):
    result = ks.compare(timed(*before), timed(*after), **options)
    assert result.pairs.loc[0, "verdict"] == result.total["verdict"] == verdict


def test_noise_is_students_interval():
    spread = [math.exp(step) for step in (-0.1, -0.1, 0, 0.1, 0.1)]  # a standard deviation of 0.1
    noise = ks.compare(timed(*spread), timed(*spread[::-1])).pairs.loc[0, "noise"]
    assert math.log1p(noise) == pytest.approx(2.306 * 0.1 * math.sqrt(2 / 5), rel=0.02)


def test_a_change_that_is_put_down_to_noise_is_named():
    warnings = ks.compare(timed(1000, 1400, 800, 1200), timed(1300, 900, 1500, 1100)).warnings
    assert warnings["kind"].tolist() == ["noise"]
    assert "+9% counts as unchanged" in warnings["message"][0]


def test_a_run_that_lost_launches_cannot_pass_the_gate(sample):
    whole = zstandard.ZstdDecompressor().stream_reader(sample_path("tuning_baseline").read_bytes()).read()
    result = ks.compare(sample("tuning_baseline"), ks.load(io.BytesIO(whole[: len(whole) // 2])))
    assert "incomplete" in result.warnings["kind"].tolist()
    with pytest.raises(ks.ReportError, match="candidate is incomplete"):
        result.regressions()
    with pytest.raises(ks.ReportError, match="1 launch of the candidate failed"):
        ks.compare(run("a", "b"), run("a", launch("b", None))).regressions()


def test_per_launch_and_total_times_are_both_given():
    pair = ks.compare(timed(100, 100), run(launch("k", 300.0, invocations=6))).pairs.iloc[0]
    assert pair[["candidate_ns", "candidate_launches", "candidate_per_launch_ns"]].tolist() == [300, 6, 50]
    assert pair[["verdict", "per_launch_verdict", "per_launch_speedup"]].tolist() == ["slower", "faster", 2]


def test_metrics_add_counts_and_weight_rates_by_time():
    def part(name, time, read, percent):
        return launch(name, time, metrics={"dram__bytes_read.sum": read, "l1tex__t_sector_hit_rate.pct": percent})

    result = ks.compare(run(part("a", 100.0, 5, 10), part("b", 300.0, 7, 50)), run(part("z", 100.0, 6, 90)))
    rows = result.metrics[["baseline_value", "candidate_value", "change"]].to_numpy().tolist()
    assert rows == [[12, 6, "better"], [40, 90, ""]]
    assert result.diff(0, "HIT l1tex")["metric"].tolist() == ["l1tex__t_sector_hit_rate.pct"]


def test_a_metric_of_one_side_only_is_missing_and_not_zero():
    row = ks.compare(run(launch("k", metrics={"dram__bytes.sum": 5})), run("k")).metrics.iloc[0]
    assert math.isnan(row["candidate_value"])
    assert row["change"] == ""


def test_side_by_side(compared):
    table = compared("tuning_baseline", "tuning_fast").side_by_side(3).set_index("quantity")
    assert table.loc["Grid", ["baseline", "candidate"]].tolist() == ["(16, 1, 1)", "(4224, 1, 1)"]
    assert table.loc["Global load sectors", "baseline_value"] == 2**24 * 4 / 32
    assert table.loc[["Total time", "Achieved occupancy"], "change"].tolist() == ["better", ""]


def test_stall_shares_are_whole_for_each_side(compared):
    shares = compared("tuning_baseline", "tuning_fast").stalls.groupby(["pair", "side"])["share"].sum()
    assert shares.tolist() == pytest.approx([1] * 16)


@pytest.mark.parametrize("setting", ["tool", "device", "tool_version", "clock_control", "cache_control", "replay_mode"])
def test_a_setting_that_differs_is_a_warning(setting):
    assert ks.compare(run("k", **{setting: "1"}), run("k", **{setting: "2"})).warnings["kind"].tolist() == [setting]
    assert ks.compare(run("k", **{setting: "1"}), run("k", **{setting: None})).warnings.empty


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (work(2e9, 1), work(1e9, 1), "problem_size"),
        ({"sm__cycles_elapsed.avg.per_second": 1.4e9}, {"sm__cycles_elapsed.avg.per_second": 1.9e9}, "clock"),
    ],
)
def test_a_measurement_that_differs_is_a_warning(before, after, kind):
    assert ks.compare(run(launch("k", metrics=before)), run(launch("k", metrics=after))).warnings["kind"].tolist() == [
        kind
    ]


def test_a_fair_comparison_has_no_warning(compared):
    assert compared("tuning_baseline", "tuning_fast").warnings.empty


def test_a_failed_launch_is_left_out_and_named():
    result = ks.compare(run("k", launch("k", None)), run("k"))
    assert (result.total["verdict"], result.warnings["kind"].tolist()) == ("unchanged", ["failed"])


@pytest.mark.parametrize(
    ("kinds", "verdicts"),
    [
        (("empty", "timed"), ["added"]),
        (("timed", "empty"), ["removed"]),
        (("empty",) * 2, []),
        (("untimed", "timed"), ["unknown"]),
    ],
)
def test_sides_without_launches_or_durations(kinds, verdicts):
    sides = {"timed": run("k"), "empty": run("k").select(include="other"), "untimed": run(launch("k", None))}
    result = ks.compare(*(sides[kind] for kind in kinds))
    assert result.pairs["verdict"].tolist() == result.kernels["verdict"].tolist() == verdicts
    assert result.causes.empty
    assert result.stalls.empty
    assert len(result.waterfall("region")) == len(verdicts) + 2
    assert result.warnings["message"].iloc[0] in result._repr_html_()
    with pytest.raises(ks.ReportError, match="cannot check"):
        result.regressions()


def test_the_gate_counts_an_added_kernel_against_the_total():
    old = run(launch("a", 1000.0), launch("b", 1000.0))
    new = run(launch("tiny", 10.0), launch("a", 500.0), launch("b", 1100.0), launch("large", 200.0))
    assert ks.compare(old, new).regressions(0.05).empty
    assert ks.compare(old, new).regressions(0.05, by="kernel")["name"].tolist() == ["large", "b"]
    assert ks.compare(old, new).regressions(0.15, by="kernel").empty


@pytest.mark.parametrize(
    "call",
    [
        lambda result: ks.compare("a.ncu-rep", result.candidate),
        lambda result: ks.compare(result.baseline, result.candidate, threshold=-1),
        lambda result: ks.compare(result.baseline, result.candidate, threshold="5%"),
        lambda result: result.side_by_side(1),
        lambda result: result.waterfall("launch"),
        lambda result: result.waterfall(top=0),
        lambda result: result.regressions(by="launch"),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ks.ReportError):
        call(ks.compare(run("k"), run("k")))


def test_a_notebook_shows_names_as_text():
    result = ks.compare(*(run(launch("k", time, path=["<b>bold</b>"])) for time in (2000.0, 1000.0)))
    assert repr(result) == "<Comparison: 2 µs → 1 µs, 2.00× faster; pairs: 1 faster>"
    assert "&lt;b&gt;bold&lt;/b&gt;" in result._repr_html_()


def test_a_trace_beside_a_report_is_left_out():
    def timed_by(tool, time):
        return Report({"report": tool, "tool": tool}, [{"kernel": "k", "duration_ns": time}])

    result = ks.compare(assemble([timed_by("nsys", 10.0), timed_by("ncu", 20.0)]), assemble([timed_by("ncu", 50.0)]))
    assert result.total[["baseline_ns", "verdict"]].tolist() == [20, "slower"]
    assert result.warnings["message"].tolist() == ["Left out of the baseline: 1 launch not timed by ncu."]
