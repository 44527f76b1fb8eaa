import pickle
import re

import pytest

import kernelscope as ks
from kernelscope.model import problems
from kernelscope.model.diagnostics import Problem
from tests.readers.writing import cells, details, timed
from tests.support import ROOT


def test_a_refusal_carries_its_code_subject_and_facts(tmp_path):
    (tmp_path / "run.csv").write_text("==ERROR== Failed to find metric dram__bytez.sum\n")
    with pytest.raises(ks.ReportError) as raised:
        ks.load(tmp_path / "run.csv")
    copied = pickle.loads(pickle.dumps(raised.value))
    assert str(copied) == str(raised.value)
    found = copied.diagnostic
    assert (found.code, found.subject, found.launches_lost) == ("capture_failed", str(tmp_path / "run.csv"), True)
    assert found.facts == {"name": "dram__bytez.sum"}


def test_warnings_have_codes(tmp_path):
    (tmp_path / "a.csv").write_text(details(timed("1"), timed("2"))[:-3])
    (tmp_path / "b.csv").touch()
    warnings = ks.load(tmp_path).warnings
    assert list(warnings) == ["report", "message", "code"]
    assert cells(warnings, "report", "code") == [["b.csv", "empty_file"], ["a.csv", "cut_off"]]


def test_users_text_is_neither_a_template_nor_evidence(tmp_path):
    (tmp_path / "a.csv").write_text("==WARNING== {name} is cut off\n" + details(timed("1")))
    profile = ks.load(tmp_path)
    assert profile.warnings["message"].tolist() == ["the profiler reported: {name} is cut off"]
    assert ks.compare(profile, profile).regressions().empty


def test_the_manual_lists_every_code_and_whether_it_is_a_loss():
    manual = (ROOT / "docs/tables.md").read_text(encoding="utf-8").partition("## Warnings")[2]
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| (yes|no) \|", manual))
    assert set(listed) == set(problems.Code)
    declared = {(found.code, found.loses_launches) for found in vars(problems).values() if isinstance(found, Problem)}
    assert declared <= {(code, loss == "yes") for code, loss in listed.items()}
