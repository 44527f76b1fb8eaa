import csv
import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import kernelscope as ks
from kernelscope.catalog.limiter_metrics import DRAM, MEMORY, SM
from kernelscope.exports.batch import roofline_sheets
from kernelscope.exports.batch.histograms import binned
from tests.support import SAMPLES, made_up, sample_path

HOSTILE = "=<b>a|b</b> `$x$` [link](x)/../.."


def launch(kernel, duration_ns, sm, dram, path=(), **metrics):
    throughputs = {SM: sm, DRAM: dram, MEMORY: dram}
    return {"kernel": kernel, "duration_ns": duration_ns, "path": path, "metrics": throughputs | metrics}


@pytest.fixture(scope="module")
def small():
    return made_up(
        launch("copy", 100.0, 10, 90, ("step",), steady=4, **{"-odd,name": -2.5}),
        launch("copy", 300.0, 30, 70, ("step", HOSTILE), steady=4),
        launch("COPY", 500.0, 90, 10, ("step", HOSTILE), steady=4),
        launch(HOSTILE, 100.0, 20, 80, steady=4),
        {"kernel": "crashed", "path": ("step",)},
    )


@pytest.fixture(scope="module")
def out(small, tmp_path_factory):
    return ks.export.batch_report(small, tmp_path_factory.mktemp("batch")).parent


def test_the_summary_has_a_row_per_launch_and_leaves_missing_values_empty(out):
    summary = pd.read_csv(out / "metrics_summary.csv", index_col="kernel_id")
    assert summary["kernel"].tolist() == ["copy", "copy", "COPY", f"'{HOSTILE}", "crashed"]
    assert summary.loc[2, ["share", "bound", "sm_pct"]].tolist() == [0.5, "compute_bound", 90]
    assert summary["failed"].tolist() == [False] * 4 + [True]
    assert summary["lts__t_sector_hit_rate.pct"].isna().all()


def test_classes_add_up_without_the_failed_launch(out):
    classes = pd.read_csv(out / "classification_summary.csv", index_col="bound").drop(columns="limiter")
    assert classes.T.to_dict("list") == {"memory_bound": [2, 3, 500, 0.5], "compute_bound": [1, 1, 500, 0.5]}


def test_the_long_table_escapes_names_but_not_negative_numbers(out):
    lines = (out / "all_metrics_long.csv").read_text().splitlines()
    assert lines[0] == "kernel_id,section,metric_name,value,unit"
    assert len(lines) == 1 + 4 * 4 + 1
    assert '0,,"\'-odd,name",-2.5,' in lines


def test_the_long_table_agrees_with_ncu(ncu, sample, tmp_path):
    options = ["--csv", "--print-units", "base", "--print-metric-name", "name"]
    printed = subprocess.run([ncu, "--import", sample_path("int8_ab"), *options], capture_output=True, text=True).stdout
    ks.export.batch_report(sample("int8_ab"), tmp_path, images=False)
    ours = pd.read_csv(tmp_path / "all_metrics_long.csv", dtype=str, na_filter=False)
    ours = ours.set_index(["kernel_id", "metric_name"]).to_dict("index")
    rows = [
        row for row in csv.DictReader(io.StringIO(printed)) if row["Section Name"] in ("Occupancy", "Launch Statistics")
    ]
    rows = [row for row in rows if row["Metric Name"]]
    assert len(rows) > 20
    for row in rows:
        found, value = ours[row["ID"], row["Metric Name"]], row["Metric Value"].replace(",", "")
        assert found["unit"] == row["Metric Unit"]
        assert found["value"] == value or float(found["value"]) == pytest.approx(float(value), abs=0.005)
    assert ours["0", "launch__registers_per_thread"]["section"] == "Launch Statistics"


def test_a_region_holds_its_nested_kernels_with_rates_weighted_by_time(out):
    kernels = pd.read_csv(out / "region_kernels.csv").query("region == 'step'")
    assert kernels[["kernel", "launches", "duration_ns", "sm_pct"]].to_numpy().tolist() == [
        ["COPY", 1, 500, 90],
        ["copy", 2, 400, (100 * 10 + 300 * 30) / 400],
    ]
    assert "| **Total** | 3 | 900 ns | 100.0% |" in (out / "regions" / "step.md").read_text()


def test_pages_keep_names_as_text_and_their_links_lead_to_files(out):
    parser = MarkdownIt().enable("table")
    for page in [out / "batch_report.md", *out.glob("regions/*.md")]:
        assert "<b>" not in parser.render(page.read_text())
    tokens = [token for block in parser.parse((out / "batch_report.md").read_text()) for token in block.children or ()]
    assert f"step/{HOSTILE}" in [token.content for token in tokens if token.type == "code_inline"]
    targets = [target for token in tokens if (target := token.attrs.get("href") or token.attrs.get("src"))]
    assert len(targets) == 7 + 4 + 3  # tables, rooflines, regions
    assert all((out / target).is_file() for target in targets)


def test_each_kernel_has_its_own_image_also_where_case_is_ignored(out):
    index = pd.read_csv(out / "rooflines" / "index.csv").dropna(subset="kernel")
    assert index["file"].str.lower().nunique() == 3
    assert set(index["chart"]) == {"utilization"}
    assert len({Image.open(out / "rooflines" / name).tobytes() for name in index["file"]}) == 3


def test_a_metric_that_never_varies_is_listed_but_drawn_only_on_request(small, out, tmp_path):
    index = pd.read_csv(out / "histograms" / "index.csv", index_col="metric")
    assert pd.isna(index.loc["steady", "file"])
    assert index.loc[SM, ["launches", "min", "median", "max"]].tolist() == [4, 10, 25, 90]
    ks.export.batch_report(small, tmp_path, metrics="stead*")
    assert [path.name for path in tmp_path.glob("histograms/*.png")] == ["steady.png"]
    assert set(pd.read_csv(tmp_path / "all_metrics_long.csv")["metric_name"]) == {"steady"}


def test_bars_are_as_high_as_their_counts(tmp_path):
    profile = made_up(*({"kernel": "k", "metrics": {"m": value}} for value in [0, 0, 0, 0, 10, 10, 20]))
    ks.export.batch_report(profile, tmp_path)
    pixels = np.asarray(Image.open(tmp_path / "histograms" / "m.png").convert("RGB"))
    heights = (pixels == (0, 114, 178)).all(axis=2).sum(axis=0)
    tall = list(dict.fromkeys(heights[heights > 20]))
    assert np.array(tall) / tall[-1] == pytest.approx([4, 2, 1], rel=0.02)


@pytest.mark.parametrize(
    "values", [[5.0], [0, 0], [-3, 1e-9, 7], [1, 10, 1000], [1e-12, 1e18], [1e9, 1e9 + 5], [0.1, 0.3]]
)
def test_every_value_falls_in_a_bin(values):
    counts, edges, *_ = binned(np.array(values, float), "")
    assert counts.sum() == len(values)
    assert edges[0] <= min(values) + 1e-15
    assert edges[-1] >= max(values) * (1 - 1e-15)


def test_a_mark_lands_on_its_place_and_is_gone_from_the_next_image():
    sheet = roofline_sheets.utilization_sheet()
    box = sheet.axes.bbox
    marked = sheet.stamp([roofline_sheets.Mark(75, 25, "#FF0000")], "", [])
    place = round(box.x0 + 0.75 * box.width), round(marked.height - box.y0 - 0.25 * box.height)
    assert marked.getpixel(place) == (255, 0, 0)
    assert sheet.stamp([], "", []).getpixel(place) == (255, 255, 255)


def test_a_real_report_gets_rooflines_and_steady_progress(sample, tmp_path):
    fractions = []
    ks.export.batch_report(sample("tuning_baseline"), tmp_path, metrics="dram__bytes_*.sum", progress=fractions.append)
    charts = pd.read_csv(tmp_path / "rooflines" / "index.csv", index_col="short_name")["chart"]
    assert charts[["saxpy", "copy_columns"]].tolist() == ["roofline", "utilization"]  # a copy does no arithmetic
    assert len(list(tmp_path.glob("rooflines/*.png"))) == 10 + 1
    assert fractions == pytest.approx([step / 12 for step in range(1, 13)])


def test_a_folder_of_section_files_is_reported(tmp_path):
    ks.export.batch_report(ks.load(SAMPLES / "six_sections"), tmp_path)
    assert Image.open(tmp_path / "rooflines" / "_all_kernels.png").format == "PNG"


@pytest.mark.parametrize("include", ["bare", "nothing"])
def test_a_profile_without_metrics_or_launches_says_what_is_missing(tmp_path, include):
    page = ks.export.batch_report(made_up({"kernel": "bare"}).select(include=include), tmp_path)
    assert not list(tmp_path.rglob("*.png"))
    assert "Time: n/a" in page.read_text()
    assert "--metrics gpu__time_duration.sum" in page.read_text()


def test_nothing_is_written_if_a_folder_of_the_users_is_in_the_way(small, tmp_path):
    (tmp_path / "rooflines").mkdir()
    (tmp_path / "rooflines" / "mine.png").touch()
    with pytest.raises(ks.ReportError, match=r"holds mine\.png"):
        ks.export.batch_report(small, tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["rooflines", "mine.png"]
