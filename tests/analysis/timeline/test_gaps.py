import pytest

import kernelscope as ks
from tests.tracing import Trace


def begun():
    """The GPU runs dry at 1,000 µs."""
    return Trace().kernel("first", 10, 1000, called=0)


def synchronised(start, end, **call):
    return begun().call("cudaStreamSynchronize", start, end, **call)


def read_back(**copy):
    return begun().copy(1000, 1002, called=10, direction="device_to_host", **copy)


@pytest.mark.parametrize(
    ("trace", "reason", "call"),
    [
        (begun().kernel("k", 1500, 1600, called=1490), "host_late", ""),
        (synchronised(10, 1003).kernel("k", 1500, 1600, called=1490), "host_sync", "cudaStreamSynchronize"),
        (synchronised(990, 1003).kernel("k", 9000, 9100, called=8990), "host_late", ""),
        (synchronised(10, 1003, thread=2).kernel("k", 1500, 1600, called=1490), "host_late", ""),
        (
            begun().call("cudaFree", 10, 1100, "allocation").kernel("k", 1210, 1300, called=1200),
            "host_sync",
            "cudaFree",
        ),
        (begun().call("cudaStreamWaitEvent", 10, 900).kernel("k", 1500, 1600, called=1490), "host_late", ""),
        (read_back(returned=1005, api="cudaMemcpy").kernel("k", 1060, 1100, called=1050), "host_copy", "cudaMemcpy"),
        (read_back(returned=1005, pageable=True).kernel("k", 1060, 1100, called=1050), "host_copy", "cudaMemcpyAsync"),
        (read_back().kernel("k", 1060, 1100, called=1050), "host_late", ""),
        (begun().copy(1400, 1500, called=1010, returned=1490, pageable=True), "host_copy", "cudaMemcpyAsync"),
        (begun().kernel("k", 1002, 1100, called=20), "queued", ""),
        (begun().kernel("k", 1002, 1100, called=20, stream=8), "other_stream", ""),
        (begun().stream_wait(15, 7).kernel("k", 5000, 5100, called=20), "other_stream", ""),
        (begun().stream_wait(15, 8).kernel("k", 5000, 5100, called=20), "unknown", ""),
        (begun().kernel("k", 5000, 5100, called=1010), "unknown", ""),
        (begun().kernel("k", 1500, 1600), "unknown", ""),
    ],
)
def test_a_gaps_reason(trace, reason, call):
    gaps = ks.timeline(trace.profile()).gaps
    assert gaps[["reason", "call"]].fillna("").to_numpy().tolist() == [[reason, call]]


def test_a_wait_explains_only_the_gap_that_follows_it():
    trace = synchronised(10, 1003).kernel("k", 1020, 1022, called=1010).kernel("k", 1060, 1062, called=1050)
    assert ks.timeline(trace.profile()).gaps["reason"].tolist() == ["host_sync", "host_late"]


def test_a_gap_that_a_copy_ends_has_no_launch():
    found = ks.timeline(Trace().kernel("k", 0, 10).copy(20, 30).kernel("k", 40, 50).profile())
    assert found.gaps["launch"].fillna(-1).tolist() == [-1, 1]
    assert "gaps have no reason" in found.missing


def test_copies_in_a_row_are_one_wait_and_the_range_says_what_the_host_did_next():
    trace = read_back(returned=1005, pageable=True).range("step", 0, 2000).range("save", 1040, 1700, depth=1)
    trace.copy(1020, 1022, called=1010, returned=1025, pageable=True).kernel("k", 1800, 1900, called=1790)
    assert ks.timeline(trace.profile()).gaps.iloc[-1][["reason", "host_range"]].tolist() == ["host_copy", "save"]
