import pytest

import kernelscope as ks
from tests.support import made_up

RULE_WORDS = {
    "registers": "registers",
    "shared_memory": "shared memory",
    "block_size": "number of (?:warps within|blocks that)",
}


def launch(duration_ns=1.0, theoretical=50, **limits):
    limits = {"registers": 16, "shared_mem": 16, "warps": 16, "blocks": 32} | limits
    metrics = {f"launch__occupancy_limit_{name}": blocks for name, blocks in limits.items()}
    metrics["sm__maximum_warps_per_active_cycle_pct"] = theoretical
    return {"kernel": "k", "duration_ns": duration_ns, "metrics": metrics}


@pytest.mark.parametrize("stem", ["gemms", "causes_baseline", "decoder_fast"])
def test_the_cap_is_the_one_that_nvidias_rule_names(sample, stem):
    findings = sample(stem).findings
    rules = findings[findings["message"].str.contains("theoretical occupancy .* is limited by")].set_index("launch")
    caps = ks.occupancy(sample(stem)).set_index("launch").loc[rules.index, "capped_by"]
    assert len(rules)
    for cap, words in RULE_WORDS.items():
        assert caps.str.contains(cap).tolist() == rules["message"].str.contains(f"limited by[^.]*{words}").tolist()


def test_figures_are_nvidias(sample):
    profile = sample("causes_baseline")
    wide = profile.wide(["sm__maximum_warps_per_active_cycle_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"])
    table = ks.occupancy(profile)
    assert table[["theoretical_pct", "achieved_pct"]].to_numpy() == pytest.approx(wide.to_numpy())
    assert (table["blocks_per_sm"] * table["block_size"] / 32).tolist() == pytest.approx(
        table["theoretical_warps"].tolist()
    )
    assert set(table["missing"]) == {""}


def test_advice_gives_the_budget_for_one_more_block(sample):
    advice = ks.occupancy(sample("causes_baseline"), by="kernel").set_index("short_name")["advice"]
    assert f"at most {65536 // (2 * 256)} registers" in advice["rare_path<160>"]
    assert f"at most {228 * 1024 // 3 - 1024:,} bytes" in advice["offset_values"]
    assert "under one wave" in advice["product_fma"]


@pytest.mark.parametrize(
    ("settings", "cap", "advice"),
    [
        ({"registers": 4}, "registers", "fewer registers"),
        ({"registers": 4, "shared_mem": 4}, "registers+shared_memory", "and less shared memory"),
        ({"warps": 2}, "block_size", "divides"),
        ({"blocks": 8}, "block_size", "larger blocks"),
        ({"barriers": 3}, "barriers", "fewer named barriers"),
        ({"theoretical": 100}, "none", ""),
    ],
)
def test_each_cap(settings, cap, advice):
    row = ks.occupancy(made_up(launch(**settings))).iloc[0]
    assert row["capped_by"] == cap
    assert advice in row["advice"]


def test_a_group_takes_the_cap_that_most_of_its_time_runs_under():
    profile = made_up(launch(4, 10, registers=1), launch(3, 60, shared_mem=2), launch(3, 60, shared_mem=2))
    row = ks.occupancy(profile, by="kernel").iloc[0]
    assert row[["capped_by", "theoretical_pct", "blocks_per_sm"]].tolist() == ["shared_memory", 40, 2]


def test_a_launch_without_the_metrics_is_listed_with_the_flags_to_use():
    table = ks.occupancy(made_up({"kernel": "k", "duration_ns": 1.0, "metrics": {"x": 1}}))
    assert table["capped_by"].tolist() == ["unknown"]
    assert table["missing"][0] == table.attrs["missing"]
    assert "--section Occupancy" in table.attrs["missing"]


def test_an_empty_selection_keeps_the_columns(sample):
    empty = ks.occupancy(sample("gemms").select(include="nothing"), by="kernel")
    assert (len(empty), list(empty)) == (0, list(ks.occupancy(sample("gemms"), by="kernel")))
