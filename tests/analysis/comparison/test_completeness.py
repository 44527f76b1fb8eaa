"""A side that lost launches looks faster than it was, so the gate must refuse it however they were lost."""

import gzip
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from tests.readers.parquet.downgrading import as_version_1
from tests.readers.writing import console, details, raw, timed
from tests.support import SAMPLES, unpacked

FIRST = details(timed("10", kernel="first()"))
LAUNCHES = [timed("5", kernel="second()"), timed("6", kernel="third()")]
SECOND = details(*LAUNCHES)
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
CONNECTED = "==PROF== Connected to process 7 (app)\n"
NO_PERMISSION = f"{CONNECTED}==ERROR== ERR_NVGPUCTRPERM - The user does not have permission\n"
DISCOVERED = "Time (%),Total Time (ns),Instances,Name\n100.0,5000,1,second()\n"


def meta(report, stage="recorded"):
    return json.dumps({"schema_version": 1, "case": "b", "stage": stage, "settings": {}, "report": report})


# The file that must be named, and what stands in place of b.csv.
LOSSES = {
    "emptied": ("b.csv", {"b.csv": ""}),
    "emptied, binary": ("b.ncu-rep", {"b.ncu-rep": ""}),
    "emptied, archive": ("b.zip", {"b.zip": ""}),
    "garbage": ("b.ncu-rep", {"b.ncu-rep": bytes(range(256))}),
    "a shell's complaint": ("b.csv", {"b.csv": "sh: ncu: command not found\n"}),
    "another table in its place": ("b.csv", {"b.csv": "size,seconds\n1,2\n"}),
    "LFS pointer": ("b.ncu-rep", {"b.ncu-rep": LFS_POINTER}),
    "LFS pointers of an export": ("b/launches.parquet", {"b/launches.parquet": LFS_POINTER}),
    "failed capture": ("b.csv", {"b.csv": NO_PERMISSION}),
    "failed capture's log": ("b.log", {"b.log": NO_PERMISSION}),
    "no kernels": ("b.csv", {"b.csv": (SAMPLES / "failed/no_kernels.csv").read_text()}),
    "interrupted": ("b.csv", {"b.csv": CONNECTED}),
    "crashed midway": ("b.csv", {"b.csv": "==ERROR== The application returned an error code (11).\n" + SECOND}),
    "header only": ("b.csv", {"b.csv": SECOND.splitlines()[0]}),
    "cut in a line": ("b.csv", {"b.csv": SECOND[:-9]}),
    "cut, compressed": ("b.csv.gz", {"b.csv.gz": gzip.compress(SECOND.encode())[:-8]}),
    "cut, binary": ("b.ncu-rep", {"b.ncu-rep": unpacked("graph")[:-100]}),
    "cut before a launch": ("b.ncu-rep", {"b.ncu-rep": unpacked("graph")[:100]}),
    "cut archive": ("b.zip", {"b.zip": b"PK\x03\x04 cut"}),
    "damaged row": ("b.csv", {"b.csv": raw(*LAUNCHES).replace(',"8.6","5"', "")}),
    "trace that cannot be exported": ("b.nsys-rep", {"b.nsys-rep": "NVIDIA Tegra Profiler Report"}),
    "only a failed attempt": ("b/.failed", {"b/.failed/program.log": NO_PERMISSION, "b/notes.txt": "try again"}),
    "recording failed after discovery": (
        "b/.failed",
        {"b/.failed/program.log": "", "b/meta.json": meta("k.csv", "discovered"), "b/k.csv": DISCOVERED},
    ),
    "case's report is gone": ("b/profile.ncu-rep", {"b/meta.json": meta("profile.ncu-rep")}),
}
# The first release did not notice these, so its exports cannot tell.
UNKNOWN_TO_VERSION_1 = [
    "emptied, archive",
    "only a failed attempt",
    "recording failed after discovery",
    "case's report is gone",
]
HARMLESS = {
    "README": {"README.md": "# Runs\n", "README": "two runs\n"},
    "program's logs": {"run.log": "step 1\n", "b.txt": "done\n", "empty.out": ""},
    "ncu's logs": {"a.log": f"{CONNECTED}==PROF== Report: a.ncu-rep\n", "b.log": CONNECTED},
    "program's results": {"results.csv": "size,seconds\n1,2\n"},
    "other files in LFS": {"weights.pt": LFS_POINTER},
    "source page": {"source.csv": '"Kernel Name","k"\n"Address","Source","# Samples"\n"0x10","EXIT","3"\n'},
    "old failed attempt": {".failed/program.log": NO_PERMISSION},
    "unusable meta.json": {"meta.json": "{"},
}


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(path):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        for file in path.rglob("*"):
            archive.write(file, file.relative_to(path.parent))
    return path.with_suffix(".zip")


def exported(path):
    return ks.export.parquet(ks.load(path), path.with_name(f"{path.name}-export"))


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def assert_refused(baseline, candidate, side, name):
    result = run("compare", baseline, candidate, "--fail-on-regression", "5%")
    refusal = result.stderr.splitlines()[-1]
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"The {side} is incomplete" in refusal
    assert name in refusal
    assert "Passed" not in result.stderr


@pytest.fixture
def whole(tmp_path):
    return folder(tmp_path / "whole", {"a.csv": FIRST, "b.csv": SECOND})


@pytest.fixture(autouse=True)
def without_nsys(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("loss", LOSSES)
def test_the_gate_refuses_a_loss_on_either_side_and_in_any_wrapping(loss, whole, tmp_path):
    name, files = LOSSES[loss]
    broken = folder(tmp_path / "broken", {"a.csv": FIRST, **files})
    assert_refused(whole, broken, "candidate", name)
    assert_refused(broken, whole, "baseline", name)
    assert_refused(zipped(whole), zipped(broken), "candidate", name)
    assert_refused(whole, exported(broken), "candidate", name)
    if loss not in UNKNOWN_TO_VERSION_1:
        assert_refused(whole, as_version_1(exported(broken)), "candidate", name)


@pytest.mark.parametrize("name", ["b.csv", "b"])
def test_a_dangling_link_is_a_loss(name, whole, tmp_path):
    broken = folder(tmp_path / "broken", {"a.csv": FIRST})
    (broken / name).symlink_to("nowhere")
    assert_refused(whole, broken, "candidate", f"{name}: skipped")
    assert_refused(exported(broken), whole, "baseline", f"{name}: skipped")


@pytest.mark.parametrize("content", ["", "Segmentation fault\n", LFS_POINTER])
def test_a_log_is_a_loss_if_its_namesake_is_a_report(content, tmp_path):
    whole = folder(tmp_path / "whole", {"a.csv": FIRST, "b.txt": console(*LAUNCHES)})
    broken = folder(tmp_path / "broken", {"a.csv": FIRST, "b.txt": content})
    assert_refused(whole, broken, "candidate", "b.txt")
    assert_refused(exported(broken), zipped(whole), "baseline", "b.txt")


def test_a_loss_survives_an_export_that_is_loaded_with_other_files(whole, tmp_path):
    export = exported(folder(tmp_path / "broken", {"a.csv": FIRST, "b.csv": ""}))
    history = folder(tmp_path / "history", {"c.csv": SECOND})
    shutil.move(export, history)
    assert_refused(whole, history, "candidate", "b.csv")


def test_a_damaged_export_among_others_is_a_loss(whole, tmp_path):
    history = folder(tmp_path / "history", {"a.csv": FIRST})
    (ks.export.parquet(ks.load(whole / "b.csv"), history / "b") / "metrics.parquet").write_bytes(b"")
    assert_refused(whole, history, "candidate", "b/metrics.parquet")


def trace(path, *stamps):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE StringIds AS SELECT 1 AS id, 'k' AS value")
        connection.execute("CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, shortName)")
        connection.executemany("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (?, ?, 1)", stamps)
    return path


def test_untimed_records_of_a_trace_are_a_loss(tmp_path):
    good, bad = trace(tmp_path / "good.sqlite", (0, 9), (10, 19)), trace(tmp_path / "bad.sqlite", (0, 0), (10, 19))
    assert_refused(good, bad, "candidate", "bad.sqlite")
    assert_refused(bad, good, "baseline", "bad.sqlite")
    assert ks.compare(good, bad).total["verdict"] == "unknown"


def test_a_trace_that_cannot_be_exported_is_no_loss_beside_its_database(tmp_path):
    trace(folder(tmp_path, {"run.nsys-rep": "NVIDIA Tegra Profiler Report"}) / "run.sqlite", (0, 9))
    assert run("compare", tmp_path, tmp_path, "--fail-on-regression", "5%").exit_code == 0


def test_a_report_without_durations_cannot_pass(whole, tmp_path):
    untimed = SECOND.replace('"Duration","us"', '"Elapsed Cycles","cycle"')
    result = run(
        "compare", whole, folder(tmp_path / "new", {"a.csv": FIRST, "b.csv": untimed}), "--fail-on-regression", "5%"
    )
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize("extra", HARMLESS)
def test_other_files_are_no_loss(extra, whole, tmp_path):
    cluttered = folder(tmp_path / "cluttered", {"a.csv": FIRST, "b.csv": SECOND, **HARMLESS[extra]})
    for candidate in (cluttered, zipped(cluttered), exported(cluttered)):
        result = ks.compare(whole, candidate)
        assert result.regressions().empty
        assert result.warnings.empty


def test_a_recorded_case_beside_an_old_failed_attempt_is_no_loss(whole, tmp_path):
    files = {"a.csv": FIRST, "b/b.csv": SECOND, "b/meta.json": meta("b.csv"), "b/.failed/program.log": NO_PERMISSION}
    result = run("compare", whole, folder(tmp_path / "sweep", files), "--fail-on-regression", "5%")
    assert (result.exit_code, result.stderr.strip()) == (0, "Passed: no regression of more than 5% in the total.")


@pytest.mark.parametrize("output", ["table", "json", "markdown", "csv"])
def test_every_output_tells_of_a_loss(output, whole, tmp_path):
    broken = folder(tmp_path / "broken", {"a.csv": FIRST, "b.csv": ""})
    told = "The candidate is incomplete: b.csv: skipped: the file is empty."
    gated = run("compare", whole, broken, "--format", output, "--fail-on-regression", "5%")
    assert (gated.exit_code, gated.stdout) == (2, "")
    assert told in gated.stderr
    for command in ("compare", "series"):
        result = run(command, whole, broken, "--format", output)
        assert told in (result.stdout if output == "markdown" else result.stderr)
    if output == "json":
        document = json.loads(run("compare", whole, broken, "--format", "json").stdout)
        caveat = "the candidate lost launches"
        assert document["warnings"] == [{"kind": "incomplete", "pair": None, "message": told, "caveat": caveat}]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (["a.csv", "b.csv"], ["a.csv"], ["Only the baseline has b.csv"]),
        (["a.csv"], ["a.csv", "b.csv"], ["Only the candidate has b.csv"]),
        (["x/run.csv", "y/run.csv"], ["x/run.csv"], ["Only the baseline has y/run.csv"]),
        (["n0.5.csv", "n0.25.csv"], ["n0.5.txt"], ["Only the baseline has n0.25.csv"]),
        (["a.csv", "b.csv"], ["a.csv", "c.csv"], ["Only the baseline has b.csv", "Only the candidate has c.csv"]),
        (["a.csv", "b.csv"], ["c.csv"], ["The baseline has more reports than the candidate"]),
        (["a.csv", "b.csv"], ["c.csv", "d.csv"], []),
        (["a.csv", "b.csv"], ["new/a.txt", "new/b.txt"], []),
        (["old.csv"], ["new.csv"], []),
    ],
)
def test_a_report_that_one_side_lacks_is_named(old, new, told, tmp_path):
    sides = [
        folder(tmp_path / side, {name: details(timed("5", process=100 + at)) for at, name in enumerate(names)})
        for side, names in (("old", old), ("new", new))
    ]
    for wrap in (lambda side: side, zipped):
        messages = ks.compare(*map(wrap, sides)).warnings.query("kind == 'reports'")["message"]
        assert [
            message.partition(",")[0].replace("old.zip/old/", "").replace("new.zip/new/", "") for message in messages
        ] == told
