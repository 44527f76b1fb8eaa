"""The trace for Perfetto, against the events that it was made from."""

import gzip
import json
from collections import Counter
from decimal import Decimal

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.support import SAMPLES, sample_path
from tests.tracing import Trace

TRACE = SAMPLES / "models" / "llama_baseline_step.json.gz"


def read(path):
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return json.loads(text, parse_float=Decimal)["traceEvents"]


def of(events, category):
    return sorted((event for event in events if event.get("cat") == category), key=lambda event: event["ts"])


def place(event):
    return event["pid"], event["tid"], event["ts"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return read(ks.export.perfetto(ks.load(TRACE), tmp_path_factory.mktemp("perfetto") / "trace.json.gz"))


def test_kernels_keep_their_names_and_their_times_to_the_nanosecond(exported):
    def relative(kernels, name):
        return [(name(kernel), kernel["ts"] - kernels[0]["ts"], kernel["dur"]) for kernel in kernels]

    ours = of(exported, "kernel")
    assert relative(ours, lambda kernel: kernel["args"]["kernel"]) == relative(
        of(read(TRACE), "kernel"), lambda kernel: kernel["name"]
    )
    product = next(kernel for kernel in ours if kernel["args"]["category"] == "matmul")
    assert product["name"].startswith("GEMM")
    assert product["args"]["operator"].startswith("aten::")
    assert min(event.get("ts", 0) for event in exported) == 0


def test_a_flow_leads_to_each_kernel_from_the_call_that_launched_it(exported):
    recorded = read(TRACE)
    calls = {
        event["args"]["correlation"]: event for event in of(recorded, "cuda_runtime") + of(recorded, "cuda_driver")
    }
    delays = [kernel["ts"] - calls[kernel["args"]["correlation"]]["ts"] for kernel in of(recorded, "kernel")]
    begun = {event["id"]: event for event in exported if event["ph"] == "s"}
    into = {place(event): begun[event["id"]] for event in exported if event["ph"] == "f"}
    assert [kernel["ts"] - into[place(kernel)]["ts"] for kernel in of(exported, "kernel")] == delays
    assert set(map(place, begun.values())) <= set(map(place, of(exported, "host_call")))


def test_overlapping_work_of_a_stream_gets_a_track_of_its_own(tmp_path):
    """Perfetto drops a slice that overlaps another of its track without lying within it."""
    profile = Trace().kernel("a", 0, 10).kernel("b", 8, 20).kernel("c", 20, 30).profile()
    events = read(ks.export.perfetto(profile, tmp_path / "trace.json"))
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert [tracks[kernel["tid"]] for kernel in of(events, "kernel")] == ["Stream 7", "Stream 7 (2)", "Stream 7"]


def test_a_launch_that_is_filtered_out_is_neither_named_nor_idle(tmp_path):
    profile = Trace().kernel("a", 0, 10).kernel("secret", 10, 20).kernel("a", 25, 30).profile().select(include="a")
    events = read(ks.export.perfetto(profile, tmp_path / "trace.json"))
    assert Counter(event["cat"] for event in events if event["ph"] == "X") == {"kernel": 2, "idle": 1}
    assert [(gap["ts"], gap["dur"]) for gap in of(events, "idle")] == [(20, 5)]


@pytest.mark.parametrize("keep", [False, True])
def test_paths_stay_out_unless_asked_for(tmp_path, keep):
    first, second = (Trace(f"/home/me/{name}", path=f"/home/me/{name}").kernel("a", 0, 1) for name in "xy")
    written = ks.export.perfetto(first.profile(second), tmp_path / "trace.json", keep_paths=keep)
    assert ("/home/me" in written.read_text()) == keep


def test_the_command_writes_it_and_refuses_a_report_without_times(tmp_path):
    def export(report, folder):
        return CliRunner().invoke(
            main, ["export", str(report), "--out", str(tmp_path / folder), "--format", "perfetto"]
        )

    assert export(TRACE, "trace").exit_code == 0
    assert len(of(read(tmp_path / "trace" / "perfetto.json"), "kernel")) == len(of(read(TRACE), "kernel"))
    refused = export(sample_path("graph"), "report")
    assert (refused.exit_code, "nsys profile" in refused.output) == (2, True)
    assert not (tmp_path / "report").exists()


def test_names_are_written_without_escapes(tmp_path):
    path = ks.export.perfetto(Trace().kernel("größe", 0, 10).profile(), tmp_path / "trace.json")
    text = path.read_text(encoding="utf-8")
    assert '"kernel":"größe"' in text
    assert "\\u" not in text
