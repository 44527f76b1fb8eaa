import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner

from kernelscope.cli import main
from tests.support import SAMPLES, sample_path

TUNING = sample_path("tuning_baseline")
HAND_PICKED = {
    "sm__cycles_elapsed.avg": ("cycle", "2,000,000"),
    "sm__cycles_elapsed.avg.per_second": ("cycle/nsecond", "1.00"),
    "sm__sass_thread_inst_executed_op_fadd_pred_on.sum": ("inst", "1,000,000,000"),
    "sm__sass_thread_inst_executed_op_fmul_pred_on.sum": ("inst", "1,000,000,000"),
    "sm__sass_thread_inst_executed_op_ffma_pred_on.sum": ("inst", "4,000,000,000"),
    "dram__bytes.sum": ("Gbyte", "1.00"),
}


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize("command", ["roofline", "memory", "occupancy"])
def test_every_format_lists_every_launch(command):
    records = json.loads(run(command, TUNING, "--format", "json").stdout)
    table = pd.read_csv(io.StringIO(run(command, TUNING, "--format", "csv").stdout))
    assert [record["launch"] for record in records] == table["launch"].tolist()
    assert set(table["launch"]) == set(range(10))
    text = run(command, TUNING).stdout
    assert all(name in text for name in table["short_name"])


@pytest.mark.parametrize("command", ["roofline", "memory", "occupancy"])
def test_advice_follows_a_table_but_stays_out_of_json(command):
    report = SAMPLES / "six_sections/speed_of_light.csv"
    assert "Collect with: ncu --section" in run(command, report, "--by", "region").stdout
    result = run(command, report, "--format", "json")
    assert json.loads(result.stdout)
    assert "Collect with: ncu --section" in result.stderr


@pytest.mark.parametrize("command", ["roofline", "memory", "occupancy"])
def test_top_keeps_the_longest_and_says_so(command):
    text = run(command, TUNING, "--top", 1).stdout
    assert ("square" in text, "saxpy" in text) == (True, False)
    assert "Showing 1 of 10 launches" in text


def test_the_fallback_is_labelled():
    assert run("roofline", sample_path("graph")).stdout.startswith("Not a roofline")


def test_a_hand_picked_csv_with_given_ceilings(tmp_path):
    rows = [
        {
            "ID": 0,
            "Process ID": 1,
            "Process Name": "app",
            "Host Name": "host",
            "Kernel Name": "k",
            "Kernel Time": "2020-Oct-30 17:41:27",
        }
        | {"Context": 1, "Stream": 7, "Section Name": "Command line profiler metrics"}
        | {"Metric Name": name, "Metric Unit": unit, "Metric Value": value}
        for name, (unit, value) in HAND_PICKED.items()
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "counts.csv", index=False)
    result = run(
        "roofline", tmp_path / "counts.csv", "--ceiling", "fp32=20T", "--ceiling", "dram=1e12", "--format", "json"
    )
    (point,) = json.loads(result.stdout)
    assert [point[name] for name in ("ops_per_s", "ops_per_byte", "share_of_roof")] == pytest.approx([5e12, 10, 0.5])


def test_nvprof_counts_take_their_time_from_a_timing_run(tmp_path):
    counts = {"flop_count_sp": 4000, "dram_read_transactions": 10, "dram_write_transactions": 15}
    (tmp_path / "times.csv").write_text(
        "==1== Profiling result:\n"
        '"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"\n,%,us,,us,us,us,\n'
        '"GPU activities",100.0,4.0,2,2.0,2.0,2.0,"k(int)"\n'
    )
    (tmp_path / "counts.csv").write_text(
        "==2== Metric result:\n"
        '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"\n'
        + "".join(
            f'"Tesla V100 (0)","k(int)",2,"{name}","",{count},{count},{count}\n' for name, count in counts.items()
        )
    )
    (point,) = json.loads(run("roofline", tmp_path / "times.csv", tmp_path / "counts.csv", "--format", "json").stdout)
    assert [point["ops_per_byte"], point["ops_per_s"]] == pytest.approx([4000 / (25 * 32), 4000 / 2e-6])


def test_levels_precisions_and_ceilings_can_be_listed():
    gemms = sample_path("gemms")
    records = json.loads(
        run("roofline", gemms, "--level", "l2", "--precision", "tensor_fp8", "--format", "json").stdout
    )
    assert [(record["level"], record["precision"]) for record in records] == [("l2", "tensor_fp8")]
    assert "Tensor FP8 (sparse)" in run("roofline", gemms, "--list-ceilings").stdout


@pytest.mark.parametrize("ceiling", ["fp32", "fp32=fast", "hbm=1T", "dram=0"])
def test_a_bad_ceiling_is_bad_input(ceiling):
    assert "ceiling" in run("roofline", sample_path("graph"), "--ceiling", ceiling, code=2).stderr
