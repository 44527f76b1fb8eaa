import os
import stat

import pytest

from kernelscope import ReportError
from kernelscope.model.atomic import whole_file, whole_folder, write_whole


def interrupt_after(writer, path, write):
    with writer(path) as draft:
        write(draft)
        raise KeyboardInterrupt


def test_text_is_utf8_with_its_own_newlines_in_new_folders(tmp_path):
    path = write_whole(tmp_path / "a" / "b.txt", "1 µs\n")
    assert path.read_bytes() == b"1 \xc2\xb5s\n"
    assert [entry.name for entry in path.parent.iterdir()] == ["b.txt"]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = write_whole(tmp_path / "kept", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(whole_file, path, lambda draft: draft.write_text("half"))
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupted_folder_leaves_the_old_one_and_nothing_else(tmp_path):
    old = write_whole(tmp_path / "kept" / "old", "old")
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(whole_folder, old.parent, lambda draft: (draft / "new").write_text("half"))
    assert sorted(tmp_path.rglob("*")) == [old.parent, old]


def test_a_finished_folder_replaces_the_old_one(tmp_path):
    folder = write_whole(tmp_path / "out" / "old", "old").parent
    with whole_folder(folder) as draft:
        (draft / "new").write_text("new")
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "new"]


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    real, link = write_whole(tmp_path / "real", "old"), tmp_path / "link"
    real.chmod(0o640)
    link.symlink_to(real)
    write_whole(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o640)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, "through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)
    assert pipe.is_fifo()


def test_a_place_that_cannot_be_written_is_named_with_the_cause(tmp_path):
    file = write_whole(tmp_path / "file", "")
    with pytest.raises(ReportError, match="it is a folder"):
        write_whole(tmp_path, "")
    with pytest.raises(ReportError, match=r"cannot write .*below: .*file is a file"):
        write_whole(file / "below", "")
    with pytest.raises(ReportError, match="it is a file"), whole_folder(file):
        pass


def test_the_working_directory_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ReportError, match="while working in it"), whole_folder("."):
        pass
