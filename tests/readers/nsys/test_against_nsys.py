"""The real nsys as the oracle: what it sums up of a database, and what it exports."""

import shutil
import subprocess

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model import schema
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.model.profile import full_table
from tests.readers.nsys.exports import IMPORTED_PUSH_POP, IMPORTED_START_END, two_steps

REPORTS = ["cuda_api_sum", "cuda_gpu_kern_sum", "nvtx_sum", "nvtx_kern_sum", "nvtx_gpu_proj_sum"]


@pytest.fixture(scope="module", params=["made up", "recorded"])
def run(request, nsys, tmp_path_factory):
    """A folder with run.sqlite, and what nsys stats writes beside it."""
    folder = tmp_path_factory.mktemp("run")
    if request.param == "recorded":
        recorded = request.getfixturevalue("shared") / "public/nsightful/power_iteration__baseline.sqlite"
        shutil.copyfile(recorded, folder / "run.sqlite")
    else:
        export = two_steps().range("file", 1350, 1450, IMPORTED_PUSH_POP).range("job", 500, 9000, IMPORTED_START_END)
        export.write(folder / "run.sqlite")
    command = [nsys, "stats", "--format", "csv", "--output", ".", "--report", ",".join(REPORTS), "run.sqlite"]
    subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=120)
    return folder


@pytest.fixture(scope="module")
def database(run):
    return ks.load(run / "run.sqlite")


def printed(run, report, keys, *columns):
    return pd.read_csv(run / f"run_{report}.csv").groupby(keys)[list(columns)].sum().T.to_dict("list")


def summed(rows, keys, *columns):
    return rows.groupby(keys, observed=True)[["invocations", "duration_ns", *columns]].sum().T.to_dict("list")


def with_domains(ranges):
    return ranges.assign(range=ranges["domain"].astype(str).replace(DEFAULT_DOMAIN, "") + ":" + ranges["range_name"])


def test_calls(run, database):
    rows = pd.read_csv(run / "run_cuda_api_sum.csv")
    # nsys strips only versions of four digits.
    rows = rows.groupby(rows["Name"].str.replace(r"(_v\d+)+$", "", regex=True))[["Num Calls", "Total Time (ns)"]].sum()
    for profile in (database, ks.load(run / "run_cuda_api_sum.csv")):
        assert summed(full_table(profile, schema.HOST_CALLS), "name") == rows.T.to_dict("list")


def test_ranges(run, database):
    ranges = with_domains(full_table(database, schema.HOST_RANGES))
    assert summed(ranges, "range") == printed(run, "nvtx_sum", "Range", "Instances", "Total Time (ns)")


def test_the_kernels_in_each_range(run, database):
    inside = with_domains(database.nvtx).drop_duplicates(["launch", "range"]).merge(database.launches, on="launch")
    theirs = pd.read_csv(run / "run_nvtx_kern_sum.csv").groupby("NVTX Range")["Kern Inst"].sum()
    assert inside.groupby("range").size().to_dict() == theirs.to_dict()


def test_projected_ranges(run):
    ranges = with_domains(full_table(ks.load(run / "run_nvtx_gpu_proj_sum.csv"), schema.HOST_RANGES))
    columns = ["Range Instances", "Total Range Time (ns)", "Total Proj Time (ns)"]
    assert summed(ranges, "range", "projected_ns") == printed(run, "nvtx_gpu_proj_sum", "Range", *columns)


def test_the_folder_counts_once_with_or_without_its_database(run):
    kernels = printed(run, "cuda_gpu_kern_sum", "Name", "Instances", "Total Time (ns)")
    for named in (run, sorted(run.glob("*.csv"))):
        profile = ks.load(named)
        assert summed(profile.launches, "kernel") == kernels
        assert set(profile.warnings["code"]) == {"repeated_export", "no_launches"}


def test_a_report_is_exported_by_nsys(nsys, tmp_path, monkeypatch):
    """Without a GPU nsys can trace only a program that uses none, which the export then shows."""
    monkeypatch.setenv("PATH", str(nsys.parent), prepend=":")
    command = [nsys, "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--output=my run", "true"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=120)
    report = tmp_path / "my run.nsys-rep"
    with pytest.raises(ks.ReportError, match=r"my run\.nsys-rep: the trace holds no GPU work"):
        ks.load(report)
    report.write_bytes(report.read_bytes()[:200])
    with pytest.raises(ks.ReportError, match=r"my run\.nsys-rep: nsys export failed \(\w"):
        ks.load(report)
