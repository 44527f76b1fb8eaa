"""The filters that we write, run through the real ncu on a recording of sample_reports/programs/markers.cu."""

import re
import subprocess

import pytest
import zstandard

from kernelscope.capture.commands import Scope, scope_arguments
from kernelscope.capture.filters import kernel_filter, nvtx_expressions, within_regions
from kernelscope.errors import ReportError
from tests.support import sample_path

AWKWARD = sample_path("nvtx_awkward")
# The counts follow from markers.cu, which launches saxpy 6 times and shift 9 times.
REGIONS = [
    (["step"], [], 7),
    (["step/"], [], 7),
    (["step/*"], [], 3),
    (["no/such*", "gr*"], [], 1),
    (["ste"], [], 0),
    (["encoder/layer.0"], [], 3),
    (["step/encoder/layer.0"], [], 3),
    (["step/enc*"], [], 3),
    (["*/layer.?"], [], 3),
    (["aten::mm, seq = 7, op_id = 12"], [], 1),
    (["aten::mm, *"], [], 1),
    (['say "hi": <b>bold</b> & </script>'], [], 1),
    (["=1+2", "größe 注意"], [], 2),
    (["=1+?"], [], 1),
    (["request 1"], [], 3),
    (["solver@iterate"], [], 3),
    (["*@iterate"], [], 3),
    (["regex:^(step|request)"], [], 9),
    ([], ["step"], 8),
    (["step"], ["encoder/layer.0"], 4),
    (["request 1"], ["solver@iterate"], 1),
]


def matched(ncu, report=AWKWARD, invocations=(), **scope):
    command = [ncu, "--import", report, "--page", "raw", "--metrics", "gpu__time_duration.sum"]
    filters = [
        word for word in scope_arguments(Scope(**scope), invocations=invocations) if word != "--nvtx"
    ]  # only for recording
    done = subprocess.run([*command, *filters], capture_output=True, text=True)
    assert "==ERROR==" not in done.stdout
    return done.stdout.count(", Context 1, ")


def test_a_plain_name_is_tried_as_push_pop_and_as_start_end():
    assert nvtx_expressions(["step"]) == ["step/", "step"]
    assert nvtx_expressions(["a[i], b"]) == [r"a\[i\]\, b/", r"a\[i\]\, b"]


def test_many_slashes_do_not_multiply_the_expressions():
    assert len(nvtx_expressions(["/".join("abcdefghijklmnop")])) == 17


@pytest.mark.parametrize(("include", "exclude", "count"), REGIONS)
def test_ncu_keeps_the_launches_of_a_region(ncu, include, exclude, count):
    assert matched(ncu, nvtx_include=include, nvtx_exclude=exclude) == count


@pytest.mark.parametrize(("include", "exclude", "count"), REGIONS)
def test_the_first_stage_keeps_the_same_launches(sample, include, exclude, count):
    assert len(within_regions(sample("nvtx_awkward"), include, exclude).launches) == count


@pytest.mark.parametrize(
    "name", ["[i]x", "a[i]", "me@x", "@abc", "a\\,b", "abc\\", "$(x)", "a/b/", "/abc", "-abc", "a+*b"]
)
def test_every_sign_can_be_part_of_a_name(ncu, tmp_path, name):
    recorded = zstandard.ZstdDecompressor().stream_reader(AWKWARD.read_bytes(), read_across_frames=True).read()
    report = tmp_path / "renamed.ncu-rep"
    report.write_bytes(recorded.replace(b"=1+2", name.encode()))  # of the same length, so the file stays valid

    assert matched(ncu, report, nvtx_include=[name]) == 1


@pytest.mark.parametrize(
    ("kernels", "name_base", "count"),
    [
        (["saxpy"], "demangled", 6),
        (["sax"], "demangled", 0),
        (["saxpy", "shift"], "demangled", 15),
        (["demo::shift"], "demangled", 9),
        (["shift<float, 3>"], "demangled", 9),
        (["shift<float, 4>"], "demangled", 0),
        (["void demo::shift<float, 3>(T1 *)"], "demangled", 9),
        (["void demo::shift<float, (int)3>(T1 *)"], "function", 9),
        (["saxpy(float, const float *, float *)"], "demangled", 6),
        (["regex:demo::"], "demangled", 9),
        (["regex:demo::"], "function", 0),
        (["regex:^sh", "saxpy"], "function", 15),
        (["regex:nothing", "shift", "float"], "demangled", 9),
        (["_Z5saxpyfPKfPf"], "mangled", 6),
        (["_Z5saxpyfPKfPf", "regex:^_ZN4demo"], "mangled", 15),
    ],
)
def test_ncu_keeps_the_named_kernels(ncu, kernels, name_base, count):
    assert matched(ncu, kernels=kernels, name_base=name_base) == count
    assert matched(ncu, kernels=kernels, name_base=name_base, invocations=range(1, 16)) == count


def test_a_librarys_full_names_each_match_only_themselves(sample):
    names = list(sample("decoder_baseline").launches["kernel"].unique())

    for name in names:
        pattern = kernel_filter([name, "regex:^$"], "demangled")[1].removeprefix("regex:")
        assert list(filter(re.compile(pattern).search, names)) == [name]


def test_two_patterns_over_nested_ranges_are_refused_since_ncu_would_drop_one():
    with pytest.raises(ReportError, match="join them"):
        nvtx_expressions(["prefill/attn*", "decode/attn*"])
