"""Comparing traces: elapsed time beside kernel time."""

import json

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.support import made_up
from tests.tracing import ALL_REDUCE, US, Trace

SERIAL = Trace().kernel("a", 0, 100).kernel("b", 100, 200)
STREAMS = Trace().kernel("a", 0, 120).kernel("b", 0, 120, stream=8)


def compared(before, after, **options):
    return ks.compare(before.profile(), after.profile(), **options)


def bars(result, **options):
    table = result.waterfall(**options)
    assert table["end_ns"].iloc[-2] == pytest.approx(table["end_ns"].iloc[-1])
    changes = table["delta_ns"].where(table["kind"] != "total", table["end_ns"]) / US
    return dict(zip(table["step"], changes, strict=True))


def causes(result):
    rows = result.causes[result.causes["pair"] == -1]
    return dict(zip(rows["cause"], rows["accounts_for_ns"] / US, strict=True))


def test_overlap_makes_kernels_slower_and_the_run_faster():
    result = compared(SERIAL, STREAMS)
    assert (result.total["verdict"], result.elapsed["verdict"]) == ("slower", "faster")
    assert bars(result) == {"baseline": 200, "a": 20, "b": 20, "Overlap of kernels": -120, "candidate": 120}
    assert bars(result, time="kernel") == {"baseline": 200, "a": 20, "b": 20, "candidate": 240}
    assert causes(result) == {"overlap": -120}
    assert result.warnings["kind"].tolist() == ["elapsed"]
    assert (len(result.regressions()), len(result.regressions(time="elapsed"))) == (1, 0)


@pytest.mark.parametrize("by", ["kernel", "category", "region"])
def test_idle_time_copies_and_communication_have_bars(by):
    before = Trace().copy(0, 100).kernel("a", 150, 250).kernel(ALL_REDUCE, 250, 330, stream=8)
    after = Trace().copy(0, 70).kernel("a", 80, 170).kernel(ALL_REDUCE, 110, 190, stream=8)
    result = compared(before, after)
    found = bars(result, by=by)
    assert list(found.values()) == [330, -10, -60, -30, -40, 190]
    assert list(found)[2:5] == ["Exposed communication", "Exposed copies", "Idle time"]
    assert causes(result) == pytest.approx({"overlap": -60, "launch_overhead": -40, "transfers": -30})


def test_a_copy_that_grows_in_hiding_is_no_cause():
    before, after = (Trace().kernel("a", 0, 100).copy(0, end, stream=8) for end in (10, 90))
    assert causes(compared(before, after)) == {}


def test_a_wait_that_is_gone():
    before = Trace().kernel("a", 6, 500, called=0).call("cudaDeviceSynchronize", 10, 502)
    after = Trace().kernel("a", 6, 500, called=0).kernel("b", 500, 600, called=200)
    assert causes(compared(before.kernel("b", 700, 800, called=694), after)) == {"host_wait": -200}


def test_gpus_and_ranks_run_side_by_side_and_other_reports_in_turn():
    one = Trace().kernel("a", 0, 200)
    two = Trace().kernel("a", 0, 100).kernel("a", 20, 120, device=1)
    assert bars(compared(one, two)) == {"baseline": 200, "a": -100, "Idle time": 20, "candidate": 120}
    for info, elapsed in (([{"rank": 0}, {"rank": 1}], 100), ([{}, {}], 200)):
        first, second = (Trace(f"r{at}", **own).kernel("a", 0, 100) for at, own in enumerate(info))
        assert ks.compare(one.profile(), first.profile(second)).elapsed["candidate_ns"] == elapsed * US


def test_per_launch_scales_elapsed_time_too():
    def run(steps):
        trace = Trace()
        for at in range(0, 100 * steps, 100):
            trace.kernel("a", at, at + 30).kernel("b", at + 50, at + 100)
        return trace

    result = compared(run(2), run(4), per_launch=True)
    assert bars(result) == {"baseline": 200, "a": 0, "b": 0, "Idle time": 0, "candidate": 200}


def test_only_traces_have_elapsed_time():
    replayed = made_up({"kernel": "a", "duration_ns": 100})
    result = ks.compare(replayed, replayed)
    assert result.elapsed is None
    with pytest.raises(ks.ReportError, match="needs a trace on both sides"):
        result.regressions(time="elapsed")
    with pytest.raises(ks.ReportError, match="kernel or elapsed"):
        result.waterfall(time="wall")


def test_the_command(tmp_path):
    sides = [
        str(ks.export.parquet(trace.profile(), tmp_path / name)) for name, trace in (("a", SERIAL), ("b", STREAMS))
    ]

    def run(*options):
        return CliRunner().invoke(main, ["compare", *sides, "--fail-on-regression", "5", *options])

    text, markdown = run(), run("--time", "elapsed", "--format", "markdown")
    assert (text.exit_code, markdown.exit_code) == (1, 0)
    assert "With --time elapsed, it would pass" in text.stderr
    assert all("Elapsed time: 200 µs → 120 µs, 1.67× faster" in result.stdout for result in (text, markdown))
    assert "| overlap |" in markdown.stdout
    assert json.loads(run("--format", "json").stdout)["elapsed"]["delta_ns"] == -80 * US


def test_the_small_cases(shared):
    def case(before, after):
        return ks.compare(*(shared / "cases" / "traces" / f"{name}.sqlite" for name in (before, after)))

    graph = case("graph_eager", "graph_replayed")
    assert [graph.regressions(time=time)["delta_ns"].tolist() for time in ("kernel", "elapsed")] == [[1e8], [1e8]]
    assert case("overlap_serial", "overlap_streams").elapsed[["baseline_ns", "candidate_ns"]].tolist() == [20e6, 12e6]
    untimed = case("zero_good", "zero_stamps")
    assert (untimed.total["verdict"], untimed.elapsed["verdict"]) == ("unknown", "unknown")
    with pytest.raises(ks.ReportError, match="incomplete"):
        untimed.regressions(time="elapsed")


def test_streams_are_explained_by_their_copies_and_overlap(shared):
    result = ks.compare(*(shared / "public" / "streams" / f"{name}.sqlite" for name in ("serial", "streamed")))
    assert set(causes(result)) == {"transfers", "overlap"}
    assert sum(causes(result).values()) * US == pytest.approx(2139441721 - 4034784891, rel=0.05)
    assert bars(result)["Exposed copies"] * US == pytest.approx(2121737137 - 3966159767)
