import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import kernelscope as ks
from kernelscope.readers.parquet.layout import is_export
from tests.support import sample_path

# Written by the first release from made-up launches. Never write it again: every later release must open it as it is.
VERSION_1 = Path(__file__).parent / "data" / "export_v1"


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
