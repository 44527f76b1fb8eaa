import pytest

import kernelscope as ks
from kernelscope.catalog.stall_reasons import REASONS, WARP_CYCLES
from tests.limit_support import by_stage, launch, load_printed
from tests.support import made_up

PER_ISSUE = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
PER_WARP = "smsp__warp_issue_stalled_{}_per_warp_active.pct"
SAMPLES = "smsp__pcsamp_warps_issue_stalled_{}"


def every_reason(template, **values):
    return {template.format(key): values.get(key, 0) for key, reason in REASONS.items() if reason.everywhere}


def sums(profile):
    launches = ks.stalls(profile).groupby("launch")
    return launches.agg(summed=("cycles", "sum"), share=("share", "sum"), duration_ns=("duration_ns", "first")).assign(
        reported=profile.wide(WARP_CYCLES)[WARP_CYCLES]
    )


@pytest.mark.parametrize("stem", ["tuning_baseline", "tuning_fast", "causes_baseline", "causes_fast", "gemms"])
def test_rows_add_up_to_the_reports_warp_cycles(sample, stem):
    table = sums(sample(stem))
    assert len(table) == len(sample(stem).launches)
    assert table["summed"].tolist() == pytest.approx(table["reported"].tolist(), rel=0.05)
    assert table["share"].tolist() == pytest.approx([1] * len(table))


@pytest.mark.parametrize(
    "name",
    [
        "cs599k/2025-04-21_v1.ncu-rep",
        "cudaprog-4090/smemReduceInteger.ncu-rep",
        "mistic/profileMSDNEW.out.ncu-rep",
        "monte-carlo/profile.ncu-rep",
        "acts/elementwise_add.csv",
    ],
)
def test_rows_add_up_in_reports_of_other_versions(shared, name):
    table = sums(ks.load(shared / "public" / name))
    assert len(table)
    assert table["summed"].tolist() == pytest.approx(table["reported"].tolist(), rel=0.05)


def test_cycles_are_the_reports_own_even_where_its_passes_disagree(sample):
    profile = sample("decoder_fast")
    rows = ks.stalls(profile).query("reason == 'long_scoreboard'")
    assert rows["cycles"].tolist() == pytest.approx(
        profile.wide(PER_ISSUE.format("long_scoreboard")).iloc[:, 0].tolist()
    )
    table = sums(profile)
    apart = table[(table["summed"] / table["reported"] - 1).abs() > 0.05]
    assert apart["duration_ns"].max() < 8000


def test_top_stalls_match_the_known_faults(sample):
    top = by_stage(ks.stalls(sample("causes_baseline")).query("top"))["reason"]
    assert (top["barriers"], top["table"], top["shared_cap"]) == ("barrier", "mio_throttle", "long_scoreboard")


@pytest.mark.parametrize("basis", ["counters", "sampling"])
def test_selected_is_a_row_but_never_the_top_stall(sample, basis):
    # The FP32 product issues in nearly half of its warp cycles, more than it spends on any stall.
    rows = ks.stalls(sample("gemms"), basis=basis).query("launch == 1")
    assert rows.iloc[0][["reason", "issuing", "top"]].tolist() == ["selected", True, False]
    assert rows.query("top")["reason"].tolist() == ["not_selected"]
    assert rows["issuing"].sum() == 1


def test_sampling_gives_samples_under_the_same_reasons(sample):
    profile = sample("gemms")
    rows = ks.stalls(profile, basis="sampling").query("launch == 3").set_index("reason")
    names = [SAMPLES.format("warpgroup_arrive"), SAMPLES.format("no_instructions"), "smsp__pcsamp_sample_count"]
    found = [rows["samples"]["gmma"], rows["samples"]["no_instruction"], rows["samples"].sum()]
    assert found == profile.wide(names).loc[3].tolist()
    assert rows["cycles"].isna().all()


def test_issue_rates_stand_beside_the_reasons(sample):
    profile = sample("tuning_baseline")
    ipc, eligible, none = profile.wide(
        [
            "sm__inst_executed.avg.per_cycle_active",
            "smsp__warps_eligible.avg.per_cycle_active",
            "smsp__issue_inst0.avg.pct_of_peak_sustained_active",
        ]
    ).loc[0]
    found = ks.stalls(profile).iloc[0][["ipc", "eligible_warps", "no_eligible"]].tolist()
    assert found == pytest.approx([ipc, eligible, none / 100])


@pytest.mark.parametrize(
    ("template", "scale"),
    [
        (PER_ISSUE, 1),
        (PER_WARP, 10),
        ("smsp__warp_issue_stalled_{}_per_warp_active.ratio", 0.1),
        ("smsp__average_warp_latency_issue_stalled_{}.pct", 2800),
        ("smsp__warps_issue_stalled_{}.sum", 12345),
    ],
)
def test_every_family_of_counters_reads_the_same(template, scale):
    metrics = every_reason(template, barrier=6 * scale, wait=3 * scale, selected=scale)
    rows = ks.stalls(made_up(launch(**metrics))).head(3)
    assert rows["reason"].tolist() == ["barrier", "wait", "selected"]
    assert rows["cycles"].tolist() == pytest.approx([6, 3, 1])
    assert rows["share"].tolist() == pytest.approx([0.6, 0.3, 0.1])


def test_groups_weigh_launches_by_time():
    profile = made_up(
        launch(duration_ns=300, path=("a",), **every_reason(PER_ISSUE, barrier=9, selected=1)),
        launch(duration_ns=100, path=("a",), **every_reason(PER_ISSUE, wait=1, selected=1)),
    )
    for by in ("kernel", "region"):
        shares = ks.stalls(profile, by=by).set_index("reason")["share"]
        assert shares[["barrier", "wait", "selected"]].tolist() == pytest.approx([0.675, 0.125, 0.2])


def test_a_group_never_mixes_counters_with_samples():
    profile = made_up(
        launch(duration_ns=100, **every_reason(PER_ISSUE, barrier=9, selected=1)),
        launch(duration_ns=300, **every_reason(SAMPLES, wait=80, selected=20)),
    )
    assert ks.stalls(profile).query("top")["basis"].tolist() == ["counters", "sampling"]
    rows = ks.stalls(profile, by="kernel").set_index("reason")
    assert set(rows["basis"]) == {"sampling"}
    assert rows["share"][["wait", "barrier"]].tolist() == [0.8, 0]


def test_a_reason_that_one_gpu_lacks_keeps_the_shares_whole():
    hopper = every_reason(PER_ISSUE, selected=1) | {PER_ISSUE.format("gmma"): 1}
    profile = made_up(launch(**hopper), launch(**every_reason(PER_ISSUE, wait=1, selected=1)))
    assert ks.stalls(profile, by="kernel")["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "metrics", [{PER_WARP.format("barrier"): 40, WARP_CYCLES: 20}, {PER_ISSUE.format("barrier"): 8, WARP_CYCLES: 20}]
)
def test_a_hand_picked_reason_keeps_its_share_of_the_whole(metrics):
    table = ks.stalls(made_up(launch(**metrics)))
    assert table[["share", "cycles"]].to_numpy().tolist() == [[0.4, 8]]
    assert "collected reasons only" not in table.attrs["missing"]


def test_shares_of_an_unknown_whole_say_so():
    table = ks.stalls(made_up(launch(**{PER_ISSUE.format("barrier"): 3, PER_ISSUE.format("wait"): 1})))
    assert table["cycles"].tolist() == [3, 1]
    assert "collected reasons only" in table.attrs["missing"]


@pytest.mark.parametrize("stem", ["tuning_baseline", "causes_baseline", "gemms", "decoder_fast"])
def test_stalls_quoted_by_rules_agree_with_the_counters(sample, stem):
    profile = sample(stem)
    both = ks.stalls(profile, basis="rule").merge(ks.stalls(profile), on=["launch", "reason"])
    assert len(both) == profile.findings["message"].str.contains("cycles being stalled").sum()
    assert both["cycles_x"].tolist() == pytest.approx(both["cycles_y"].tolist(), abs=0.06, rel=0.005)


def test_a_details_page_gives_the_quoted_stalls_and_says_where_the_rest_are(ncu, tmp_path):
    table = ks.stalls(load_printed(ncu, tmp_path, "tuning_baseline", "--csv"))
    assert table.set_index("short_name").loc["transpose<0>", ["reason", "basis"]].tolist() == ["mio_throttle", "rule"]
    assert "--page raw" in table.attrs["missing"]


def test_missing_stalls_give_no_rows_and_the_flags_to_collect(sample):
    table = ks.stalls(sample("two_processes"))
    assert table.empty
    assert "--section WarpStateStats" in table.attrs["missing"]
    assert "--section SourceCounters" in ks.stalls(sample("two_processes"), basis="sampling").attrs["missing"]


def test_bad_options_are_refused(sample):
    with pytest.raises(ks.ReportError, match="basis must be"):
        ks.stalls(sample("gemms"), basis="both")
