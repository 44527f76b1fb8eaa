"""The commands whose output is kept in v0_1/. They use only the command line, so any release can run them."""

import json
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from kernelscope.cli import main

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("v0_1")


def kernelscope(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stdout


def parsed_metrics(folder):
    with chdir(ROOT):
        report = "sample_reports/tuning_baseline.ncu-repz"
        metrics = ["--metric", "dram__bytes*", "--metric", "launch__func_cache_config"]
        kernelscope("export", report, "--format", "json", *metrics, "--out", folder)
    return json.loads((folder / "parsed_metrics.json").read_text(encoding="utf-8"))


def comparison():
    """The tuning pair, whose one planted regression fails the gate."""
    with chdir(ROOT / "sample_reports"):
        gate = ["--fail-on-regression", "5%", "--fail-by", "kernel"]
        sides = ["tuning_baseline.ncu-repz", "tuning_fast.ncu-repz"]
        return json.loads(kernelscope("compare", *sides, *gate, "--format", "json", status=1))
