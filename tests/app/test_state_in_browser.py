"""What the reader sets stays where it was set, and so do their place and their focus."""

from urllib.parse import parse_qsl, urlsplit

import pytest

ALONE = "baseline=tuning_baseline.ncu-repz"
# Without a pause between them, so that none is answered before the next.
AT_ONCE = """(app, clicks) => {
  for (const [selector, text] of clicks)
    [...app.querySelectorAll(selector)].find((found) => found.textContent.startsWith(text)).click();
}"""
FOCUSED = (
    "(app) => { const { ariaLabel, textContent } = app.getRootNode().activeElement; return ariaLabel ?? textContent; }"
)


def link(reader):
    return dict(parse_qsl(urlsplit(reader.page.url).query))


def chips(reader):
    return reader.page.locator(".chip").all_text_contents()


def at_once(reader, *clicks):
    reader.page.locator(".app").evaluate(AT_ONCE, clicks)
    return reader.settle()


def focused(reader):
    return reader.page.locator(".app").evaluate(FOCUSED)


def scrolled(locator):
    return locator.evaluate("(element) => element.scrollTop")


def test_a_search_belongs_to_its_view_and_older_links_keep_theirs(visit):
    reader = visit(f"{ALONE}&view=findings&search.limiters/0=saxpy&sort.limiters/0=-Time")
    assert reader.column("limiters", "Kernel") == ["saxpy"]
    assert (link(reader)["search.findings.limiters"], link(reader)["sort.findings.limiters"]) == ("saxpy", "-Time")
    assert reader.tab("Overview").card("top-kernels").locator("tbody tr").count() > 1
    assert reader.tab("Findings").column("limiters", "Kernel") == ["saxpy"]


def test_settings_wait_with_the_report_that_they_were_typed_for(visit):
    reader = visit("view=roofline&thresholds=busy=70").type("Ceilings", "fp32=19.5T")
    assert chips(reader) == ["Ceiling fp32: 19.5 TFLOP/s"]
    assert chips(reader.click(reader.page.locator("aside").get_by_role("button", name="Candidate"))) == []
    assert link(reader)["thresholds"] == "busy=70"
    assert reader.pick("Baseline", "graph.ncu-repz").tab("Kernels").page.locator(".chip").count() == 0
    assert chips(reader.pick("Baseline", "tuning_baseline.ncu-repz").tab("Kernels")) == ["Threshold busy: 70"]
    assert link(reader)["ceilings"] == "fp32=19.5T"


def test_a_second_action_builds_on_the_first(visit):
    reader = visit("view=kernels&thresholds=busy=70;margin=9")
    at_once(reader, ("aside td", "memory"), (".segments button", "Launches"), (".tabs button", "Occupancy"))
    assert {"region": "pipeline/memory", "by": "launch", "view": "occupancy"}.items() <= link(reader).items()
    at_once(reader.tab("Kernels"), (".chip", "Threshold busy"), (".chip", "Threshold margin"))
    assert chips(reader) == []
    at_once(reader, ("button", "Swap"), ("button", "Swap"))
    assert link(reader)["baseline"] == "tuning_baseline.ncu-repz"


def test_a_pair_of_a_page_that_is_being_left_opens_no_other(visit):
    reader = at_once(visit(), ("aside td", "memory"), ("[data-card=pairs] td", "saxpy"))
    assert (link(reader)["view"], link(reader)["region"]) == ("compare", "pipeline/memory")


def test_typing_goes_on_while_the_page_is_drawn_anew(visit):
    reader = visit(f"{ALONE}&view=kernels")
    reader.page.get_by_label("Include").fill("regex:^s")
    reader.page.keyboard.press("Tab")
    reader.page.keyboard.type("sge")
    assert focused(reader.settle()) == "Exclude"
    assert "exclude" not in link(reader)
    reader.page.keyboard.type("mm\n")
    assert chips(reader.settle()) == ["include: regex:^s", "exclude: sgemm"]


def test_back_returns_to_the_same_scroll_and_row(visit):
    reader = visit(f"{ALONE}&view=findings")
    row, main = reader.card("findings").locator("tr.link").last, reader.page.locator("main")
    table = reader.card("findings").locator(".scroller")
    row.scroll_into_view_if_needed()
    row.focus()
    before = scrolled(main), scrolled(table), focused(reader)
    assert min(before[:2]) > 0
    row.press("Enter")
    assert reader.settle().card("kernel").count() == 1
    assert scrolled(main) == 0
    reader.page.go_back()
    table.wait_for()
    assert (scrolled(reader.settle().page.locator("main")), scrolled(table), focused(reader)) == before


def test_a_stall_shows_its_lines_and_stays_with_its_kernel(visit, ncu_report):
    reader = visit("view=kernel&kernel=saxpy")
    reader.click(reader.card("stalls").locator(".link").first)
    box = reader.card("source").bounding_box()
    assert box["y"] + box["height"] <= reader.page.viewport_size["height"]
    assert chips(reader) == ["Source lines of: Long scoreboard"]
    reader.click(reader.page.locator("aside").get_by_role("button", name="Candidate"))
    assert "reason" not in link(reader)


@pytest.mark.parametrize("width", [390, 1024])
def test_every_tab_is_in_reach_and_nothing_is_wider_than_the_screen(visit, width):
    reader = visit("kernel=saxpy", viewport={"width": width, "height": 800})
    boxes = [tab.bounding_box() for tab in reader.page.locator(".tabs button").all()]
    assert all(box["x"] >= 0 and box["x"] + box["width"] <= width for box in boxes)
    for part in (".app", "main"):
        assert reader.page.locator(part).evaluate("(part) => part.scrollWidth - part.clientWidth") == 0
