"""Files, streams, compression, archives and their limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from dataclasses import replace

import pytest

import kernelscope as ks
from kernelscope.readers.files.folders import find_profiles
from kernelscope.readers.files.input_file import InputFile
from tests.support import sample_path, unpacked


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(inside=data)])
def test_content_decides_the_format_whatever_the_name(pack, tmp_path, sample):
    path = tmp_path / "größe 注意.dat"
    path.write_bytes(pack(unpacked("graph")))
    assert ks.load(path).wide().equals(sample("graph").wide())


def test_an_archives_index_is_read_once(monkeypatch):
    archive = io.BytesIO(zipped(**{"inner.zip": zipped(a=unpacked("graph"), b=unpacked("range_replay"))}))
    opened = []
    original = zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda raw: opened.append(raw) or original(raw))
    assert ks.load(archive).launches["kind"].tolist() == ["graph", "graph", "range", "range"]
    assert len(opened) == 2


def test_file_objects_and_standard_input(sample, monkeypatch):
    with sample_path("graph").open("rb") as stream:
        assert ks.load(stream).reports["report"].tolist() == ["graph.ncu-repz"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(unpacked("graph"))))
    assert ks.load("-").wide().equals(sample("graph").wide())


def test_many_files_are_numbered_in_order_and_named_apart(tmp_path, sample):
    for folder, stem in {"a": "graph", "b": "range_replay"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "run.ncu-rep").write_bytes(unpacked(stem))
    profile = ks.load([tmp_path / "a/run.ncu-rep", tmp_path / "b/run.ncu-rep"])
    assert profile.launches["report"].tolist() == ["a/run.ncu-rep"] * 2 + ["b/run.ncu-rep"] * 2
    assert profile.nvtx[["launch", "range_name"]].to_numpy().tolist()[2:] == [[2, "stem"], [3, "head"]]
    assert (
        profile.wide("gpu__time_duration.sum").iloc[2:, 0].tolist()
        == sample("range_replay").launches["duration_ns"].tolist()
    )


def test_a_folder_passes_over_other_files_and_warns_of_unreadable_profiles(tmp_path):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "deep/er/good").write_bytes(unpacked("graph"))
    (tmp_path / "broken.ncu-rep").write_bytes(unpacked("graph")[:100])
    (tmp_path / "notes.txt").write_text("what we tried\n")
    (tmp_path / "program").write_bytes(b"\x7fELF" + bytes(100))
    profile = ks.load(tmp_path)
    assert profile.reports["report"].tolist() == ["deep/er/good"]
    assert profile.warnings["report"].tolist() == ["broken.ncu-rep"]


def test_progress_rises_to_one():
    seen = []
    ks.load([sample_path("decoder_fast"), sample_path("graph")], progress=seen.append)
    assert len(seen) > 3
    assert seen == sorted(seen)
    assert seen[-1] == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG" + bytes(99), "binary file"),
        (b"PK\x03\x04 cut", "zip archive"),
        (b"\x1f\x8b\x08" + b"\xff" * 40, "compressed data"),
        (zipped(**{"xl/workbook.xml": b"<"}), "save its sheet as CSV"),
        (zipped(**{"a.zip": zipped(**{"b.zip": zipped(**{"c.zip": zipped(d=b"x")})})}), "nested more than 3"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x")))), "more than 3 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_one_line_with_the_file_and_the_cause(data, cause, tmp_path):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(ks.ReportError, match=f"^{tmp_path}/bad.*{cause}[^\n]*$"):
        ks.load(tmp_path / "bad")


def test_nothing_to_read(tmp_path):
    for given, cause in [
        (tmp_path / "gone", "no such file"),
        (tmp_path, "holds no profile"),
        ([], "no file"),
        (3, "int"),
    ]:
        with pytest.raises(ks.ReportError, match=cause):
            ks.load(given)


def test_the_size_limit_holds_after_decompression():
    file = replace(InputFile.from_stream(io.BytesIO(gzip.compress(bytes(10**7))), "bomb"), limit=10**6)
    with pytest.raises(ks.ReportError, match="bomb: larger than the limit of 1 MB"), file.open() as stream:
        stream.read()


def test_the_file_picker_follows_no_link_out_of_its_folder(tmp_path):
    (tmp_path / "own.csv").touch()
    (tmp_path / "link.ncu-repz").symlink_to(sample_path("graph"))
    assert find_profiles(tmp_path) == [tmp_path / "own.csv"]
