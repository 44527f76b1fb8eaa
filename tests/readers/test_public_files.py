"""Other people's files, checked against a plain reading of each that shares no code with ours."""

import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

import kernelscope as ks
from tests.readers.writing import cells, read, values

TIMES = {"ns": 1, "nsecond": 1, "us": 1e3, "usecond": 1e3, "ms": 1e6, "msecond": 1e6}
REFUSED = {
    "deepcam/fp16-batch2-fw-amp.csv": "no row of units",
    "hypertensor/baseline.csv": "No kernels were profiled",
    "lbm-excel/lbm_OMP_4_Ranks_1.csv": "no Metric Unit column",
}


def text_of(path):
    data = path.read_bytes()
    return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")


def rows_from(path, title):
    lines = text_of(path).splitlines()
    return list(csv.DictReader(lines[next(at for at, line in enumerate(lines) if title in line) :]))


def in_base_units(value, unit):
    above, _, below = unit.partition("/")
    factor = TIMES.get(above) or {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}.get(above[:1], 1)
    return value * factor * (1e9 / TIMES[below] if below in TIMES else 1e3 if unit == "%/Kbyte" else 1)


def assert_same_numbers(profile, printed, *, decimal="."):
    """`printed` holds (launch, value, unit). A launch can print a metric twice, so values are compared as sets."""
    expected = set()
    for launch, value, unit in printed:
        plain = value.replace(" ", "").replace(",", "" if decimal == "." else ".")
        if re.fullmatch(r"-?\d+(\.\d+)?", plain):
            expected.add((launch, f"{in_base_units(float(plain), unit):.10g}"))
    assert expected
    assert {
        (launch, f"{value:.10g}") for launch, value in cells(profile.metrics.dropna(subset="value"), "launch", "value")
    } == expected


def test_the_small_cases(shared):
    for name, expected in json.loads((shared / "cases/expected.json").read_text()).items():
        if "error" in expected:
            with pytest.raises(ks.ReportError, match=expected["error"]):
                ks.load(shared / "cases" / name)
            continue
        profile = ks.load(shared / "cases" / name)
        launches = profile.launches
        np.testing.assert_allclose(launches["duration_ns"], np.array(expected["duration_ns"], float), err_msg=name)
        for launch, numbers in enumerate(expected.get("values", [])):
            assert {metric: values(profile, launch).get(metric) for metric in numbers} == pytest.approx(numbers), name
        for launch, ranges in enumerate(expected.get("ranges", [])):
            assert profile.nvtx.loc[profile.nvtx["launch"] == launch, "range_name"].tolist() == ranges
        if "bound" in expected:
            assert ks.bottlenecks(profile)["bound"].tolist() == expected["bound"], name
        if "distinct_names" in expected:
            assert launches["short_name"].nunique() == expected["distinct_names"]
        if "warns" in expected:
            assert profile.warnings.empty != expected["warns"]


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name, shared):
    with pytest.raises(ks.ReportError, match=f"{name}: .*{REFUSED[name]}"):
        ks.load(shared / "public" / name)


def test_details_pages(shared):
    paths = [path for path in sorted(shared.glob("public/**/*.csv")) if '"Metric Value"' in text_of(path)]
    assert len(paths) >= 14
    for path in paths:
        rows = rows_from(path, '"Metric Value"')
        profile = ks.load(path)
        ids = list(dict.fromkeys(row["ID"] for row in rows))
        assert_same_numbers(profile, [(ids.index(row["ID"]), row["Metric Value"], row["Metric Unit"]) for row in rows])
        assert len(profile.findings) == sum(bool(row.get("Rule Name")) for row in rows), path


def test_a_summary_from_powershell(shared):
    path = shared / "public/hypertensor/baseline_raw.txt"
    rows = [row for row in rows_from(path, '"Invocations"') if row["Average"]]
    keys = [(row["Kernel Name"], row["Grid Size"], int(row["Invocations"])) for row in rows]
    groups, profile = list(dict.fromkeys(keys)), ks.load(path)
    assert list(map(tuple, cells(profile.launches, "kernel", "grid", "invocations"))) == groups
    printed = [(groups.index(key), row["Average"], row["Metric Unit"]) for key, row in zip(keys, rows, strict=True)]
    assert_same_numbers(profile, printed)


@pytest.mark.parametrize("folder", ["algo23", "algo64"])
@pytest.mark.parametrize(("page", "tolerance"), [("details.csv", 0.00501), ("raw.csv", 1e-6)])
def test_exports_agree_with_their_report(folder, page, tolerance, shared):
    printed, report = (
        values(ks.load(shared / "public/accelsim" / folder / name)) for name in (page, "profile.ncu-rep")
    )
    assert len(printed) >= 45
    assert printed == pytest.approx({name: report[name] for name in printed}, rel=tolerance, abs=0.00501)


@pytest.mark.parametrize(
    ("name", "decimal"),
    [
        ("hpc2n/gemm.txt", ","),
        ("esmm/summary1024.txt", "."),
        ("cs599k/silu-pytorch-ncu-report.txt", "."),
        ("nsightful/copy_blocked.txt", "."),
    ],
)
def test_console_text(name, decimal, shared):
    path = shared / "public" / name
    printed, launch, spans = [], -1, None
    for line in text_of(path).splitlines():
        launch += bool(re.search(r", (Context|Invocations) \d", line))
        if re.fullmatch(r"( +-+){3,}", line.rstrip()):
            spans = [slice(*dashes.span()) for dashes in re.finditer("-+", line)]
        elif not line.strip() or "Section:" in line:
            spans = None
        elif spans and len(line.rstrip()) == spans[-1].stop:
            printed.append((max(launch, 0), line[spans[-1]], line[spans[1]].strip()))
    assert_same_numbers(ks.load(path), printed, decimal=decimal)


def test_the_desktop_tools_exports(shared):
    path = shared / "public/acs-gui/stat1.csv"
    rows = rows_from(path, "ID")
    expected = [1000 * float(row["Duration [us]"].replace(".", "").replace(",", ".")) for row in rows]
    np.testing.assert_allclose(ks.load(path).launches["duration_ns"], expected)
    path = shared / "public/matmul-gui/Naive_Profiling_Raw_dump.csv"
    numbers, checked = values(ks.load(path)), 0
    for title, cell in csv.reader(text_of(path).splitlines()):
        name, _, unit = title.removesuffix("]").partition(" [")
        if "__" in name and (number := re.fullmatch(r"([\d,]+(?:\.\d+)?)(?: \{\d+\})?", cell)):
            assert numbers[name] == pytest.approx(in_base_units(float(number[1].replace(",", "")), unit)), name
            checked += 1
    assert checked > 1500


@pytest.mark.parametrize(
    ("name", "time", "scale", "count"),
    [
        ("kiln/post210_kern.csv", "Total Time (ns)", 1, "Instances"),
        ("kiln/post534_decode_nvtx_kern_sum.csv", "Total Time (ns)", 1, "Kern Inst"),
        ("accelsim/algo23/cuda_gpu_trace.csv", "Duration (ns)", 1, None),
        ("nvprof-torch/GPUTrace_l5_bs1000_29.csv", "Duration", 1e6, None),
        ("nvprof-cfd/unified-memory-profiling.csv", "Time", 1e6, "Calls"),
    ],
)
def test_timings(name, time, scale, count, shared):
    profile = ks.load(shared / "public" / name)
    rows = [row for row in rows_from(shared / "public" / name, time) if row.get("Type") in (None, "GPU activities")]
    named = [(row.get("Name", row.get("Kernel Name")), row) for row in rows]
    for table, copies in ((profile.launches, False), (profile.transfers, True)):
        own = [row for kernel, row in named if kernel and kernel.startswith("[CUDA") == copies]
        assert table["duration_ns"].tolist() == pytest.approx([float(row[time]) * scale for row in own])
        assert table["invocations"].tolist() == [int(row.get(count, 1)) for row in own]


def test_nvprof_metrics(shared):
    path = shared / "public/nvprof-torch/l3.csv"
    profile, rows = ks.load(path), rows_from(path, "Metric Name")
    assert len(profile.metrics) == len(rows)
    for old, (new, scale) in {
        "flop_count_sp": ("flop_count_sp", 1),
        "achieved_occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 100),
    }.items():
        expected = [float(row["Avg"]) * scale for row in rows if row["Metric Name"] == old]
        assert profile.wide()[new].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "flags",
    [
        "--report cuda_gpu_trace:nvtx-name --format csv --timeunit usec",
        "--report cuda_gpu_kern_gb_sum,cuda_gpu_mem_time_sum --format column",
        "--report cuda_api_gpu_sum --format table",
    ],
)
def test_what_nsys_prints_agrees_with_its_database(flags, shared, nsys, tmp_path):
    database = shutil.copyfile(shared / "public/nsightful/power_iteration__baseline.sqlite", tmp_path / "run.sqlite")
    printed = subprocess.run([nsys, "stats", *flags.split(), database], capture_output=True, check=True, timeout=120)
    ours, theirs = read(printed.stdout), ks.load(database)
    for table in ("launches", "transfers"):
        totals = [getattr(profile, table)[["invocations", "duration_ns"]].sum().tolist() for profile in (ours, theirs)]
        assert totals[0] == pytest.approx(totals[1], rel=1e-9)
