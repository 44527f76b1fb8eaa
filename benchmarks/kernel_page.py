"""Times a kernel's page against the kernel table, in Chromium and in the server's CPU time.

Run from the checkout's root: python -m benchmarks.kernel_page [REPORT] [ROUNDS]      Needs chromium on PATH.

A step is timed from the click until every card is drawn. Each round starts a fresh server and opens its first view, as
a visitor does, so neither step is answered from a cache. CPU time includes the child that reads source lines,
but not its start, which the first view sets off.
"""

import shutil
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from benchmarks.dashboard import SAMPLE, seconds, serving
from tests.browsing import Reader, launched

TABLE = "kernel table"
_QUIET_SECONDS = 0.3
_IN_SIGHT_DRAWN = """(app) => app.querySelector('[data-card="kernel"]') &&
  [...app.querySelectorAll(".card.waiting")].every((card) => card.getBoundingClientRect().top > innerHeight)"""


def cpu_seconds(server: psutil.Process) -> float:
    times = (process.cpu_times() for process in (server, *server.children(recursive=True)))
    return sum(own.user + own.system + own.children_user + own.children_system for own in times)


def measured(server: psutil.Process, click: Callable[[], object]) -> tuple[float, float]:
    before = 0.0
    while before != (before := cpu_seconds(server)):  # what an earlier step left running must not slow this one
        time.sleep(_QUIET_SECONDS)
    return seconds(click), cpu_seconds(server) - before


def open_kernel(reader: Reader, row: int, *, whole: bool = True) -> None:
    app = reader.page.wait_for_selector(".app")
    reader.card("kernels").locator("tbody tr").nth(row).click()
    reader.page.wait_for_function(_IN_SIGHT_DRAWN, arg=app, polling=10)
    if whole:
        reader.settle()


def one_visit(browser: Browser, report: Path) -> dict[str, tuple[float, float]]:
    with serving(report) as (server, url):
        reader = Reader(browser, url)
        steps = {TABLE: measured(server, partial(reader.tab, "Kernels"))}
        for row, step in enumerate(["the first kernel's page", "another kernel's page"], start=1):
            steps[step] = measured(server, partial(open_kernel, reader, row))
            reader.tab("Kernels")
        steps["a third's, only the cards in sight"] = measured(server, partial(open_kernel, reader, 3, whole=False))
        reader.leave()
    return steps


def main(report: Path, rounds: int) -> None:
    with launched(shutil.which("chromium")) as browser:
        visits = [one_visit(browser, report) for _ in range(rounds)]
    medians = {step: [statistics.median(visit[step][at] for visit in visits) for at in (0, 1)] for step in visits[0]}
    print("| step | until drawn | ratio | server CPU | ratio |\n|---|---:|---:|---:|---:|")
    for step, figures in medians.items():
        cells = (f"{own:.2f} s | {own / table:.1f}" for own, table in zip(figures, medians[TABLE], strict=True))
        print(f"| {step} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SAMPLE, int(sys.argv[2]) if len(sys.argv) > 2 else 5)
