"""The reports of `nsys stats`."""

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model.profile import full_table
from kernelscope.model.schema import LAUNCHES
from tests.readers.writing import DURATION, cells, durations, read, values, warned

KERNELS = """\
Processing [run.sqlite] with [reports/cuda_gpu_kern_sum.py]...
Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name
75.0,9000,3,3000.0,3000.0,2000,4000,1000.0,"void gemm<(int)4>(float *, int)"
25.0,3000,1,3000.0,3000.0,3000,3000,0.0,fill
"""
TRACE = """\
Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem (MB),Bytes (MB),\
Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,Strm,Name
100,2000,1,,,,,,,,,,4.000,2000000.000,Pageable,Device,NVIDIA A10 (1),1,7,[CUDA memcpy Host-to-Device]
3000,1000,2,,,,,,,,,,0.000,8.000,Device,,NVIDIA A10 (1),1,7,[CUDA memset]
5000,1500,3,8,2,1,128,1,1,40,0.000,0.016,,,,,NVIDIA A10 (1),1,7,"step/a/void gemm<(int)4>(float *, int)"
"""


def test_a_kernel_summary():
    profile = read(KERNELS)
    assert cells(profile.launches, "kernel", "invocations", "duration_ns") == [
        ["void gemm<(int)4>(float *, int)", 3, 9000],
        ["fill", 1, 3000],
    ]
    assert (values(profile), profile.reports["tool"][0]) == ({DURATION: 3000}, "nsys")


def test_a_trace_keeps_copies_apart_from_launches():
    profile = read(TRACE)
    assert cells(profile.launches, "region", "duration_ns", "grid", "device", "device_name") == [
        ["step/a", 1500, "(8, 2, 1)", 1, "NVIDIA A10"]
    ]
    assert values(profile)["launch__shared_mem_per_block_dynamic"] == 16_000
    assert cells(profile.transfers, "direction", "bytes", "duration_ns", "bytes_per_s") == [
        ["host_to_device", 4e6, 2000, 2e12],
        ["memset", 8, 1000, 8e6],
    ]


def test_words_in_a_column_of_numbers_are_named():
    assert "'4.000 ms' in 'Bytes (MB)'" in warned(read(TRACE.replace("4.000", "4.000 ms")))


def test_kernels_by_nvtx_range():
    profile = read(
        "NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),Avg (ns),Kernel Name\n"
        ",,5,5,0,2,100,50.0,fill\n:net/attn,PushPop,5,5,1,4,800,200.0,gemm\nNCCL:sum,StartEnd,5,5,1,1,70,70.0,ring\n"
    )
    assert cells(profile.launches, "region", "duration_ns") == [["", 100], ["net/attn", 800], ["sum", 70]]
    assert cells(profile.nvtx, "domain", "kind") == [["<default domain>", "push_pop"], ["NCCL", "start_end"]]
    assert "more than once" in warned(profile)


def test_several_reports_in_one_file_count_a_kernel_once_and_no_call_of_the_cpu():
    others = """
Time (%),Total Time (ns),Num Calls,Avg (ns),Name
100.0,777,4,194.2,cudaLaunchKernel

Time (%),Total Time (ns),Instances,Avg (ns),Source,Name
100.0,555,1,555.0,MPI_COLLECTIVES_EVENTS,MPI_Barrier

Time (%),Total Time (ns),Count,Avg (ns),Min (ns),Operation
100.0,500,2,250.0,200,[CUDA memcpy DtoH]

Total (MB),Count,Avg (MB),Min (MB),Operation
1.500,2,0.750,0.500,[CUDA memcpy DtoH]
"""
    profile = read(KERNELS + others)
    assert (durations(profile), warned(profile)) == ([9000, 3000], "")
    assert cells(profile.transfers, "direction", "bytes", "duration_ns", "invocations") == [
        ["device_to_host", 1.5e6, 500, 2]
    ]
    assert durations(read(KERNELS + TRACE)) == [1500]


@pytest.mark.parametrize("total", ["Total Time (ns)", "      Time (ns)", "     Total Time"])
def test_aligned_columns_under_the_titles_of_several_versions(total):
    profile = read(
        f" Time(%)  {total}  Instances    Average        Name\n"
        " -------  ---------------  ---------  -----------  -----------\n"
        "   100.0        2,469,000      1,000      2,469.0  k(int, int)\n"
    )
    assert cells(profile.launches, "kernel", "invocations", "duration_ns") == [["k(int, int)", 1000, 2_469_000]]


def test_summaries_compare():
    faster = KERNELS.replace("9000,3,3000.0", "4500,3,1500.0")
    assert sorted(ks.compare(read(KERNELS), read(faster)).pairs["speedup"]) == [1, 2]


@pytest.mark.parametrize(
    ("unit", "printed", "start"),
    [
        ("ns", "1790000000123456789", 1_790_000_000_123_456_789),
        ("ns", '"1,149,776,304"', 1_149_776_304),
        ("ms", "1149.776304", 1_149_776_304),
        ("fortnights", "3", pd.NA),
    ],
)
def test_a_trace_keeps_its_start_times_and_correlation_ids(unit, printed, start):
    profile = read(
        f"Start ({unit}),Duration (ns),CorrId,GrdX,GrdY,GrdZ,Bytes (MB),Device,Strm,Name\n"
        f"{printed},20,931,4,2,1,,GPU (1),7,k\n{printed},30,932,,,,1.5,GPU (1),8,[CUDA memset]\n"
    )
    launches = full_table(profile, LAUNCHES)
    assert cells(launches, "start_ns", "correlation", "grid_x", "grid") == [[start, 931, 4, "(4, 2, 1)"]]
    assert cells(profile.transfers, "start_ns", "device", "stream") == [[start, 1, 8]]
    assert not warned(profile)


def test_a_row_that_starts_and_ends_at_zero_is_untimed():
    profile = read("Start (ns),Duration (ns),GrdX,Name\n0,0,1,k\n0,7,1,k\n9,0,1,k\n")
    assert profile.launches["duration_ns"].fillna(-1).tolist() == [-1, 7, 0]
    assert profile.launches["start_ns"].tolist() == [pd.NA, 0, 9]
