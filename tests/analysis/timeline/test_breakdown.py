import numpy as np
import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.timeline import window_breakdown
from tests.support import made_up
from tests.tracing import ALL_REDUCE, US, Trace

PARTS = ["span_ns", "compute_ns", "exposed_communication_ns", "exposed_transfer_ns", "idle_ns"]


def parts(table):
    return (table[PARTS] / US).to_numpy().tolist()


@pytest.fixture(scope="module")
def mixed():
    trace = Trace().copy(0, 15).kernel("a", 10, 30).kernel("b", 20, 40, stream=8)
    return trace.kernel(ALL_REDUCE, 35, 55, stream=9).copy(50, 60).kernel("a", 80, 100).profile()


def test_an_instant_counts_once_as_the_first_kind_that_ran_in_it(mixed):
    devices = ks.timeline(mixed).devices
    assert parts(devices) == [[100, 50, 15, 15, 20]]
    assert devices[["launches", "kernel_ns", "hidden_share"]].to_numpy().tolist() == [[4, 80 * US, 0.25]]


def test_a_window_is_cut_to_the_span_and_ignores_filters(mixed):
    assert parts(window_breakdown(mixed, 25 * US, 70 * US)) == [[45, 15, 15, 5, 10]]
    assert parts(window_breakdown(mixed.select(include="b"), 90 * US, 500 * US)) == [[10, 10, 0, 0, 0]]


def test_random_work_agrees_with_counting_every_instant():
    random, trace = np.random.default_rng(1), Trace()
    covered = np.full(1100, 3)
    for start, length, kind in random.integers([0, 0, 0], [1000, 40, 3], (70, 3)).tolist():
        covered[start : start + length] = np.minimum(covered[start : start + length], kind)
        trace.copy(start, start + length) if kind == 2 else trace.kernel(["k", ALL_REDUCE][kind], start, start + length)
    covered[0] = covered[-1] = 0
    found = ks.timeline(trace.kernel("k", 0, 1).kernel("k", 1099, 1100).profile())
    assert parts(found.devices) == [[1100, *np.bincount(covered)]]
    assert found.gaps["duration_ns"].sum() == (covered == 3).sum() * US


def test_nanoseconds_stay_exact_on_a_clock_that_a_float_cannot_hold():
    origin = 1_700_000_000_000_000_001
    found = ks.timeline(Trace(origin_ns=origin).kernel("a", 0, 0.003).kernel("a", 0.010, 0.011).profile())
    assert found.gaps[["start_ns", "duration_ns", "launch"]].to_numpy().tolist() == [[origin + 3, 7, 1]]
    assert found.devices["start_ns"].tolist() == [origin]


def test_reports_and_devices_are_kept_apart():
    first = Trace("first").kernel("a", 0, 10).kernel("a", 5, 30, device=1)
    devices = ks.timeline(first.profile(Trace("second").kernel("a", 500, 501))).devices
    assert devices[["report", "device", "span_ns", "idle_ns"]].to_numpy().tolist() == [
        ["first", 0, 10 * US, 0],
        ["first", 1, 25 * US, 0],
        ["second", 0, US, 0],
    ]


def test_a_launch_that_is_filtered_out_is_never_idle_time():
    trace = Trace().kernel("a", 0, 10).kernel("a", 12, 20).kernel("b", 25, 80).kernel("a", 85, 95)
    found = ks.timeline(trace.profile().select(include="a"))
    assert parts(found.devices) == [[30, 28, 0, 0, 2]]
    assert found.gaps["duration_ns"].tolist() == [2 * US]

    beneath = Trace().kernel("b", 0, 100, stream=8).kernel("a", 10, 20).kernel("a", 60, 70).profile()
    assert parts(ks.timeline(beneath.select(exclude="b")).devices) == [[60, 60, 0, 0, 0]]
    assert ks.timeline(beneath.select(include="neither")).devices.empty


def test_a_profile_without_times_says_how_to_record_them():
    found = ks.timeline(made_up({"kernel": "a", "duration_ns": 5}))
    assert "nsys profile" in found.missing
    assert [len(table) for table in (found.devices, found.gaps, found.steps)] == [0, 0, 0]
    assert set(PARTS) < set(found.devices)


def test_an_edited_table_leaves_the_timeline_as_it_was(mixed):
    devices = ks.timeline(mixed).devices
    devices.loc[0, "idle_ns"] = 0
    assert ks.timeline(mixed).devices["idle_ns"].tolist() == [20 * US]


def test_public_traces(shared):
    expected = pd.read_csv(shared / "public" / "TIMELINES.tsv", sep="\t")
    for file, rows in expected.groupby("file"):
        found, rows = ks.timeline(ks.load(shared / "public" / file)), rows.drop(columns="file")
        assert found.devices[rows.columns].to_numpy().tolist() == rows.to_numpy().tolist(), file
        assert found.gaps["duration_ns"].sum() == rows["idle_ns"].sum(), file
