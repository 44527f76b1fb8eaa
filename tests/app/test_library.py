"""Which reports a server offers, and what a visitor can reach."""

import gc
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kernelscope import ReportError
from kernelscope.app.library import DEMO, Library, ServedPaths
from kernelscope.app.page import page as served_page
from kernelscope.app.uploads import UploadStore
from kernelscope.app.visit import Visit
from kernelscope.views.pages import page
from kernelscope.views.parameters import BASELINE
from tests.support import SAMPLES, sample_path

TOKEN = "a" * 64


def put(path, stem="graph"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(sample_path(stem), path))


def upload(visit, name, data):
    visit.receive(name, 0, data[:100])
    visit.receive(name, 100, data[100:])
    return visit.finish_upload()


@pytest.fixture
def library(tmp_path):
    return Library(ServedPaths((put(tmp_path / "run.ncu-repz"),)))


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    library = Library(ServedPaths((put(tmp_path / "old" / "p.ncu-repz"), put(tmp_path / "new" / "p.ncu-repz"))))
    assert library.start.query() == {"baseline": "old/p.ncu-repz", "candidate": "new/p.ncu-repz"}


def test_a_folder_of_sections_is_one_run_and_a_folder_of_reports_is_picked_from(tmp_path):
    assert Library(ServedPaths((SAMPLES / "six_sections",))).start[BASELINE] == "six_sections/"
    library = Library(ServedPaths((put(tmp_path / "runs" / "a.ncu-repz").parent,)))
    put(tmp_path / "runs" / "b.ncu-repz")
    library.rescan()
    assert library.names() == ["runs/", "runs/a.ncu-repz", "runs/b.ncu-repz"]
    assert Library(ServedPaths((tmp_path / "runs",))).start[BASELINE] == "runs/a.ncu-repz"


def test_nothing_outside_the_given_folders_can_be_opened(tmp_path):
    outside = put(tmp_path / "outside.ncu-repz", "nvtx_awkward")
    folder = put(tmp_path / "given" / "inside.ncu-repz").parent
    (folder / "link.ncu-repz").symlink_to(outside)
    library = Library(ServedPaths((folder,)))
    for name in ("given/link.ncu-repz", "given/../outside.ncu-repz", str(outside)):
        with pytest.raises(ReportError, match="not among"):
            library.open(name)
    assert library.open("given/").whole.profile.reports["report"].tolist() == ["inside.ncu-repz"]


def test_a_report_is_loaded_once_for_all_visitors_until_it_changes(library, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        runs = set(pool.map(lambda _: Visit(library).open("run.ncu-repz"), range(4)))
    assert len(runs) == 1
    put(tmp_path / "run.ncu-repz", "nvtx_awkward")
    assert "step" in library.open("run.ncu-repz").whole.region_tree().index


def test_an_upload_outlasts_its_tabs_on_disk_only_and_for_its_browser_only(library):
    store = UploadStore()
    visit, stranger, later = (Visit(library, store) for _ in range(3))
    visit.resume(TOKEN)
    name = upload(visit, "../../run.ncu-repz", sample_path("graph").read_bytes())
    assert name == "run.ncu-repz (2)"
    assert stranger.resume("b" * 64) == []
    assert name not in stranger.names()
    assert page(visit, visit.start().but({"candidate": name}))["cards"]
    profile = weakref.ref(visit.open(name).whole.profile)
    visit.close()
    gc.collect()
    assert profile() is None
    assert later.resume(TOKEN) == [name]
    assert len(later.open(name).whole.launches) == len(library.open("run.ncu-repz").whole.launches)


def test_uploads_are_deleted_some_time_after_the_last_tab_closes(library, monkeypatch):
    timers = []
    monkeypatch.setattr(threading.Timer, "start", lambda timer: timers.append(timer))
    store = UploadStore(kept_seconds=0)
    first, second = Visit(library, store), Visit(library, store)
    for visit in (first, second):
        visit.resume(TOKEN)
    name = upload(first, "mine.ncu-repz", sample_path("graph").read_bytes())
    stored = Path(second.open(name).whole.profile.reports["path"].item())
    first.close()
    assert timers == []
    second.close()
    assert stored.exists()
    threading.Thread.start(timers[0])
    timers[0].join()
    assert not stored.exists()
    assert Visit(library, store).resume(TOKEN) == []


@pytest.mark.parametrize("token", ["", "1", "../" * 20 + "abcd"])
def test_a_token_that_could_be_guessed_is_refused(library, token):
    with pytest.raises(ReportError, match="damaged"):
        Visit(library).resume(token)


def test_a_link_to_an_upload_that_is_gone_leads_on_with_the_rest_or_back(library):
    visit = Visit(library)
    link = visit.start().but({"baseline": "gone.ncu-rep", "candidate": "run.ncu-repz", "view": "pair", "pair": "3"})
    ((ways,),) = (card["blocks"] for card in page(visit, link)["cards"])
    assert [way["label"] for way in ways["items"]] == ["Go on with run.ncu-repz", "Back to the start"]
    for way in ways["items"]:
        assert page(visit, link.but(way["go"]))["state"] == {"baseline": "run.ncu-repz", "view": "overview"}


def test_a_bad_upload_is_one_line_without_the_servers_paths(library):
    visit = Visit(library)
    with pytest.raises(ReportError, match=r"^notes\.txt: [^/]*$"):
        upload(visit, "notes.txt", b"nothing of use\n" * 20)
    with pytest.raises(ReportError, match="interrupted"):
        visit.receive("late.csv", 5, b"x")
    visit.close()


def test_a_bad_path_under_panel_serve_is_one_line(tmp_path):
    assert (
        served_page(ServedPaths((tmp_path / "gone",))).object == f"Error: {tmp_path / 'gone'}: no such file or folder"
    )


def test_the_section_files_of_a_folder_are_offered_as_one_run():
    library = Library(ServedPaths(DEMO.opened, (SAMPLES,)))
    assert len(library.open("six_sections/").whole.launches) == 1
