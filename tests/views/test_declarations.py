"""What follows from a view's declarations, from the payloads' types and from the registry of groupings."""

import re
from pathlib import Path
from typing import get_args, get_type_hints

import holoviews as hv
import pytest

import kernelscope as ks
from kernelscope import views
from kernelscope.analysis.groupings import GROUPINGS, Grouping
from kernelscope.exports.snapshot.pages import page_parameters
from kernelscope.views import blocks, parameters, payloads, state
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS, all_parameters
from kernelscope.views.view import Card, View
from tests.views.looking import column, notices, opened, run

STATIC = Path(views.__file__).with_name("static")
ZOOM = state.number("zoom", int, 1, low=1, high=9)


def add_view(monkeypatch, reads, built):
    def build(scene):
        built.append(scene.state[ZOOM])
        return [blocks.notice("×" * scene.state[ZOOM])]

    monkeypatch.setitem(
        VIEWS,
        "new",
        View("new", "New", lambda scene: [Card("new", "", lambda: build(scene))], reads, needs_launches=False),
    )


def test_a_new_view_gets_its_tab_its_link_and_its_cache_key(monkeypatch):
    runs, built = LoadedRuns([run(("k", 1))]), []
    add_view(monkeypatch, (ZOOM,), built)
    pages = [
        opened(runs, view="new", **link) for link in ({"zoom": "3"}, {"zoom": "3", "noise": "7"}, {}, {"zoom": "0"})
    ]
    assert ["new", "New"] in pages[0]["frame"]["tabs"]
    assert pages[0]["state"]["zoom"] == "3"
    texts = [notices(page["cards"]["new"]["blocks"]) for page in pages]
    assert texts == ["×××", "×××", "×", "zoom must be a number from 1 to 9, not '0'"]
    assert built == [3, 1]


def test_a_view_cannot_read_what_it_does_not_declare(monkeypatch):
    add_view(monkeypatch, (), [])
    with pytest.raises(state.UndeclaredParameterError, match="zoom"):
        opened(LoadedRuns([run(("k", 1))]), view="new")


def test_nor_for_a_snapshot_what_it_reads_only_live():
    runs = LoadedRuns([run(("k", 1))])
    view = View(
        "new", "", lambda scene: [scene.state[parameters.REGION]], (), (parameters.REGION,), needs_launches=False
    )
    assert view.cards(Scene(runs, runs.start())) == [""]
    assert page_parameters(view) == ()
    with pytest.raises(state.UndeclaredParameterError, match="region"):
        view.cards(Scene(runs, runs.start(), offline=True))


def test_no_two_parameters_share_a_name():
    names = [parameter.name for parameter in all_parameters()]
    assert len(names) == len(set(names))
    assert not any("." in name for name in names)  # the page keeps a table's order and search under such names


@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        (parameters.FOLD, "1", True),
        (parameters.LAUNCH, "12", 12),
        (parameters.STEPS, "a;b\nc", ("a;b", "c")),
        (parameters.NOISE, "2.5", 2.5),
        (parameters.THRESHOLDS, "busy=70.5", {"busy": 70.5}),
        (parameters.CEILINGS, "fp32=1.5;dram=2.5", {"fp32": 1.5, "dram": 2.5}),
        (parameters.MATCHES, '[["a", null]]', (("a", None),)),
    ],
)
def test_a_value_is_read_as_it_was_written(parameter, text, value):
    assert parameter.parse(text) == value
    assert parameter.to(value) == {parameter.name: text}


@pytest.mark.parametrize("link", [{"noise": "loud"}, {"matches": "[[1, 2]]"}, {"matches": "["}])
def test_a_bad_setting_that_takes_the_page_away_can_be_reset(link):
    problem, reset = opened(LoadedRuns([run(("k", 1))] * 2), **link)["cards"]["problem"]["blocks"]
    assert problem["tone"] == "bad"
    assert [button["go"] for button in reset["items"]] == [dict.fromkeys(link, "")]


def kinds(union):
    return {get_args(get_type_hints(payload)["kind"])[0] for payload in get_args(union)}


@pytest.mark.parametrize(
    ("union", "script", "table"), [(payloads.Block, "card.js", "BLOCKS"), (payloads.Control, "controls.js", "CONTROLS")]
)
def test_the_page_draws_each_kind_that_python_sends(union, script, table):
    drawn = re.search(rf"const {table} = \{{([^}}]*)\}}", (STATIC / script).read_text(encoding="utf-8"))[1]
    assert set(re.findall(r"\w+", drawn)) == kinds(union)


def test_python_knows_each_request_that_the_page_sends():
    scripts = "".join(path.read_text(encoding="utf-8") for path in STATIC.glob("*.js"))
    assert set(re.findall(r'\bask\("(\w+)"', scripts)) == kinds(payloads.Request)


@pytest.fixture
def by_block(monkeypatch, sample):
    """Two kernels of the tuning sample, and their times by the shape of their block."""
    monkeypatch.setitem(GROUPINGS, "block", Grouping("block", "blocks", "block", "Block shape"))
    profile = sample("tuning_baseline").select(include=["saxpy", "sgemm_naive"])
    times = profile.launches.groupby("block")["duration_ns"].sum().to_dict()
    assert len(times) == 2
    return profile, times


@pytest.mark.parametrize(
    ("view", "card"),
    [
        ("kernels", "kernels"),
        ("findings", "limiters"),
        ("roofline", "points"),
        ("stalls", "stalls"),
        ("memory", "traffic"),
        ("occupancy", "caps"),
    ],
)
def test_a_new_grouping_shows_in_every_view(by_block, view, card):
    profile, times = by_block
    cards = opened(LoadedRuns([profile]), view=view, by="block", columns="dram__bytes_read.sum")["cards"]
    switch = next(control for found in cards.values() for control in found["controls"] if control.get("field") == "by")
    assert (switch["value"], switch["options"][-1]) == ("block", ["block", "Blocks"])
    shown = cards[card]["blocks"]
    assert dict(zip(column(shown, "block"), column(shown, "duration_ns"), strict=True)) == times


@pytest.mark.parametrize("name", ["roofline", "stalls", "bottlenecks", "flags", "occupancy"])
def test_a_new_grouping_labels_every_chart(by_block, name):
    profile, times = by_block
    options = {"thresholds": {"high_sm": 0}} if name == "flags" else {}
    figure = hv.render(getattr(ks.plot, name)(profile, by="block", **options))
    texts = [text for found in figure.renderers for text in found.data_source.data.get("text", [])]
    assert set(times) <= {*texts, *figure.yaxis[0].major_label_overrides.values()}
