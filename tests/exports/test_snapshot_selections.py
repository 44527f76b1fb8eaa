"""What a snapshot says of its filters and settings, and what a region does in it."""

import base64
import gzip
import json
import re
import shutil

import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.app.library import Library, ServedPaths
from kernelscope.app.visit import Visit
from kernelscope.cli import main
from kernelscope.exports.snapshot import snapshot_html, wanted
from kernelscope.views.runs import LoadedRuns
from tests.browsing import Reader
from tests.support import made_up, sample_path
from tests.tracing import US, Trace


@pytest.fixture(autouse=True)
def few_pages(monkeypatch):
    for limit in ("FULL_KERNELS", "FULL_PAIRS", "FULL_REGIONS"):
        monkeypatch.setattr(wanted, limit, 0)


@pytest.fixture
def read(browser, tmp_path):
    readers = []

    def open_snapshot(runs, **link):
        file = tmp_path / f"{len(readers)}.html"
        file.write_text(snapshot_html(runs, runs.start().but(link), source=False), encoding="utf-8")
        readers.append(Reader(browser, file.as_uri(), offline=True))
        return readers[-1]

    yield open_snapshot
    for reader in readers:
        reader.leave()


def held(html):
    packed = re.search(r'<script id="content"[^>]*>([^<]*)', html).group(1)
    return gzip.decompress(base64.b64decode(packed)).decode()


def notice(path):
    return json.loads(held(path.read_text(encoding="utf-8")))["notices"][0]["text"]


def layers(norm="norm", times=(10, 30, 20, 40), report="run"):
    """Two layers, each with a norm and a product."""
    names = [norm, "gemm"] * 2
    paths = [("model", f"layer{at // 2}", ("pre", "mlp")[at % 2]) for at in range(4)]
    rows = zip(names, times, paths, strict=True)
    return made_up(*({"kernel": k, "duration_ns": t * 1000, "path": p} for k, t, p in rows), report=report)


def test_it_states_its_filters_however_it_was_made(tmp_path):
    run, file = layers(), tmp_path / "out.html"
    assert notice(ks.save_html(file, run.select(exclude="gemm").select(nvtx="layer1"))).endswith(
        "filters: exclude gemm; region layer1"
    )
    assert notice(ks.save_html(file, run.select(include="gemm"), layers(report="new"))).endswith("include gemm (run)")
    arguments = ["snapshot", str(sample_path("nvtx_awkward")), "--nvtx", "=1+2", "-o", str(file)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert notice(file).endswith("filters: region =1+2")
    refused = CliRunner().invoke(main, [*arguments, "--include", "no_such_kernel"])
    assert refused.exit_code == 2
    assert "no_such_kernel" in refused.output


def test_it_states_the_settings_that_decide_its_verdicts_on_every_page(read):
    runs = LoadedRuns([layers(), layers(times=(14, 42, 28, 56))])
    reader = read(runs, noise="90", ceilings="fp32=19.5T", thresholds="margin=7")
    assert "Unchanged" in reader.card("speedup").text_content()
    for tab in ("Comparison", "Kernels"):
        chips = " ".join(reader.tab(tab).page.locator(".chip").all_text_contents())
        assert all(words in chips for words in ("90%", "19.5", "margin"))


def test_a_filter_keeps_a_renamed_pair_and_names_nothing_else():
    runs = LoadedRuns([layers("old_norm"), layers("new_norm", (5, 30, 10, 40))])
    content = held(snapshot_html(runs, runs.start().but({"include": "old_norm"}), source=False))
    assert "2.00× faster" in str(json.loads(content))
    assert "gemm" not in content


def test_a_match_is_stated_though_a_filter_takes_one_of_its_kernels():
    runs = LoadedRuns([layers(), layers(times=(11, 31, 21, 41))])
    state = runs.start().but({"include": "norm", "matches": '[["norm", "gemm"]]'})
    assert "Your match" in held(snapshot_html(runs, state, source=False))


def test_ceilings_stay_with_their_side(read, sample):
    runs = LoadedRuns([sample(f"tuning_{side}").select(include="saxpy") for side in ("baseline", "fast")])
    reader = read(runs, view="roofline", ceilings="dram=500G")
    assert float(reader.csv("points")[0]["share_of_roof"]) > 1
    reader.click(reader.page.locator("aside").get_by_role("button", name="Candidate"))
    assert float(reader.csv("points")[0]["share_of_roof"]) < 1
    assert not reader.page.locator(".chip").count()


def test_a_span_keeps_its_elapsed_time_and_its_copies(read):
    trace = Trace().copy(0, 10, bytes=1).kernel("a", 10, 20).kernel("b", 40, 60).copy(60, 70, bytes=2)
    reader = read(LoadedRuns([trace.kernel("c", 200, 210).profile()]), span=f"{30 * US}..{130 * US}")
    assert "30%of 100 µs elapsed" in reader.card("headline").text_content()
    assert reader.tab("Transfers").column("transfer-totals", "Bytes") == ["2 B"]


def test_the_button_names_no_folder(tmp_path):
    for folder in ("client-a", "client-b"):
        (tmp_path / folder / "inner-name").mkdir(parents=True)
        shutil.copy(sample_path("graph"), tmp_path / folder / "inner-name" / "run.ncu-repz")
    visit = Visit(Library(ServedPaths(tuple(sorted(tmp_path.glob("*/*/*"))))))
    assert visit.names() == [f"client-{side}/inner-name/run.ncu-repz" for side in "ab"]
    html = snapshot_html(visit, visit.start(), source=False)
    assert not re.search("client-[ab]|inner-name", html + held(html))


def test_a_region_stays_on_each_tab_with_its_own_shares_and_pairs(read):
    reader = read(LoadedRuns([layers(), layers(times=(10, 30, 10, 10))])).region("layer1")
    assert "3.00× faster" in reader.card("speedup").text_content()
    assert reader.column("pairs", "Baseline") == ["40 µs", "20 µs"]
    reader.click(reader.card("pairs").locator("tbody tr").last)
    assert "in model/layer1/pre" in reader.card("pair").text_content()
    for tab in reader.page.locator(".tabs button:not(.tab-kernel)").all_text_contents():
        assert reader.tab(tab).page.locator(".tabs [aria-current=page]").text_content() == tab
        assert "does not hold" not in reader.page.locator(".notes").text_content()
    assert reader.tab("Kernels").column("kernels", "Share") == ["66.7%", "33.3%"]
    reader.click(reader.card("kernels").get_by_role("button", name="Launches").first)
    assert reader.column("kernels", "Share") == ["33.3%", "66.7%"]
    assert reader.tab("Regions").column("regions", "Share") == ["100.0%", "33.3%", "66.7%"]
    reader.tab("Kernels").click(reader.card("kernels").get_by_text("gemm"))
    assert "Launch 3" in reader.card("kernel").text_content()
    assert "Launch 1" in reader.region("layer0").tab("gemm").card("kernel").text_content()


def test_saved_in_a_region_it_shows_no_part_of_another_as_a_whole(read):
    reader = read(LoadedRuns([layers(), layers()]), region="model/layer1")
    assert reader.page.locator("aside bdi").all_text_contents()[::2] == ["All launches", "model/layer1", "pre", "mlp"]
    assert reader.column("region-changes", "Region") == ["model/layer1", "pre", "mlp"]


def test_a_series_has_each_regions_time_in_each_run(read):
    runs = LoadedRuns([layers(times=(1, 1, step, step), report=f"step{step}") for step in (30, 20, 10)])
    reader = read(runs).region("layer1").tab("Series")
    assert [reader.column("region-times", f"step{step}")[0] for step in (30, 20, 10)] == ["60 µs", "40 µs", "20 µs"]


def test_no_switch_leads_nowhere(read, sample):
    reader = read(LoadedRuns([sample("graph")]), view="roofline")
    assert reader.card("roofline").locator(".segments button").all_text_contents() == ["Kernels", "Launches"]
