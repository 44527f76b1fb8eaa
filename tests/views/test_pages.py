"""The views as plain data, without a browser."""

import json

import pytest

import kernelscope as ks
from kernelscope.views.pages import card_blocks, page
from kernelscope.views.payloads import to_json
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.screens import VIEWS
from kernelscope.views.state import State
from tests.support import SAMPLES, made_up
from tests.views.looking import column, notices, opened, run, shown

SM = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
BYTES = "dram__bytes_read.sum"


@pytest.fixture(scope="module")
def layers():
    def launch(kernel, time, sm, *path):
        return {"kernel": kernel, "duration_ns": time, "metrics": {SM: sm, BYTES: 64}, "path": path}

    return LoadedRuns(
        [
            made_up(
                launch("gemm", 300, 90, "layer_0", "mlp"),
                launch("gemm", 100, 50, "layer_1", "mlp"),
                launch("norm", 40, 10, "layer_1"),
                launch("odd", 7, 10, "layer_1/mlp"),
                launch("fill", 5, 10),
            )
        ]
    )


@pytest.fixture(scope="module", params=["graph.ncu-repz", "six_sections/occupancy.csv"])
def sparse(request):
    return LoadedRuns([ks.load(SAMPLES / request.param)] * 2)


@pytest.mark.parametrize("view", VIEWS)
def test_no_card_of_a_sparse_report_is_blank_or_broken(sparse, view):
    answer = page(sparse, sparse.start().but({"view": view, "launch": "0", "pair": "0"}))
    assert answer["cards"]
    for card in answer["cards"]:
        blocks = json.loads(to_json(card_blocks(sparse, State.from_query(answer["state"]), card["id"])))
        assert blocks, card["id"]
        assert all(block.get("tone") != "bad" for block in blocks)


@pytest.mark.parametrize(
    ("view", "card"), [("stalls", "stalls"), ("roofline", "roofline"), ("occupancy", "caps"), ("regions", "regions")]
)
def test_an_empty_view_says_what_to_collect(view, card):
    assert "ncu --" in notices(shown(LoadedRuns([run(("k", 10))]), card, view=view))


def test_by_kernel_counts_add_and_rates_are_weighted_by_time(layers):
    blocks = shown(layers, "kernels", view="kernels", columns=f"{BYTES};{SM};no_such_metric", include="gemm")
    assert column(blocks, "duration_ns") == [400]
    assert column(blocks, BYTES) == [128]
    assert column(blocks, SM) == [(300 * 90 + 100 * 50) / 400]
    assert "no_such_metric" in notices(blocks)


@pytest.mark.parametrize(
    ("changes", "times"),
    [
        ({"region": "layer_1"}, [100, 40]),
        ({"region": "layer_1/mlp"}, [100]),
        ({"region": r"layer_1\/mlp"}, [7]),
        ({"region": "@outside"}, [5]),
        ({"region": "layer_*/mlp", "fold": "1"}, [400]),
        ({"region": "layer_1", "exclude": "GEM"}, [40]),
        ({"include": "regex:^n; fill"}, [40, 5]),
    ],
)
def test_filters_and_regions_narrow(layers, changes, times):
    assert column(shown(layers, "kernels", view="kernels", **changes), "duration_ns") == times


def test_the_breadcrumb_leads_back_through_each_level(layers):
    frame = page(layers, layers.start().but({"region": "layer_1/mlp"}))["frame"]
    assert [(text, go["region"]) for text, go in frame["crumbs"]] == [
        ("All launches", ""),
        ("layer_1", "layer_1"),
        ("mlp", "layer_1/mlp"),
    ]
    assert frame["extent"] == "1 of 5 launches · 100 ns"


def test_a_kernel_named_alone_opens_its_longest_launch_in_the_region(layers):
    opened = [
        page(layers, layers.start().but({"view": "kernel", "kernel": "gemm", "region": key})) for key in ("", "layer_1")
    ]
    assert [answer["state"]["launch"] for answer in opened] == ["0", "1"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"baseline": "../elsewhere"}, "no run called"),
        ({"include": "absent"}, "No launch passes"),
        ({"view": "kernel", "launch": "99", "kernel": "gone"}, "no kernel called gone"),
        ({"view": "findings", "thresholds": "busy=high"}, "NAME=NUMBER"),
        ({"view": "roofline", "ceilings": "fast"}, "NAME=NUMBER"),
        ({"view": "metrics", "bins": "0"}, "bins must be"),
    ],
)
def test_a_bad_link_gets_one_line(layers, changes, words):
    answer = page(layers, layers.start().but(changes))
    state = State.from_query(answer["state"])
    cards = (card["blocks"] or card_blocks(layers, state, card["id"]) for card in answer["cards"])
    assert words in notices([*answer["frame"]["notices"], *(block for blocks in cards for block in blocks)])


def test_a_threshold_changes_the_limiter(sample):
    runs = LoadedRuns([sample("tuning_baseline").select(include="saxpy")])
    limiters = [
        column(shown(runs, "limiters", view="findings", thresholds=text), "limiter") for text in ("", "busy=100")
    ]
    assert limiters == [["DRAM"], ["Latency"]]


def test_the_noise_floor_and_overrides_reach_the_comparison():
    runs = LoadedRuns([run(("a", 1000), ("b", 500)), run(("a", 900), ("b", 500))])
    assert column(shown(runs, "pairs"), "verdict") == ["faster", "unchanged"]
    assert column(shown(runs, "pairs", noise="20%"), "verdict") == ["unchanged", "unchanged"]
    assert "a → b" in column(shown(runs, "pairs", matches='[["a", "b"]]'), "label")
    assert column(shown(runs, "pairs", matches='[["a", "b"]]', exclude="b"), "verdict") == ["added"]


def test_three_runs_open_as_a_series():
    runs = LoadedRuns([run(("k", time), report=f"v{time}") for time in (800, 400, 100)])
    assert page(runs, runs.start())["state"]["view"] == "series"
    assert column(shown(runs, "steps"), "speedup") == [1, 2, 8]


def test_json_cannot_end_the_script_that_carries_it():
    assert "<" not in to_json({"name": "</script>"})
    assert json.loads(to_json({"name": "</script>"})) == {"name": "</script>"}


def test_an_arrow_within_a_title_is_not_the_one_between_a_pair():
    convert = "void cudnn::engines_precompiled::nchwToNhwcKernel<float, float, float, false, true, 2>(float *)"
    runs = LoadedRuns([run((convert, 10)), run((convert, 5))])
    labels = opened(runs)["cards"]["pairs"]["blocks"][0]["columns"][0]
    assert (labels["values"]["levels"], labels["arrows"]) == (["NCHW → NHWC fp32"], [-1])
    labels = opened(LoadedRuns([run((convert, 10)), run(("mine", 5))]))["cards"]["pairs"]["blocks"][0]["columns"][0]
    assert (labels["values"]["levels"], labels["arrows"]) == (["NCHW → NHWC fp32 → mine"], [16])
