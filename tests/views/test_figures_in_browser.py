"""The memory diagram and the activity lines, which a page draws without Bokeh."""

from itertools import combinations

import pytest

import kernelscope as ks
from tests.browsing import Reader

_BOXES = "(elements) => elements.map((element) => element.getBoundingClientRect().toJSON())"


def kernel_page(browser, profile, folder, **options):
    url = ks.save_html(folder / "one.html", profile).as_uri()
    return Reader(browser, f"{url}?view=kernel&launch={profile.launches['launch'].iloc[0]}", offline=True, **options)


def overlap(one, other):
    sides = [("left", "right"), ("top", "bottom")]
    return all(min(one[end], other[end]) - max(one[start], other[start]) > 1 for start, end in sides)


def test_a_snapshots_kernel_has_its_diagram_and_it_fits_a_phone(sample, browser, tmp_path):
    saxpy = sample("tuning_baseline").select(include="saxpy")
    reader = kernel_page(browser, saxpy, tmp_path, viewport={"width": 390, "height": 800})
    loads = reader.card("memory").locator(".reads", has_text="Global loads")
    assert loads.locator("span").all_text_contents() == ["Global loads 134 MB", "0.0% hits", "4 sectors/request"]
    assert "Bytes: 134 MB" in loads.get_attribute("title")
    parts = reader.card("memory").locator(".unit, .figures").evaluate_all(_BOXES)
    assert len(parts) == 5 + 8
    assert all(part["left"] >= 0 and part["right"] <= 390 for part in parts)
    assert not any(overlap(*pair) for pair in combinations(parts, 2))
    reader.leave()


def test_activity_shades_the_tail_and_reads_out_the_sample_under_the_pointer(sample, ncu_report, browser, tmp_path):
    reader = kernel_page(browser, sample("ladder").select(nvtx="fewer_registers"), tmp_path)
    card = reader.card("activity")
    area, tail = card.locator(".area, .edge").evaluate_all(_BOXES)
    assert tail["right"] == pytest.approx(area["right"], abs=1)
    card.locator(".area").hover(position={"x": area["width"] / 4, "y": 50})
    assert "SMs active100.0%" in card.locator(".reading").text_content()
    reader.click(card.get_by_role("button", name="SMs active"))
    card.locator(".area").hover()
    assert "SMs active" not in card.locator(".reading").text_content()
    assert card.locator("polyline.off").count() == 1
    reader.leave()
