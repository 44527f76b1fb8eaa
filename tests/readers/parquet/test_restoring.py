import json
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import kernelscope as ks
from kernelscope.model import problems, schema
from kernelscope.model.assemble import Report, assemble
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import full_table
from kernelscope.readers.parquet.layout import is_export
from tests.readers.parquet.downgrading import as_version_1
from tests.readers.writing import cells, details, read, timed
from tests.support import sample_path

# Written by the first release from made-up launches. Never write it again: every later release must open it as it is.
VERSION_1 = Path(__file__).parent / "export_v1"


@pytest.fixture
def export(tmp_path):
    return Path(shutil.copytree(VERSION_1, tmp_path / "export"))


def restamp(path, **changes):
    table = pq.read_table(path)
    stamp = {**json.loads(table.schema.metadata[b"kernelscope"]), **changes}
    pq.write_table(table.replace_schema_metadata({**table.schema.metadata, b"kernelscope": json.dumps(stamp)}), path)


def test_a_version_1_export_opens():
    profile = ks.load(VERSION_1)
    assert profile.launches[["launch", "short_name", "region", "duration_ns"]].to_numpy().tolist() == [
        [1, "scale<float>", "step", 1000],
        [2, "scale<double>", "step/a/b", 3000],
    ]
    assert profile.wide().loc[2].tolist() == [3000, "CachePreferNone"]
    assert profile.reports.loc[0, ["device", "size", "note"]].tolist() == ["Made-up GPU", 4096, [1, "two"]]
    assert profile.select(nvtx=("step", "a/b")).findings["message"].tolist() == ["Use floats."]
    assert profile.catalog["label"][0] == "Duration"
    assert profile.transfers["bytes_per_s"].tolist() == [2e9]
    assert profile.warnings["message"].tolist() == ["made up for a test"]
    assert ks.summary(profile)["share"].tolist() == [0.75, 0.25]


def test_one_of_its_files_stands_for_the_export():
    assert ks.load(VERSION_1 / "launches.parquet").launches["launch"].tolist() == [1, 2]


def test_an_export_joins_other_reports_with_fresh_ids(sample):
    joined = ks.load([VERSION_1, sample_path("graph")])
    assert joined.launches["launch"].tolist() == list(range(2 + len(sample("graph").launches)))
    assert joined.wide("gpu__time_duration.sum").iloc[:2, 0].tolist() == [1000, 3000]
    assert joined.launches["region"][:2].tolist() == ["step", "step/a/b"]
    assert joined.findings.query("rule == 'MadeUp'")["launch"].tolist() == [1]


def test_parquet_from_elsewhere_is_no_export(tmp_path):
    pq.write_table(
        pq.read_table(VERSION_1 / "launches.parquet").replace_schema_metadata(), tmp_path / "launches.parquet"
    )
    assert not is_export(tmp_path)
    assert not is_export(tmp_path / "launches.parquet")


def test_a_later_version_asks_for_a_newer_release(export):
    restamp(export / "reports.parquet", version=3)
    with pytest.raises(ks.ReportError, match="version 3 needs a newer kernelscope"):
        ks.load(export)


def test_tables_of_different_exports_are_not_mixed(export):
    restamp(export / "metrics.parquet", export="another")
    with pytest.raises(ks.ReportError, match="different exports"):
        ks.load(export)


def test_a_lost_table_is_named(export):
    (export / "nvtx.parquet").unlink()
    with pytest.raises(ks.ReportError, match=r"lacks nvtx\.parquet"):
        ks.load(export)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:200], lambda data: b"", lambda data: data[:30] + b"??" + data[32:]]
)
def test_a_damaged_table_is_named(export, damage):
    path = export / "metrics.parquet"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ks.ReportError, match=r"metrics\.parquet: damaged Parquet file"):
        ks.load(export)


def test_version_1_gets_integer_dimensions_from_its_text(tmp_path):
    profile = ks.load(as_version_1(ks.export.parquet(read(details(timed("1"))), tmp_path / "out")))
    launches = full_table(profile, schema.LAUNCHES)
    assert cells(launches, "grid", *schema.DIMENSION_COLUMNS) == [["(64, 2, 1)", 64, 2, 1, 128, 1, 1]]
    assert launches["start_ns"].isna().all()


def test_version_1_gets_codes_and_losses_from_its_words(tmp_path):
    said = {
        "cut.csv": (problems.CUT_OFF_IN_A_TABLE, {}, "cut_off", True),
        "crashed.csv": (problems.PROFILER_ERROR, {"text": "LaunchFailed"}, "capture_failed", True),
        "noted.csv": (problems.PROFILER_WARNING, {"text": "the file is cut off"}, "profiler_warning", False),
        "twice.csv": (problems.ONCE_PER_RANGE, {}, "counted_twice", False),
    }
    refused = {
        "empty.ncu-rep": (problems.EMPTY_FILE, {}, "empty_file", True),
        "link.ncu-rep": (problems.SYSTEM_ERROR, {"cause": "No such file or directory"}, "unreadable", True),
        "link.log": (problems.SYSTEM_ERROR, {"cause": "No such file or directory"}, "unreadable", False),
        "source.csv": (problems.SOURCE_PAGE, {}, "no_launches", False),
        "meta.json": (problems.META_NO_OBJECT, {}, "bad_meta", False),
    }
    launches = [{"kernel": "k", "duration_ns": 1.0}]
    profile = assemble(
        [Report({"report": name}, launches, warnings=[row[0].of(name, **row[1])]) for name, row in said.items()],
        skipped=[replace(row[0].of(name, **row[1]), skipped=True) for name, row in refused.items()],
    )
    migrated = full_table(ks.load(as_version_1(ks.export.parquet(profile, tmp_path / "out"))), schema.WARNINGS)
    expected = [[name, *row[2:]] for name, row in (refused | said).items()]
    assert cells(migrated, "report", "code", "launches_lost") == expected


def test_a_new_table_and_column_leave_older_exports_readable(monkeypatch, tmp_path):
    todays = ks.export.parquet(ks.load(VERSION_1), tmp_path / "today")
    notes = schema.Table("notes", "launch", {"launch": schema.Column("int64"), "line": schema.Column("Int64")}, since=3)
    wider = replace(schema.FINDINGS, columns={**schema.FINDINGS.columns, "votes": schema.Column("int64", 7)})
    monkeypatch.setitem(schema.TABLES, "notes", notes)
    monkeypatch.setitem(schema.TABLES, "findings", wider)
    for inputs in (VERSION_1, todays, [VERSION_1, todays]):
        profile = ks.load(inputs)
        assert list(full_table(profile, notes)) == ["launch", "line"]
        assert set(profile.findings["votes"]) == {7}


def test_a_new_table_is_numbered_selected_shared_and_stored_by_its_declaration(monkeypatch, tmp_path):
    columns = {"launch": schema.Column("int64"), "file": schema.Column(TEXT, paths="whole")}
    notes = schema.Table("notes", "launch", columns, since=2)
    monkeypatch.setitem(schema.TABLES, "notes", notes)
    reports = [
        Report({"report": name}, [{"kernel": name}], notes=[{"launch": 0, "file": f"/home/me/{name}.py"}])
        for name in "ab"
    ]
    restored = ks.load(ks.export.parquet(assemble(reports).select(include="b"), tmp_path / "out"))
    assert cells(full_table(restored, notes), "launch", "file") == [[1, "b.py"]]
