"""ncu's CSV pages and the desktop tool's exports."""

import math

import pytest

import kernelscope as ks
from tests.readers.writing import (
    BY_NAME,
    CYCLES,
    DRAM_BYTES,
    DURATION,
    IDENTITY,
    METRIC,
    RULE,
    SM,
    SPEED_OF_LIGHT,
    Launch,
    cells,
    details,
    details_rows,
    durations,
    quoted,
    raw,
    raw_rows,
    read,
    timed,
    values,
    warned,
)

SUMMARY = ["Process ID", "Process Name", "Host Name", "Kernel Name", "Block Size", "Grid Size", "Device", "CC"]
SUMMARY += ["Invocations", "Section Name", "Metric Name", "Metric Unit", "Minimum", "Maximum", "Average"]
ATTRIBUTES = "PL_Type:PL_Value:CLR_Type:Color:Msg_Type:Msg"
PLAIN = ":none" * 6


def test_a_launch_has_its_identity_and_its_unit_can_change_by_row():
    profile = read("==PROF== Connected to process 410\nsum: 3, 4\n" + details(timed("997.63"), timed("1.42", "ms")))
    assert durations(profile) == [997_630, 1_420_000]
    identity = cells(profile.launches, "kernel", "grid", "block", "stream", "process", "device", "compute_capability")
    assert identity[0] == ["scale(float *, int)", "(64, 2, 1)", "(128, 1, 1)", 7, 410, 0, "8.6"]
    assert cells(profile.reports, "format", "tool") == [["ncu-csv", "ncu"]]
    assert not warned(profile)


@pytest.mark.parametrize("title", ["Kernel Name", "Name"])
def test_the_twelve_columns_and_labels_of_2020(title):
    head = [0, 9, "app", "box", "scale", "2020-Oct-30 17:41:27", 1, 7, "GPU Speed Of Light"]
    profile = read(
        quoted(
            [
                ["ID", "Process ID", "Process Name", "Host Name", title, "Kernel Time", "Context", "Stream", *METRIC],
                [*head, "SM Frequency", "cycle/nsecond", "1.25"],
                [*head, "Duration", "usecond", "12.5"],
                [*head, "SM [%]", "%", "20.5"],
                [*head, "SOL FB", "%", "80.5"],
            ]
        )
    )
    assert values(profile) == {
        "gpc__cycles_elapsed.avg.per_second": 1.25e9,
        DURATION: 12_500,
        SM: 20.5,
        "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed": 80.5,
    }


def test_a_label_is_resolved_by_section_and_unit_and_an_unknown_one_stays():
    rows = [
        (SPEED_OF_LIGHT, "Memory Throughput", "%", "88.25"),
        ("Memory Workload Analysis", "Memory Throughput", "Gbyte/second", "537.5"),
        ("My Section", "Duration", "cycle", "3"),
        (BY_NAME, DURATION, "us", "10"),
    ]
    assert values(read(details(timed("10", "us", *rows)))) == {
        DURATION: 10_000,
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": 88.25,
        "dram__bytes.sum.per_second": 537.5e9,
        "My Section/Duration": 3,
    }


def test_body_items_tell_repeated_labels_apart():
    head = [*Launch().cells(0), "GPU Speed Of Light Roofline Chart"]
    rows = [
        [*IDENTITY, METRIC[0], "Body Item Label", *METRIC[1:]],
        [*head, "Single Precision Roofline", "SM Frequency", "Ghz", "1.5"],
        [*head, "Single Precision Achieved Value", "SM Frequency", "Ghz", "1.25"],
    ]
    assert values(read(quoted(rows))) == {
        "sm__cycles_elapsed.avg.per_second": 1.5e9,
        "smsp__cycles_elapsed.avg.per_second": 1.25e9,
    }


@pytest.mark.parametrize("count", [1, 300])
def test_ragged_rows_and_rules_that_span_lines(count):
    text = quoted([IDENTITY + METRIC + RULE])
    for number in range(count):
        head = Launch().cells(number)
        text += quoted([[*head, SPEED_OF_LIGHT, "Duration", "ns", number + 1]]).replace("\n", ",\n")
        text += quoted([[*head, "SpeedOfLight", "", "", "", "Bound", "OPT", 'Two\n"lines", here', "global", "12.5"]])
    profile = read(text)
    assert durations(profile) == list(range(1, count + 1))
    assert cells(profile.findings, "launch", "rule", "severity", "message", "estimated_speedup") == [
        [number, "Bound", "optimization", 'Two\n"lines", here', 12.5] for number in range(count)
    ]
    assert not warned(profile)


def test_missing_values_are_absent_words_are_text_and_instances_give_their_total():
    rows = [
        (BY_NAME, DRAM_BYTES, "byte", "n/a"),
        (BY_NAME, SM, "%", "no data"),
        (BY_NAME, "launch__func_cache_config", "", "CachePreferNone"),
        (BY_NAME, "inst_executed", "inst", "30 (10; 20)"),
        (BY_NAME, "sass__inst_executed_per_opcode", "", "1,030 (IMAD: 1,000; EXIT: 30)"),
    ]
    profile = read(details(timed("2.50", "us", *rows)))
    assert values(profile) == {DURATION: 2500, "inst_executed": 30, "sass__inst_executed_per_opcode": 1030}
    assert profile.metrics["text"].dropna().tolist() == ["CachePreferNone"]


def test_a_failed_launch_stays_listed_without_a_time():
    profile = read("==ERROR== LaunchFailed\n" + details(timed("5.12"), timed("nan")))
    assert profile.launches["failed"].tolist() == [False, True]
    assert ks.summary(profile)["duration_ns"].sum() == 5120
    assert "LaunchFailed" in warned(profile)


def test_the_zeros_that_the_raw_page_prints_for_a_failed_launch_are_missing():
    def launch(time, size):
        return Launch([("", DURATION, "ns", time), ("", DRAM_BYTES, "byte", size), ("", "launch__stack_size", "", "0")])

    profile = read(raw(launch("700", "0"), launch("0", "0")))
    assert profile.launches["failed"].tolist() == [False, True]
    assert values(profile, 0) == {DURATION: 700, DRAM_BYTES: 0, "launch__stack_size": 0}
    assert values(profile, 1) == {"launch__stack_size": 0}


RAW = Launch([("", DURATION, "ms", "0.105216"), ("", DRAM_BYTES, "Gbyte", "1.5"), ("", CYCLES, "cycle", "25.000000")])


@pytest.mark.parametrize("blank_rows", [0, 1])
def test_the_raw_page_takes_its_scale_from_the_row_of_units(blank_rows):
    header, *rows = raw_rows(RAW)
    profile = read(quoted([header, *[["", "-", *[""] * 10, "-", ""]] * blank_rows, *rows]))
    assert values(profile) == {DURATION: 105_216, DRAM_BYTES: 1.5e9, CYCLES: 25}


def test_a_duration_without_a_unit_of_time_is_left_out():
    profile = read(raw(Launch([("", "gpu__time_duration.avg", "", "16.5"), ("", CYCLES, "cycle", "9")])))
    assert math.isnan(durations(profile)[0])
    assert "no unit of time" in warned(profile)


@pytest.mark.parametrize("header_again", [True, False])
@pytest.mark.parametrize("process", [410, 411])
def test_appended_runs_stay_apart_even_with_one_process_id(process, header_again):
    first, second = (
        details(timed(time, "us", (BY_NAME, SM, "%", "5"), process=pid)) for time, pid in (("1", 410), ("2", process))
    )
    assert durations(read(first + (second if header_again else second.partition("\n")[2]))) == [1000, 2000]


def test_two_pages_of_one_run_are_one_launch():
    profile = read(details(timed("105.22", "us", (SPEED_OF_LIGHT, "SM [%]", "%", "5"))) + raw(RAW))
    assert values(profile) == {DURATION: 105_220, SM: 5, DRAM_BYTES: 1.5e9, CYCLES: 25}


def test_rows_sorted_by_metric_find_their_launch():
    header, *rows = details_rows(*(timed(time, "us", (BY_NAME, SM, "%", 10 * time)) for time in (1, 2)))
    profile = read(quoted([header, *sorted(rows, key=lambda row: row[-3])]))
    assert [values(profile, launch) for launch in (0, 1)] == [{DURATION: 1000, SM: 10}, {DURATION: 2000, SM: 20}]


def summary_head(section, kernel="scale(float *)", invocations=4):
    return [410, "app", "box", kernel, "(128, 1, 1)", "(64, 1, 1)", 0, "8.6", invocations, section]


def test_a_summary_row_stands_for_its_invocations():
    rows = [[*summary_head(SPEED_OF_LIGHT), "Duration", "us", "1.00", "4.00", "2.50"]]
    rows += [[*summary_head(SPEED_OF_LIGHT, "other()", "1,200"), "Duration", "ms", "1.00", "1.00", "1.00"]]
    profile = read(quoted([SUMMARY, [""] * len(SUMMARY), *rows]))
    assert cells(profile.launches, "invocations", "duration_ns") == [[4, 10_000], [1200, 1.2e9]]
    assert values(profile) == {DURATION: 2500}


@pytest.mark.parametrize("absent", [[0], [1], [2], [0, 0], [0, 0, 0], [2, 2, 2], [0, 1, 2]])
def test_a_summary_in_which_metrics_without_data_shift_the_cells(absent):
    head, stream = summary_head("Memory Workload Analysis"), []
    for position, metric in enumerate([["Mem Busy", "%", 1, 3, 2], ["L2 Hit Rate", "%", 7, 9, 8], None]):
        stream += head * absent.count(position) + (head + metric if metric else [])
    text = quoted(stream[at : at + len(SUMMARY)] for at in range(0, len(stream), len(SUMMARY)))
    if len(stream) % len(SUMMARY):
        text = text[:-1] + ",\n"
    profile = read(quoted([SUMMARY]) + text + quoted([[*summary_head(SPEED_OF_LIGHT), "Duration", "us", 5, 5, 5]]))
    assert durations(profile) == [20_000]
    assert sorted(values(profile).values()) == [2, 8, 5000]
    assert not warned(profile)


@pytest.mark.parametrize("copies", [1, 100])
def test_nvtx_cells_with_colons_domains_and_unescaped_quotes(copies):
    titles = [f"thread Domain:Push/Pop_Range:{ATTRIBUTES}", f"Id:Domain:Start/Stop_Range:{ATTRIBUTES}"]
    stacks = [
        (f'9  ""<default domain>:step{PLAIN}""  ""<default domain>:aten::mm, seq = 7{PLAIN}"" ', ""),
        ('9  ""NCCL:a:b:Int64:42:RGB:0xff00ff00:REGISTERED:a:b"" ', f'""3:<default domain>:request{PLAIN}"" '),
        (f'9  ""<default domain>:say "hi", x/y{PLAIN}"" ', ""),
        ("", ""),
    ] * copies
    text = quoted([[*IDENTITY[:4], *titles, "Kernel Name", *METRIC]])
    for number, (pushed, started) in enumerate(stacks):
        text += f'"{number}","9","app","box","{pushed}","{started}","k()","{BY_NAME}","{DURATION}","ns","5"\n'
    profile = read(text)
    assert durations(profile) == [5] * len(stacks)
    assert cells(profile.nvtx, "launch", "domain", "kind", "depth", "range_name")[:5] == [
        [0, "<default domain>", "push_pop", 0, "step"],
        [0, "<default domain>", "push_pop", 1, "aten::mm, seq = 7"],
        [1, "NCCL", "push_pop", 0, "a:b"],
        [1, "<default domain>", "start_end", 0, "request"],
        [2, "<default domain>", "push_pop", 0, 'say "hi", x/y'],
    ]
    assert len(profile.nvtx) == 5 * copies


@pytest.mark.parametrize(
    ("printed", "region", "kernel"),
    [("a/b/scale(int)", "a/b", "scale(int)"), ("void k<4/2>(int)", "", "void k<4/2>(int)")],
)
def test_a_kernel_renamed_by_its_range(printed, region, kernel):
    assert cells(read(details(timed("1", kernel=printed))).launches, "region", "kernel") == [[region, kernel]]


def test_the_desktop_tools_summary_mixes_decimal_marks():
    profile = read(
        "\ufeffID,Estimated Speedup [%],Function Name,Demangled Name,Duration [us],Compute Throughput [%],Grid Size\n"
        '0,12.50,blur,blur(floa..,"50,46","47,25","   80,   45,    1"\n'
        '1,0.00,edge,edge(floa..,"1.234,50","9,50","    9,    1,    1"\n'
    )
    assert cells(profile.launches, "kernel", "duration_ns", "grid") == [
        ["blur", 50_460, "(80, 45, 1)"],
        ["edge", 1_234_500, "(9, 1, 1)"],
    ]
    assert values(profile) == {"Estimated Speedup": 12.5, DURATION: 50_460, SM: 47.25}


def test_the_desktop_tools_transposed_raw_page():
    profile = read(
        "\ufeffID,0,1\nFunction Name,blur,edge\nDemangled Name,blur(fl..,edge(fl..\n"
        'Original Demangled Name,"blur(float *, int)",edge(float *)\n'
        "Process,[32] D:\\a b\\app.exe,[32] D:\\a b\\app.exe\n"
        f'{DURATION} [ms],3.66,0.50\n{CYCLES} [cycle],"68,38,625","4,096 {{2066}}"\n'
        f'{SM} [%],{{2040}},7.25\nbreakdown:{SM},"a__b.avg,c__d.avg",x__y.avg\n'
    )
    assert cells(profile.launches, "kernel", "process_name") == [
        ["blur(float *, int)", "app.exe"],
        ["edge(float *)", "app.exe"],
    ]
    assert values(profile, 0) == {DURATION: 3_660_000, CYCLES: 6_838_625}
    assert values(profile, 1) == {DURATION: 500_000, CYCLES: 4096, SM: 7.25}


def test_a_cut_off_file_keeps_its_whole_rows_and_no_shortened_number():
    profile = read(details(timed("12.25"), timed("345.75"))[:-5])
    assert durations(profile) == [12_250]
    assert "cut off" in warned(profile)


def test_a_damaged_row_and_a_row_of_totals_are_named():
    header, first, second, third = details(timed("1"), timed("2"), timed("3")).splitlines(keepends=True)
    profile = read(header + first + second[:70] + "\n" + third + "Total" + "," * 14 + "6\n")
    assert durations(profile) == [1000, 3000]
    assert "1 damaged row" in warned(profile)
    assert "1 stray row, starting with 'Total" in warned(profile)
