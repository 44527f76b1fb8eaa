import re

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kernelscope import ReportError
from kernelscope.exports.folders import file_names, indexed_folder


@settings(deadline=None)
@given(st.sets(st.text("aA._-/\\<~ é\0", max_size=4) | st.text(), max_size=30))
@example({"gemm", "GEMM", "gemm<>", "../../gemm", "", "x" * 3000, "x" * 3001, "-rf"})
def test_file_names_are_plain_and_differ_in_more_than_case(labels):
    names = file_names({label: label for label in labels}, ".png").values()
    assert len({name.lower() for name in names}) == len(labels)
    assert all(re.fullmatch(r"\w[\w.~-]{0,120}\.png", name, re.ASCII) for name in names)


def test_plain_names_stay_and_windows_devices_do_not():
    labels = {1: "scale<float>", 2: "aux", 3: "NUL.x", 4: "auxiliary"}
    assert list(file_names(labels, ".md").values()) == ["scale_float.md", "_aux.md", "_NUL.x.md", "auxiliary.md"]


def test_a_name_does_not_depend_on_order():
    assert file_names({1: "k", 2: "K"}, "") == file_names({2: "K", 1: "k"}, "")


def fill(folder, *names):
    with indexed_folder(folder, pd.DataFrame({"file": names})) as draft:
        for name in names:
            (draft / name).touch()


def test_stale_files_go_but_a_users_file_stops_the_export(tmp_path):
    folder = tmp_path / "images"
    fill(folder, "old.png")
    fill(folder, "new.png")
    assert sorted(entry.name for entry in folder.iterdir()) == ["index.csv", "new.png"]
    (folder / "mine.png").touch()
    with pytest.raises(ReportError, match=r"holds mine\.png"):
        fill(folder, "newer.png")
    assert sorted(entry.name for entry in folder.iterdir()) == ["index.csv", "mine.png", "new.png"]
