"""Filters, on the launches that markers.cu makes."""

import pickle
import re

import numpy as np
import pytest

import kernelscope as ks
from tests.support import made_up, sample_path

SAXPY = [0, 1, 3, 5, 11, 12]
SHIFT = [2, 4, 6, 7, 8, 9, 10, 13, 14]


def ids(profile):
    return profile.launches["launch"].tolist()


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"include": "saxpy"}, SAXPY),
        ({"include": "sax"}, []),
        ({"include": "void demo::shift<float, (int)3>(T1 *)"}, SHIFT),
        ({"include": "void demo::shift<float, 3>(T1 *)"}, SHIFT),
        ({"include": "regex:axp"}, SAXPY),
        ({"include": "regex:demo::"}, SHIFT),
        ({"include": "regex:demo::", "name_base": "function"}, []),
        ({"include": "regex:^_ZN4demo", "name_base": "mangled"}, SHIFT),
        ({"include": ["saxpy", "shift"], "exclude": "regex:^void"}, SAXPY),
        ({"nvtx": "step"}, [1, 2, 3, 4, 5, 6, 13]),
        ({"nvtx": "step/"}, [1, 2, 3, 4, 5, 6, 13]),
        ({"nvtx": "step/*"}, [2, 4, 6]),
        ({"nvtx": "encoder/layer.0"}, [2, 4, 6]),
        ({"nvtx": "encoder"}, []),
        ({"nvtx": ("step", "encoder/layer.0")}, [2, 4, 6]),
        ({"nvtx": ("encoder/layer.0",)}, []),
        ({"nvtx": "iterate"}, [12, 13, 14]),
        ({"nvtx": "request 1"}, [11, 12, 13]),
        ({"nvtx": ["=1+2", "größe 注意"]}, [9, 10]),
        ({"nvtx": "step", "exclude": "shift"}, [1, 3, 5]),
    ],
)
def test_select(filters, expected, sample):
    assert ids(sample("nvtx_awkward").select(**filters)) == expected


def test_a_selection_narrows_every_table(sample):
    whole = sample("nvtx_awkward")
    part = whole.select(nvtx="iterate")
    for table in (part.metrics, part.nvtx, part.findings):
        assert set(table["launch"]) == {12, 13, 14}
    assert part.wide().equals(whole.wide().loc[12:14])
    assert part.select(include="nothing").metrics.empty


def test_a_range_name_with_glob_characters_matches_itself():
    profile = made_up({"kernel": "a", "path": ["x[0]"]}, {"kernel": "b", "path": ["y"]})
    assert ids(profile.select(nvtx="x[0]")) == [0]


def test_editing_a_table_leaves_the_profile_alone():
    profile = made_up({"kernel": "a", "metrics": {"m": 1.0}})
    metrics, launches = profile.metrics, profile.launches
    metrics.loc[0, "value"], launches.loc[0, "kernel"] = 2.0, "b"
    assert (profile.metrics["value"][0], profile.launches["kernel"][0]) == (1.0, "a")


def test_wide_is_nan_for_what_a_launch_lacks_and_names_what_none_has():
    profile = made_up({"kernel": "a", "metrics": {"x": 1}}, {"kernel": "b", "metrics": {"y": 2}})
    assert np.array_equal(profile.wide(), [[1, np.nan], [np.nan, 2]], equal_nan=True)
    with pytest.warns(UserWarning, match="ncu --metrics z"):
        assert profile.wide(["x", "z"])["z"].isna().all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"include": "regex:("}, "bad regular expression"),
        ({"include": "saxpi"}, "no launch matches include=.*saxpy"),
        ({"nvtx": "prefill"}, "no launch matches nvtx=.*its ranges are step"),
        ({"name_base": "short"}, "name_base must be"),
        ({"engine": "other"}, "engine must be"),
    ],
)
def test_load_refuses_a_bad_filter(options, cause):
    with pytest.raises(ks.ReportError, match=cause):
        ks.load(sample_path("nvtx_awkward"), **options)


def test_filters_take_any_collection_and_launch_ids(sample):
    profile = sample("tuning_baseline")
    first_two = profile.launches["kernel"][:2]
    for filters in ({"include": first_two}, {"nvtx": {"saxpy", "copy"}}, {"launches": first_two.index}):
        assert profile.select(**filters).launches["launch"].tolist() == [0, 1]
    with pytest.raises(ks.ReportError, match="regex:PATTERN"):
        profile.select(include=re.compile("sax"))


def test_wide_takes_globs_and_explains_a_label(sample):
    profile = sample("tuning_baseline")
    assert sorted(profile.wide("dram__bytes_*.sum")) == ["dram__bytes_read.sum", "dram__bytes_write.sum"]
    with pytest.warns(UserWarning, match="label of gpu__time_duration.sum"):
        profile.wide("Duration")


def test_a_pickled_selection_keeps_its_tables_and_says_that_source_lines_are_gone(sample):
    chosen = sample("tuning_baseline").select(include="saxpy")
    copy = pickle.loads(pickle.dumps(chosen))
    assert copy.metrics.equals(chosen.metrics)
    with pytest.raises(ks.ReportError, match="load the report again"):
        ks.hotspots(copy, 0)


@pytest.mark.parametrize("analysis", [ks.summary, ks.regions, ks.roofline, ks.stalls, ks.memory, ks.find_metrics])
def test_a_path_in_place_of_a_profile(analysis):
    with pytest.raises(ks.ReportError, match=r"kernelscope\.load"):
        analysis("report.ncu-rep")


def test_launches_takes_masks_and_filtered_tables(sample):
    whole = sample("tuning_baseline")
    part = whole.select(launches=range(2, 8))  # its rows are not its ids
    launches = part.launches
    slow = launches["duration_ns"] > launches["duration_ns"].median()
    expected = [launch for launch, kept in zip(range(2, 8), slow, strict=True) if kept]
    times = part.wide("gpu__time_duration.sum").iloc[:, 0]
    summary = ks.summary(part)
    choices = [slow, slow.to_numpy(), slow.tolist(), slow[::-1], slow.astype("boolean").where(slow), launches[slow]]
    choices += [times > times.median(), times[times > times.median()].to_frame(), iter(expected)]
    for choice in (*choices, summary[summary["kernel"].isin(launches["kernel"][slow])]):
        assert part.select(launches=choice).launches["launch"].tolist() == expected
    for choice in (whole.launches["failed"], [True], ["3"], [1.5], ks.summary(part, by="category")):
        with pytest.raises(ks.ReportError, match="launches"):
            part.select(launches=choice)


def test_a_table_of_kernels_selects_all_their_launches(sample):
    profile = sample("int8_ab")
    for table in (ks.bottlenecks(profile, by="kernel"), ks.stalls(profile, by="kernel")):
        assert len(profile.select(launches=table).launches) == len(profile.launches) > table["kernel"].nunique()
