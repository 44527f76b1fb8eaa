"""The folders that `kernelscope record` writes, and other scripts' meta.json."""

import json
import shutil

import pytest

import kernelscope as ks
from tests.readers.writing import cells, details, timed
from tests.support import sample_path


def case(root, name, **meta):
    folder = root / "profiles" / name
    folder.mkdir(parents=True)
    shutil.copy(sample_path("nvtx_awkward"), folder / "profile.ncu-repz")
    (folder / "kernels.csv").write_text(details(timed("1")))
    content = {"schema_version": 1, "case": name, "report": "profile.ncu-repz", "settings": {}, **meta}
    (folder / "meta.json").write_text(json.dumps(content))
    return folder


def test_a_case_gives_its_settings_and_applies_its_exclusions(tmp_path):
    folder = case(tmp_path, "small", settings={"n": 64, "device": "mine"}, exclude=["regex:shift"])
    profile = ks.load(tmp_path)
    assert profile.reports[["case", "n", "meta_device"]].to_numpy().tolist() == [["small", 64, "mine"]]
    assert profile.launches["function"].tolist() == ["saxpy"] * 6
    assert len(ks.load(folder / "profile.ncu-repz").launches) == 6


@pytest.mark.parametrize(("meta", "cause"), [({"schema_version": 2}, "newer kernelscope"), ({"exclude": 3}, "exclude")])
def test_an_unusable_meta_json_is_a_warning(meta, cause, tmp_path):
    profile = ks.load(case(tmp_path, "odd", **meta))
    assert profile.warnings.query("report == 'meta.json'")["message"].str.contains(cause).any()


def test_another_scripts_meta_json_gives_columns_but_nothing_about_the_machine(tmp_path):
    (tmp_path / "ncu").mkdir()
    (tmp_path / "ncu/raw.csv").write_text(details(timed("1")))
    (tmp_path / "meta.json").write_text(json.dumps({"shape": {"m": 8}, "hostname": "box", "command": "ncu ./app"}))
    reports = ks.load(tmp_path).reports
    assert reports["shape.m"].tolist() == [8]
    assert not {"hostname", "command"} & set(reports)


def test_exports_stand_in_for_a_report_that_is_gone(tmp_path):
    (case(tmp_path, "small") / "profile.ncu-repz").unlink()
    profile = ks.load(tmp_path)
    assert profile.launches["report"].tolist() == ["profiles/small/kernels.csv"]
    assert cells(profile.warnings, "report", "code") == [["profiles/small/profile.ncu-repz", "missing_file"]]


def test_a_case_that_only_failed_says_so(tmp_path):
    (tmp_path / ".failed").mkdir()
    with pytest.raises(ks.ReportError, match=r"\.failed: the capture of this case failed"):
        ks.load(tmp_path)
