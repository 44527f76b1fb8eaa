"""Nsight Systems databases: small ones built here, and a real one checked against plain SQL."""

import sqlite3
import sys
from contextlib import closing

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model.profile import full_table
from kernelscope.model.schema import LAUNCHES
from tests.readers.writing import cells

PROCESS = 41 << 24
MAIN, OTHER = PROCESS + 1, PROCESS + 2
TRACE = f"""
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES (1, 'void gemm<(int)4>(float *)'), (2, 'gemm'), (3, 'inner');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, correlationId, globalPid, demangledName, shortName,
    gridX, gridY, gridZ, blockX, blockY, blockZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
    (900, 930, 2, {PROCESS}, 1, 2, 8, 2, 1, 64, 1, 1), (800, 810, 1, {PROCESS}, 1, 2, 8, 2, 1, 64, 1, 1),
    (950, 955, 3, {PROCESS}, 1, 2, 8, 2, 1, 64, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, globalTid, correlationId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (25, {MAIN}, 1), (45, {MAIN}, 2), (26, {OTHER}, 3);
CREATE TABLE NVTX_EVENTS (start, end, eventType, globalTid, text, textId, domainId);
INSERT INTO NVTX_EVENTS VALUES
    (10, 50, 59, {MAIN}, 'outer', NULL, 0), (20, 30, 59, {MAIN}, NULL, 3, 0), (22, NULL, 34, {MAIN}, 'mark', NULL, 0),
    (0, NULL, 75, {MAIN}, 'lib', NULL, 1), (24, 28, 60, {MAIN}, 'request', NULL, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, bytes, copyKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (0, 1000, 4000, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, bytes);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (2000, 2100, 50);
"""


def database(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def test_ranges_are_those_open_at_the_launch_call(tmp_path):
    profile = ks.load(database(tmp_path / "trace", TRACE))
    launches = profile.launches
    assert launches["duration_ns"].tolist() == [10, 30, 5]
    assert launches["region"].tolist() == ["outer/inner", "outer", "request"]
    assert (launches["grid"][0], launches["process"][0], profile.wide()["launch__grid_size"][0]) == (
        "(8, 2, 1)",
        41,
        16,
    )
    assert profile.nvtx.query("domain == 'lib'")["launch"].tolist() == [0, 2]
    assert profile.transfers[["direction", "bytes", "bytes_per_s"]].to_numpy().tolist() == [
        ["host_to_device", 4000, 4e9],
        ["memset", 50, 5e8],
    ]


def test_a_real_trace_agrees_with_sql(shared):
    path = shared / "public/nsightful/power_iteration__baseline.sqlite"
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        total = connection.execute("SELECT count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL").fetchone()
        in_loop = connection.execute(
            """SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN CUPTI_ACTIVITY_KIND_RUNTIME r USING (correlationId)
            JOIN (SELECT start, end FROM NVTX_EVENTS JOIN StringIds ON id = textId WHERE value = 'Loop') n
            ON r.start BETWEEN n.start AND n.end"""
        ).fetchone()[0]
    profile = ks.load(path)
    assert (len(profile.launches), profile.launches["duration_ns"].sum()) == total
    assert len(profile.select(nvtx="Loop").launches) == in_loop > 0


def test_other_and_damaged_databases_are_refused(tmp_path):
    with pytest.raises(ks.ReportError, match="not an export of Nsight Systems"):
        ks.load(database(tmp_path / "other", "CREATE TABLE t (a)"))
    with pytest.raises(ks.ReportError, match="no GPU work"):
        ks.load(database(tmp_path / "cpu", "CREATE TABLE StringIds (id, value)"))
    (tmp_path / "cut").write_bytes(database(tmp_path / "trace", TRACE).read_bytes()[:5000])
    with pytest.raises(ks.ReportError, match="damaged or cut-off"):
        ks.load(tmp_path / "cut")


def test_ranges_that_are_never_popped_hit_the_nesting_limit(tmp_path):
    pushes = f"INSERT INTO NVTX_EVENTS VALUES (1, NULL, 59, {MAIN}, 'leak', NULL, 0);" * 300
    with pytest.raises(ks.ReportError, match="nested more than 256"):
        ks.load(database(tmp_path / "trace", f"{TRACE} BEGIN; {pushes} COMMIT;"))


def test_an_nsys_rep_goes_through_nsys_or_prints_the_command(tmp_path, monkeypatch):
    report = tmp_path / "my run.nsys-rep"
    report.write_bytes(b"NVIDIA Tegra Profiler Report")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ks.ReportError, match=r"nsys export --type sqlite '.*my run\.nsys-rep'"):
        ks.load(report)
    trace = str(database(tmp_path / "trace", TRACE))
    stand_in = tmp_path / "nsys"
    stand_in.write_text(f"#!{sys.executable}\nimport shutil, sys\nshutil.copy({trace!r}, sys.argv[-2])")
    stand_in.chmod(0o755)
    assert ks.load(report).launches["duration_ns"].tolist() == [10, 30, 5]


def test_start_times_are_exact_and_zero_stamps_are_untimed(tmp_path):
    late = 1_790_000_000_123_456_789
    changes = f"""
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = 0, end = 0 WHERE correlationId = 1;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = {late}, end = {late + 5} WHERE correlationId = 3;
        ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD deviceId DEFAULT 2;
        ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD streamId DEFAULT 7;
    """
    profile = ks.load(database(tmp_path / "trace", TRACE + changes))
    for read in (profile, ks.load(ks.export.parquet(profile, tmp_path / "out"))):
        launches = full_table(read, LAUNCHES)
        assert launches["start_ns"].tolist() == [pd.NA, 900, late]
        assert launches["duration_ns"].fillna(-1).tolist() == [-1, 30, 5]
        assert launches["correlation"].tolist() == [1, 2, 3]
        assert cells(read.transfers, "start_ns", "device", "stream") == [[0, 2, 7], [2000, pd.NA, pd.NA]]
    assert profile.warnings["code"].tolist() == ["untimed_records"]
    assert not profile.launches["failed"].any()
