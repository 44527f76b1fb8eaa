import io
import shutil
import subprocess

import pandas as pd
import pytest

import kernelscope as ks
from tests.support import made_up, need
from tests.tracing import US, Trace


@pytest.fixture(scope="module")
def two_layers():
    trace = Trace()
    for number, at in enumerate([0, 1000]):
        trace.range(f"layer_{number}", at, at + 50).range("product", at + 10, at + 30, depth=1)
        trace.copy(at + 5, at + 100, called=at + 1)
        trace.kernel("a", at + 110, at + 200, called=at + 12).kernel("b", at + 150, at + 220, called=at + 20, stream=8)
    return trace.profile()


def test_elapsed_time_stands_beside_kernel_time(two_layers):
    table = ks.regions(two_layers, fold=True).set_index("region")[["duration_ns", "elapsed_ns", "idle_ns"]] / US
    assert table.to_numpy().tolist() == [[2 * 160, 2 * 215, 2 * 10], [2 * 160, 2 * 110, 0]]


def test_a_regions_parts_add_up(two_layers):
    first = ks.timeline(two_layers).regions.iloc[0]
    assert first["region"] == "layer_0"
    assert (first[["span_ns", "compute_ns", "exposed_transfer_ns", "idle_ns"]] / US).tolist() == [215, 110, 95, 10]


def test_the_time_between_two_entries_of_a_range_is_not_its_own():
    trace = Trace().range("r", 0, 10).range("r", 500, 510)
    profile = trace.kernel("a", 5, 20, called=1).kernel("a", 505, 520, called=501).profile()
    assert ks.timeline(profile).regions[["ranges", "span_ns"]].to_numpy().tolist() == [[2, 30 * US]]


def test_devices_that_ran_side_by_side_do_not_add_up():
    trace = Trace().range("r", 0, 10).kernel("a", 5, 105, called=1).kernel("a", 9, 209, called=5, device=1)
    assert (ks.regions(trace.profile())[["duration_ns", "elapsed_ns"]] / US).to_numpy().tolist() == [[300, 200]]


def test_replayed_launches_have_no_elapsed_time():
    assert ks.regions(made_up({"kernel": "a", "duration_ns": 5, "path": ["r"]}))["elapsed_ns"].isna().all()


@pytest.mark.parametrize("file", ["nsightful/power_iteration__baseline.sqlite", "streams/serial.sqlite"])
def test_elapsed_time_is_what_nsys_projects(file, shared, nsight_home, tmp_path):
    nsys = need(next(nsight_home.glob("host/*/nsys"), None), "Nsight Compute came without nsys")
    path = shutil.copyfile(shared / "public" / file, tmp_path / "trace.sqlite")
    command = [nsys, "stats", "--quiet", "--report", "nvtx_gpu_proj_sum", "--format", "csv", "--output", "-", path]
    theirs = pd.read_csv(io.StringIO(subprocess.run(command, check=True, capture_output=True, text=True).stdout))
    projected = theirs.groupby(theirs["Range"].str.partition(":")[2])["Total Proj Time (ns)"].sum()
    ours = ks.regions(ks.load(path)).query("path.str.len() > 0").set_index("name")["elapsed_ns"]
    assert len(ours) > 2
    assert ours.to_dict() == projected[ours.index].to_dict()
