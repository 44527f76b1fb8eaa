"""A table that Python pages shows what the browser shows of the same table sent whole."""

import pytest

from kernelscope.views import paging
from kernelscope.views.pages import page, table_rows
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.state import State
from tests.browsing import Reader, serving_script
from tests.views.looking import column, run

# The demo's trace has 399 launches in three regions, and counters for only some.
SERVE_DEMO = """
from kernelscope.app.library import DEMO, ServedPaths
from kernelscope.app.page import page
from kernelscope.views import paging

paging.PAGED_ABOVE = {}
page(ServedPaths(DEMO.opened[:1])).servable()
"""


@pytest.fixture
def readers(browser, tmp_path):
    """Of the launch list, paged and whole."""
    for rows in (100, 1000):
        (tmp_path / f"above_{rows}.py").write_text(SERVE_DEMO.format(rows), encoding="utf-8")
    with serving_script(tmp_path / "above_100.py") as paged, serving_script(tmp_path / "above_1000.py") as whole:
        opened = [Reader(browser, f"{url}?view=kernels&by=launch") for url in (paged, whole)]
        yield opened
        for reader in opened:
            reader.leave()


def shown(reader):
    card = reader.card("kernels")
    parts = ("th", ".toolbar span", ".notice")
    return [card.locator(part).all_text_contents() for part in parts], card.locator("tr").all_text_contents()[:61]


def scroll_to_end(reader):
    reader.card("kernels").locator("tbody tr").last.scroll_into_view_if_needed()
    reader.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return reader.settle()


def test_sort_search_scroll_and_download_cover_every_launch(readers):
    paged, whole = readers
    assert shown(paged) == shown(whole)
    for heading in ("Kernel", "Limiter", "Limiter", "SM", "Time"):
        for reader in readers:
            reader.click(reader.card("kernels").get_by_role("button", name=heading, exact=True))
        assert shown(paged) == shown(whole)
    rows = paged.csv("kernels")
    assert len(rows) == 399
    assert rows == whole.csv("kernels")

    launches = scroll_to_end(scroll_to_end(paged)).column("kernels", "#")
    assert len(launches) > 2 * paging.PAGE_ROWS
    assert launches == [row["launch"] for row in rows[: len(launches)]]
    paged.click(paged.card("kernels").locator("tbody tr").nth(150)).page.go_back()
    paged.card("kernels").wait_for()
    assert paged.settle().card("kernels").locator(".scroller").evaluate("(rows) => rows.scrollTop") > 0

    assert shown(paged.type("Search", "STEP 2 cast")) == shown(whole.type("Search", "STEP 2 cast"))
    assert 0 < len(paged.column("kernels", "#")) < 399
    assert paged.csv("kernels") == whole.csv("kernels")


def test_only_a_page_is_sent_and_shares_are_of_all_launches():
    count = paging.PAGED_ABOVE + 1
    runs = LoadedRuns([run(*((f"Layer_{launch % 12}", launch + 1) for launch in range(count)))])
    answer = page(runs, runs.start().but({"view": "kernels", "by": "launch"}))
    first = answer["cards"][0]["blocks"]
    assert column(first, "launch") == list(range(paging.PAGE_ROWS))
    assert column(first, "share")[0] == pytest.approx(1 / (count * (count + 1) / 2))

    def rows(**query):
        query = {"sort": "", "descending": False, "search": "", "start": 0, "count": 2, **query}
        return column([table_rows(runs, State.from_query(answer["state"]), "kernels", 0, query)], "launch")

    assert rows(sort="Time", descending=True, start=1) == [count - 2, count - 3]
    assert rows(sort="Kernel", descending=True) == [11, 23]
    assert rows(search="layer_10") == [10, 22]
