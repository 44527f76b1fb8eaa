"""What an nsys export says besides its kernels: graphs, calls, waits, ranges of every kind, and sampled metrics."""

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model import schema
from kernelscope.model.profile import full_table
from kernelscope.readers.nsys import samples
from kernelscope.readers.traces.calls import call_names
from tests.readers.nsys.exports import (
    IMPORTED_PUSH_POP,
    IMPORTED_START_END,
    OTHER,
    PROCESS,
    Export,
    two_steps,
)
from tests.readers.writing import cells

EPOCH = 1_790_000_000_123_456_789
SECOND_GPU = 1 << 48 | 1


@pytest.fixture
def load(tmp_path):
    return lambda export: ks.load(export.write(tmp_path / "run.sqlite"))


def sampled(export, names, *ticks):
    for number, name in enumerate(names):
        export.add("TARGET_INFO_GPU_METRICS", typeId=SECOND_GPU, metricId=number, metricName=name)
    for tick, values in enumerate(ticks):
        for number, value in enumerate(values):
            export.add("GPU_METRICS", timestamp=100 * tick, typeId=SECOND_GPU, metricId=number, value=value)
    return export


def waiting(export):
    """Stream 9 waits for an event that was last recorded in stream 8. This version of nsys calls that a stream sync."""
    for called, stream in ((20, 7), (30, 8), (50, 7)):
        export.work("CUDA_EVENT", "cudaEventRecord_v3020", called, called, 0, streamId=stream, eventId=3)
    export.work("SYNCHRONIZATION", "cudaStreamWaitEvent_v3020", 40, 41, 1, streamId=9, eventId=3, syncType=3)
    return export.work("SYNCHRONIZATION", "cudaStreamSynchronize_v3020", 60, 61, 1, syncType=2)


def test_a_graph_replay_is_a_launch_in_the_ranges_of_its_call(load):
    export = Export().range("decode", 50, 300).kernel("fill", 10, 100, 20)
    for called in (100, 200):
        export.work("GRAPH_TRACE", "cudaGraphLaunch_v10000", called, 10 * called, 700, graphId=4)
    profile = load(export)
    assert cells(profile.launches, "kind", "kernel", "region", "start_ns", "duration_ns") == [
        ["kernel", "fill(float *)", "", 100, 20],
        ["graph", "CUDA graph 4", "decode", 1000, 700],
        ["graph", "CUDA graph 4", "decode", 2000, 700],
    ]
    assert profile.warnings["code"].tolist() == ["whole_graphs"]
    assert "--cuda-graph-trace=node" in profile.warnings["message"][0]


def test_imported_and_threadless_ranges_hold_launches(load):
    export = Export().kernel("a", 100, 1000, 1).kernel("b", 200, 2000, 1, thread=OTHER).kernel("c", 300, 3000, 1)
    export.range("everyone", 0, 250, thread=None).range("process", 10, 240, thread=PROCESS)
    export.range("imported", 90, 210, IMPORTED_PUSH_POP).range("request", 290, 310, IMPORTED_START_END, OTHER)
    profile = load(export.range("other process", 0, 400, thread=PROCESS + (1 << 24)))
    assert profile.launches["region"].tolist() == ["everyone/process/imported", "everyone/process", "request"]


def test_host_ranges_keep_their_times_and_one_left_open_ends_with_the_trace(load):
    export = Export().kernel("a", 100, 1000, 50).range("open", 5, None).range("first", 10, 20).range("second", 20, 30)
    assert cells(full_table(load(export), schema.HOST_RANGES), "range_name", "depth", "start_ns", "duration_ns") == [
        ["open", 0, 5, 1045],
        ["first", 1, 10, 10],
        ["second", 1, 20, 10],
    ]


def test_a_stream_wait_is_told_by_its_call_and_names_the_stream_awaited(load):
    waits = full_table(load(waiting(two_steps())), schema.STREAM_WAITS)
    assert cells(waits, "start_ns", "process", "stream", "awaited_stream") == [[40, 41, 9, 8]]


def test_a_copy_says_whether_the_hosts_memory_was_pageable(load):
    export = Export().copy(1, 10, 5, source=0).copy(2, 20, 5, source=1).copy(3, 30, 5, source=2)
    assert full_table(load(export), schema.TRANSFERS)["pageable"].tolist() == [True, False, pd.NA]


def test_calls_have_their_kinds():
    kinds = {
        "launch": "cudaLaunchKernelExC_v11060 cuLaunchKernel cudaGraphLaunch_ptsz hipExtModuleLaunchKernel",
        "copy": "cudaMemcpyAsync_v3020 cuMemcpyHtoD_v2 cudaMemsetAsync hipMemcpyWithStream",
        "synchronisation": "cudaStreamSynchronize cuCtxSynchronize hipEventSynchronize",
        "allocation": "cudaMallocAsync cudaFreeHost cuMemAlloc_v2 cudaHostAlloc hipHostMalloc",
        "other": "cudaStreamWaitEvent cudaEventQuery cudaLaunchHostFunc cudaGraphAddMemcpyNode cudaMemGetInfo",
    }
    for kind, names in kinds.items():
        assert set(call_names(pd.Series(names.split()))["kind"]) == {kind}


def test_sampled_metrics_have_their_gpu_and_base_units(load):
    names = ["NVLink TX Requests User Data [Throughput %]", "SM Active", "GPC Clock Frequency [MHz]"]
    export = sampled(two_steps(), [*names, "Compute Warps in Flight [Avg]"], [40, 90, 2_520_000_000 - 2**32, 3000])
    assert cells(full_table(load(export), schema.DEVICE_SAMPLES), "device", "metric", "unit", "value") == [
        [1, "NVLink TX Requests User Data", "%", 40],
        [1, "SM Active", "%", 90],
        [1, "GPC Clock Frequency", "hz", 2.52e9],
        [1, "Compute Warps in Flight [Avg]", "", 3000],
    ]


def test_too_many_samples_are_thinned_evenly(load, monkeypatch):
    monkeypatch.setattr(samples, "MAX_VALUES", 500)
    profile = load(sampled(two_steps(), ["SM Active", "SM Issue"], *([tick, tick] for tick in range(1000))))
    kept = full_table(profile, schema.DEVICE_SAMPLES).groupby("metric", observed=True)["value"]
    assert kept.size().tolist() == pytest.approx([250, 250], abs=10)
    assert kept.mean().tolist() == pytest.approx([500, 500], abs=10)
    assert "one in 4" in profile.warnings["message"][0]


def test_every_table_survives_parquet_and_the_environment_gives_only_the_rank(load, tmp_path):
    export = sampled(waiting(two_steps()), ["SM Active"], [90]).add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=EPOCH)
    for setting in ('RANK="5"', 'LOCAL_RANK="1"', 'HOME="/home/secret"'):
        export.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=setting)
    profile = load(export)
    folder = ks.export.parquet(profile, tmp_path / "out")
    for restored in (ks.load(folder), ks.load([folder, two_steps(slower=1).write(tmp_path / "other.sqlite")])):
        assert cells(full_table(restored, schema.REPORTS), "rank", "epoch_ns")[0] == [5, EPOCH]
        for table in (schema.HOST_CALLS, schema.HOST_RANGES, schema.STREAM_WAITS, schema.DEVICE_SAMPLES):
            own = full_table(profile, table)
            pd.testing.assert_frame_equal(full_table(restored, table)[: len(own)], own)
    assert not any("secret" in pd.read_parquet(path).to_csv() for path in folder.iterdir())


@pytest.mark.parametrize(
    ("name", "launches", "duration_ns"),
    [
        ("graph_eager.sqlite", 101, 102e6),
        ("graph_replayed.sqlite", 101, 202e6),
        ("graph_only.sqlite", 100, 200e6),
        ("zero_stamps.sqlite", 10, 5e6),
        ("stats_folder", 110, 38_607_885),
        ("decimal_comma.json", 1, 12_500),
    ],
)
def test_the_small_cases(shared, name, launches, duration_ns):
    totals = ks.load(shared / "cases/traces" / name).launches[["invocations", "duration_ns"]].sum()
    assert totals.tolist() == [launches, duration_ns]
