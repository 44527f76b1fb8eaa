"""What text tables share: titles, groupings, --top, and fitting a terminal."""

import csv
import io
import os

import pytest

import kernelscope as ks
from kernelscope.cli import options, output, prose
from tests.cli.test_basic_commands import run
from tests.support import made_up, sample_path


@pytest.fixture
def command(monkeypatch):
    def on(profile, name, *arguments):
        monkeypatch.setattr(options, "load_joined", lambda *_, **__: profile)
        result = run(name, "made-up", *arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return on


def many(count):
    return made_up(*({"kernel": f"k{number}_{'x' * 50}", "duration_ns": number + 1.0} for number in range(count)))


def test_a_pipe_gets_every_row_and_a_terminal_a_screenful(command, monkeypatch):
    assert len(command(many(50), "summary").splitlines()) == 2 + 50
    for module in (output, prose):
        monkeypatch.setattr(module, "screen", lambda: os.terminal_size((80, 24)))
    lines = command(many(50), "summary").splitlines()
    assert 12 < len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert lines[2].startswith("k49_")
    assert "of 50 kernels" in lines[-1]
    assert "50 of" not in command(many(50), "summary", "--top", "50")


def test_the_longest_regions_come_with_their_ancestors(command):
    paths = {("a", "b", "c"): 5.0, ("a", "d"): 1.0, ("e",): 2.0}
    profile = made_up(*({"kernel": "k", "duration_ns": time, "path": path} for path, time in paths.items()))
    rows = csv.DictReader(io.StringIO(command(profile, "regions", "--top", "2", "--format", "csv")))
    assert [row["region"] for row in rows] == ["a", "a/b"]


def test_kernels_that_share_a_title_are_told_apart(command):
    titles = {"one": "add", "two": "add", "three": "copy"}
    profile = made_up(*({"kernel": name, "title": title, "duration_ns": 1.0} for name, title in titles.items()))
    names = [line.split("  ")[0] for line in command(profile, "summary").splitlines()[2:]]
    assert names == ["add [one]", "add [two]", "copy"]


@pytest.mark.parametrize(
    "name", ["summary", "bottlenecks", "opportunities", "roofline", "stalls", "memory", "occupancy"]
)
def test_a_grouping_without_values_says_how_to_collect_them(command, name):
    assert command(many(2), name, "--by", "module").count("record --pytorch") == 1


def test_a_metric_by_group_adds_counts_and_weights_rates(command):
    count, rate = "dram__bytes.sum", "sm__throughput.avg.pct_of_peak_sustained_elapsed"
    launches = [(1.0, {count: 5, rate: 10}), (3.0, {count: 7, rate: 50})]
    profile = made_up(*({"kernel": "k", "duration_ns": time, "metrics": metrics} for time, metrics in launches))
    text = command(profile, "metric", "-n", count, "-n", rate, "--by", "kernel", "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (float(row[count]), float(row[rate]), list(row)[-1]) == (12, 40, "title")


def test_savings_by_group_count_each_launch_once():
    profile = ks.load(sample_path("tuning_baseline"))
    by_launch, by_report = (ks.opportunities(profile, by=by) for by in ("launch", "report"))
    assert by_launch["launch"].is_unique
    assert by_report["estimated_saving_ns"].sum() == pytest.approx(by_launch["estimated_saving_ns"].sum())
    assert 0 < by_report["estimated_saving_ns"].sum() < profile.launches["duration_ns"].sum()


def test_summary_marks_what_is_derived_from_shapes(command):
    path = ("aten::mm, op_id = 1, sizes = [[10, 30], [30, 20]]",)
    text = command(
        made_up({"kernel": "volta_sgemm_128x64_nn", "duration_ns": 4.0, "path": path}), "summary", "--by=launch"
    )
    assert all(part in text for part in ("12,000", "3 TFLOP/s", "10×20×30", "derived from the shapes"))
