import pytest

from kernelscope.analysis.kernel.measures import launch_measures
from tests.limit_support import launch, load_printed
from tests.support import made_up

COPY, TRANSPOSE = 1, 2
BYTES_USED = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld"
REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"


def measured(**metrics):
    return launch_measures(made_up(launch(**metrics))).iloc[0]


def test_waste_follows_from_the_programs(sample):
    table = launch_measures(sample("tuning_baseline"))
    # A column copy uses 4 bytes of each 32-byte sector. A transpose stores in 1 wavefront and loads in 32.
    assert table["wasted_sector_share"][COPY] == 7 / 8
    assert table["excess_wavefront_share"][TRANSPOSE] == pytest.approx(31 / 33)
    assert table.loc[0, ["wasted_sector_share", "excess_wavefront_share", "local_share"]].tolist() == [0, 0, 0]


def test_a_details_page_gives_the_same_waste_through_its_rules(ncu, tmp_path, sample):
    page = launch_measures(load_printed(ncu, tmp_path, "tuning_baseline", "--csv"))
    report = launch_measures(sample("tuning_baseline"))
    for measure in ("wasted_sector_share", "excess_wavefront_share"):
        assert page[measure].tolist() == pytest.approx(report[measure].tolist())
    assert page["shared_pct"][TRANSPOSE] == pytest.approx(report["shared_pct"][TRANSPOSE], rel=0.05)


@pytest.mark.parametrize(
    ("metrics", "share"),
    [
        ({"memory_l2_transactions_global": 80, "memory_ideal_l2_transactions_global": 20}, 0.75),
        ({f"{BYTES_USED}.ratio": 8}, 0.75),
        ({f"{BYTES_USED}.pct": 25}, 0.75),
        ({"global_loads": 320, REQUESTS: 10}, 0.5),
    ],
)
def test_wasted_sectors_from_other_metrics(metrics, share):
    assert measured(**metrics)["wasted_sector_share"] == share


def test_sectors_per_request_that_wide_loads_could_need_decide_nothing():
    assert measured(global_loads=160, **{REQUESTS: 10}).isna()["wasted_sector_share"]


def test_conflicts_from_hardware_counters():
    row = measured(
        **{
            "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum": 30,
            "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum": 40,
        }
    )
    assert row["excess_wavefront_share"] == 0.75


def test_nothing_measured_is_not_zero():
    assert measured().drop(["each_ns", "counted_ns"]).isna().all()
