"""The table that `key_averages().table()` prints."""

import re

import pytest

import kernelscope as ks
from kernelscope.model import schema
from kernelscope.model.profile import full_table
from tests.readers.pytorch.writing import table
from tests.readers.writing import cells, read, warned

GEMM, TRITON = ("ampere_sgemm_128x64_tn", 0, 6000, 20), ("triton_poi_fused_relu_0", 0, 300, 10)
COPY = ("Memcpy HtoD (Pageable -> Device)", 0, 700, 2)
ROWS = [
    ("ProfilerStep*", 0, 9000, 2),
    ("my_block", 0, 6500, 10),
    ("my_block", 800, 0, 10),
    ("aten::addmm", 400, 6000, 20),
    GEMM,
    COPY,
    ("triton_poi_fused_relu_0", 90, 300, 10),
    TRITON,
    ("cudaLaunchKernel", 150, 0, 20),
]
TABLE = table(*ROWS, total=7000)
KERNELS = [["ampere_sgemm_128x64_tn", 20, 6e6], ["triton_poi_fused_relu_0", 10, 3e5]]


def kernels(profile):
    return cells(profile.launches, "kernel", "invocations", "duration_ns")


def test_operators_and_annotations_are_no_kernels():
    profile = read(TABLE)
    assert (kernels(profile), warned(profile)) == (KERNELS, "")
    assert cells(full_table(profile, schema.TRANSFERS), "direction", "duration_ns", "pageable") == [
        ["host_to_device", 7e5, True]
    ]
    assert cells(full_table(profile, schema.HOST_CALLS), "name", "duration_ns") == [["cudaLaunchKernel", 150_000]]


@pytest.mark.parametrize(
    "text",
    [
        "epoch 1, 50% done in 3s\n" + TABLE + "done: 100% in 9s\n",
        re.sub(" +", " ", TABLE),
        re.sub(" {2,}", " | ", TABLE),
        "".join(f"[rank0] 12:00:01 INFO {line}" for line in TABLE.splitlines(keepends=True)),
        TABLE.partition("Self CPU time total")[0],
        table(*ROWS[:6], total=7000).replace("total: 1.200ms", "total: 1.440ms")
        + table(*ROWS[4:], total=7000).replace("total: 240.000us", "total: 1.440ms"),
        re.sub(r"(?m)(\d+  )$", r"-1.50 Mb   0 B   \1 [[8, 4], [4]]", TABLE).replace("# of", "CPU Mem  CUDA Mem  # of"),
    ],
    ids=["in a log", "spaces lost", "markdown", "prefixed", "no totals", "sorted twice", "memory and shapes"],
)
def test_as_printed_and_pasted(text):
    profile = read(text)
    assert (kernels(profile), warned(profile)) == (KERNELS, "")


def test_rows_left_out_are_a_loss():
    warnings = full_table(read(table(GEMM, total=8000)), schema.WARNINGS)
    assert cells(warnings, "code", "launches_lost") == [["cut_off", True]]
    assert "only 75.0% of the GPU's time. Print it with row_limit=-1" in warnings["message"][0]


def test_an_annotation_without_its_other_row_is_found_by_the_total():
    profile = read(table(("my_block", 0, 6500, 10), GEMM, COPY, TRITON, total=7000))
    assert kernels(profile) == KERNELS
    assert "taken for annotations: my_block" in warned(profile)


def test_cut_names_and_several_runs_are_warned_of():
    long = ("void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>>(int)", 0, 5, 1)
    assert "max_name_column_width" in warned(read(table(long, total=5)))
    assert "tables of 2 runs" in warned(read(TABLE + table(GEMM, total=6000)))


def test_a_table_without_kernels_says_how_to_get_them():
    with pytest.raises(ks.ReportError, match=r"lists no kernels.*ProfilerActivity\.CUDA"):
        read(table(("aten::addmm", 400, 6000, 20), total=6000))
