"""What a page says of the metrics that a report lacks, and that it shows those that the report holds."""

import csv
import shutil
import subprocess

import pytest

import kernelscope as ks
from kernelscope.analysis.gaps import gap
from kernelscope.views.runs import LoadedRuns
from tests.support import SAMPLES, need, sample_path
from tests.views.looking import column, notices, opened, run, shown
from tests.views.messages import faults

SIX = SAMPLES / "six_sections"


@pytest.fixture(scope="module")
def details_page(tmp_path_factory):
    """Of a report that was recorded with the full set."""
    command = [need(shutil.which("ncu"), "needs ncu"), "--import", sample_path("tuning_baseline"), "--csv"]
    path = tmp_path_factory.mktemp("page") / "details.csv"
    path.write_bytes(subprocess.run([*command, "--page", "details"], capture_output=True, check=True).stdout)
    return path


def facts(page):
    blocks = (block for card in page["cards"].values() for block in card["blocks"] if block["kind"] == "facts")
    return {item["label"]: item["value"] for block in blocks for item in block["items"]}


def commands(page):
    return {block["command"] for card in page["cards"].values() for block in card["blocks"] if block.get("command")}


@pytest.mark.parametrize("path", [SIX, sample_path("nvtx_awkward")])
def test_every_message_is_one_line_and_advises_only_what_is_missing(path):
    assert list(faults(ks.load(path))) == []


def test_a_run_without_counters_is_never_called_healthy():
    profile = run(("k", 10))
    assert list(faults(profile)) == []
    assert "Not checked" in notices(shown(LoadedRuns([profile]), "start", view="findings"))


def test_the_names_of_the_metrics_are_there_on_demand():
    found = gap(ks.occupancy(run(("k", 10))).attrs["missing"])
    assert found.command == "ncu --section Occupancy --section LaunchStats"
    assert "launch__occupancy_limit_registers" in found.details


def test_one_command_serves_a_kernels_whole_page(sample):
    page = opened(LoadedRuns([sample("nvtx_awkward")]), view="kernel", launch="0")
    assert commands(page) == {"ncu --set full -o REPORT"}


def test_the_details_page_of_a_full_report_needs_no_new_recording(details_page):
    runs = LoadedRuns([ks.load(details_page)])
    for view in ("kernel", "stalls", "memory", "roofline", "findings"):
        assert commands(opened(runs, view=view, launch="0")) == {"ncu --import REPORT.ncu-rep --csv --page raw"}


def test_a_details_page_gives_l1_as_the_report_does(details_page, sample):
    elapsed = sample("tuning_baseline").wide("l1tex__throughput.avg.pct_of_peak_sustained_elapsed").iloc[:, 0]
    assert ks.bottlenecks(ks.load(details_page))["l1_pct"].tolist() == pytest.approx(elapsed.tolist(), rel=0.002)


def test_a_stall_that_a_rule_quotes_of_one_launch_does_not_speak_for_its_region(details_page, sample):
    page = ks.load(details_page)
    quoted, counted = (
        ks.stalls(profile, by="region").set_index(["region", "reason"])["share"]["pipeline"]
        for profile in (page, sample("tuning_baseline"))
    )
    assert (quoted <= counted[quoted.index] + 0.01).all()
    assert ks.regions(page)["stall_mix"][0] == pytest.approx(quoted.to_dict())


def test_a_kernel_without_stall_reasons_keeps_its_issue_rates_and_its_row():
    with (SIX / "scheduler_stats.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(line for line in file if line.startswith('"')))
    eligible = {row["ID"]: row["Metric Value"] for row in rows if row["Metric Name"] == "Eligible Warps Per Scheduler"}
    runs = LoadedRuns([ks.load(SIX / "scheduler_stats.csv")])
    assert float(facts(opened(runs, view="kernel", launch="0"))["Eligible warps"]) == float(eligible["0"])
    table = shown(runs, "stalls", view="stalls", by="launch")
    assert sorted(column(table, "eligible_warps")) == pytest.approx(sorted(map(float, eligible.values())))
    assert set(column(table, "top_stall")) == {"No reasons recorded"}


def test_a_unit_has_one_share_of_its_peak(sample):
    """`square` has blocks for 16 of 132 SMs, so its L1 is active in few of the cycles."""
    baseline = sample("tuning_baseline")
    square = baseline.select(include="square")
    active = square.wide("l1tex__throughput.avg.pct_of_peak_sustained_active").iloc[0, 0]
    limits, paths = ks.bottlenecks(square).iloc[0], ks.memory(square).set_index("path")["share_of_peak"]
    pair = ks.compare(square, square).side_by_side(0).set_index("quantity")["baseline_value"]
    assert limits["l1_pct"] == pytest.approx(active * 16 / 132, rel=0.05)
    for unit in ("L1", "L2", "DRAM"):
        figure = limits[f"{unit.lower()}_pct"]
        assert [100 * paths[unit.lower()], pair[f"{unit} throughput"]] == pytest.approx([figure, figure])


def test_evidence_gives_a_cache_no_other_figure_than_its_own(sample):
    rows = ks.bottlenecks(sample("decoder_baseline"))
    quoted = rows["evidence"].str.extract(r"\bL2 at (\d+)%")[0].astype(float)
    assert not ((quoted - rows["l2_pct"]).abs() > 1).any()
    assert rows["evidence"].str.contains("Memory (L2) at", regex=False).any()
