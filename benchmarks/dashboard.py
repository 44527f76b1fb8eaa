"""Times the served dashboard in Chromium with 10 and with 10,000 launches, then with twenty visitors at once.

Run from the checkout's root: python -m benchmarks.dashboard [LAUNCHES | --launch-list]      Needs chromium on PATH.

A step is timed from the click until every card of the page is drawn. Each round starts a fresh server, so no step is
answered from a cache. The server reads its report before it listens, and that is not timed.
`--launch-list` times only the list of launches, with 10 and with 100,000, of a trace and of ncu's counters.
"""

import csv
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Browser

import kernelscope as ks
from benchmarks.grow import grow
from benchmarks.grow_traces import write_nsys
from tests.browsing import Reader, launched, running

SAMPLES = Path(__file__).parents[1] / "sample_reports"
SAMPLE = SAMPLES / "tuning_baseline.ncu-repz"
ROUNDS, VISITORS = 3, 20
SESSION_LINGERS_S = 40
LONG_LIST = 100_000
# Those that the list's columns need, as a long run would be recorded.
LISTED_METRICS = (
    r"gpu__time_duration\.sum|launch__waves.*|(sm_|gpu__dram|gpu__compute_memory|lts_|l1tex_)_throughput\.avg\.pct.*"
    r"|smsp__average_warps_issue_stalled_.*|smsp__average_warp_latency_per_inst_issued\.ratio"
)

Clicks = dict[str, Callable[[Reader], object]]
CLICKS: Clicks = {
    "kernel table": lambda reader: reader.tab("Kernels"),
    "list launches": lambda reader: reader.click(reader.card("kernels").get_by_role("button", name="Launches").first),
    "a kernel's page": lambda reader: reader.click(reader.card("kernels").locator("tbody tr").nth(1)),
    "a region": lambda reader: reader.region("memory"),
    "group by kernel": lambda reader: reader.click(reader.card("kernels").get_by_role("button", name="Kernels").first),
    **{
        f"{tab.lower()} tab": lambda reader, tab=tab: reader.tab(tab)
        for tab in ("Regions", "Findings", "Roofline", "Stalls", "Memory", "Occupancy", "Metrics")
    },
}
LIST_CLICKS: Clicks = {
    "kernel table": CLICKS["kernel table"],
    "list launches": CLICKS["list launches"],
    "first sort": lambda reader: reader.click(reader.card("kernels").get_by_role("button", name="Time", exact=True)),
    "next sort": lambda reader: reader.click(reader.card("kernels").get_by_role("button", name="Kernel", exact=True)),
    "search": lambda reader: reader.type("Search", "e"),
}


@contextmanager
def serving(report: Path) -> Iterator[tuple[psutil.Process, str]]:
    with running("kernelscope", "serve", report, "--port", 0) as (process, url):
        yield psutil.Process(process.pid), url


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def one_visit(browser: Browser, report: Path, clicks: Clicks) -> dict[str, float]:
    with serving(report) as (_, url):
        start = time.perf_counter()
        reader = Reader(browser, url)
        times = {"first view": time.perf_counter() - start}
        times |= {step: seconds(click, reader) for step, click in clicks.items()}
        reader.leave()
    return times


def compare_sizes(browser: Browser, small: Path, large: Path, launches: int, clicks: Clicks) -> None:
    rounds = [[one_visit(browser, report, clicks) for report in (small, large)] for _ in range(ROUNDS)]
    print(f"| step | 10 launches | {launches:,} launches | ratio |\n|---|---:|---:|---:|")
    for step in rounds[0][0]:
        few, many = (statistics.median(visits[size][step] for visits in rounds) for size in (0, 1))
        print(f"| {step} | {few:.2f} s | {many:.2f} s | {many / few:.1f} |", flush=True)


def write_counters(launches: int, path: Path) -> None:
    """The sample's launches in turn, as a raw page in CSV."""
    profile = ks.load(SAMPLE)
    metrics = profile.metrics[profile.metrics["metric"].astype(str).str.fullmatch(LISTED_METRICS)]
    values = metrics.pivot(index="launch", columns="metric", values="value").dropna(axis=1)
    named = profile.launches.set_index("launch")[["kernel"]].rename(columns={"kernel": "Kernel Name"})
    rows = named.join(values).iloc[[launch % len(named) for launch in range(launches)]].reset_index(drop=True)
    units = metrics.drop_duplicates("metric").set_index("metric")["unit"].astype(str).to_frame("").T
    pd.concat([units.reindex(columns=rows.columns), rows]).to_csv(path, index_label="ID", quoting=csv.QUOTE_ALL)


def launch_lists(browser: Browser, folder: Path) -> None:
    writers = {"trace.sqlite": partial(write_nsys, range_name=lambda _: "layer"), "counters.csv": write_counters}
    for name, write in writers.items():
        small, large = (folder / f"{size}_{name}" for size in (10, LONG_LIST))
        write(10, small)
        write(LONG_LIST, large)
        print(f"\n{name}")
        compare_sizes(browser, small, large, LONG_LIST, LIST_CLICKS)


def crowd(browser: Browser, url: str, own_report: Path) -> list[Reader]:
    """Each tab is clicked by all visitors before any is waited for. Then each uploads a report."""
    readers = [Reader(browser, url, wait=False) for _ in range(VISITORS)]
    for tab in ("Kernels", "Roofline", "Stalls"):
        for reader in readers:
            reader.settle().page.locator(".tabs").get_by_text(tab, exact=True).click()
    for reader in readers:
        reader.settle().upload(own_report)
    return readers


def own_memory(process: psutil.Process) -> int:
    """Without the pages of mapped files, which the system drops and reloads as it likes."""
    memory = process.memory_info()
    return memory.rss - memory.shared


def many_visitors(browser: Browser, report: Path, own_report: Path) -> None:
    with serving(report) as (server, url):
        print(f"\nmemory at the start: {own_memory(server) / 1e6:,.0f} MB")
        for wave in (1, 2):
            readers = crowd(browser, url, own_report)
            errors = sum(reader.page.get_by_role("alert").count() for reader in readers)
            during = own_memory(server)
            for reader in readers:
                reader.leave()
            time.sleep(SESSION_LINGERS_S)
            print(
                f"crowd {wave} of {VISITORS} visitors: {errors} errors, {during / 1e6:,.0f} MB, "
                f"then {own_memory(server) / 1e6:,.0f} MB once they left",
                flush=True,
            )


def large_upload(browser: Browser, small: Path, report: Path) -> None:
    with serving(small) as (_, url):
        took = seconds(Reader(browser, url).upload, report)
    print(f"upload of {report.stat().st_size / 1e6:,.0f} MB, until its first view: {took:.1f} s")


def whole_dashboard(browser: Browser, folder: Path, launches: int) -> None:
    small, own, over_300_mb, large = (
        grow(SAMPLE, size, folder / f"grown_{size}.ncu-rep") for size in (10, 20, 280, launches)
    )
    compare_sizes(browser, small, large, launches, CLICKS)
    many_visitors(browser, large, own)
    large_upload(browser, small, over_300_mb)


def main(argument: str = "10000") -> None:
    with tempfile.TemporaryDirectory() as name, launched(shutil.which("chromium")) as browser:
        if argument != "--launch-list":
            whole_dashboard(browser, Path(name), int(argument))
        launch_lists(browser, Path(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
