import csv
import io
import json

import pytest
from click.testing import CliRunner

from kernelscope.cli import main
from tests.support import sample_path

TUNING = [str(sample_path(f"tuning_{side}")) for side in ("baseline", "fast")]


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def runs(tmp_path):
    """Three small runs, in which kernel `a` gets slower and then `b` does."""
    paths = []
    for name, times in {"one": (1000, 100), "two": (1080, 100), "three": (500, 150)}.items():
        rows = [["ID", "Kernel Name", "Section Name", "Metric Name", "Metric Unit", "Metric Value"]]
        rows += [
            [at, "ab"[at], "Command line profiler metrics", "gpu__time_duration.sum", "ns", times[at]] for at in (0, 1)
        ]
        paths.append(tmp_path / f"{name}.csv")
        with paths[-1].open("w", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return paths


@pytest.mark.parametrize(
    ("candidate", "options", "code"),
    [
        (1, "", 0),
        (1, "--fail-on-regression 5%", 1),
        (1, "--fail-on-regression 10", 0),
        (2, "--fail-on-regression 5%", 0),
        (2, "--fail-on-regression 5% --fail-by kernel", 1),
        (2, "--fail-on-regression 5% --fail-by kernel --format markdown", 1),
    ],
)
def test_the_gate(runs, candidate, options, code):
    result = invoke("compare", runs[0], runs[candidate], *options.split())
    assert result.exit_code == code
    assert ("Failed" in result.stderr) == bool(code)
    assert "1.10 µs" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fail-on-regression lots", "not a percentage"),
        ("--fail-on-regression 0.05", "write 0.05% or 5%"),
        ("--fail-by kernel", "needs --fail-on-regression"),
        ("--match a nope", "the candidate has no such kernel"),
        ("--candidate-include nope", "no launch that ran in the selection 'nope'"),
        ("--baseline-launch 9", "no launch 9"),
        ("--pair 9", "no pair 9"),
    ],
)
def test_bad_input_exits_2(runs, options, message):
    result = invoke("compare", *runs[:2], *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_missing_report_is_not_a_regression(runs):
    result = invoke("compare", runs[0], runs[0].with_name("gone.csv"), "--fail-on-regression", "5%")
    assert result.exit_code == 2
    assert "gone.csv" in result.stderr


def test_json_holds_every_table_and_the_regressions():
    result = invoke("compare", *TUNING, "--format", "json", "--fail-on-regression", "5%", "--fail-by", "region")
    document = json.loads(result.stdout)
    assert (document["version"], len(document["pairs"]), document["total"]["verdict"]) == (1, 8, "faster")
    assert [row["name"] for row in document["regressions"]] == ["pipeline/compute/smooth"]


def test_overrides_and_csv(runs):
    result = invoke("compare", *runs[:2], "--match", "a", "b", "--match", "b", "", "--format", "csv")
    rows = [(row["label"], row["verdict"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert sorted(rows) == [("a", "added"), ("a → b", "faster"), ("b", "removed")]


def test_two_regions_of_one_report_with_names_whole_in_a_pipe(sample):
    result = invoke("compare", sample_path("gemms"), "--baseline-nvtx", "fp32", "--candidate-nvtx", "bf16", "--pair", 0)
    names = sample("gemms").select(nvtx=["fp32", "bf16"]).launches["title"]
    assert " → ".join(names) in result.stdout
    assert "tensor_cores" in result.stdout
    assert "Registers per thread" in result.stdout


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--search DURATION", "gpu__time_duration.sum"),
        ("--table regions", "(outside ranges)"),
        ("--table kernels", "+80 ns"),
        ("--table evidence", "unexplained"),
        ("--top 1", "1 more rows"),
    ],
)
def test_single_tables(runs, options, text):
    assert text in invoke("compare", *runs[:2], *options.split()).stdout


def test_series(runs):
    rows = json.loads(invoke("series", *runs, "--format", "json").stdout)
    assert [(row["name"], row["duration_ns"]) for row in rows[:3]] == [("one", 1000), ("two", 1080), ("three", 500)]
    assert "1.69×" in invoke("series", *runs).stdout  # 1100 ns over 650 ns
    assert "| `b` | 100 ns | 100 ns | 150 ns |" in invoke("series", *runs, "--format", "markdown").stdout


def test_series_of_variants_in_one_report(runs):
    assert "10.00×" in invoke("series", runs[0], "--split", "kernel").stdout
    assert "no region to split by" in invoke("series", runs[0], "--split", "region").stderr
