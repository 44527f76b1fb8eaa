import pytest

import kernelscope as ks
from tests.support import sample_path

TITLES = """
[[kernels]]
match = "smooth"
title = "moving <average>"

[[kernels]]
match = ["regex:^(void )?s(mooth|quare)", "polynomial"]
title = "stencil"
category = "physics"
"""


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **filters):
        (tmp_path / "kernelscope.toml").write_text(text, encoding="utf-8-sig")
        return ks.load(sample_path("tuning_fast"), **filters)

    return load


def test_the_first_entry_that_gives_a_column_wins(configured):
    launches = configured(TITLES).launches.set_index("function")
    assert launches.loc["smooth", ["title", "category"]].tolist() == ["moving <average>", "physics"]
    assert launches.loc["polynomial", ["title", "category"]].tolist() == ["stencil", "physics"]
    assert launches.loc["saxpy", ["title", "category"]].tolist() == ["saxpy", "elementwise"]


def test_own_titles_serve_filters_and_groupings_and_stay_in_an_export(configured, tmp_path):
    profile = configured(TITLES, include="stencil")
    assert ks.summary(profile, by="category")[["category", "launches"]].to_numpy().tolist() == [["physics", 2]]
    ks.export.parquet(profile, tmp_path / "export")
    (tmp_path / "kernelscope.toml").unlink()
    assert set(ks.load(tmp_path / "export").launches["title"]) == {"stencil"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[kernels]\nmatch = "a"', r"write each entry of kernels as \[\[kernels\]\]"),
        ('[[kernels]]\nmatch = "a"\ntitel = "b"', "number 1: the key 'titel' is unknown: did you mean title"),
        ('[[kernels]]\ntitle = "b"', "number 1 needs a match"),
        ('[[kernels]]\nmatch = "regex:("\ntitle = "b"', "number 1: bad regular expression"),
        ('[[kernels]]\nmatch = "a"\ncategory = 3', "category must be text"),
    ],
)
def test_a_bad_entry_is_named(configured, text, cause):
    with pytest.raises(ks.ReportError, match=f"kernelscope.toml: .*{cause}"):
        configured(text)


def test_a_file_that_is_no_toml_does_not_stop_a_load(configured):
    assert configured("out = ").warnings[["report", "code"]].to_numpy().tolist() == [["kernelscope.toml", "bad_config"]]
