import pytest

from kernelscope.exports.privacy import shareable_path, shareable_table, shareable_text
from kernelscope.model.assemble import Report, assemble


@pytest.mark.parametrize(
    ("path", "shared"),
    [("/home/me/k.cu", "k.cu"), (r"C:\Users\me\k.cu", "k.cu"), (r"\\host\share\me\k.cu", "k.cu"), ("a/k.cu", "a/k.cu")],
)
def test_an_absolute_path_becomes_its_file_name(path, shared):
    assert shareable_path(path) == shared


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("process 7 (/home/me/bin/app) failed", "process 7 (app) failed"),
        (r"cannot open C:\Users\First Last\a.csv", "cannot open a.csv"),
        ("/a/b.csv and /c/d.csv", "b.csv and d.csv"),
        ("2 byte/s in prefill/layer/mlp, see https://example.org/a/b", None),
    ],
)
def test_sentences_lose_folders_and_keep_other_slashes(text, shared):
    assert shareable_text(text) == (shared or text)


def test_reports_named_by_absolute_paths_stay_distinct():
    profile = assemble([Report({"report": name}, [{"kernel": "k"}]) for name in ("/a/run.csv", "/b/run.csv")])
    for table in ("reports", "launches", "warnings"):
        assert shareable_table(profile, table)["report"].tolist() == ["run.csv", "run.csv (2)"]


def test_a_rules_message_names_a_source_file_without_its_folder():
    folders = ["C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA", "/home/someone/my project"]
    findings = [{"launch": 0, "rule": "r", "message": f"At PC 0x10 at {folder}/k.cu:7"} for folder in folders]
    profile = assemble([Report({"report": "old"}, [{"kernel": "k", "duration_ns": 1.0}], findings=findings)])
    assert profile.findings["message"].tolist() == ["At PC 0x10 at k.cu:7"] * 2
