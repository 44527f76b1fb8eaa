"""Whole models as an H100 ran them. Expected values follow from sample_reports/programs/whole_models.py."""

import re
import subprocess

import pytest

import kernelscope as ks
from kernelscope.analysis.operators import operator_work
from tests.support import SAMPLES

MODELS = SAMPLES / "models"
TOKENS, WIDTH, HIDDEN = 8 * 512, 768, 3072


def resnet18_operations(images):
    """Two for each multiply-add of the convolutions and the classifier."""
    total = 112**2 * 64 * 3 * 7**2 + 4 * 56**2 * 64**2 * 3**2 + 512 * 1000
    for side, channels in ((28, 128), (14, 256), (7, 512)):
        total += side**2 * channels * (channels // 2 * (3**2 + 1) + 3 * channels * 3**2)
    return 2 * images * total


def test_call_stacks_are_those_that_ncu_prints(ncu):
    report = MODELS / "resnet_baseline.ncu-repz"
    printed = subprocess.run([ncu, "--import", report], capture_output=True, text=True, check=True)
    frames = re.findall(r'#(\d+) File "(.*)", line (\d+), in (\S+)', printed.stdout)
    assert len(frames) > 1000
    assert ks.load(report).frames[["depth", "file", "line", "function"]].to_numpy().tolist() == [
        [int(depth), file, int(line), function] for depth, file, line, function in frames
    ]


def test_record_marks_every_launch_with_its_module():
    launches = ks.load(MODELS / "resnet_baseline.ncu-repz").launches
    assert launches["module"].notna().all()
    assert set(launches.loc[launches["category"] == "matmul", "module"]) == {"ResNet/fc"}
    assert launches.loc[launches["category"] == "convolution", "module"].nunique() == 20


def test_a_gradient_belongs_to_the_module_of_its_forward_product():
    products = ks.load(MODELS / "bert_fast.ncu-repz").launches.query("category == 'matmul'")
    # One product forward and two backward, except that the layer's input needs no gradient.
    assert products["module"].str.removeprefix("TransformerEncoderLayer/").value_counts().to_dict() == {
        "self_attn": 5,
        "linear1": 3,
        "linear2": 3,
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("resnet_baseline.ncu-repz", resnet18_operations(32)),
        ("resnet_baseline_trace.json.gz", resnet18_operations(3 * 32)),
        ("resnet_fast_trace.json.gz", resnet18_operations(3 * 32)),
        *(
            (f"bert_{side}.ncu-repz", 2 * TOKENS * WIDTH * (2 * 3 * WIDTH + 3 * WIDTH + 2 * 3 * HIDDEN))
            for side in ("baseline", "fast")
        ),
    ],
)
def test_useful_operations_follow_from_the_shapes(name, expected):
    assert operator_work(ks.load(MODELS / name))["useful_ops"].sum() == expected


def test_a_double_among_the_hosts_arguments_is_not_the_kernels_type():
    titles = ks.load(MODELS / "resnet_fast_trace.json.gz").launches["title"]
    assert "batch norm statistics bf16" in set(titles)
    assert not titles.str.contains("fp64").any()


@pytest.mark.parametrize("name", ["llama_fast_plain.ncu-repz", "llama_fast_trace.json.gz"])
def test_a_compiled_models_site_is_the_line_that_calls_it(name):
    assert ks.load(MODELS / name).launches["site"].str.startswith("whole_models.py:").all()


def test_xlas_kernels_have_kinds_of_work():
    kinds = ks.summary(ks.load(MODELS / "jax.ncu-repz"), by="category")
    assert kinds["category"][0] == "matmul"
