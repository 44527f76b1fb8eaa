import os
import pty
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.support import SAMPLES, sample_path

SECTIONS = SAMPLES / "six_sections"


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)], catch_exceptions=False)


def names(folder):
    return {entry.name for entry in folder.iterdir()}


def test_the_default_is_the_batch_report_json_and_the_prompt_without_this_machines_paths(tmp_path):
    result = export(SECTIONS, "--out", tmp_path)
    assert (result.exit_code, result.stderr) == (0, "")
    tables = {"metrics_summary.csv", "classification_summary.csv", "all_metrics_long.csv", "region_kernels.csv"}
    listed = {"batch_report.md", "parsed_metrics.json", "llm_prompt.txt"}
    assert names(tmp_path) == tables | listed | {"regions", "histograms", "rooflines"}
    assert set(result.stdout.splitlines()) == {str(tmp_path / name) for name in listed}
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert not any(bytes(place) in file.read_bytes() for place in (SAMPLES, tmp_path)), file


def test_a_filtered_export_of_everything_loads_again_and_can_be_repeated(tmp_path):
    arguments = [sample_path("nvtx_awkward"), "--nvtx", "step", "--out", tmp_path, "--format", "all", "--no-images"]
    assert [export(*arguments, "--max-bytes", 1500).exit_code for _ in range(2)] == [0, 0]
    in_step = [1, 2, 3, 4, 5, 6, 13]
    assert ks.load(tmp_path / "parquet").launches["launch"].tolist() == in_step
    assert pd.read_csv(tmp_path / "metrics_summary.csv")["kernel_id"].tolist() == in_step
    assert (tmp_path / "llm_prompt.txt").stat().st_size <= 1500
    assert "rooflines" not in names(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "sm__nothing.sum"], "ncu --metrics sm__nothing.sum"),
        (["--source", "gone.cu"], "gone.cu"),
        (["--max-bytes", "5"], "1000"),
    ],
)
def test_bad_options_write_nothing(tmp_path, options, message):
    result = export(SECTIONS, "--out", tmp_path, *options)
    assert (result.exit_code, names(tmp_path)) == (2, set())
    assert message in result.stderr


def test_a_terminal_gets_a_progress_bar_and_no_browser_library_is_loaded(tmp_path):
    screen, terminal = pty.openpty()
    program = "import sys; from kernelscope.cli import main; main(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", program, "export", SECTIONS, "--out", tmp_path, "--metric", "gpu__*"]
    modules = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, text=True, check=True).stdout.split()
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"  0%" in shown
    assert b"100%" in shown
    assert not {"panel", "holoviews", "bokeh", "matplotlib.pyplot"}.intersection(modules)
