"""`kernelscope metrics`."""

import json

import pytest

from kernelscope.capture.metric_index import MetricIndex
from kernelscope.capture.metric_lookup import look_up
from tests.capture.machine import kernelscope, record
from tests.support import ROOT, SAMPLES, sample_path

FMA = "smsp__sass_thread_inst_executed_op_{}fma_pred_on.sum"


@pytest.fixture(scope="module", params=["with ncu", "without"])
def index(request):
    return (
        MetricIndex(request.getfixturevalue("ncu"), "ga100") if request.param == "with ncu" else MetricIndex("absent")
    )


def rows(*arguments):
    return json.loads(kernelscope("metrics", "--format", "json", *arguments).stdout)


def test_lists_the_built_in_sets_and_the_users(machine):
    names = [row["set"] for row in rows("--manifest", ROOT / "examples/course_sets.toml")]

    assert (
        " ".join(names[:10])
        == "overview roofline stalls memory occupancy tensor divergence compare full ch1-first-kernel"
    )


def test_shows_what_a_set_collects(machine):
    assert {"kind": "section", "name": "WarpStateStats"} in rows("--set", "stalls")
    assert "Collect with: ncu --section WarpStateStats" in kernelscope("metrics", "stalls").stdout


def test_searches_sets_and_metrics(machine):
    output = kernelscope("metrics", "--search", "bank conflicts").stdout

    assert "Sets that match: memory" in output
    assert "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum" in output


def test_lists_and_searches_a_report():
    names = {row["metric"] for row in rows(sample_path("nvtx_awkward"))}

    assert {"gpu__time_duration.sum", "launch__grid_size"} <= names
    assert rows(sample_path("tuning_fast"), "--search", "L2 Hit Rate")[0]["metric"] == "lts__t_sector_hit_rate.pct"


def test_says_what_a_report_lacks():
    basic = kernelscope("metrics", sample_path("nvtx_awkward"), "--set", "occupancy,stalls")
    full = kernelscope("metrics", sample_path("tuning_fast"), "--set", "full")

    assert (basic.exit_code, full.exit_code) == (1, 0)
    assert "add to your ncu command: --section WarpStateStats --section SchedulerStats" in basic.stdout
    assert "Nothing is lacking for full" in full.stdout


def test_a_details_page_lacks_the_stall_reasons():
    result = kernelscope("metrics", SAMPLES / "six_sections", "--set", "stalls")

    assert "add to your ncu command: --section WarpStateStats\n" in result.stdout
    assert "--page raw" in result.stdout


@pytest.mark.parametrize(("name", "letter"), [("flop_count_sp", "f"), ("flop_count_hp", "h")])
def test_translates_nvprofs_names(machine, name, letter):
    result = kernelscope("metrics", name)
    planned = record("--dry-run", "--metrics", name, "./app").stdout

    assert result.exit_code == 0
    assert f"2 * {FMA.format(letter)}" in result.stdout
    assert FMA.format(letter) in planned
    assert name not in planned


@pytest.mark.parametrize(
    ("guess", "nearest"),
    [
        ("shared_load_sectors", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"),
        ("gpu__time_elapsed.avg", "gpu__time_duration.avg"),
        ("dram__bytes_raed.sum", "dram__bytes_read.sum"),
        ("dram__bytes_read.summ", "dram__bytes_read.sum"),
        ("l2_hit_rate", "lts__t_sector_hit_rate.pct"),
        ("achieved_ocupancy", "achieved_occupancy"),
        ("launch__register_per_thread", "launch__registers_per_thread"),
    ],
)
def test_suggests_the_nearest_real_metric(index, guess, nearest):
    answer = look_up(guess, index)

    assert (answer.status, answer.metrics[0]) == ("unknown", nearest)


@pytest.mark.parametrize("name", ["dram__bytes_read.max", "sm__throughput", "launch__grid_size"])
def test_a_real_name_is_confirmed(index, name):
    assert look_up(name, index).status == "known"


def test_nonsense_gets_no_suggestion(machine):
    result = kernelscope("metrics", "zzzz")

    assert result.exit_code == 1
    assert "Nearest" not in result.stdout


def test_bad_input_is_an_error(ncu):
    assert "gone.ncu-rep" in kernelscope("metrics", "gone.ncu-rep").stderr
    assert "ga100" in kernelscope("metrics", "--chip", "h100", "dram__bytes").stderr
