"""The Timeline view, and how its span narrows the others. Times of invented traces are in microseconds."""

import base64
import gzip
import json
import re
from itertools import accumulate

import pytest

import kernelscope as ks
from kernelscope.catalog import limiter_metrics as limits
from kernelscope.exports.snapshot import sides, snapshot_html, wanted
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.screens import timeline as screen
from tests.support import made_up
from tests.tracing import ALL_REDUCE, US, Trace
from tests.views.looking import column, listed, notices, opened, run, shown

ORIGIN_NS = 1_700_000_000_123_456_789  # as in a PyTorch trace: too large for a float


def two_steps(name="trace", **info):
    """From its first GPU work, at 100: a 0-200, a copy 200-250, b 500-600 and a collective 550-800."""
    trace = Trace(name, origin_ns=ORIGIN_NS, **info).range("load", 50, 150).range("reduce", 500, 700)
    trace.kernel("a", 100, 300, called=90).copy(300, 350, called=120).kernel("b", 600, 700, called=590)
    return trace.kernel(ALL_REDUCE, 650, 900, called=600, stream=9)


def block_of(runs, **link):
    return next(block for block in shown(runs, "timeline", view="timeline", **link) if block["kind"] == "timeline")


def lanes_of(drawn):
    """By the lane's group and label, each bar's title, start, end and style."""
    bars = drawn["bars"]
    starts, firsts = list(accumulate(bars["steps"])), [0, *accumulate(bars["lengths"])]
    titles, styles = listed(bars["kinds"]["title"]), bars["kinds"]["style"]
    rows = [
        (titles[kind], start / US, (start + length) / US, drawn["styles"][styles[kind]])
        for kind, start, length in zip(bars["kind"], starts, bars["duration"], strict=True)
    ]
    return {
        f"{group['title']}/{lane['label']}": rows[firsts[lane["row"]] : firsts[lane["row"] + lane["rows"]]]
        for group in drawn["groups"]
        for lane in group["lanes"]
    }


def test_each_event_lies_in_its_lane_at_its_time():
    lanes = lanes_of(block_of(LoadedRuns([two_steps().profile()]))["runs"][0])
    assert {name: [bar[1:3] for bar in bars] for name, bars in lanes.items()} == {
        "Host/Regions #1": [(-50, 50), (400, 600)],
        "Host/Calls #1": [(-10, -6), (20, 24), (490, 494), (500, 504)],
        "GPU 0/Regions": [(0, 250), (500, 800)],  # the first with its copy
        "GPU 0/Stream 7": [(0, 200), (200, 250), (500, 600)],
        "GPU 0/Stream 9": [(550, 800)],
        "GPU 0/Idle": [(250, 500)],
    }
    assert [bar[0] for bar in lanes["GPU 0/Stream 7"]] == ["a", "Host to device", "b"]
    assert lanes["GPU 0/Stream 9"][0][3]["label"] == "Communication"
    assert lanes["GPU 0/Idle"][0][0] == "The host launched late"


def test_only_a_trace_has_a_timeline_and_its_overview_leads_there():
    assert ["timeline", "Timeline"] not in opened(LoadedRuns([run(("k", 1))]))["frame"]["tabs"]
    stats = shown(LoadedRuns([two_steps().profile()]), "headline")[0]["items"]
    busy = next(stat for stat in stats if stat["label"] == "GPU busy")
    assert (busy["value"], busy["go"]) == ("69%", {"view": "timeline"})  # 550 of 800


def test_a_span_narrows_the_other_views_and_the_figures_until_its_chip_is_clicked():
    runs, span = LoadedRuns([two_steps().profile()]), f"{225 * US}..{525 * US}"
    page = opened(runs, view="kernels", span=span)
    assert column(page["cards"]["kernels"]["blocks"], "title") == ["b"]
    assert page["frame"]["chips"] == [["Span: 300 µs at 225 µs", {"span": ""}]]
    cards = opened(runs, view="timeline", span=span)["cards"]
    parts = ("span_ns", "compute_ns", "exposed_transfer_ns", "idle_ns")
    assert [column(cards["breakdown"]["blocks"], part)[0] / US for part in parts] == [300, 25, 25, 250]
    halved = shown(runs, "idle", view="timeline", span=f"0..{375 * US}")
    assert column(halved, "duration_ns") == [125 * US]


def test_a_bad_span_says_so_and_can_be_removed():
    page = opened(LoadedRuns([two_steps().profile()]), view="timeline", span="5..1")
    assert "a span is START..END" in notices(page["frame"]["notices"])
    assert page["frame"]["chips"] == [["Span: 5..1", {"span": ""}]]


def test_two_runs_are_stacked_and_each_has_its_own_span():
    runs = LoadedRuns([two_steps("old").profile(), Trace("new").kernel("a", 7, 57).kernel("b", 57, 67).profile()])
    old, new = block_of(runs)["runs"]
    assert (old["field"], new["field"]) == ("span", "candidate_span")
    assert [bar[:3] for bar in lanes_of(new)["Candidate · GPU 0/Stream 7"]] == [("a", 0, 50), ("b", 50, 60)]
    both = opened(runs, view="compare", span=f"0..{100 * US}", candidate_span=f"0..{10 * US}")
    assert column(both["cards"]["pairs"]["blocks"], "speedup") == [4]
    assert not both["frame"]["notices"]
    assert "with all of the other run" in notices(opened(runs, view="compare", span="0..1")["frame"]["notices"])


def test_a_filter_fades_launches_and_makes_none_of_them_idle():
    runs = LoadedRuns([two_steps().profile()])
    block = block_of(runs, region="reduce")
    assert [bar[3]["faded"] for bar in lanes_of(block["runs"][0])["GPU 0/Stream 7"]] == [True, False, False]
    assert block["focus"] == [500 * US, 800 * US]
    assert column(shown(runs, "breakdown", view="timeline", region="reduce"), "idle_ns") == [0]


@pytest.mark.parametrize(("epochs", "start"), [((0, 40 * US), 40), ((None, None), 0), ((0, 10**12), 0)])
def test_ranks_share_a_clock_only_if_they_are_known_to_have_run_together(epochs, start):
    ranks = [two_steps(f"r{rank}", rank=rank, epoch_ns=epoch) for rank, epoch in enumerate(epochs)]
    runs = LoadedRuns([ranks[0].profile(ranks[1])])
    assert lanes_of(block_of(runs)["runs"][0])["Rank 1 · GPU 0/Stream 7"][0][1] == start
    assert ("each starts at 0" in notices(shown(runs, "timeline", view="timeline"))) == (start == 0)


def test_without_counters_it_says_that_there_are_no_limiters():
    found = shown(LoadedRuns([two_steps().profile()]), "timeline", view="timeline", colour="limiter")
    assert "No launch has counters" in notices(found)


def unpacked(html):
    return gzip.decompress(base64.b64decode(re.search(r'<script id="content"[^>]*>([^<]*)', html)[1])).decode()


def test_a_filtered_snapshot_names_nothing_that_was_filtered_out_and_counts_it_as_work():
    trace = Trace().range("secret_range", 0, 20).range("kept_range", 20, 40)
    trace.kernel("secret_kernel", 10, 50, called=5).kernel("kept_kernel", 50, 60, called=25)
    runs = LoadedRuns([trace.kernel("secret_kernel", 60, 90).kernel("kept_kernel", 90, 95, called=30).profile()])
    held = unpacked(snapshot_html(runs, runs.start().but({"view": "timeline", "include": "kept"}), source=False))
    assert "secret" not in held
    assert {"kept_range", "Filtered out"} <= set(json.loads(held)["texts"])
    assert "It never did." in held


def test_a_snapshot_of_a_long_run_says_what_it_merged(monkeypatch, tmp_path):
    monkeypatch.setattr(screen, "SNAPSHOT_BARS", 10)
    monkeypatch.setattr(sides, "LISTED_LAUNCHES", 50)
    for name, limit in {"BRIEF_LAUNCHES": 1, "FULL_KERNELS": 0}.items():
        monkeypatch.setattr(wanted, name, limit)
    trace = Trace().kernel("long", 100, 100_000)
    for start in range(100):
        trace.kernel("short", start, start + 1)
    held = unpacked(ks.save_html(tmp_path / "long.html", trace.profile()).read_text(encoding="utf-8"))
    assert "this snapshot merges 100 of 101 launches and copies" in held
    assert "101 launches are not listed one by one" in held


def test_a_span_keeps_the_copies_that_reach_into_it():
    runs = LoadedRuns([Trace().copy(0, 10, bytes=1).copy(20, 30, bytes=2).copy(40, 50, bytes=4).profile()])
    assert column(shown(runs, "transfer-totals", view="transfers", span=f"{10 * US}..{41 * US}"), "bytes") == [6]


def test_the_device_that_comes_last_to_a_collective_is_named():
    trace = Trace().kernel(ALL_REDUCE, 0, 1000).kernel(ALL_REDUCE, 900, 1000, device=1)
    found = shown(LoadedRuns([trace.profile()]), "ranks", view="timeline")
    assert column(found, "waiting_ns") == [900 * US, 0]
    assert notices(found) == "Straggler: GPU 1"


def test_a_joined_trace_is_coloured_by_the_limiters_of_its_replays():
    metrics = {limits.SM: 10, limits.MEMORY: 90, limits.DRAM: 90}
    joined = ks.join(two_steps().profile(), made_up({"kernel": "a", "duration_ns": 200 * US, "metrics": metrics}))
    bars = lanes_of(block_of(LoadedRuns([joined]), colour="limiter")["runs"][0])["GPU 0/Stream 7"]
    assert [bar[3]["label"] for bar in bars] == ["DRAM", "Host to device", "No counters"]
