import csv
import io
import json
import re

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.support import sample_path


def run(command, *options, stem="tuning_baseline"):
    return CliRunner().invoke(main, [command, str(sample_path(stem)), *options])


@pytest.mark.parametrize(
    ("arguments", "analysis", "column"),
    [
        (["stalls"], "stalls", "reason"),
        (["bottlenecks"], "bottlenecks", "limiter"),
        (["bottlenecks", "--flags"], "flags", "flag"),
        (["opportunities"], "opportunities", "finding"),
    ],
)
def test_csv_and_json_hold_the_whole_table(sample, arguments, analysis, column):
    expected = getattr(ks, analysis)(sample("tuning_baseline"))
    from_json = json.loads(run(*arguments, "--format", "json").stdout)
    from_csv = list(csv.DictReader(io.StringIO(run(*arguments, "--format", "csv").stdout)))
    for rows in (from_json, from_csv):
        assert list(rows[0]) == expected.columns.tolist()
        assert [row[column] for row in rows] == expected[column].tolist()


def test_bottlenecks_lead_with_the_limiter_and_call_bound_a_rule_of_thumb():
    text = run("bottlenecks", "--by", "kernel").stdout
    assert text.index("Limiter") < text.index("Rule of thumb")
    assert re.search(r"square .* Small grid +16 blocks on 132 SMs", text)
    assert re.search(r"copy_columns .* critical +uncoalesced", text)


def test_thresholds_reach_the_flags():
    result = run("bottlenecks", "--flags", "--threshold", "high_dram=60", "--include", "relu", "--format", "json")
    assert {row["flag"]: row["threshold"] for row in json.loads(result.stdout)}["high_dram"] == 60


def test_stalls_explain_the_top_reason_and_say_what_is_cut():
    text = run("stalls", "--top", "1").stdout
    assert text.startswith("Launch 3: square")
    for part in ("IPC", "eligible warps", "Selected (issuing)", "has not come back yet", "Showing 1 of 10 launches"):
        assert part in text


def test_opportunities_are_marked_as_estimates():
    text = run("opportunities", "--top", "2").stdout
    assert text.startswith(" 1. square: Grid too small")
    assert text.count("Estimated saving") == 2
    assert "can be far off" in text


def test_hotspots_take_the_longest_selected_launch(ncu_report):
    lines = run("hotspots", "--nvtx", "copy").stdout.splitlines()
    assert lines[0].startswith("Launch 1: copy_columns")
    assert lines[3].endswith("out[row * SIDE + col] = in[row * SIDE + col];")
    result = run("hotspots", "--launch", "1", "--by", "instruction", "--reason", "long_scoreboard", "--format", "json")
    assert json.loads(result.stdout)[0]["sass"].startswith("STG")


@pytest.mark.parametrize("command", ["stalls", "hotspots"])
def test_advice_stays_out_of_json(ncu_report, command):
    result = run(command, "--format", "json", stem="two_processes")
    assert json.loads(result.stdout) == []
    assert "Collect with: ncu --section" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bottlenecks", "--threshold", "busy"], "NAME=NUMBER"),
        (["opportunities", "--threshold", "dram=80"], "no threshold 'dram'"),
        (["hotspots", "--launch", "40"], "no launch 40"),
    ],
)
def test_bad_options_exit_with_2(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
