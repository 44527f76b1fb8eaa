import json

import pytest

import kernelscope as ks
from kernelscope.analysis.operator_shapes import Call, work_of
from kernelscope.analysis.operators import operator_work
from tests.support import made_up

GEMM, SPLIT_K = "ampere_sgemm_128x64_nn", "void splitKreduce_kernel<32, 16, int, float, float>(int)"
FPROP, DGRAD, WGRAD = (f"sm90_xmma_{name}_implicit_gemm_f16f16_f16f32" for name in ("fprop", "dgrad", "wgrad"))
IMAGE, WEIGHT, OUTPUT = [2, 4, 8, 8], [6, 4, 3, 3], [2, 6, 4, 4]
CONVOLUTION_OPS = 2 * (2 * 6 * 4 * 4) * (4 * 3 * 3)
HEADS = [[2, 3, 10, 8]] * 3


def launch(kernel, operator, call, shapes, duration_ns=100.0, **more):
    path = (f"aten::{operator}, op_id = {call}, sizes = {json.dumps(shapes)}",)
    return {"kernel": kernel, "duration_ns": duration_ns, "path": path, **more}


def useful(*launches):
    return operator_work(made_up(*launches))["useful_ops"].dropna().to_dict()


def work(name, shapes, arguments=(), kernel="k"):
    return work_of(Call(f"aten::{name}", shapes, arguments, kernel, False, None))


@pytest.mark.parametrize(
    ("name", "shapes", "dimensions", "operations"),
    [
        ("addmm", [[5], [2, 3], [3, 5]], "2×5×3", 60),
        ("bmm", [[7, 2, 3], [7, 3, 5]], "2×5×3, batch 7", 420),
        ("mv", [[2, 3], [3]], "2×1×3", 12),
        ("linear", [[4, 2, 3], [5, 3], [5]], "8×5×3", 240),
        ("matmul", [[4, 1, 2, 3], [7, 3, 5]], "2×5×3, batch 28", 1680),
        ("mm", [[2, 3], [4, 5]], None, None),
        ("mm", [], None, None),
    ],
)
def test_products(name, shapes, dimensions, operations):
    assert work(name, shapes)[:2] == (dimensions, operations)


def test_a_call_counts_once_and_two_calls_twice():
    shapes = [[2, 3], [3, 5]]
    calls = [launch(kernel, "mm", call, shapes) for call in (1, 2) for kernel in (GEMM, SPLIT_K)]
    assert useful(*calls) == {0: 60, 2: 60}
    row = ks.summary(made_up(*calls), by="operator").iloc[0]
    assert (row["useful_ops"], row["derived_ops_per_s"]) == (120, pytest.approx(120 / 400e-9))


def test_main_kernels_share_their_call_also_in_a_selection():
    profile = made_up(*(launch(GEMM, "mm", 1, [[2, 3], [3, 5]], time) for time in (300.0, 100.0)))
    assert operator_work(profile)["useful_ops"].tolist() == [45, 15]
    assert operator_work(profile.select(launches=[1]))["useful_ops"].tolist() == [15]


def test_a_convolution_with_its_arguments():
    arguments = ["", "", "", "[2, 2]", "[1, 1]", "[1, 1]", "False"]
    assert work("convolution", [IMAGE, WEIGHT], arguments)[:2] == ("N=2 C=4 K=6 H=8 W=8 R=3 S=3", CONVOLUTION_OPS)
    assert work("convolution", [IMAGE, [6, 2, 3, 3]], arguments).operations == CONVOLUTION_OPS / 2
    assert work("convolution", [OUTPUT, WEIGHT], [*arguments[:6], "True"]).operations == CONVOLUTION_OPS


def test_without_its_stride_a_convolution_needs_the_operator_that_takes_its_output():
    convolution = launch(FPROP, "_convolution", 1, [IMAGE, WEIGHT])
    counter, norm = launch("add", "add_", 2, [[], []]), launch("bn", "cudnn_batch_norm", 3, [OUTPUT])
    assert useful(convolution, counter, norm) == {0: CONVOLUTION_OPS}
    alone = made_up(convolution, launch("cat", "mul", 2, [OUTPUT]))
    assert "stride is unknown" in operator_work(alone).loc[0, "missing"]
    assert ks.summary(alone, by="report")["useful_ops"].isna().all()


def test_each_gradient_of_a_convolution_counts():
    def backward(*kernels):
        return useful(*(launch(kernel, "convolution_backward", 1, [OUTPUT, IMAGE, WEIGHT]) for kernel in kernels))

    assert backward(DGRAD, "nchwToNhwcKernel<float>(int)", WGRAD) == {0: CONVOLUTION_OPS, 2: CONVOLUTION_OPS}
    assert backward(DGRAD, GEMM, WGRAD) == backward(GEMM, GEMM) == {}


def test_attention_needs_to_know_its_mask():
    name, flash = "_scaled_dot_product_flash_attention", "flash_fwd_kernel<Flash_fwd_kernel_traits<8, T<8> >, 0, 1, 0>"
    assert work(name, HEADS, ["", "", "", "0.", "False"])[:2] == ("B=2 H=3 Sq=10 Sk=10 D=8", 4 * 6 * 100 * 8)
    assert work(name, HEADS, kernel=flash).operations == 4 * 6 * 55 * 8
    assert work(f"{name}_backward", [HEADS[0], *HEADS], [""] * 11 + ["False"]).operations == 10 * 6 * 100 * 8
    assert work(name, HEADS).operations is None


@pytest.mark.parametrize(("multiply_adds", "waste"), [(120, [0.75]), (10, [])])
def test_padding_waste_is_what_the_counters_hold_beyond_the_useful(multiply_adds, waste):
    metrics = {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": multiply_adds}
    table = ks.summary(made_up(launch(GEMM, "mm", 1, [[2, 3], [3, 5]], metrics=metrics)))
    assert list(table.get("padding_waste", [])) == waste


def test_a_profile_without_shapes_gains_no_columns():
    profile = made_up({"kernel": GEMM, "duration_ns": 1.0})
    assert "useful_ops" not in ks.summary(profile)
    assert operator_work(profile)["useful_ops"].isna().tolist() == [True]


def test_a_public_trace_of_bert(shared):
    totals = ks.summary(ks.load(shared / "public/tracelens/bert_small.json.gz"), by="category").set_index("category")
    tokens, width, layers, words = 141, 512, 4, 30522
    assert totals.loc["attention", "useful_ops"] == layers * 4 * tokens**2 * width
    assert totals.loc["matmul", "useful_ops"] == 2 * tokens * width * (layers * 12 * width + width + words)
