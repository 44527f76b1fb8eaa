"""What the reader has set is stated where it counts, and boxes read what the command line does."""

import json

import pytest

from kernelscope.model.names import kernel_key
from kernelscope.views import parameters
from kernelscope.views.frame import frame
from kernelscope.views.pages import page
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.scene import Scene
from kernelscope.views.settings import settings_in_words
from tests.views.looking import run

SET = {
    "noise": "90",
    "per_launch": "1",
    "thresholds": "busy=70;margin=5;high-dram=80",
    "ceilings": "fp32=19.5T; dram=1555G",
    "matches": json.dumps([[kernel_key("old"), kernel_key("new")]]),
}
OF_COMPARISONS = ["Noise floor: 90%", "Compared per launch"]
THRESHOLDS = ["Threshold busy: 70", "Threshold high_dram: 80"]
CEILINGS = ["Ceiling fp32: 19.5 TFLOP/s", "Ceiling dram: 1.55 TB/s"]
MATCH = "Your match: old → new"


@pytest.fixture(scope="module")
def runs():
    return LoadedRuns([run(("old", 2), report="a"), run(("new", 1), report="b")])


def chips(runs, **link):
    return dict(page(runs, runs.start().but(link))["frame"]["chips"])


def test_every_setting_is_stated_but_a_default(runs):
    assert settings_in_words(Scene(runs, runs.start().but(SET))) == [*OF_COMPARISONS, *THRESHOLDS, *CEILINGS, MATCH]
    assert settings_in_words(Scene(runs, runs.start().but({"noise": "5%", "thresholds": "busy=60"}))) == []


@pytest.mark.parametrize(
    ("view", "expected"),
    [("compare", [*OF_COMPARISONS, MATCH]), ("findings", THRESHOLDS), ("roofline", CEILINGS), ("memory", [])],
)
def test_a_view_shows_the_settings_that_it_reads(runs, view, expected):
    assert set(chips(runs, view=view, **SET)) == set(expected)


def test_a_chip_removes_only_its_own_part(runs):
    assert chips(runs, view="roofline", **SET)[CEILINGS[1]] == {"ceilings": "fp32=1.95e13"}
    assert chips(runs, view="roofline", ceilings="fast") == {"Ceilings: fast": {"ceilings": ""}}


def test_a_snapshot_states_them_with_nothing_to_remove(runs):
    scene = Scene(runs, runs.start().but(SET), offline=True)
    assert frame(scene)["chips"] == [(words, None) for words in settings_in_words(scene)]


@pytest.mark.parametrize(
    ("parameter", "text", "value"),
    [
        (parameters.CEILINGS, "FP32 = 19.5T dram=1555G;l2=2e12", {"fp32": 19.5e12, "dram": 1555e9, "l2": 2e12}),
        (parameters.THRESHOLDS, "high-dram=80", {"high_dram": 80}),
        (parameters.NOISE, "2.5 %", 2.5),
        (parameters.NOISE, "0.5", 0.5),
    ],
)
def test_a_box_reads_what_the_command_line_does(parameter, text, value):
    assert parameter.parse(text) == value


def test_a_match_turns_round_with_sides_that_the_menus_reverse():
    steps = [run(("old", 3), report="a"), run(("new", 2), report="b"), run(("new", 1), report="c")]
    assert list(chips(LoadedRuns(steps), view="compare", baseline="c", candidate="b", matches=SET["matches"])) == [
        "Your match: new → old"
    ]
