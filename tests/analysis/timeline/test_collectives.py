import pytest

import kernelscope as ks
from tests.tracing import ALL_REDUCE, US, Trace

ENDS = [1000, 2300, 3100, 4900]
"""Each collective takes 100 µs from the last arrival."""


def rank(number, early, *, clock=0, ends=ENDS, **info):
    trace = Trace(f"rank{number}", origin_ns=clock * US, **{"rank": number, **info})
    for end in ends:
        trace.kernel(ALL_REDUCE, end - 100 - early, end)
    return trace


def waiting(profile):
    ranks = ks.timeline(profile).ranks
    return list(zip(ranks["collectives"], ranks["waiting_ns"] / US, ranks["straggler"], strict=True))


@pytest.mark.parametrize("clock", [0, 7_000_000])
def test_the_rank_that_comes_last_is_the_straggler_whatever_its_clock_says(clock):
    profile = rank(0, 300).profile(rank(1, 0, clock=clock), rank(2, 200))
    assert waiting(profile) == [(4, 1200, False), (4, 0, True), (4, 800, False)]
    ranks = ks.timeline(profile).ranks
    assert ranks["waiting_share"].tolist() == pytest.approx([3 / 4, 0, 2 / 3])
    assert (ranks["delay_ns"] / US).tolist() == [0, 2000, 0]


def test_a_trace_that_began_later_shares_only_the_later_collectives():
    profile = rank(0, 300).profile(rank(1, 0, clock=7_000_000, ends=ENDS[1:]))
    assert waiting(profile) == [(3, 900, False), (3, 0, True)]


def test_the_gpus_of_one_trace_are_ranks_too():
    trace = rank(0, 0).kernel(ALL_REDUCE, 1900, 2301, device=1).kernel(ALL_REDUCE, 8000, 9000, device=1)
    collectives = ks.timeline(trace.profile()).collectives
    assert collectives[["device", "launch", "waiting_ns"]].to_numpy().tolist() == [[0, 1, 0], [1, 4, 301 * US]]


def test_ranks_that_arrive_together_have_no_straggler():
    assert waiting(rank(0, 1).profile(rank(1, 0))) == [(4, 4, False), (4, 0, False)]


def test_two_runs_of_one_rank_are_no_job():
    assert waiting(rank(0, 300).profile(rank(1, 0, rank=0))) == []
