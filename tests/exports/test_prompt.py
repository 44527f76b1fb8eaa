import re

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.catalog.limiter_metrics import DRAM, MEMORY, SM
from kernelscope.model.assemble import Report, assemble
from kernelscope.model.source import LaunchSource
from tests.support import SAMPLES, made_up

CUDA = """\
#define TILE 32
#define UNUSED 1
__global__ void scale(float* x);
void host() { scale<<<1, 1>>>(0); }
template <int N>
__global__ void __launch_bounds__(256)
scale(float* x) {
    if (N) { x[TILE] *= 2; }  // a stray } and ``` in a comment
}
__global__ void other() {}
"""
TRITON = """\
@triton.jit
def scale(
    x,
):
    y = tl.load(x)

    tl.store(x, y)

def host(): ...
"""


def numbers(prompt):
    return [int(number) for number in re.findall(r"^(\d+):", prompt, re.MULTILINE)]


def scale():
    return made_up({"kernel": "scale<1>(float *)", "duration_ns": 2e3, "metrics": {SM: 10, DRAM: 90, MEMORY: 90}})


def with_source(provider):
    info = {"report": "run", "path": "/home/some one/run.ncu-rep"}
    return assemble([Report(info, [{"kernel": "k()", "duration_ns": 1.0}], source=provider)])


def long_kernel(hot_line):
    """500 lines that each ran, of which one holds nearly all samples."""
    lines = range(1, 501)
    table = pd.DataFrame({"address": lines, "sass": "NOP", "file": "/home/me/k.cu", "line": pd.array(lines, "Int64")})
    table["smsp__pcsamp_warps_issue_stalled_wait"] = [10_000.0 if line == hot_line else 1.0 for line in lines]
    text = "\n".join(f"größe_{line}();" for line in lines)
    return with_source(lambda position: LaunchSource(table, {"/home/me/k.cu": text}))


def test_a_known_kernel_comes_with_its_fault_its_hot_line_and_its_embedded_source(sample, ncu_report, tmp_path):
    prompt = ks.export.llm_prompt(sample("tuning_baseline").select(include="copy_columns"), tmp_path / "prompt.txt")
    program = (SAMPLES / "programs" / "tuning.cu").read_text().splitlines()
    copy = next(number for number, line in enumerate(program, 1) if "= in[row * SIDE + col]" in line)
    assert re.search(rf"Hot line tuning\.cu:{copy}: .*uncoalesced", prompt)
    assert "Finding: Uncoalesced access" in prompt
    assert "__global__ void copy_columns" in prompt
    assert "constexpr int SIDE" in prompt
    assert "saxpy" not in prompt
    assert "/samples" not in prompt
    assert (tmp_path / "prompt.txt").read_text(encoding="utf-8") == prompt


@pytest.mark.parametrize("size", [1000, 1357, 4000])
def test_a_long_source_is_cut_around_its_hot_line_to_fill_the_size(size):
    prompt = ks.export.llm_prompt(long_kernel(hot_line=300), max_bytes=size)
    assert size - 50 < len(prompt.encode()) <= size
    assert {299, 300, 301} <= set(numbers(prompt))
    assert "cut to fit" in prompt
    assert prompt.count("```") == 2


@pytest.mark.parametrize("size", [1000, 5000])
def test_every_kernel_is_detailed_listed_or_counted_as_left_out(size):
    profile = made_up(*({"kernel": f"k{n}<{'注' * 300}>", "duration_ns": n + 1.0} for n in range(200)))
    prompt = ks.export.llm_prompt(profile, max_bytes=size)
    assert len(prompt.encode()) <= size
    named = [int(number) for number in re.findall(r"^(?:##|-) `k(\d+)", prompt, re.MULTILINE)]
    assert named == list(range(199, 199 - len(named), -1))
    assert f"Left out to fit: {200 - len(named)} shorter" in prompt


@pytest.mark.parametrize(
    ("text", "lines"), [(CUDA, [1, 5, 6, 7, 8, 9]), (TRITON, [1, 2, 3, 4, 5, 6, 7]), ("a\nb", [1, 2])]
)
def test_a_given_file_yields_the_kernels_definition_or_else_its_start(tmp_path, text, lines):
    (tmp_path / "kernels").write_text(text)
    prompt = ks.export.llm_prompt(scale(), source=tmp_path / "kernels")
    assert numbers(prompt) == lines
    assert "2 µs in 1 launch" in prompt
    assert "DRAM throughput 90.0%" in prompt
    assert str(tmp_path) not in prompt


def test_backticks_in_the_source_do_not_close_its_block(tmp_path):
    (tmp_path / "k.cu").write_text(CUDA)
    assert ks.export.llm_prompt(scale(), source=[tmp_path / "k.cu"]).endswith("9: }\n````\n")


def test_an_edited_file_is_not_read_by_the_reports_line_numbers(tmp_path):
    (tmp_path / "k.cu").write_text("// new\n" * 400 + "__global__ void k() {\n}\n")
    assert numbers(ks.export.llm_prompt(long_kernel(hot_line=300), source=tmp_path / "k.cu")) == [401, 402]


def test_unreadable_source_lines_are_explained_without_the_path():
    def provider(position):
        raise ks.ReportError("/home/some one/run.ncu-rep: the file has changed")

    assert "No hot lines: run.ncu-rep: the file has changed" in ks.export.llm_prompt(with_source(provider))


def test_bad_options_are_named(tmp_path):
    (tmp_path / "a.out").write_bytes(b"\x7fELF\0")
    for options, message in [
        ({"max_bytes": 10}, "at least 1,000 bytes"),
        ({"source": tmp_path / "gone.cu"}, r"gone\.cu: No such file"),
        ({"source": tmp_path / "a.out"}, r"a\.out: not a source file"),
    ]:
        with pytest.raises(ks.ReportError, match=message):
            ks.export.llm_prompt(scale(), **options)
