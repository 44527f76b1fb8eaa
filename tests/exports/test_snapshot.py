"""Snapshots, opened in Chromium with no network and used by clicking."""

import base64
import gzip
import re
import shutil

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from kernelscope.exports.snapshot import wanted
from tests.browsing import HOSTILE_RANGE, Reader
from tests.firefox import in_firefox
from tests.support import made_up, need, sample_path


@pytest.fixture
def tuning(sample, built_once):
    return built_once("tuning.html", lambda path: ks.save_html(path, sample("tuning_baseline"), sample("tuning_fast")))


@pytest.fixture
def read(browser):
    readers = []

    def open_file(path):
        readers.append(Reader(browser, path.as_uri(), offline=True))
        return readers[-1]

    yield open_file
    for reader in readers:
        reader.leave()


def content(path):
    packed = re.search(r'<script id="content"[^>]*>([^<]*)', path.read_text(encoding="utf-8")).group(1)
    return gzip.decompress(base64.b64decode(packed)).decode()


def test_the_tuning_pair_is_under_four_megabytes(tuning):
    assert tuning.stat().st_size < 4_000_000


def test_a_comparison_leads_from_a_cause_to_the_kernel(tuning, read):
    reader = read(tuning)
    assert reader.card("waterfall").locator("canvas").count()
    reader.click(reader.card("causes").get_by_role("button", name="Local memory"))
    reader.click(reader.page.get_by_role("button", name="Candidate: smooth<1>"))
    assert "Long scoreboard" in reader.card("stalls").text_content()
    assert "Registers per thread" in reader.card("launch").text_content()
    reader.click(reader.page.locator("aside").get_by_role("button", name="Baseline"))
    assert reader.page.get_by_role("heading", level=1).text_content() == "smooth<0>"


def test_a_region_narrows_the_table_and_the_roofline_which_hovers_and_zooms(tuning, read):
    reader = read(tuning).tab("Kernels").region("compute")
    reader.card("kernels").get_by_role("button", name="Kernel", exact=True).click()
    assert reader.column("kernels", "Kernel") == ["polynomial<double>", "sgemm_naive", "smooth<0>"]
    assert reader.type("Search", "naive").column("kernels", "Kernel") == ["sgemm_naive"]
    assert len(reader.tab("Stalls").column("stalls", "Kernel")) == 3

    points = reader.tab("Roofline").points("roofline")
    assert set(points) == {"polynomial<double>", "sgemm_naive", "smooth<0>"}
    x, y = points["polynomial<double>"]
    reader.page.mouse.move(x, y, steps=3)
    reader.page.locator(".bk-Tooltip").get_by_text("polynomial<double>").wait_for()
    reader.page.mouse.move(x - 150, y - 20)
    reader.page.mouse.down()
    reader.page.mouse.move(x + 50, y + 100, steps=4)
    reader.page.mouse.up()
    zoomed = reader.points("roofline")["polynomial<double>"]
    assert zoomed != (x, y)
    reader.page.mouse.click(*zoomed)
    reader.page.get_by_role("heading", name="polynomial<double>").wait_for()


@pytest.mark.outside
def test_it_works_in_firefox(tuning, tmp_path):
    with in_firefox(need(shutil.which("firefox-esr") or shutil.which("firefox"), "no Firefox"), tmp_path) as reader:
        assert reader.open(tuning.as_uri()).texts('[data-card="waterfall"]:not(.waiting) .chart > *')
        reader.click(".tabs button", "Kernels").click("aside bdi", "compute")
        names = '[data-card="kernels"] td.name'
        assert sorted(reader.texts(names)) == ["polynomial<double>", "sgemm_naive", "smooth<0>"]
        assert "Registers per thread" in reader.click(names, "sgemm_naive").texts('[data-card="launch"]')[0]
        assert not reader.texts("[role=alert]")


def test_source_text_only_on_request(tuning, sample, tmp_path, ncu_report):
    assert "blockIdx" not in content(tuning)
    assert "tuning.cu:" in content(tuning)
    shared = ks.save_html(tmp_path / "source.html", sample("tuning_baseline").select(include="saxpy"), source=True)
    assert "blockIdx" in content(shared)
    assert re.search(r"FFMA R\d+, ", content(shared))
    assert not re.search(r"FFMA R\d+, ", content(tuning))


def test_no_folder_of_the_machine_is_named(tmp_path):
    empty = tmp_path / "secret-folder" / "empty.ncu-rep"
    empty.parent.mkdir()
    empty.touch()
    empty.with_name("run.ncu-repz").write_bytes(sample_path("graph").read_bytes())
    profile = ks.load(empty.parent)
    assert len(profile.warnings)
    assert "secret-folder" not in content(ks.save_html(tmp_path / "out.html", profile))


def test_names_stay_text(read, tmp_path):
    name = "<img src=x onerror=alert(1)>$$x$$ </script>__half__"
    metrics = {
        "sm__throughput.avg.pct_of_peak_sustained_elapsed": 70,
        "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed": 20,
    }
    launch = {"kernel": f"{name} ", "duration_ns": 1000, "metrics": metrics, "path": (HOSTILE_RANGE, "=1+2")}
    profile = made_up(launch, {**launch, "path": ("other",)}, report="<b>run&amp;")
    reader = read(ks.save_html(tmp_path / "hostile.html", profile))
    assert reader.page.title().startswith("<b>run&amp;")
    reader.region(HOSTILE_RANGE).tab("Kernels").click(reader.card("kernels").get_by_role("button", name="Launches"))
    assert reader.csv("kernels")[0]["region"] == f"{HOSTILE_RANGE}/=1+2"
    reader.click(reader.card("kernels").locator("tbody tr"))
    assert name in reader.card("kernel").text_content()
    reader.tab("Roofline").page.mouse.move(*next(iter(reader.points("roofline").values())), steps=3)
    reader.page.locator(".bk-Tooltip").get_by_text("onerror").wait_for()
    assert reader.page.locator("img").count() == 0
    assert reader.region("All launches").tab("Regions").csv("regions")[1]["name"] == "'=1+2"


def test_what_does_not_fit_is_stated(read, tmp_path, monkeypatch):
    monkeypatch.setattr(wanted, "FULL_KERNELS", 0)
    monkeypatch.setattr(wanted, "BRIEF_LAUNCHES", 2)
    profile = made_up(*({"kernel": f"k{number}", "duration_ns": 100 - number} for number in range(3)))
    reader = read(ks.save_html(tmp_path / "short.html", profile)).tab("Kernels")
    assert "Launch details and stalls are held for 2 of 3 launches." in reader.page.locator(".notes").text_content()
    reader.click(reader.card("kernels").get_by_text("k2"))
    assert "does not hold that page" in reader.page.locator(".notes").text_content()


def test_the_command_applies_filters_and_spares_its_input(tmp_path):
    report = tmp_path / "run.ncu-repz"
    report.write_bytes(sample_path("nvtx_awkward").read_bytes())
    output = tmp_path / "out.html"
    assert CliRunner().invoke(main, ["snapshot", str(report), "--nvtx", "=1+2", "-o", str(output)]).exit_code == 0
    assert "=1+2" in content(output)
    assert "encoder" not in content(output)
    refused = CliRunner().invoke(main, ["snapshot", str(report), "-o", str(report)])
    assert refused.exit_code == 2
    assert report.read_bytes() == sample_path("nvtx_awkward").read_bytes()
