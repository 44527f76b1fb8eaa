"""Several exports of one traced run count once, and different runs never do."""

import gzip
import json

import pytest

import kernelscope as ks
from kernelscope.model import schema
from kernelscope.model.profile import full_table
from tests.readers.nsys.exports import two_steps
from tests.readers.pytorch.writing import document, launched, table
from tests.readers.writing import cells, details, timed

KERNELS = "Time (%),Total Time (ns),Instances,Avg (ns),Name\n85.7,6000,2,3000.0,gemm(float *)\n14.3,1000,2,500.0,relu\n"
IN_MICROSECONDS = KERNELS.replace("(ns)", "(us)").replace("6000", "6.001").replace("1000", "1.000")
BY_RANGE = "NVTX Range,Kern Inst,Total Time (ns),Kernel Name\n:step,2,6000,gemm(float *)\n:step,2,1000,relu\n"
TIMES = "Time (%),Total Time (ns),Count,Avg (ns),Min (ns),Operation\n100.0,1800,2,900.0,900,[CUDA memcpy HtoD]\n"
SIZES = "Total (MB),Count,Avg (MB),Min (MB),Operation\n8.000,2,4.000,4.000,[CUDA memcpy HtoD]\n"
CALLS = "Time (%),Total Time (ns),Num Calls,Avg (ns),Name\n100.0,12030,8,1503.8,cudaLaunchKernel\n"
LOG = table(("gemm", 0, 2.5, 1), total=2.5)


@pytest.fixture
def folder(tmp_path):
    def written(**files):
        for name, content in files.items():
            path = tmp_path / ".".join(name.replace("__", "/").rsplit("_", 1))
            path.parent.mkdir(exist_ok=True)
            path.write_text(content) if isinstance(content, str) else content.write(path)
        return tmp_path

    return written


def counted(profile):
    return [int(rows["invocations"].sum()) for rows in (profile.launches, profile.transfers)]


def test_summaries_of_one_run_add_their_parts_to_one_report(folder):
    reports = {"cuda_gpu_kern_sum": KERNELS, "nvtx_kern_sum": BY_RANGE, "cuda_api_sum": CALLS}
    reports |= {"cuda_gpu_mem_time_sum": TIMES, "cuda_gpu_mem_size_sum": SIZES}
    profile = ks.load(folder(**{f"run_{name}_csv": text for name, text in reports.items()}))
    assert cells(profile.launches, "region", "duration_ns") == [["step", 6000], ["step", 1000]]
    assert cells(profile.transfers, "bytes", "duration_ns") == [[8e6, 1800]]
    assert full_table(profile, schema.HOST_CALLS)["report"].tolist() == ["run_cuda_gpu_kern_sum.csv"]
    assert profile.warnings["code"].tolist() == ["repeated_export"] * 4


@pytest.mark.parametrize(
    "others",
    [
        {"run_cuda_gpu_kern_sum_csv": IN_MICROSECONDS},
        {"run_nvtx_kern_sum_csv": BY_RANGE + "lib:mlp,2,6000,gemm(float *)\n"},
        {"stats__kernels_csv": KERNELS, "stats__copies_csv": TIMES, "stats__calls_csv": CALLS},
        {"x_sqlite": two_steps()},
    ],
    ids=["rounded", "nested ranges", "renamed and moved", "a copy"],
)
def test_an_export_beside_its_database_is_not_counted(folder, others):
    profile = ks.load(folder(run_sqlite=two_steps(), **others))
    assert (counted(profile), set(profile.launches["report"])) == ([4, 2], {"run.sqlite"})
    assert profile.warnings["code"].tolist() == ["repeated_export"] * len(others)


@pytest.mark.parametrize(
    "files",
    [
        {"a_sqlite": two_steps(), "b_sqlite": two_steps(slower=1)},
        {"a__run_sqlite": two_steps(), "b__run_sqlite": two_steps()},
        {"a_cuda_gpu_kern_sum_csv": KERNELS, "b_cuda_gpu_kern_sum_csv": KERNELS},
        {"a_csv": KERNELS, "b_csv": KERNELS},
    ],
    ids=["a nanosecond apart", "other folders", "other traces", "equal by chance"],
)
def test_other_runs_both_count(folder, files):
    profile = ks.load(folder(**files))
    assert (counted(profile)[0], len(profile.warnings)) == (8, 0)


def test_a_stale_summary_is_counted_with_a_warning(folder):
    profile = ks.load(folder(run_sqlite=two_steps(slower=100), run_cuda_gpu_kern_sum_csv=KERNELS))
    assert (counted(profile)[0], profile.warnings["code"].tolist()) == (8, ["counted_twice"])


def test_named_exports_count_once_but_named_copies_twice(folder):
    root = folder(a_sqlite=two_steps(), b_sqlite=two_steps(), kernels_csv=KERNELS)
    assert counted(ks.load([root / "kernels.csv", root / "a.sqlite"])) == [4, 2]
    twice = ks.load([root / "a.sqlite", root / "b.sqlite"])
    assert (counted(twice), twice.warnings["code"].tolist()) == ([8, 4], ["counted_twice"])


def test_ranks_are_never_copies_but_a_packed_trace_is(folder):
    ranks = {f"rank{rank}_json": document(launched("gemm", 5), distributedInfo={"rank": rank}) for rank in (0, 1)}
    root = folder(**ranks, losses_csv="step,loss\n1,0.5\n", config_json=json.dumps({"layers": 2}))
    (root / "rank0.json.gz").write_bytes(gzip.compress(ranks["rank0_json"].encode()))
    assert ks.load(root).launches["report"].tolist() == ["rank0.json", "rank1.json"]


def test_a_log_with_pytorchs_table_is_not_counted_beside_a_profile(folder):
    root = folder(ncu__out_log=LOG, ncu__run_csv=details(timed(7)), torch__out_log=LOG)
    (root / "torch/trace.json").write_text(document(launched("gemm", 5)))
    for named, duration in ((root / "ncu", 7000), (root / "torch", 2500), (list(root.glob("torch/*")), 2500)):
        profile = ks.load(named)
        assert profile.launches["duration_ns"].tolist() == [duration]
        assert profile.warnings["code"].tolist() == ["repeated_export"]
