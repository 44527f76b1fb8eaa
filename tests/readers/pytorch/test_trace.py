import gzip
import json
import re
import shutil

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model import schema
from kernelscope.model.profile import full_table
from tests.readers.pytorch.writing import document, event, launched
from tests.readers.writing import cells
from tests.support import sample_path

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
        lambda text: text.replace('"stream": 7', '"stream": 7, "rate": -nan, "size": inf, "group": , "id": 1'),
        lambda text: text.replace("}]}", '},\n], "traceName": "C:\\Users\\me\\trace.json"}'),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: text.replace('"tid": 1,', '"tid": "1",', 3).replace('"tid": 7', '"tid": "stream 7"'),
        lambda text: re.sub(r'("(?:correlation|device|stream|ts|dur)": )([\d.]+)', r'\1"\2"', text),
    ],
    ids=[
        "gzip",
        "mark",
        "utf-16",
        "decimal commas",
        "old categories",
        "no numbers",
        "windows",
        "sorted",
        "text ids",
        "text numbers",
    ],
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
        ('[{"name": "aten::add", "ph": "X", "ts": 1, "dur": 2, "pid": "CPU functions"}]', "Chrome's format, but"),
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


def test_a_cut_off_trace_gives_its_whole_events_wherever_the_cut_falls(load):
    text = document([*launched("first", 10), *launched("second", 20)])
    second_ends = len(text) - len("]}")
    for length, kernels in ((second_ends - 150, 1), (second_ends - 1, 1), (second_ends, 2)):
        profile = load(text[:length])
        assert profile.launches["kernel"].tolist() == ["first", "second"][:kernels]
        assert profile.launches["device_name"][0] == "Tesla V100"
        assert cells(full_table(profile, schema.WARNINGS), "code", "launches_lost") == [["cut_off", True]]
    assert load(text[:-1]).warnings.empty


@pytest.mark.parametrize(("name", "kernels", "lost"), [("volta_sgemm_32x32_tn", 1, True), ("aten::mm", 2, False)])
def test_a_damaged_event_is_a_loss_only_if_it_may_be_gpu_work(load, name, kernels, lost):
    profile = load(document(TRAINING_STEP).replace(f'"{name}", "pid"', f'"{name}" @ "pid"'))
    assert (len(profile.launches), full_table(profile, schema.WARNINGS)["launches_lost"].tolist()) == (kernels, [lost])


def test_quotes_that_the_profiler_did_not_escape(load):
    profile = load(document(TRAINING_STEP).replace("ProfilerStep#3", 'load "a"'))
    assert profile.launches["region"][0] == 'load "a"'


def test_the_hosts_side_and_the_place_in_the_job(load):
    wait = event("cuda_sync", "Stream Wait Event", 51, 1, 7, stream=20, device=0, correlation=50)
    wait["args"]["wait_on_stream"] = 7
    events = [*TRAINING_STEP, event("cuda_runtime", "cudaStreamWaitEvent", 50, 3, correlation=50), wait]
    profile = load(document(events, distributedInfo={"rank": 3}, baseTimeNanoseconds=1_790_000_000_000_000_001))
    assert cells(full_table(profile, schema.REPORTS), "rank", "epoch_ns") == [[3, 1_790_000_000_000_000_001]]
    assert cells(full_table(profile, schema.HOST_CALLS), "kind", "start_ns", "duration_ns", "thread") == [
        ["launch", 8000, 1000, 1],
        ["other", 50_000, 3000, 1],
        ["launch", 102_000, 1000, 2],
    ]
    assert cells(full_table(profile, schema.HOST_RANGES), "range_name", "duration_ns") == [["ProfilerStep#3", 200_000]]
    assert cells(full_table(profile, schema.STREAM_WAITS), "start_ns", "stream", "awaited_stream") == [[50_000, 20, 7]]
    assert cells(full_table(profile, schema.TRANSFERS), "process", "pageable") == [[9, True]]


def test_an_old_trace_lists_annotations_as_operators_and_stacks_within_them(load):
    stack = "torch/nn/functional.py(1753): linear;net.py(23): forward;train.py(9): <module>"
    events = [event("Operator", "ProfilerStep#1", 0, 50), event("Operator", "aten::addmm", 5, 10, Call_stack=stack)]
    profile = load(json.dumps([*events, *launched("gemm", 8)]))
    assert cells(profile.launches, "region", "operator", "site") == [["ProfilerStep", "aten::addmm", "net.py:23"]]
    assert profile.frames["function"].tolist() == ["<module>", "forward", "linear"]


def test_a_kernel_without_its_call_finds_its_operator_by_the_external_id(load):
    operators = [event("cpu_op", "triton_poi_0", 5, 10, External_id=4), event("cpu_op", "aten::empty", 5, 2)]
    kernel = event("kernel", "triton_", 90, 2, 7, correlation=31, External_id=4)
    profile = load(document([event("user_annotation", "step", 0, 50), *operators, kernel]))
    assert (cells(profile.launches, "region", "operator"), len(profile.warnings)) == ([["step", "triton_poi_0"]], 0)


def test_rocm_gives_shapes_and_sizes_with_the_calls_and_some_grids_in_threads(load):
    shape = {"grid": [1024, 2, 1], "block": [256, 1, 1]}
    calls = {1: "hipLaunchKernel", 2: "hipExtModuleLaunchKernel"}
    events = [event("cuda_runtime", name, at, 1, correlation=at, **shape) for at, name in calls.items()]
    events += [event("kernel", "k", 10 * at, 1, 0, correlation=at) for at in calls]
    events += [event("cuda_runtime", "hipMemcpyWithStream", 3, 1, correlation=3, size=4096)]
    profile = load(document([*events, event("gpu_memcpy", "CopyHostToDevice", 30, 1, 0, correlation=3)]))
    assert profile.launches["grid"].tolist() == ["(1024, 2, 1)", "(4, 2, 1)"]
    assert cells(profile.transfers, "direction", "bytes") == [["host_to_device", 4096]]


def test_rows_of_counters_are_launches_whose_made_up_times_are_dropped(load):
    counted = {**event("cuda_profiler_range", "gemm", 0, 999), "args": {"dram__bytes_read.sum": 4096}}
    profile = load(document([event("cpu_op", "aten::mm", 5, 10), launched("gemm", 8)[0], counted]))
    assert cells(profile.launches, "kernel", "operator", "failed") == [["gemm", "aten::mm", False]]
    assert cells(profile.metrics, "metric", "value", "unit") == [["dram__bytes_read.sum", 4096, "byte"]]
    assert profile.launches[["start_ns", "duration_ns"]].isna().all(axis=None)


def test_a_real_trace_of_counters_agrees_with_its_raw_events(shared):
    path, metric = shared / "public/hta/cupti_counters.json.gz", "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
    rows = [
        one for one in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"] if metric in one.get("args", ())
    ]
    profile = ks.load(path)
    assert profile.wide()[metric].tolist() == [row["args"][metric] for row in rows]
    assert set(profile.select(include="regex:max_pool").launches["operator"]) == {"aten::max_pool2d_with_indices"}
