import pytest

import kernelscope as ks
from tests.support import made_up

SM = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
DRAM = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"
STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"


def launch(path, duration_ns, **metrics):
    return {"kernel": "k", "path": path, "duration_ns": duration_ns, "metrics": metrics}


@pytest.mark.parametrize("stem", ["decoder_baseline", "decoder_long", "nvtx_awkward", "tuning_fast"])
@pytest.mark.parametrize("fold", [False, True])
def test_children_and_self_time_add_up_to_the_parent(stem, fold, sample):
    table = ks.regions(sample(stem), fold=fold)
    for region in table[table["path"] != ()].itertuples():
        below = table["path"].map(lambda path, parent=region.path: path[:-1] == parent)
        children = table[below & (table["domain"] == region.domain) & (table["kind"] == region.kind)]
        assert children["duration_ns"].sum() + region.self_ns == pytest.approx(region.duration_ns)


def test_every_domain_has_its_rows_and_the_outside_has_one(sample):
    table = ks.regions(sample("nvtx_awkward")).set_index("region")
    counts = {"step": 7, "step/encoder/layer.0": 3, "iterate": 3, "request 1": 3, "(outside ranges)": 1}
    assert table.loc[list(counts), "launches"].to_dict() == counts
    assert table.loc["step/encoder/layer.0", "path"] == ("step", "encoder/layer.0")
    assert table.loc["iterate", "domain"] == "solver"


def test_folding_merges_numbered_siblings_but_not_data_types():
    names = ["layer_0", "layer_1", "fp16", "fp32", "only_7"]
    table = ks.regions(made_up(*(launch([name, "mlp"], 10) for name in names)), fold=True)
    assert table[table["depth"] == 0][["name", "duration_ns"]].to_numpy().tolist() == [
        ["layer_*", 20],
        ["fp16", 10],
        ["fp32", 10],
        ["only_7", 10],
    ]


def test_throughput_limiters_and_stalls_are_weighted_by_time():
    waiting = {STALL.format("long_scoreboard"): 3, STALL.format("selected"): 1}
    issuing = {STALL.format("long_scoreboard"): 0, STALL.format("selected"): 1}
    profile = made_up(
        launch(["a"], 10, **{SM: 10, DRAM: 90}, **waiting), launch(["a", "b"], 30, **{SM: 90, DRAM: 10}, **issuing)
    )
    top = ks.regions(profile).iloc[0]
    assert (top["sm_pct"], top["dram_pct"], top["self_ns"], top["share"]) == (70, 30, 10, 1)
    assert top["limiter_mix"]["dram"] == 0.25
    assert top["stall_mix"] == pytest.approx({"selected": 13 / 16, "long_scoreboard": 3 / 16})
    assert top["top_stall"] == "long_scoreboard"


def test_without_ranges_or_launches():
    profile = made_up(launch([], 10))
    assert "--nvtx" in ks.regions(profile).attrs["missing"]
    assert ks.regions(profile.select(include="other")).empty
