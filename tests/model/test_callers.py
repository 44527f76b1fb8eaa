import pytest

import kernelscope as ks
from kernelscope.model.call_stacks import is_own_code
from tests.support import made_up


def ran(*paths, kernel="k"):
    return made_up(*({"kernel": kernel, "duration_ns": 1.0, "path": path} for path in paths))


def add(number):
    return f"aten::add, seq = {number}, op_id = {number * 7}, sizes = [[2, 3], [3], []], input_op_ids = [(1,0), (0,-1)]"


def test_counters_are_no_part_of_a_region_but_stay_in_the_ranges_and_filters():
    profile = ran(("ProfilerStep#1", add(1)), ("ProfilerStep#2", add(2)))
    assert ks.regions(profile)[["region", "launches"]].to_numpy().tolist() == [
        ["ProfilerStep", 2],
        ["ProfilerStep/aten::add", 2],
    ]
    assert profile.nvtx["range_name"].tolist() == ["ProfilerStep#1", add(1), "ProfilerStep#2", add(2)]
    assert profile.select(nvtx="ProfilerStep#2").launches["launch"].tolist() == [1]
    assert profile.select(nvtx=("ProfilerStep#1", add(1))).launches["launch"].tolist() == [0]
    assert profile.select(nvtx="ProfilerStep/aten::add").launches["launch"].tolist() == [0, 1]


def test_the_operator_is_the_innermost_and_a_users_range_is_none():
    launches = ran(("aten::linear, op_id = 1", add(2), "mine, op_id = 3"), ("mine, op_id = 4",), ("a, b = 3",)).launches
    assert launches.loc[0, ["operator", "shapes"]].tolist() == ["aten::add", "[[2, 3], [3], []]"]
    assert launches["operator"][1:].isna().all()
    assert launches["region"][1:].tolist() == ["mine", "a, b = 3"]


def test_a_backward_launch_takes_the_module_of_the_operator_with_its_number_and_name():
    launches = ran(
        ("nn.Module: Net", "nn.Module: fc", "aten::addmm, seq = 5, op_id = 1"),
        ("nn.Module: Net", "nn.Module: mask", "aten::fill_, seq = 6, op_id = 2"),
        ("AddmmBackward0, seq = 5, op_id = 3", "aten::mm, op_id = 4"),
        ("ViewBackward0, seq = 6, op_id = 5", "aten::copy_, op_id = 6"),
    ).launches
    assert launches["module"].fillna("").tolist() == ["Net/fc", "Net/mask", "Net/fc", ""]


@pytest.mark.parametrize(
    ("kernel", "operator", "category"),
    [
        ("volta_sgemm_128x64_nn", "aten::cudnn_convolution", "convolution"),
        ("volta_sgemm_128x64_nn", "aten::mm", "matmul"),
        ("mystery", "aten::native_layer_norm", "normalization"),
        ("nchwToNhwcKernel<float>(int)", "aten::cudnn_convolution", "layout"),
    ],
)
def test_the_operator_improves_the_category(kernel, operator, category):
    assert ran((f"{operator}, op_id = 1",), kernel=kernel).launches.loc[0, "category"] == category


@pytest.mark.parametrize(
    ("file", "own"),
    [
        ("/home/me/torch/train.py", True),
        ("/opt/torch/lib/python3.12/site-packages/transformers/models/llama/modeling_llama.py", True),
        ("/opt/venv/lib/python3.12/site-packages/torch/nn/modules/linear.py", False),
        (r"C:\venv\Lib\site-packages\triton\runtime\jit.py", False),
        ("torch/_ops.py", False),
        ("/usr/lib/python3.12/contextlib.py", False),
        ("/tmp/torchinductor_me/ab/cab.py", False),
        ("<eval_with_key>.3", False),
        ("/tmp/ipykernel_12/345.py", True),
        ("/usr/local/cuda/include/cuda_runtime.h", False),
        ("/src/solver.cu", True),
    ],
)
def test_whose_code_a_file_is(file, own):
    assert is_own_code(file) == own


def test_a_public_training_trace_has_few_regions(shared):
    profile = ks.load(shared / "public/nsys-ai/mfu_2gpu_before.sqlite")
    assert not ks.regions(profile)["name"].str.contains("op_id|seq = ").any()
    assert set(profile.select(include="regex:flash_fwd").launches["category"]) == {"attention"}
