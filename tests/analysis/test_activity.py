import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.activity import SMS_ACTIVE, activity, edges
from kernelscope.model.source import SamplingPass
from kernelscope.plots.activity_layout import activity_layout
from tests.code_support import coded, source
from tests.support import made_up

PEAK = ".avg.pct_of_peak_sustained_elapsed"
CLOCK = {"gpc__cycles_elapsed.avg.per_second": 1e9}
EPOCH = 1_798_173_217_000_000_001  # too large for a float to hold


def means(table):
    lengths = table["end_ns"] - table["start_ns"]
    return (table["percent"] * lengths).groupby(table["series"]).sum() / lengths.groupby(table["series"]).sum()


def check_against_counters(profile, launch):
    """The other passes count the same over the whole launch."""
    table = activity(profile, launch)
    whole = profile.wide(["sm__cycles_active.avg", "gpc__cycles_elapsed.max", f"gpu__dram_throughput{PEAK}"])
    active, elapsed, dram = whole.loc[launch]
    assert means(table)[SMS_ACTIVE] == pytest.approx(100 * active / elapsed, abs=2.5)
    assert means(table)["DRAM"] == pytest.approx(dram, abs=1)
    assert table["start_ns"].min() == 0
    assert table["end_ns"].max() == pytest.approx(profile.launches["duration_ns"][launch], rel=0.01)


# In the product of gemms the clock falls by a fifth.
@pytest.mark.parametrize(("stem", "launch"), [("tuning_baseline", 1), ("ladder", 7), ("gemms", 2)])
def test_samples_average_to_the_launchs_counters(stem, launch, sample, ncu_report):
    check_against_counters(sample(stem), launch)


def test_samples_named_pmsampling(shared, ncu_report):
    check_against_counters(ks.load(shared / "public/cs599k/2025-04-21_v1.ncu-rep"), 0)


def test_passes_without_the_kernels_stamps(nsight_home, ncu_report):
    check_against_counters(ks.load(nsight_home / "extras/samples/sharedBankConflicts/transposeCoalesced.ncu-rep"), 0)


def sampled(cycles, start, end):
    values = pd.DataFrame(
        {"pmsampling:sm__cycles_active.avg": cycles}, [EPOCH + 1000 * at for at in range(len(cycles))]
    )
    passes = [SamplingPass(values.astype(float), EPOCH + start, EPOCH + end, None)]
    return coded(source([], passes=passes), metrics=CLOCK)


def test_a_ramp_and_a_tail_are_measured_within_the_kernel():
    table = activity(sampled([0, 0, *[500] * 3, *[1000] * 10, *[250] * 5, 0], 2000, 20_000), 0)
    assert table["percent"].tolist() == [*[50] * 3, *[100] * 10, *[25] * 5]
    assert edges(table) == (3000, 5000)
    assert edges(activity(sampled([0, 300, *[1000] * 5, 300, 0], 1000, 8000), 0)) == (0, 0)


def test_too_short_or_unsampled_launches_say_what_to_do():
    assert "--pm-sampling-interval" in activity(sampled([0, 900, 0], 1000, 1900), 0).attrs["missing"]
    assert "--section PmSampling" in ks.plot.activity(made_up({"kernel": "k"}), 0).data


def test_more_samples_than_a_chart_can_show_are_averaged_with_their_neighbours():
    layout = activity_layout(activity(sampled([0, *[1000, 900] * 200, 800, 0], 1000, 402_000), 0))
    [line] = layout["lines"]
    assert line["percents"] == [*[95] * 200, 80]
    assert line["times_ns"] == [*range(1000, 400_000, 2000), 400_500]
    assert (layout["duration_ns"], layout["shaded"]) == (401_000, [])
