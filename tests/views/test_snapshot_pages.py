"""The pages that a snapshot holds, without a browser."""

from dataclasses import replace

import pytest

from kernelscope.exports.snapshot.pages import page_parameters
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS


@pytest.mark.parametrize(
    ("view", "names"),
    [
        ("overview", {"side", "region"}),
        ("roofline", {"side", "region", "by", "level"}),
        ("pair", {"region", "pair"}),
        ("series", {"region"}),
        ("kernel", {"side", "launch"}),
    ],
)
def test_a_view_has_a_page_for_each_value_of_what_a_reader_can_change_in_it(view, names):
    assert {parameter.name for parameter in page_parameters(VIEWS[view])} == names


def test_a_kernels_page_is_the_same_whether_built_alone_or_with_others(sample):
    runs = LoadedRuns([sample("tuning_baseline")])
    alone = Scene(runs, runs.start().but({"launch": "1"}), offline=True)
    built = [
        {card.id: card.blocks() for card in VIEWS["kernel"].cards(scene) if card.id in ("flags", "memory")}
        for scene in (alone, replace(alone, alongside=(5, 1, 3)))
    ]
    assert [blocks[0]["kind"] for blocks in built[0].values()] == ["remarks", "table"]
    assert built[0] == built[1]
