"""Section files, and exports beside their report."""

import shutil
import subprocess

import kernelscope as ks
from kernelscope.linking.ncu_files import NcuFile
from tests.support import SAMPLES, sample_path

HEADER = '"ID","Process ID","Process Name","Host Name","Kernel Name","Context","Stream","Section Name","Metric Name","Metric Unit","Metric Value"\n'  # noqa: E501
SM, OCCUPANCY = "sm__throughput.avg.pct_of_peak_sustained_elapsed", "sm__warps_active.avg.pct_of_peak_sustained_active"


def write(path, process, metric, unit, *values):
    """A details page with one launch of `step` per value."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [
        f'"{launch}","{process}","app","h","step(float *)","1","7","Command line profiler metrics","{metric}","{unit}","{value}"\n'  # noqa: E501
        for launch, value in enumerate(values)
    ]
    path.write_text(HEADER + "".join(rows))


def timed(path, process, *microseconds):
    write(path, process, "gpu__time_duration.sum", "us", *microseconds)


def test_one_csv_per_section_is_one_launch():
    profile = ks.load(SAMPLES / "six_sections")
    assert profile.launches["report"].tolist() == ["speed_of_light.csv"]
    assert profile.wide([SM, OCCUPANCY, "gpu__time_duration.sum"]).notna().all(axis=None)
    assert profile.reports["merged_into"].notna().sum() == 5
    assert profile.warnings.query("message.str.contains('duration')").empty


def test_sections_merge_by_launch_and_kernel_folders_stay_apart(tmp_path):
    for folder, time in {"kernel_2": 1, "kernel_10": 3}.items():
        timed(tmp_path / folder / "ncu.section_SpeedOfLight.csv", 10, time, time + 1)
        timed(tmp_path / folder / "ncu.details.csv", 11, time, time + 1)
        write(tmp_path / folder / "ncu.section_Occupancy.csv", 12, OCCUPANCY, "%", 10 * time, 10 * time + 10)
    profile = ks.load(tmp_path)
    assert profile.launches["duration_ns"].tolist() == [1000, 2000, 3000, 4000]
    assert profile.wide(OCCUPANCY)[OCCUPANCY].tolist() == [10, 20, 30, 40]


def test_two_runs_of_one_program_stay_two(tmp_path):
    timed(tmp_path / "first.csv", 10, 5.0)
    timed(tmp_path / "second.csv", 10, 5.1)
    timed(tmp_path / "third.csv", 11, 5.0)
    assert ks.load(tmp_path).launches["duration_ns"].tolist() == [5000, 5100, 5000]


def test_a_copy_among_many_runs_is_found_without_comparing_every_pair(tmp_path, monkeypatch):
    for run in range(20):
        timed(tmp_path / f"run{run}.csv", 10 + run, 5.0)
    shutil.copy(tmp_path / "run7.csv", tmp_path / "saved.csv")
    compared, has_launches_of = [], NcuFile.has_launches_of
    monkeypatch.setattr(NcuFile, "has_launches_of", lambda *pair: compared.append(pair) or has_launches_of(*pair))
    assert len(ks.load(tmp_path).launches) == 20
    assert len(compared) < 20


def test_exports_beside_their_report_are_not_counted_again(tmp_path, ncu):
    report = shutil.copy(sample_path("nvtx_awkward"), tmp_path)
    (tmp_path / "exports").mkdir()
    for name, flags in {"details.csv": ["--csv"], "exports/raw.csv": ["--csv", "--page", "raw"], "log.txt": []}.items():
        (tmp_path / name).write_bytes(
            subprocess.run([ncu, "-i", report, *flags], capture_output=True, check=True).stdout
        )
    profile = ks.load(tmp_path)
    assert profile.launches["report"].tolist() == ["nvtx_awkward.ncu-repz"] * 15
    assert profile.warnings["message"].str.contains("not counted again").sum() == 3
    named = ks.load([report, tmp_path / "details.csv"])
    assert len(named.launches) == 30
    assert named.warnings["message"].str.contains("count them twice").any()


def test_real_kernel_folders_and_twins(shared):
    assert len(ks.load(shared / "public/llm-perf-opt").launches) == 2
    assert len(ks.load(shared / "public/accelsim/algo64").launches) == 1
    assert ks.load(shared / "public/accelsim/algo23").warnings["message"].str.contains("timed by").any()
