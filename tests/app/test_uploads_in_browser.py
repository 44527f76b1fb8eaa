"""Nothing that people bring is lost."""

import shutil

import pytest

from tests.browsing import Reader, running
from tests.support import sample_path


@pytest.fixture
def reports(tmp_path):
    return {name: shutil.copy(sample_path("graph"), tmp_path / f"{name}.ncu-repz") for name in "abc"}


def test_bad_files_are_named_and_the_repaired_one_becomes_the_candidate(visit, reports, tmp_path):
    broken, notes = reports["b"], tmp_path / "notes.txt"
    for bad in (broken, notes):
        bad.write_bytes(b"nothing of use")
    reader = visit("view=kernels").upload(broken, reports["a"], notes)
    failures = reader.page.get_by_role("alert")
    assert [text.partition(":")[0] for text in failures.all_text_contents()] == ["b.ncu-repz", "notes.txt"]
    assert reader.page.title() == "a.ncu-repz · kernelscope"
    assert reader.page.locator("input[type=file]").input_value() == ""

    shutil.copy(reports["a"], broken)
    assert reader.upload(broken).page.title() == "a.ncu-repz vs b.ncu-repz · kernelscope"
    assert failures.count() == 0
    assert reader.upload(reports["c"]).column("steps", "Run") == ["a", "b", "c"]


def test_a_series_of_uploads_outlasts_a_reload_and_its_menus_compare_two_steps(browser, reports):
    with running("kernelscope", "serve", sample_path("graph"), "--port", 0) as (_, url):
        reader = Reader(browser, url)
        reader.page.locator("input[type=file]").set_input_files(reports["a"])
        reader.upload(reports["b"], reports["c"])
        reader.page.reload()
        steps = reader.settle().column("steps", "Run")
        assert steps == ["a", "b", "c"]
        assert reader.pick("Candidate", "b.ncu-repz").card("speedup").count() == 1
        assert reader.pick("Candidate", "none").card("headline").count() == 1
        assert reader.tab("Series").column("steps", "Run") == steps

        stranger = Reader(browser, reader.page.url)
        assert "only in the browser that sent it" in stranger.page.get_by_role("alert").text_content()
        stranger.click(stranger.page.get_by_text("Back to the start"))
        assert stranger.page.title() == "graph.ncu-repz · kernelscope"
        for tab in (reader, stranger):
            tab.leave()
