"""The Timeline in Chromium, served and in a snapshot. Times of invented traces are in microseconds."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

import kernelscope as ks
from benchmarks.grow_traces import write_nsys
from tests.browsing import HOSTILE_RANGE, Reader, running
from tests.tracing import US, Trace

_PLACE = """({ timeline }, [label, time]) => {
  const { left, top } = timeline.canvas.getBoundingClientRect();
  const strip = timeline.strips.find((found) => found.label === label);
  return [left + timeline.painter.x(time), top + (strip ? timeline.painter.top + strip.y : 6) + 6];
}"""
_COLOUR = """({ timeline: { canvas } }, [x, y]) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data.slice(0, 3)];
}"""
_EXACT = "({ timeline }) => timeline.runs[0].shown.resolution === 0"


def place(reader, lane, microseconds):
    """Where a time of a lane is on the screen. The lane None is the ruler."""
    reader.page.evaluate("() => new Promise(requestAnimationFrame)")
    return reader.page.locator(".timeline").evaluate(_PLACE, [lane, microseconds * US])


def select(reader, start, end):
    mouse = reader.page.mouse
    mouse.move(*place(reader, None, start))
    mouse.down()
    mouse.move(*place(reader, None, end), steps=3)
    mouse.up()
    return reader.settle()


def linked(reader, name):
    return [int(edge) / US for edge in parse_qs(urlsplit(reader.page.url).query)[name][0].split("..")]


def test_a_snapshot_draws_selects_and_opens_kernels(browser, tmp_path):
    trace = Trace().range(HOSTILE_RANGE, 0, 50).kernel("first", 10, 110, called=1)
    trace.kernel("ampere_sgemm_128x64_nn", 410, 610, called=400).kernel("last", 910, 1010, called=900)
    reader = Reader(browser, ks.save_html(tmp_path / "trace.html", trace.profile()).as_uri(), offline=True)
    page = reader.click(reader.page.get_by_role("button", name="GPU busy")).page
    assert page.locator(".timeline").evaluate(_COLOUR, place(reader, "Stream 7", 595)) == [0x00, 0x72, 0xB2]
    page.mouse.move(*place(reader, "Regions", 50))
    assert HOSTILE_RANGE in page.locator(".tip").text_content()
    page.mouse.move(*place(reader, "Idle", 200))
    assert page.locator(".tip").text_content().startswith("The host launched late300 µs at 100")

    select(reader, 300, 950)
    assert linked(reader, "span") == pytest.approx([300, 950], abs=2)
    assert "not those of the span" in page.locator(".notes").text_content()
    assert reader.tab("Kernels").column("kernels", "Time") == ["200 µs", "100 µs"]
    assert len(reader.click(page.locator(".chip")).column("kernels", "Time")) == 3

    page.mouse.click(*place(reader.tab("Timeline"), "Stream 7", 950))
    assert reader.settle().page.get_by_role("heading", level=1).text_content() == "last"
    reader.click(page.get_by_role("button", name="Show in the timeline"))
    assert linked(reader, "window.timeline")[0] > 700
    reader.leave()


def test_zooming_into_a_long_trace_fetches_its_launches_and_a_link_reopens_the_view(browser, tmp_path):
    """Launch n of this trace starts 10 µs after the one before, and takes at least 1 µs."""
    write_nsys(9_000, tmp_path / "long.sqlite", range_name=lambda _: "operation")
    with running("kernelscope", "serve", tmp_path / "long.sqlite", "--port", 0) as (_, url):
        reader = Reader(browser, f"{url}?view=timeline")
        page, timeline = reader.page, reader.page.locator(".timeline")
        assert not timeline.evaluate(_EXACT)
        page.mouse.move(*place(reader, "Stream 7", 45_000))
        timeline.locator("canvas").focus()
        for _ in range(17):
            page.keyboard.press("w")
        page.wait_for_function(_EXACT, arg=timeline.element_handle())
        launch = round(sum(linked(reader, "window.timeline")) / 20)
        select(reader, 10 * launch - 0.5, 10 * launch + 45)
        assert "5 of 9,000 launches" in page.locator(".crumbs").text_content()

        saved = reader.downloaded(page.get_by_text("Save for Perfetto")).path().read_bytes()
        events = json.loads(gzip.decompress(saved))["traceEvents"]
        assert [event["args"]["launch"] - launch for event in events if event.get("cat") == "kernel"] == [0, 1, 2, 3, 4]

        page.goto(page.url)
        page.mouse.click(*place(reader.settle(), "Stream 7", 10 * launch + 20.5))
        assert f"launch={launch + 2}&" in reader.settle().page.url
        reader.leave()
