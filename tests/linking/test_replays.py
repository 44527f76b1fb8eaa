"""The link from a traced launch to the launch in which ncu replayed it."""

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model.profile import full_table
from kernelscope.model.schema import LAUNCHES
from tests.readers.writing import details, quoted, timed
from tests.support import sample_path

HEADER = ["Start (ns)", "Duration (ns)", "CorrId", "GrdX", "GrdY", "GrdZ", "BlkX", "BlkY", "BlkZ", "Device", "Name"]
TRACED, REPLAYED = "void demo::scale<(int)2>(float *)", "void scale<2>(float *)"


def trace(*launches):
    """Of (kernel, grid x), and optionally the correlation id and the device."""
    rows = []
    for at, (kernel, grid, *more) in enumerate(launches):
        correlation, device = more or (at, 0)
        rows.append([1000 + 10 * at, 5, correlation, grid, 1, 1, 128, 1, 1, device, kernel])
    return quoted([HEADER, *rows])


def report(*launches, process=1):
    return details(*(timed("1", kernel=kernel, grid=f"({grid}, 1, 1)", process=process) for kernel, grid in launches))


def load(root, **files):
    for name, text in files.items():
        path = root / f"{name.replace('_', '/')}.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return ks.load(root)


def replays(profile):
    launches = full_table(profile, LAUNCHES).dropna(subset="replay")
    return dict(zip(launches["launch"], launches["replay"], strict=True))


@pytest.fixture
def linked(tmp_path):
    """Launches 0 to 3 are ncu's, which saw only one of the two `fill`."""
    (tmp_path / "run").mkdir()
    counters = report((REPLAYED, 4), (REPLAYED, 8), ("fill()", 1), (REPLAYED, 4))
    traced = trace(("fill()", 1), (TRACED, 4), (TRACED, 8), ("fill()", 1), (TRACED, 4), ("other()", 1))
    return load(tmp_path / "run", a=counters, b=traced)


def test_the_nth_launch_of_a_kernel_and_shape_is_the_nth_replay(linked):
    assert replays(linked) == {5: 0, 6: 1, 8: 3}
    assert len(linked.launches) == 10
    assert "replay" not in linked.launches


def test_the_link_survives_selection_and_parquet(linked, tmp_path):
    selection = linked.select(launches=[1, 6, 7])
    assert replays(selection) == {6: 1}
    assert replays(ks.load(ks.export.parquet(selection, tmp_path / "part"))) == {6: 1}
    export = ks.export.parquet(linked, tmp_path / "whole")
    assert replays(ks.load([sample_path("graph"), export])) == {7: 2, 8: 3, 10: 5}


def test_launches_are_replayed_in_the_order_of_their_calls(tmp_path):
    overtaken = trace(("k()", 1, 21, 0), ("k()", 1, 20, 0))
    assert replays(load(tmp_path, a=report(("k()", 1), ("k()", 1)), b=overtaken)) == {2: 1, 3: 0}


def test_launches_on_several_devices_have_no_certain_order(tmp_path):
    assert not replays(load(tmp_path, a=report(("k()", 1), ("k()", 1)), b=trace(("k()", 1, 1, 0), ("k()", 1, 2, 1))))


def test_two_reports_that_fit_leave_it_open(tmp_path):
    assert not replays(load(tmp_path, a=report(("k()", 1)), b=report(("k()", 1), process=2), c=trace(("k()", 1))))


def test_a_trace_goes_with_the_report_in_its_own_folder(tmp_path):
    counters, traced = report(("k()", 1)), trace(("k()", 1))
    assert replays(load(tmp_path, x_a=counters, x_b=traced, y_a=counters, y_b=traced, z_b=traced)) == {1: 0, 3: 2}


def test_a_real_trace_is_linked_to_its_report(shared):
    launches = full_table(ks.load(shared / "public/accelsim/algo23"), LAUNCHES)
    traced = launches.dropna(subset="replay")
    assert len(traced)
    replayed = launches.set_index("launch").loc[traced["replay"]]
    pd.testing.assert_frame_equal(*(side[["function", "grid"]].reset_index(drop=True) for side in (traced, replayed)))
