"""Times the Timeline's frames in Chromium while it zooms and pans, with 10,000 and with 1,000,000 launches.

Run from the checkout's root: python -m benchmarks.timeline_view [LAUNCHES]      Needs chromium on PATH.

Each launch has a call, a range and a gap too. A frame is timed from one animation frame to the next, with a turn of the
wheel in each, so 16.7 ms is the best there is. The peer is Bokeh with WebGL, given the kernels alone.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from bokeh.embed import components
from bokeh.plotting import figure
from bokeh.resources import Resources
from playwright.sync_api import Browser

import kernelscope as ks
from benchmarks.dashboard import seconds, serving
from benchmarks.grow_traces import write_nsys
from tests.browsing import Reader, launched

FEW, FRAMES, PEER_FRAMES = 10_000, 60, 3
PATIENCE_MS = 600_000

# In from the whole run, sideways, and out again. Returns each frame's interval, and the time that drawing took.
MOVES = """async (element, frames) => {
  const { timeline } = element, { left, top, width } = timeline.canvas.getBoundingClientRect();
  const [intervals, drawing, paint] = [[], [], timeline.paint.bind(timeline)];
  timeline.paint = () => { const begun = performance.now(); paint(); drawing.push(performance.now() - begun); };
  const at = { clientX: left + width / 2, clientY: top + 60, cancelable: true };
  let last = await new Promise(requestAnimationFrame);
  for (const turn of [{ deltaY: -15, ctrlKey: true }, { deltaX: 30 }, { deltaY: 15, ctrlKey: true }]) {
    for (let frame = 0; frame < frames; frame++) {
      timeline.canvas.dispatchEvent(new WheelEvent("wheel", { ...at, ...turn }));
      const now = await new Promise(requestAnimationFrame);
      intervals.push(now - last);
      last = now;
    }
  }
  return [intervals, drawing];
}"""
# From a jump to a millisecond until each of its launches is drawn by itself.
DETAIL = """async ({ timeline }) => {
  const begun = performance.now();
  timeline.show(5e7, 5.1e7);
  do await new Promise(requestAnimationFrame);
  while (timeline.runs[0].shown.resolution > 1e3);
  return performance.now() - begun;
}"""
PEER_MOVES = """async (frames) => {
  const range = Bokeh.documents[0].roots()[0].x_range, intervals = [];
  for (let frame = 0; frame < frames; frame++) {
    const begun = performance.now();
    range.setv({ end: range.end * 0.88 });
    await Bokeh.index.roots[0].ready;
    await new Promise(requestAnimationFrame);
    intervals.push(performance.now() - begun);
  }
  return intervals;
}"""


def frames(reader: Reader) -> str:
    intervals, drawing = reader.page.locator(".timeline").evaluate(MOVES, FRAMES, timeout=PATIENCE_MS)
    return " | ".join(f"{np.percentile(times, at):.1f} ms" for times in (intervals, drawing) for at in (50, 95))


def visit(browser: Browser, url: str) -> tuple[Reader, float]:
    start, reader = time.perf_counter(), Reader(browser, url, wait=False)
    reader.page.set_default_timeout(PATIENCE_MS)
    return reader.settle(), time.perf_counter() - start


def live(browser: Browser, trace: Path, launches: int) -> str:
    with serving(trace) as (_, url):
        reader, first = visit(browser, f"{url}?view=timeline")
        print(f"| live, {launches:,} launches | {frames(reader)} |", flush=True)
        detail = reader.page.locator(".timeline").evaluate(DETAIL) / 1000
        reader.leave()
    return f"{launches:,} launches: first view in {first:.1f} s, single launches {detail:.2f} s after a jump"


def snapshot(browser: Browser, profile: ks.Profile, file: Path) -> str:
    took = seconds(ks.save_html, file, profile)
    reader, _ = visit(browser, f"{file.as_uri()}?view=timeline")
    print(f"| snapshot, {len(profile.launches):,} launches | {frames(reader)} |", flush=True)
    reader.leave()
    return f"snapshot: {file.stat().st_size / 1e6:.1f} MB in {took:.0f} s"


def peer(browser: Browser, profile: ks.Profile, file: Path) -> None:
    starts = profile.launches["start_ns"].to_numpy(float)
    plot = figure(width=1000, height=200, x_range=(starts[0], starts[-1]), output_backend="webgl")
    plot.quad(left=starts, right=starts + profile.launches["duration_ns"].to_numpy(), top=1, bottom=0, line_color=None)
    # Bokeh's own page would ask for Panel's scripts too, once Panel is imported.
    scripts = [f"<script>{text}</script>" for text in Resources("inline", components=["bokeh", "bokeh-gl"]).js_raw]
    file.write_text("".join(['<meta charset="utf-8">', *scripts, *reversed(components(plot))]), encoding="utf-8")
    reader = Reader(browser, file.as_uri(), wait=False)
    reader.page.wait_for_function("() => window.Bokeh?.documents[0]?.is_idle", timeout=PATIENCE_MS)
    intervals = reader.page.evaluate(PEER_MOVES, PEER_FRAMES)
    print(f"| Bokeh, {len(starts):,} rectangles | {np.median(intervals):,.0f} ms | | | |", flush=True)
    reader.leave()


def main(launches: int) -> None:
    with tempfile.TemporaryDirectory() as name, launched(shutil.which("chromium")) as browser:
        folder, notes = Path(name), []
        print("| | frame, median | 95th percentile | drawing, median | 95th percentile |\n|---|---:|---:|---:|---:|")
        for count in (FEW, launches):
            write_nsys(count, trace := folder / f"{count}.sqlite", range_name=lambda _: "operation")
            notes.append(live(browser, trace, count))
        profile = ks.load(trace)
        notes.append(snapshot(browser, profile, folder / "snapshot.html"))
        peer(browser, profile, folder / "bokeh.html")
        took = seconds(ks.export.perfetto, profile, exported := folder / "trace.json.gz")
        print("", *notes, f"for Perfetto: {exported.stat().st_size / 1e6:.0f} MB in {took:.0f} s", sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
