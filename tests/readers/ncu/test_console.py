"""What ncu prints without --csv, and what pasting does to it."""

import re

import pytest

from tests.readers.writing import (
    CYCLES,
    DURATION,
    SM,
    SPEED_OF_LIGHT,
    cells,
    console,
    durations,
    read,
    timed,
    values,
    warned,
)

ROWS = [
    (SPEED_OF_LIGHT, "Elapsed Cycles", "cycle", "51 458 926"),
    (SPEED_OF_LIGHT, "SM [%]", "%", "98,25"),
    ("Launch Statistics", "Registers Per Thread", "register/thread", "32"),
    ("Launch Statistics", "Waves Per SM", "", "2,50"),
]
LAUNCH = timed("41,06", "msecond", *ROWS)
VALUES = {
    DURATION: 41_060_000,
    CYCLES: 51_458_926,
    SM: 98.25,
    "launch__registers_per_thread": 32,
    "launch__waves_per_multiprocessor": 2.5,
}
PASTES = {
    "as printed": lambda text: text,
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "an empty line in a table": lambda text: text.replace("926\n", "926\n\n"),
    "not indented": lambda text: re.sub("(?m)^ +", "", text),
    "spaces collapsed": lambda text: re.sub(" +", " ", text),
    "tabs": lambda text: re.sub("  +", "\t", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}
TABLE = """\
    Section: GPU Speed Of Light Throughput
    ----------- ----------- ------- ------- -------
    Metric Name Metric Unit Minimum Maximum Average
    ----------- ----------- ------- ------- -------
    Duration             us    1.00    4.00    2.50
    ----------- ----------- ------- ------- -------

"""


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("paste", PASTES)
def test_both_layouts_survive_pasting(paste, old):
    profile = read(PASTES[paste](console(LAUNCH, LAUNCH, old=old)))
    assert [values(profile, launch) for launch in (0, 1)] == [VALUES] * 2
    assert cells(profile.launches, "kernel", "stream", "process") == [["scale(float *, int)", 7, 410]] * 2
    assert not warned(profile)


def test_ranges_and_advice():
    ranges = """
    NVTX Start/End Ranges:
      <default domain>
        <4,request>

    NVTX Push/Pop Stack for Thread 9:
      solver
        <0,outer>
          RGB: 0xff00ff00
        <1,a, <b>>
"""
    advice = "    OPT   Est. Local Speedup: 12.5%\n          The grid is too\n          small.\n"
    profile = read(console(timed("1")).replace("CC 8.6\n", f"CC 8.6\n{ranges}") + advice)
    assert sorted(cells(profile.nvtx, "domain", "kind", "depth", "range_name")) == [
        ["<default domain>", "start_end", 0, "request"],
        ["solver", "push_pop", 0, "outer"],
        ["solver", "push_pop", 1, "a, <b>"],
    ]
    assert cells(profile.findings, "severity", "speedup_type", "estimated_speedup", "message") == [
        ["optimization", "local", 12.5, "The grid is too small."]
    ]


def test_a_summary_by_kernel():
    profile = read(f"[410] app@box\n  Device 1, CC 8.6\n    k(int) (8, 1, 1)x(32, 1, 1), Invocations 10\n{TABLE}")
    assert cells(profile.launches, "kernel", "device", "invocations", "duration_ns") == [["k(int)", 1, 10, 25_000]]


def test_a_summary_of_2021_has_its_header_above_the_only_rule():
    profile = read(f"""\
[410] app@box
  k(float *, int), Block Size 256, Grid Size 32, Device 0, 4 invocations
    Section: GPU Speed Of Light Throughput
    Metric Name              Metric Unit Minimum      Maximum      Average
    ------------------------ ----------- ------------ ------------ ------------
    {DURATION:24} usecond     1.000000     4.000000     2.500000

""")
    assert cells(profile.launches, "kernel", "invocations", "duration_ns") == [["k(float *, int)", 4, 10_000]]


def test_a_summary_by_range_heads_only_the_first_group_of_a_domain():
    kernel = f"  k(int) (8, 1, 1)x(32, 1, 1), Device 0, CC 9.0, Invocations 2\n{TABLE}"
    profile = read(
        f"== NVTX State ==\n<default domain>\n  <a>\n{kernel}{kernel}  <b>\n  <c>\n{kernel}  <0, request>\n{kernel}"
        f"== NVTX State ==\nsolver\n  <d>\n    Int64: 42\n{kernel}"
    )
    assert profile.launches["region"].tolist() == ["a", "a", "b/c", "request", "d"]
    assert profile.nvtx.query("kind == 'start_end'")["range_name"].tolist() == ["request"]
    assert "count it twice" in warned(profile)


def test_a_wrapped_word_is_joined():
    text = console(timed("1", "us", ("Launch Statistics", "Function Cache Configuration", "", "x" * 30)))
    profile = read(text.replace("x" * 30, f"{'x' * 30}\n{'yz':>111}"))
    assert profile.metrics["text"].dropna().tolist() == ["x" * 30 + "yz"]


def test_a_paste_without_the_kernels_line():
    text = console(timed("1.50"))
    profile = read(text[text.index("    Section") :] * 2)
    assert cells(profile.launches, "kernel", "duration_ns") == [["(unnamed kernel)", 1500]] * 2
    assert "names the kernel is missing" in warned(profile)


def test_a_failed_launch():
    assert read(console(timed("1.50"), timed("(!) nan"))).launches["failed"].tolist() == [False, True]


def test_a_number_that_is_cut_short_is_dropped():
    text = console(timed("1.50", "us", (SPEED_OF_LIGHT, "Elapsed Cycles", "cycle", "123456")))
    profile = read(text[: text.index("456")])
    assert (durations(profile), CYCLES in values(profile)) == ([1500], False)
    assert "cut off" in warned(profile)
