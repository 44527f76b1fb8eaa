import gzip
import json
import shutil

import pandas as pd
import pytest

import kernelscope as ks
from tests.support import sample_path


def event(category, name, start, duration, thread=1, **args):
    args = {key.replace("_", " "): value for key, value in args.items()}
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 9,
        "tid": thread,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def launched(name, at, thread=1):
    """A call at `at`, and its kernel of 2.5 µs long after."""
    kernel = event(
        "kernel", name, at + 1000, 2.5, 7, correlation=at, device=0, stream=7, grid=[4, 2, 1], block=[64, 1, 1]
    )
    return [event("cuda_runtime", "cudaLaunchKernel", at, 1, thread, correlation=at), kernel]


TRAINING_STEP = [
    event("user_annotation", "ProfilerStep#3", 0, 200),
    event("python_function", "train.py(10): step", 1, 190),
    event("python_function", "nn.Module: Net_0", 2, 50),
    event("python_function", "net.py(21): forward", 3, 48),
    event("python_function", "nn.Module: Linear_0", 4, 20),
    event("python_function", "torch/nn/modules/linear.py(124): forward", 5, 18),
    event("cpu_op", "aten::linear", 6, 16, Sequence_number=40),
    event("cpu_op", "aten::addmm", 7, 10, Sequence_number=41, Input_Dims=[[8], [2, 4], [4, 8]]),
    *launched("volta_sgemm_32x32_tn", 8),
    event("cpu_op", "autograd::engine::evaluate_function: AddmmBackward0", 100, 20, 2, Sequence_number=41),
    event("cpu_op", "aten::mm", 101, 10, 2),
    *launched("volta_sgemm_32x32_nt", 102, thread=2),
    event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 900, 4, 7, bytes=8000, device=0),
]


def document(events):
    devices = [{"id": 0, "name": "Tesla V100", "computeMajor": 7, "computeMinor": 0}]
    return json.dumps({"schemaVersion": 1, "deviceProperties": devices, "traceEvents": events})


@pytest.fixture
def load(tmp_path):
    def written(text, name="trace.json"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return ks.load(tmp_path / name)

    return written


def test_a_launch_has_its_operator_module_and_line(load):
    profile = load(document(TRAINING_STEP))
    columns = ["duration_ns", "start_ns", "grid", "device_name", "region", "operator", "shapes", "module", "site"]
    assert profile.launches.loc[0, columns].tolist() == [
        *(2500, 1_008_000, "(4, 2, 1)", "Tesla V100", "ProfilerStep"),
        *("aten::addmm", "[[8], [2, 4], [4, 8]]", "Net_0/Linear_0", "net.py:21"),
    ]
    assert profile.frames["function"].tolist() == ["step", "forward", "forward"]
    assert profile.transfers.loc[0, ["direction", "bytes", "bytes_per_s"]].tolist() == ["host_to_device", 8000, 2e9]


def test_a_backward_kernel_belongs_to_its_forward_operators_module_line_and_step(load):
    backward = load(document(TRAINING_STEP)).launches.loc[1, ["operator", "module", "site", "region"]]
    assert backward.tolist() == ["aten::mm", "Net_0/Linear_0", "net.py:21", "ProfilerStep"]


def test_stamps_too_long_for_a_float_stay_exact(load):
    text = document([event("kernel", "k", "STAMP", 1)]).replace('"STAMP"', "1716423322423385.001")
    assert load(text).launches.loc[0, "start_ns"] == 1716423322423385001


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"stream": 7', '"stream": 7, "blocks per SM": 1,500000'),
        lambda text: (
            text.replace('"kernel"', '"Kernel"').replace("cuda_runtime", "Runtime").replace("cpu_op", "Operator")
        ),
    ],
    ids=["gzip", "byte-order mark", "utf-16", "decimal commas", "old categories"],
)
def test_as_saved(load, saved):
    text = document(TRAINING_STEP)
    pd.testing.assert_frame_equal(load(saved(text)).launches, load(text).launches)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (document(TRAINING_STEP)[:500], "cut off before its first kernel"),
        (document(TRAINING_STEP[:3]), "no kernel or copy. Record it with ProfilerActivity.CUDA"),
        (document([event("kernel", "k", "soon", 1)]), "events lack the name, ts and dur"),
        ('{"traceEvents": 5}', "no list of events"),
    ],
)
def test_a_bad_trace_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(ks.ReportError, match=f"trace.json: .*{cause}"):
        load(text)


def test_an_untimed_kernel_is_not_one_of_no_time(load):
    profile = load(document([event("kernel", "k", 0, 0), event("kernel", "k", 5, 2)]))
    assert "untimed_records" in profile.warnings["code"].tolist()
    assert ks.summary(profile).loc[0, "mean_ns"] == 2000


def test_a_folder_gives_its_traces_unless_it_holds_other_profiles(tmp_path):
    for rank in (0, 1):
        (tmp_path / f"rank{rank}.json").write_text(document(TRAINING_STEP))
    (tmp_path / "config.json").write_text('{"layers": 2}')
    assert ks.load(tmp_path).reports["report"].tolist() == ["rank0.json", "rank1.json"]
    shutil.copy(sample_path("graph"), tmp_path)
    assert ks.load(tmp_path).reports["report"].tolist() == ["graph.ncu-repz"]


def test_an_export_keeps_operators_and_stacks(load, tmp_path):
    profile = load(document(TRAINING_STEP))
    ks.export.parquet(profile, tmp_path / "export")
    for restored in (ks.load(tmp_path / "export"), ks.load([tmp_path / "export", sample_path("graph")])):
        pd.testing.assert_frame_equal(restored.launches[:2], profile.launches)
        pd.testing.assert_frame_equal(restored.frames, profile.frames)


def test_public_traces_add_up_to_their_raw_events(shared):
    expected = pd.read_csv(shared / "public/TIMELINES.tsv", sep="\t")
    for row in expected[expected["file"].str.endswith(".json.gz")].itertuples():
        launches = ks.load(shared / "public" / row.file).launches
        assert (len(launches), launches["duration_ns"].sum()) == (row.launches, row.kernel_ns)
        assert launches.loc[launches["category"] != "other", "duration_ns"].sum() >= 0.95 * row.kernel_ns
