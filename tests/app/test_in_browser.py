"""The served dashboard, used as a person would. What the samples hold is known from sample_reports/programs."""

from kernelscope.catalog.quantities import format_quantity
from tests.browsing import HOSTILE_RANGE, Reader
from tests.support import sample_path

MEMORY_STAGES = {"saxpy", "copy_columns", "transpose<0>", "square"}


def test_the_regression_leads_to_its_source_line_and_a_link_reopens_it(visit, ncu_report):
    reader = visit()
    assert "faster" in reader.card("speedup").text_content()
    assert reader.card("waterfall").locator("canvas").count()
    reader.click(reader.card("speedup").get_by_role("button", name="Regression"))
    assert "1. Local memory" in reader.card("pair-causes").text_content()
    reader.click(reader.page.get_by_role("button", name="Candidate: smooth<1>"))
    lines = reader.column("source", "Line")
    assert lines[0].startswith("tuning.cu:")

    colleague = visit(reader.page.url.partition("?")[2])
    assert colleague.column("source", "Line") == lines
    reader.page.go_back()
    reader.card("pair-causes").wait_for()


def test_a_region_narrows_every_view_and_a_kernel_is_chosen_in_all(visit):
    reader = visit("view=kernels").region("memory")
    assert set(reader.column("kernels", "Kernel")) == MEMORY_STAGES
    assert set(reader.tab("Stalls").column("stalls", "Kernel")) == MEMORY_STAGES
    points = reader.tab("Roofline").points("roofline")
    assert set(points) == {"saxpy", "square"}  # the copy and the transpose do no arithmetic

    reader.page.mouse.click(*points["saxpy"])
    reader.page.get_by_role("heading", name="saxpy").wait_for()
    reader.settle().tab("Kernels")
    assert reader.card("kernels").locator("tr.chosen td").first.text_content() == "saxpy"
    reader.click(reader.page.locator(".crumbs").get_by_text("All launches"))
    assert len(reader.column("kernels", "Kernel")) == 10


def test_the_table_sorts_searches_takes_a_metric_and_downloads(visit, sample):
    reader = visit("view=kernels")
    reader.card("kernels").get_by_role("button", name="Kernel", exact=True).click()
    assert reader.column("kernels", "Kernel")[:2] == ["add_bias", "copy_columns"]
    linked = visit(reader.type("Search", "a").page.url.partition("?")[2])
    assert linked.column("kernels", "Kernel") == reader.column("kernels", "Kernel")
    reader.type("Add a metric as a column", "launch__grid_size").type("Search", "square")
    assert reader.column("kernels", "Grid Size") == ["16"]

    launches = sample("tuning_baseline").launches
    (row,) = reader.csv("kernels")
    assert float(row["duration_ns"]) == launches.loc[launches["function"] == "square", "duration_ns"].item()
    assert reader.column("kernels", "Time") == [format_quantity(float(row["duration_ns"]), "ns")]

    reader.type("Search", "").type("Include", "regex:(")
    assert "bad regular expression" in reader.page.get_by_role("alert").text_content()
    assert set(reader.type("Include", "regex:^s").type("Exclude", "SGEMM; scale").column("kernels", "Kernel")) == {
        "saxpy",
        "square",
    }


def test_swapping_sides_and_overriding_a_match(visit):
    reader = visit("view=pair&pair=6")
    reader.click(reader.page.get_by_role("button", name="Swap"))
    assert "slower" in reader.card("speedup").locator(".stat").first.text_content()
    reader.click(reader.card("pairs").get_by_text("saxpy", exact=True))
    reader.page.get_by_label("Match the baseline's saxpy with").select_option(label="no partner")
    verdicts = reader.settle().column("pairs", "Verdict")
    assert (verdicts.count("removed"), verdicts.count("added")) == (1, 1)
    reader.click(reader.page.get_by_role("button", name="Your match"))
    assert reader.column("pairs", "Verdict").count("unchanged") == 1


def test_an_upload_is_private_and_its_names_stay_text(visit, tmp_path):
    upload = tmp_path / "<i>mine.ncu-repz"
    upload.write_bytes(sample_path("nvtx_awkward").read_bytes())
    reader = visit("view=kernels", color_scheme="dark")
    files = reader.page.locator("input[type=file]")
    files.set_input_files({"name": "notes.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"})
    assert reader.page.get_by_role("alert").text_content().startswith("notes.csv: ")

    files.set_input_files(upload)
    reader.card("headline").wait_for()
    reader.settle().region(HOSTILE_RANGE).tab("Regions")
    assert reader.page.locator(".crumb").last.text_content() == HOSTILE_RANGE
    assert reader.column("regions", "Region") == [HOSTILE_RANGE]
    assert reader.page.locator(".app b").count() == 0
    assert reader.tab("Kernels").csv("kernels")[0]["short_name"] == "shift<float, 3>"

    other = visit(reader.page.url.partition("?")[2])
    assert "not among this server's reports" in other.page.get_by_role("alert").text_content()
    assert upload.name not in other.page.locator("option").all_text_contents()


def test_the_button_saves_the_current_view_and_filters(visit, browser, tmp_path):
    reader = visit("baseline=tuning_baseline.ncu-repz&view=kernels").region("copy")
    reader.page.get_by_text("Snapshot", exact=True).click()
    reader.downloaded(reader.page.get_by_text("Save without source text")).save_as(tmp_path / "sent.html")

    colleague = Reader(browser, (tmp_path / "sent.html").as_uri(), offline=True)
    assert colleague.column("kernels", "Kernel") == ["copy_columns"]
    assert "region pipeline/memory/copy" in colleague.page.locator(".notes").text_content()
    colleague.leave()
