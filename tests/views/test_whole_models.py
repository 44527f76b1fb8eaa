"""Titles, kinds of work, groups, the flame graph and a launch's origin, on a model small enough to add up by hand."""

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.flame import compared_flame, flame
from kernelscope.exports.snapshot.runs import shareable_runs
from kernelscope.model import problems
from kernelscope.model.assemble import Report, assemble
from kernelscope.plots.ranked_bars import row_labels
from kernelscope.views.runs import LoadedRuns
from tests.support import made_up
from tests.views.looking import column, listed, notices, opened, run, shown

GEMM, LAYOUT = "ampere_sgemm_128x64_tn", "void cudnn::ops::nchwToNhwcKernel<float>(float*)"
ADDMM = "aten::addmm, seq = 1, op_id = 2, sizes = [[8], [2, 4], [4, 8], [], []]"


def model(product_ns=60, last=LAYOUT):
    return made_up(
        {"kernel": GEMM, "duration_ns": product_ns, "path": ("nn.Module: net", "nn.Module: fc", ADDMM)},
        {"kernel": last, "duration_ns": 30, "path": ("nn.Module: net",)},
        {"kernel": "mine", "duration_ns": 10},
    )


@pytest.fixture(scope="module")
def runs():
    return LoadedRuns([model()])


def test_the_overview_says_what_the_time_does_unless_nothing_is_known(runs):
    (kinds,) = shown(runs, "kinds")
    assert kinds["text"] == "60% of the time multiplies matrices, and 30% converts layouts."
    assert [part["fraction"] for part in kinds["items"]] == [0.6, 0.3, 0.1]
    assert "kinds" not in opened(LoadedRuns([run(("mine", 1))]))["cards"]


def test_filters_find_titles_and_names(runs):
    def times(**link):
        return column(shown(runs, "kernels", view="kernels", **link), "duration_ns")

    assert times(include="→ nhwc") == times(include="nchwToNhwc") == times(include="regex:^NCHW") == [30]
    assert times(exclude="GEMM fp32") == [30, 10]


def test_a_click_on_a_group_narrows_to_it_until_its_chip_is_removed(runs):
    card = opened(runs, view="kernels", by="module")["cards"]["kernels"]
    offered = [name for name, _ in card["controls"][-1]["options"]]
    assert offered == ["kernel", "launch", "category", "library", "operator", "module"]
    for module, time in zip(listed(card["blocks"][0]["links"]["module"]), [60, 30, 10], strict=True):
        page = opened(runs, view="kernels", module=module)
        assert column(page["cards"]["kernels"]["blocks"], "duration_ns") == [time]
        assert page["frame"]["chips"] == [[f"Module: {module}", {"module": ""}]]


def test_kernels_of_one_title_get_labels_of_their_own():
    assert row_labels(pd.DataFrame({"title": ["add", "copy", "add"]}), "kernel") == ["add", "copy", "add (2)"]


@pytest.mark.parametrize("by", ["module", "region"])
def test_the_flame_graph_runs_through_the_operator_once(by):
    nodes = flame(model(), by=by)
    assert nodes["name"].tolist()[1:4] == ["net", "fc", "aten::addmm"]
    assert nodes["depth"].tolist() == [0, 1, 2, 3, 4, 2, 1, 2]
    assert nodes["offset_ns"].tolist() == [0, 0, 0, 0, 0, 60, 90, 90]
    assert nodes["duration_ns"].tolist() == [100, 90, 60, 60, 60, 30, 10, 10]


def test_a_flame_graph_of_two_runs_is_coloured_by_change():
    result = ks.compare(model(), model(20, last="fused"), matches=[(LAYOUT, None)])
    bars = ks.plot.flame(result).get(0).dframe().sort_values("node")
    assert bars["part"].tolist() == [*["1.25–2× faster"] * 2, *["Over 2× faster"] * 3, "New", *["Unchanged"] * 2]


def test_a_renamed_kernel_has_its_partners_time_in_the_flame_graph():
    result = ks.compare(model(), model(20, last="fused"), matches=[(LAYOUT, "fused")])
    nodes = compared_flame(result, "candidate", by="module").set_index("name")
    assert nodes.loc[["All kernels", "net", "fused"], "other_ns"].tolist() == pytest.approx([100, 90, 30])


def test_a_kernels_page_has_its_operator_and_shapes(runs):
    facts = {fact["label"]: fact["value"] for fact in shown(runs, "origin", view="kernel", launch="0")[0]["items"]}
    assert (facts["Operator"], facts["Input shapes"], facts["Module"]) == ("aten::addmm", "8, 2×4, 4×8", "net / fc")
    work = {fact["label"]: fact["value"] for fact in shown(runs, "work", view="kernel", launch="0")[0]["items"]}
    assert (work["Useful operations"], work["Achieved"]) == ("128", "2.13 GFLOP/s")  # 2 × 2 × 4 × 8 in 60 ns


def test_a_backward_launch_shows_the_forward_stack_and_a_snapshot_no_folders():
    files = ["/home/ada/model.py", "/home/ada/env/site-packages/torch/nn/modules/linear.py"]
    report = Report(
        info={"report": "step", "tool": "ncu"},
        launches=[{"kernel": GEMM, "duration_ns": 1}] * 2,
        frames=[{"launch": 0, "depth": at, "file": file, "line": 7, "function": "f"} for at, file in enumerate(files)],
        callers=[
            {"launch": at, "depth": 0, "kind": "operator", "name": name, "sequence": 4}
            for at, name in enumerate(["aten::addmm", "AddmmBackward0"])
        ],
    )
    runs = LoadedRuns([assemble([report])])
    cards = opened(shareable_runs(runs, runs.start(), {})[0], view="kernel", launch="1")["cards"]
    assert "backward pass" in notices(cards["origin"]["blocks"])
    frames = cards["stack"]["blocks"][0]["items"]
    assert [(frame["place"], frame["own"]) for frame in frames] == [("linear.py:7", False), ("model.py:7", True)]


def test_a_warning_names_its_side_unless_both_have_it():
    cut_off, untimed = problems.TRACE_CUT_OFF.of("trace.json"), problems.UNTIMED_RECORDS.of("trace.json", count=2)
    launches = pd.DataFrame({"kernel": ["k"], "duration_ns": [1.0]})
    sides = [
        assemble([Report({"report": "trace.json"}, launches, warnings=own)]) for own in ([cut_off], [cut_off, untimed])
    ]
    both, one = opened(LoadedRuns(sides))["frame"]["warnings"]
    assert both.startswith("trace.json: the trace is cut off")
    assert one == "Candidate, trace.json: the trace has no times for 2 launches"
