"""Users may edit any table that they are given. Before pandas 3, that reaches every frame that shares its memory."""

import pandas as pd
import pytest

import kernelscope as ks
from tests.released.surface import tables, tuning_pair


def scribble_on(table):
    for column in range(table.shape[1] if len(table) else 0):
        table.iloc[:, column] = table.iloc[::-1, column].copy().set_axis(table.index)


def assert_edits_stay_local(results):
    given = dict(results())
    before = {name: table.copy() for name, table in given.items()}
    for table in given.values():
        scribble_on(table)
    for name, table in results():
        pd.testing.assert_frame_equal(table, before[name], obj=name)


@pytest.mark.usefixtures("ncu_report")
def test_edits_never_reach_the_profile():
    baseline, fast = (profile.select(launches=range(3)) for profile in tuning_pair())
    assert_edits_stay_local(lambda: tables(baseline, fast))


def test_edits_never_reach_a_whole_profile_or_its_comparison():
    baseline, fast = tuning_pair()
    comparison = ks.compare(baseline, fast)

    def results():
        yield "wide", baseline.wide("dram__bytes*")
        yield from ((name, getattr(baseline, name)) for name in ("metrics", "launches", "catalog", "nvtx", "findings"))
        yield from (
            (f"compared {name}", getattr(comparison, name)) for name in ("pairs", "launches", "causes", "evidence")
        )
        yield "waterfall", comparison.waterfall()

    assert_edits_stay_local(results)
