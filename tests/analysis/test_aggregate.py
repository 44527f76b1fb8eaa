import numpy as np
import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.groupings import GROUPINGS, KERNEL_IN_REGION, Grouping
from kernelscope.model.profile import Profile

NAN = np.nan


@pytest.fixture
def groups():
    """Member 7 is in both `a` and `b`, and `empty` has none."""
    names, members = pd.Index(["a", "empty", "b"]), pd.Index([7, 8, 7, 9])
    return Rollup(names, [0, 0, 2, 2], members, weights=[1, 3, 1, 4], repeats=[1, 2, 1, 1])


def by_member(*values):
    return pd.Series(values, [7, 8, 9])


def test_a_total_is_unknown_if_a_part_is(groups):
    np.testing.assert_equal(groups.total(by_member(10, 20, NAN)).to_dict(), {"a": 50, "empty": 0, "b": NAN})
    np.testing.assert_equal(groups.total_of_known(by_member(10, 20, NAN)).to_dict(), {"a": 50, "empty": NAN, "b": 10})


def test_a_mean_weighs_the_members_that_hold_the_rate(groups):
    np.testing.assert_equal(groups.mean(by_member(10, 30, NAN)).to_dict(), {"a": 25, "empty": NAN, "b": 10})
    np.testing.assert_equal(groups.mean(np.array([10.0, 30, 10, 20]), weights=[1, 1, 0, 1]), [20, NAN, 20])


def test_a_metric_is_summed_or_averaged_as_its_name_says(groups):
    values = pd.DataFrame({"lts__t_sector_hit_rate.pct": by_member(10, 30, 0), "dram__bytes.sum": by_member(1, 2, 3)})
    assert groups.metrics(values).loc["a"].to_dict() == {"lts__t_sector_hit_rate.pct": 25, "dram__bytes.sum": 5}


def test_the_label_with_most_time_prevails_unless_it_is_the_last_resort(groups):
    labels = by_member("dram", "unknown", "l2")
    assert groups.prevailing(labels).to_numpy().tolist() == [["unknown", 0.75, 8], ["l2", 0.8, 9]]
    assert groups.prevailing(labels, last_resort="unknown").loc["a"].tolist() == ["dram", 0.25, 7]


def _table(result):
    return result.points if isinstance(result, ks.Roofline) else result


@pytest.mark.parametrize(
    "analysis", [ks.summary, ks.bottlenecks, ks.flags, ks.stalls, ks.memory, ks.occupancy, ks.roofline]
)
def test_a_new_grouping_works_in_every_analysis(sample, monkeypatch, analysis):
    """A column that mirrors `module`, but is missing for some launches, must give the same figures."""
    monkeypatch.setitem(GROUPINGS, "stage", Grouping("stage", "stages", "stage", "Stage"))
    launches = sample("tuning_baseline").launches.assign(module=lambda rows: rows["region"])
    profile = Profile(sample("tuning_baseline")._record, launches)
    unnamed = launches["region"].iloc[-1]
    staged = Profile(profile._record, launches.assign(stage=launches["region"].mask(launches["region"] == unnamed)))
    expected = (
        _table(analysis(profile, by="module")).rename(columns={"module": "stage"}).replace({"stage": {unnamed: ""}})
    )
    pd.testing.assert_frame_equal(_table(analysis(staged, by="stage")), expected)


def test_an_unknown_grouping_is_refused_with_the_choices(sample):
    with pytest.raises(ks.ReportError, match=r"by must be launch, kernel.* or \w+, not 'colour'"):
        ks.summary(sample("tuning_fast"), by="colour")


@pytest.mark.parametrize("analysis", [ks.bottlenecks, ks.flags, ks.stalls, ks.memory, ks.occupancy])
def test_the_kernels_of_all_regions_at_once_are_those_of_each_region_alone(analysis, sample):
    run, by = sample("decoder_baseline"), KERNEL_IN_REGION.name
    together = analysis(run, by=by)
    for path in [("decode",), ("prefill", "layer_0", "attention")]:
        alone = analysis(run.select(nvtx=path), by="kernel")
        rows = together[KERNEL_IN_REGION.regions(together[by]) == "/".join(path)]
        pd.testing.assert_frame_equal(rows[alone.columns].reset_index(drop=True), alone)
