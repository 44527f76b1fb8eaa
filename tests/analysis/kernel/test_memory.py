import pytest

import kernelscope as ks
from tests.support import made_up

ARRAY_BYTES = 4 * 4096**2
LOADS = "l1tex__t_{}_pipe_lsu_mem_global_op_ld{}.sum"


def paths(profile, **options):
    return ks.memory(profile, **options).set_index("path")


def test_saxpy_reads_two_arrays_and_writes_one(sample):
    table = paths(sample("tuning_baseline").select(include="saxpy"))
    assert table.loc[["global_load", "l2_read", "dram_read"], "bytes"].tolist() == pytest.approx(
        [2 * ARRAY_BYTES] * 3, rel=0.01
    )
    assert table.loc[["global_store", "l2_write"], "bytes"].tolist() == pytest.approx([ARRAY_BYTES] * 2, rel=0.01)
    assert table.loc["l1", "bytes"] == pytest.approx(3 * ARRAY_BYTES, rel=0.01)
    assert table.loc["global_load", ["sectors_per_request", "hit_rate"]].tolist() == [4, 0]
    assert table.attrs["missing"] == ""


def test_a_strided_copy_takes_a_sector_per_thread(sample):
    assert (
        paths(sample("tuning_baseline").select(include="copy_columns")).loc["global_load", "sectors_per_request"] == 32
    )


def test_an_unpadded_transpose_takes_32_wavefronts_per_shared_load(sample):
    loads = paths(sample("tuning_baseline").select(include="transpose")).loc["shared_load"]
    assert (loads[["wavefronts", "bank_conflicts"]] / loads["requests"]).tolist() == pytest.approx([32, 31], rel=0.02)


@pytest.mark.parametrize(
    ("path", "column", "metric", "scale"),
    [
        ("l1", "hit_rate", "l1tex__t_sector_hit_rate.pct", 100),
        ("l2", "hit_rate", "lts__t_sector_hit_rate.pct", 100),
        ("l2", "share_of_peak", "lts__throughput.avg.pct_of_peak_sustained_elapsed", 100),
        ("dram", "share_of_peak", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", 100),
        ("dram", "bytes_per_s", "dram__bytes.sum.per_second", 1),
        ("dram_write", "bytes", "dram__bytes_write.sum", 1),
    ],
)
def test_figures_are_nvidias(sample, path, column, metric, scale):
    profile = sample("causes_baseline")
    assert (scale * paths(profile).loc[path, column]).tolist() == pytest.approx(profile.wide(metric)[metric].tolist())


def test_a_group_adds_counts_and_weights_hit_rates_by_sectors():
    def launch(duration_ns, requests, sectors, hits, invocations=1):
        counts = {("requests", ""): requests, ("sectors", ""): sectors, ("sectors", "_lookup_hit"): hits}
        metrics = {LOADS.format(*name): count for name, count in counts.items()}
        return {"kernel": "k", "duration_ns": duration_ns, "invocations": invocations, "metrics": metrics}

    loads = paths(made_up(launch(9e9, 10, 100, 100), launch(1e9, 5, 150, 0, invocations=2)), by="kernel").loc[
        "global_load"
    ]
    assert loads[["launches", "bytes", "bytes_per_s", "hit_rate", "sectors_per_request"]].tolist() == pytest.approx(
        [3, 400 * 32, 40 * 32, 0.25, 20]
    )


def test_what_was_not_collected_is_named_and_never_zero(sample):
    table = ks.memory(sample("graph"))
    assert table["bytes"].isna().all()
    assert table.query("path == 'dram'")["share_of_peak"].notna().all()
    assert "--section MemoryWorkloadAnalysis_Tables" in table.attrs["missing"]
    assert set(table["missing"]) == {table.attrs["missing"]}


def test_an_empty_selection_keeps_the_columns(sample):
    empty = ks.memory(sample("gemms").select(include="nothing"))
    assert (len(empty), list(empty)) == (0, list(ks.memory(sample("gemms"))))


@pytest.mark.parametrize("name", ["monte-carlo/profile.ncu-rep", "mistic/profileMSDNEW.out.ncu-rep"])
def test_old_reports_fill_the_whole_table(shared, name):
    assert ks.memory(ks.load(shared / "public" / name)).attrs["missing"] == ""
