import duckdb
import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.model import problems
from kernelscope.model.assemble import Report, assemble
from tests.support import ROOT, SAMPLES, made_up, sample_path

TABLES = ["reports", "launches", "metrics", "catalog", "nvtx", "findings", "transfers", "warnings"]


def assert_reads_back(profile, folder, **options):
    loaded = ks.load(ks.export.parquet(profile, folder, **options))
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(profile, table), check_exact=True, obj=table)
    return loaded


@pytest.fixture(scope="module")
def several():
    return ks.load([sample_path(stem) for stem in ("nvtx_awkward", "tuning_fast", "range_replay")])


def test_several_reports_read_back_unchanged(several, tmp_path):
    assert_reads_back(several, tmp_path / "out", keep_paths=True)


def test_a_selection_keeps_its_ids_and_names_and_can_be_analysed(several, tmp_path):
    selection = several.select(nvtx=["compute", "solver", "iterate"])
    assert selection.launches["launch"].min() > 0
    loaded = assert_reads_back(selection, tmp_path / "out", keep_paths=True)
    pd.testing.assert_frame_equal(loaded.wide(), selection.wide())
    pd.testing.assert_frame_equal(ks.regions(loaded), ks.regions(selection))


def test_csv_exports_read_back_unchanged(tmp_path):
    assert_reads_back(ks.load(SAMPLES / "six_sections"), tmp_path / "out", keep_paths=True)


def test_a_relative_path_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert_reads_back(ks.load("sample_reports/graph.ncu-repz"), tmp_path / "out")


def test_warnings_and_settings_of_mixed_types_read_back_unchanged(tmp_path):
    launches = [{"kernel": "fine", "duration_ns": 5.0}, {"kernel": "failed"}]
    settings = [{"tile": 16, "size": 1}, {"tile": "auto", "size": 2, "fused": True}, {"size": 3}]
    reports = [
        Report({"report": f"run {n}", **info}, launches, warnings=[problems.CUT_OFF_IN_A_TABLE.of("run")])
        for n, info in enumerate(settings)
    ]
    profile = assemble(reports, skipped=[problems.EMPTY_FILE.of("junk.csv")])
    assert_reads_back(profile, tmp_path / "out")


def test_a_selection_without_text_values_keeps_the_categories(tmp_path):
    metrics = [{"launch": 0, "metric": "mode", "text": "all"}, {"launch": 1, "metric": "count", "value": 1.0}]
    profile = assemble([Report({"report": "run"}, [{"kernel": "a"}, {"kernel": "b"}], metrics)])
    assert_reads_back(profile.select(include="b"), tmp_path / "out")


def test_absolute_paths_stay_out_unless_asked_for(tmp_path):
    path = "/home/some one/runs/a.ncu-rep"
    said = problems.PROFILER_WARNING.of(path, text=f"{path} is cut short")
    profile = assemble([Report({"report": "a", "path": path}, [{"kernel": "k"}], warnings=[said])])
    loaded = ks.load(ks.export.parquet(profile, tmp_path / "out"))
    assert loaded.reports["path"][0] == "a.ncu-rep"
    assert loaded.warnings["message"][0] == "the profiler reported: a.ncu-rep is cut short"
    assert_reads_back(profile, tmp_path / "out", keep_paths=True)


def test_a_folder_with_other_files_is_not_replaced(tmp_path):
    profile = made_up({"kernel": "k"})
    folder = ks.export.parquet(profile, tmp_path / "out")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(ks.ReportError, match=r"holds notes\.txt"):
        ks.export.parquet(profile, folder)
    assert (folder / "notes.txt").read_text() == "mine"


def test_duckdb_queries_many_runs_at_once(tmp_path):
    for night in range(1, 21):
        launches = [
            {"kernel": "gemm", "duration_ns": 100.0 * night, "metrics": {"dram__bytes_read.sum": 7.0 * night}},
            {"kernel": "gemm", "duration_ns": 50.0, "metrics": {"dram__bytes_read.sum": 1.0}},
            {"kernel": "relu", "duration_ns": 9.0, "metrics": {"dram__bytes_read.sum": 1000.0}},
        ]
        ks.export.parquet(made_up(*launches), tmp_path / f"night={night}")
    query = """
        SELECT night, sum(duration_ns), sum(value)
        FROM read_parquet($launches) AS launches JOIN read_parquet($metrics) AS metrics USING (night, launch)
        WHERE kernel = 'gemm' AND metric = 'dram__bytes_read.sum'
        GROUP BY night ORDER BY night
    """
    files = {table: str(tmp_path / "*" / f"{table}.parquet") for table in ("launches", "metrics")}
    with duckdb.connect() as database:
        rows = database.execute(query, files).fetchall()
    assert rows == [(night, 100 * night + 50, 7 * night + 1) for night in range(1, 21)]


def test_duckdb_reads_text_values_when_the_first_run_has_none(tmp_path):
    worded = Report({"report": "b"}, [{"kernel": "k"}], [{"launch": 0, "metric": "mode", "text": "all"}])
    ks.export.parquet(made_up({"kernel": "k", "metrics": {"count": 1.0}}), tmp_path / "a")
    ks.export.parquet(assemble([worded]), tmp_path / "b")
    with duckdb.connect() as database:
        texts = database.execute("SELECT text FROM read_parquet(?)", [str(tmp_path / "*" / "metrics.parquet")])
        assert texts.fetchall() == [(None,), ("all",)]
