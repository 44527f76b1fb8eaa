import pytest

import kernelscope as ks
from tests.tracing import US, Trace


def test_copies_have_a_rate_for_each_kind_of_memory():
    trace = Trace().copy(0, 300, pageable=True).copy(300, 400).copy(400, 401, direction="memset", pageable=None)
    table = ks.timeline(trace.profile()).transfers.set_index("direction")
    columns = ["bytes_per_s", "pageable_share", "pageable_bytes_per_s", "pinned_bytes_per_s"]
    assert table.loc["host_to_device", columns].tolist() == pytest.approx([5e9, 0.75, 1e10 / 3, 1e10])
    assert table.loc["memset", columns[1:]].isna().all()


def test_calls_are_summed_by_name():
    trace = Trace().kernel("a", 5, 9, called=0).kernel("a", 15, 19, called=10).call("cudaDeviceSynchronize", 20, 44)
    table = ks.timeline(trace.profile()).host_calls
    assert table[["name", "calls", "share", "max_ns"]].to_numpy().tolist() == [
        ["cudaDeviceSynchronize", 1, 0.75, 24 * US],
        ["cudaLaunchKernel", 2, 0.25, 4 * US],
    ]


def test_only_samples_within_the_span_count():
    trace = Trace().kernel("a", 10, 40)
    trace.rows["device_samples"] = [
        {"device": 0, "metric": "SMs Active", "unit": "%", "time_ns": at * US, "value": value}
        for at, value in {0: 0, 20: 60, 30: 80, 50: 0}.items()
    ]
    assert ks.timeline(trace.profile()).samples[["samples", "mean", "max"]].to_numpy().tolist() == [[2, 70, 80]]


def test_a_range_that_holds_no_launch_still_has_its_host_time():
    trace = Trace().kernel("a", 0, 1).range("load", 10, 40).range("load", 50, 60).range("aten::mm, seq = 4", 60, 62)
    table = ks.timeline(trace.profile()).host_ranges
    assert table[["name", "ranges", "duration_ns"]].to_numpy().tolist() == [
        ["load", 2, 40 * US],
        ["aten::mm", 1, 2 * US],
    ]
