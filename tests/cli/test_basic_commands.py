"""summary, regions, metric and transfers, and what all commands share."""

import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from kernelscope.cli import main
from kernelscope.cli.output import printable
from tests.support import sample_path

AWKWARD = str(sample_path("nvtx_awkward"))


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def test_summary_counts_the_programs_launches_under_filters():
    rows = json.loads(run("summary", AWKWARD, "--nvtx", "step", "--format", "json").stdout)
    assert {row["short_name"]: row["launches"] for row in rows} == {"saxpy": 3, "shift<float, 3>": 4}


def test_standard_input():
    assert "saxpy" in run("summary", "-", input=sample_path("two_processes").read_bytes()).stdout


def test_regions_as_a_tree_and_as_csv_that_stays_text():
    tree = run("regions", AWKWARD).stdout
    assert "\n  encoder/layer.0 " in tree
    assert "iterate [solver]" in tree
    assert "not wall time" in tree
    rows = list(csv.DictReader(io.StringIO(run("regions", AWKWARD, "--format", "csv").stdout)))
    assert "'=1+2" in [row["region"] for row in rows]


def test_metric_by_label_and_as_a_histogram():
    rows = json.loads(run("metric", AWKWARD, "--name", "Block Size", "--format", "json").stdout)
    assert [row["launch__block_size"] for row in rows] == [256] * 15
    bins = json.loads(run("metric", AWKWARD, "--name", "Duration", "--bins", "4", "--format", "json").stdout)
    assert (len(bins), sum(row["launches"] for row in bins)) == (4, 15)


def test_transfers_are_summed_by_direction():
    trace = (
        "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),Device,Ctx,Strm,Name\n"
        "0,1000,1,,,,,,,1.000,GPU (0),1,7,[CUDA memcpy Host-to-Device]\n"
        "5000,3000,2,,,,,,,1.000,GPU (0),1,7,[CUDA memcpy Host-to-Device]\n"
    )
    (row,) = json.loads(run("transfers", "-", "--format", "json", input=trace).stdout)
    assert row == {
        "direction": "host_to_device",
        "transfers": 2,
        "bytes": 2e6,
        "duration_ns": 4000,
        "bytes_per_s": 5e11,
    }


@pytest.mark.parametrize("arguments", [["gone.ncu-rep"], [AWKWARD, "--include", "regex:("], [AWKWARD, "--nvtx", "x"]])
def test_bad_input_is_one_line_and_status_2(arguments):
    result = run("summary", *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_names_cannot_steer_the_terminal():
    assert printable("a\x1b[2Jb\n") == r"a\x1b[2Jb\n"


def test_text_commands_and_help_load_neither_panel_nor_holoviews():
    script = f"""
import sys
from kernelscope.cli import main
for arguments in (["--help"], *([name, {AWKWARD!r}] for name in ("summary", "regions", "roofline", "bottlenecks"))):
    main(arguments, standalone_mode=False)
main(["compare", {AWKWARD!r}, {AWKWARD!r}], standalone_mode=False)
print(sorted({{"panel", "holoviews", "bokeh"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.endswith(
        "[]\n"
    )
