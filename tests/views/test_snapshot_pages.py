"""The pages that a snapshot holds, and which of them a link opens."""

from dataclasses import replace

import pytest

import kernelscope as ks
from kernelscope.exports.snapshot.pages import PageCollector, page_parameters
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from tests.browsing import Reader
from tests.support import made_up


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
    assert [blocks[0]["kind"] for blocks in built[0].values()] == ["remarks", "diagram"]
    assert built[0] == built[1]


def test_a_click_or_a_link_opens_the_pair_or_kernel_that_it_names(browser, tmp_path):
    def run(time):
        return made_up(*({"kernel": f"{name}()", "duration_ns": time, "path": (f"in_{name}",)} for name in "ab"))

    def heading(reader):
        return reader.page.get_by_role("heading", level=1).text_content()

    url = ks.save_html(tmp_path / "pair.html", run(200), run(100)).as_uri()
    reader = Reader(browser, url, offline=True).region("in_b")
    assert heading(reader.click(reader.card("pairs").locator("tbody tr"))) == "b"
    link = reader.click(reader.page.get_by_role("button", name="Baseline: b")).page.url
    assert "launch=1" in link
    for changed in (link.replace("launch=1", "launch=0"), f"{url}?view=kernel&kernel=b"):
        reader.page.goto(changed)
        assert heading(reader.settle()) == "b"
    reader.leave()


def test_each_analysis_and_the_waterfall_are_held_by_category():
    def run(time):
        return made_up(*({"kernel": name, "duration_ns": time} for name in ("ampere_sgemm_128x64_nn", "own_kernel")))

    runs = LoadedRuns([run(200), run(100)])
    held = PageCollector(runs, runs.start(), source_text=False).content(None)["pages"]
    by_category = {key[0] for key, _ in held if "category" in key}
    assert by_category >= {"compare", "kernels", "findings", "roofline", "stalls", "memory", "occupancy"}
