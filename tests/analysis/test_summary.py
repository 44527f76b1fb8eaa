import kernelscope as ks
from tests.support import made_up


def test_totals_count_invocations_and_leave_out_failed_launches():
    profile = made_up(
        {"kernel": "a", "invocations": 1, "metrics": {"gpu__time_duration.sum": 10}},
        {"kernel": "b", "invocations": 3, "metrics": {"gpu__time_duration.sum": 10}},
        {
            "kernel": "a",
            "invocations": 1,
            "grid_x": 0,
            "grid_y": 0,
            "grid_z": 0,
            "metrics": {"gpu__time_duration.sum": 99},
        },
    )
    table = ks.summary(profile)[["kernel", "launches", "duration_ns", "share", "mean_ns", "failed"]]
    assert table.to_numpy().tolist() == [["b", 3, 30, 0.75, 10, 0], ["a", 1, 10, 0.25, 10, 1]]
    assert "launch 2" in profile.warnings["message"][0]


def test_a_report_without_durations_has_missing_times_not_zeros():
    profile = made_up({"kernel": "a", "metrics": {"other": 1}})
    assert ks.summary(profile)[["duration_ns", "share"]].isna().all(axis=None)
    assert "gpu__time_duration.sum" in profile.warnings["message"][0]


def test_an_empty_selection_has_an_empty_summary():
    assert ks.summary(made_up({"kernel": "a"}).select(include="b")).empty
