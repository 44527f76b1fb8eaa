import io

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.source.sass_dependencies import producers
from tests.limit_support import launch, printed
from tests.support import SAMPLES, made_up

pytestmark = pytest.mark.usefixtures("ncu_report")
COPY, TRANSPOSE = 1, 2
ELEMENTS = 4096 * 4096


def line_of(text, program="tuning.cu"):
    lines = (SAMPLES / "programs" / program).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_the_top_line_of_copy_is_the_strided_access(sample):
    top = ks.hotspots(sample("tuning_baseline"), COPY).iloc[0]
    assert top["source"] == "out[row * SIDE + col] = in[row * SIDE + col];"
    assert top["line"] == line_of(top["source"])
    assert top["reason"] == "long_scoreboard"
    assert top["waits_for"] == f"LDG.E at tuning.cu:{top['line']}"
    # The load and the store each touch a sector per element, where one per eight would do.
    assert top["excess_sectors"] == 2 * ELEMENTS * 7 / 8


def test_the_top_line_of_transpose_is_the_conflicting_read(sample):
    top = ks.hotspots(sample("tuning_baseline"), TRANSPOSE).iloc[0]
    assert top["line"] == line_of("= tile[threadIdx.x][threadIdx.y + j]")
    assert top["excess_wavefronts"] == ELEMENTS / 32 * 31
    assert ks.hotspots(sample("tuning_fast"), TRANSPOSE)["excess_wavefronts"].sum() == 0


@pytest.mark.parametrize("by", ["line", "instruction"])
def test_every_sample_is_in_one_row(sample, by):
    profile = sample("tuning_baseline")
    table = ks.hotspots(profile, TRANSPOSE, by=by)
    assert table["samples"].sum() == profile.wide("smsp__pcsamp_sample_count").loc[TRANSPOSE].item()
    assert table["share"].sum() == pytest.approx(1)
    assert table.attrs["missing"] == ""


def test_instructions_match_nvidias_source_page(ncu, sample):
    page = printed(ncu, "tuning_baseline", "--page", "source", "--csv", "--kernel-name", "transpose")
    theirs = pd.read_csv(io.StringIO(page), skiprows=1, thousands=",")
    theirs = theirs[theirs["# Samples"] > 0]
    ours = ks.hotspots(sample("tuning_baseline"), TRANSPOSE, by="instruction").query("samples > 0")
    ours = ours.sort_values("offset")
    assert ours["samples"].tolist() == theirs["# Samples"].tolist()
    assert ours["samples_mio_throttle"].tolist() == theirs["stall_mio"].tolist()
    assert ours["excess_wavefronts"].tolist() == theirs["L1 Wavefronts Shared Excessive"].tolist()
    assert [text.split()[0] for text in ours["sass"]] == [text.split()[0] for text in theirs["Source"]]


def test_one_reason_leads_to_the_lines_that_hold_it(sample):
    profile = sample("tuning_baseline")
    table = ks.hotspots(profile, TRANSPOSE, reason="Long scoreboard")
    assert table["line"].iloc[0] == line_of("= in[(y + j) * SIDE + x]")
    assert set(table["reason"]) == {"long_scoreboard"}
    total = profile.wide("smsp__pcsamp_warps_issue_stalled_long_scoreboard").loc[TRANSPOSE].item()
    assert table["samples"].sum() == total


def test_lines_without_embedded_text_say_how_to_get_it(sample):
    table = ks.hotspots(sample("tuning_baseline_rerun"), COPY)
    assert table["line"].notna().all()
    assert table["source"].isna().all()
    assert "--import-source yes" in table.attrs["missing"]


def test_without_line_information_rows_are_instructions(sample):
    table = ks.hotspots(sample("int8_ab"), 0)
    assert len(table)
    assert table["offset"].is_unique
    assert "-lineinfo" in table.attrs["missing"]


def test_excess_sectors_under_the_names_of_2020(shared):
    profile = ks.load(shared / "public/monte-carlo/profile.ncu-rep")
    messages = profile.findings.query("launch == 0 and rule == 'UncoalescedGlobalAccess'")["message"]
    counts = messages.str.extract(r"expected (\d+) \w+, got (\d+)").astype(int)
    assert ks.hotspots(profile, 0)["excess_sectors"].max() == (counts[1] - counts[0]).max()


def test_reports_without_samples_give_an_empty_table_and_the_flags(sample):
    for profile in (sample("two_processes"), made_up(launch())):
        table = ks.hotspots(profile, 0, reason="barrier")
        assert table.empty
        assert "--section SourceCounters" in table.attrs["missing"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"launch": 99}, "no launch 99"),
        ({"launch": "copy"}, "no launch 'copy'"),
        ({"launch": 1, "reason": "slow"}, "no stall reason"),
        ({"launch": 1, "by": "file"}, "by must be"),
    ],
)
def test_bad_arguments_are_refused(sample, arguments, message):
    with pytest.raises(ks.ReportError, match=message):
        ks.hotspots(sample("tuning_baseline"), **arguments)


def test_a_wait_is_traced_to_the_load_of_its_register():
    found = producers(
        [
            "@!P0 LDG.E.128 R4, desc[UR4][R2.64]",
            "LDS R9, [R0]",
            "FADD R1, R7, R9",
            "MOV R4, RZ",
            "STG.E [R2.64], R4",
            "STG.E [R6.64], R1",
        ]
    )
    assert found == {"long_scoreboard": {2: 0, 5: 0}, "short_scoreboard": {2: 1}}
