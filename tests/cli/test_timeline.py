"""`kernelscope timeline`, and what other commands add for a trace."""

import json

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.support import sample_path
from tests.tracing import ALL_REDUCE, US, Trace


def job():
    """Two steps on two GPUs. Each step, GPU 1 gets its collective 300 µs late."""
    trace = Trace()
    for number, at in enumerate([0, 1000]):
        trace.range(f"step {number}", at, at + 1000).range("load \x1b[2J", at + 320, at + 590, depth=1)
        trace.copy(at, at + 100, called=at, returned=at + 10, pageable=True)
        for device, arrives in enumerate([300, 600]):
            trace.kernel("product", at + 100, at + 300, called=at + 20, device=device)
            trace.kernel(ALL_REDUCE, at + arrives, at + 700, called=at + arrives - 8, device=device)
    return trace.profile()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    ks.export.parquet(job(), folder)
    return lambda command, *more: CliRunner().invoke(main, [command, str(folder), *more], catch_exceptions=False)


def test_the_overview_says_why_the_gpu_idled_and_who_straggled(run):
    text = run("timeline").stdout
    assert "GPU 1 is the straggler: it came last to 2 of 2 collectives, and kept the others waiting for 600 µs" in text
    assert all(words in text for words in ("step 1", "The host launched late", "Compute hides none"))


def test_programs_get_exact_rows(run):
    rows = json.loads(run("timeline", "--format", "json").stdout)
    assert [(row["span_ns"], row["idle_ns"]) for row in rows] == [(1700 * US, 300 * US), (1600 * US, 1000 * US)]
    longest = run("timeline", "--table", "gaps", "--top", "1", "--format", "json")
    assert [row["duration_ns"] for row in json.loads(longest.stdout)] == [400 * US]
    assert "Showing 1 of 4 gaps" in longest.stderr


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("steps", "step 0"),
        ("regions", "step 1"),
        ("gaps", "load \\x1b[2J"),
        ("ranks", "600 µs  75.0%"),
        ("collectives", "300 µs  75.0%"),
        ("calls", "cudaLaunchKernel"),
        ("samples", "--gpu-metrics-devices"),
    ],
)
def test_each_table(run, table, expected):
    assert expected in run("timeline", "--table", table).stdout


def test_a_filter_is_explained(run):
    assert "A filter keeps" in run("timeline", "--include", "product").stdout


def test_regions_and_transfers_show_what_only_a_trace_knows(run):
    assert "Elapsed" in run("regions").stdout
    assert "pin_memory" in run("transfers").stdout


def test_a_report_without_times_is_refused_with_advice():
    result = CliRunner().invoke(main, ["timeline", str(sample_path("graph"))])
    assert result.exit_code == 2
    assert "graph.ncu-repz" in result.stderr
    assert "nsys profile" in result.stderr


def test_summaries_give_their_ranges_and_the_regions_elapsed_time(tmp_path):
    (tmp_path / "run_nvtx_gpu_proj_sum.csv").write_text(
        "Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances,Total GPU Ops,Avg Range Lvl\n"
        ":decode,PushPop,9000,7000,2,4,0.0\n"
    )
    (tmp_path / "run_nvtx_kern_sum.csv").write_text(
        "NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),Avg (ns),Kernel Name\n"
        ":decode,PushPop,1,1,2,4,6000,1500.0,gemv()\n"
    )
    result = CliRunner().invoke(main, ["timeline", str(tmp_path)])
    assert result.stdout.splitlines()[2].split() == ["decode", "2", "7", "µs", "9", "µs"]
    assert "nsys profile" in result.stdout
    assert ks.regions(ks.load(tmp_path))[["duration_ns", "elapsed_ns"]].to_numpy().tolist() == [[6000, 9000]]
