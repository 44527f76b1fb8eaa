import itertools
import math

import holoviews as hv
import pytest
from bokeh.embed import file_html
from bokeh.resources import INLINE

import kernelscope as ks
from kernelscope.plots.roofline import roofline_chart
from tests.support import made_up

# The visible labels as the browser draws them: text, centre in pixels, width and angle.
LABELS = """() => {
  const plot = Bokeh.documents[0].roots()[0], view = Bokeh.index.find_one(plot)
  const context = document.createElement("canvas").getContext("2d")
  context.font = "11px helvetica"
  const layers = plot.renderers.filter((each) => each.tags.some((tag) => tag.endsWith("labels")))
  return layers.flatMap(({data_source: {data}}) =>
    Array.from(data.text, (text, i) => data.alpha[i] && [
      text, view.frame.x_scale.compute(data.x[i]), view.frame.y_scale.compute(data.y[i]),
      context.measureText(text).width, data.angle?.[i] ?? 0,
    ]).filter(Boolean))
}"""


def texts(chart):
    return [text for labels in chart.traverse(specs=[hv.Labels]) for text in labels["text"]]


def points(chart):
    return [layer.dframe() for layer in chart.traverse(specs=[hv.Points])]


def test_every_roof_in_use_is_named_with_its_rate(sample):
    result = ks.roofline(sample("gemms"))
    chart = roofline_chart(result, levels="all", precisions="all")
    roofs = {text.partition("  ")[0] for text in texts(chart) if "/s" in text}
    assert roofs == {*result.points["compute_ceiling"], "DRAM", "L2", "L1"}
    assert "DRAM  3.35 TB/s" in texts(chart)
    assert len(points(chart)[0]) == len(result.points)


def test_the_default_is_one_point_per_launch_sized_by_time(sample):
    launches = sample("gemms").launches
    chart = roofline_chart(ks.roofline(sample("gemms")))
    (drawn,) = points(chart)
    assert drawn.sort_values("size")["launch"].tolist() == launches.sort_values("duration_ns")["launch"].tolist()
    assert drawn["distance"].str.contains("% of the .* roof, .*× below").all()
    figure = hv.render(chart)
    assert [type(scale).__name__ for scale in (figure.x_scale, figure.y_scale)] == ["LogScale"] * 2


def test_an_arrow_joins_the_two_sides_across_a_change_of_precision(sample):
    before, after = (ks.roofline(sample(stem), by="region") for stem in ("tuning_baseline", "tuning_fast"))
    region = "pipeline/compute/polynomial"
    arrows = roofline_chart(after, baseline=before, pairs=[(region, region)]).traverse(specs=[hv.Segments])[-1]
    rates = [side.points.query(f"region == {region!r} and main")["ops_per_s"].iloc[0] for side in (before, after)]
    assert [*arrows["y0"], *arrows["y1"]] == rates


@pytest.mark.parametrize(
    ("stem", "kernel", "why"),
    [("graph", None, "counts are missing"), ("tuning_baseline", "copy_columns", "no operations to place")],
)
def test_the_fallback_says_why_it_is_not_a_roofline(sample, stem, kernel, why):
    title = hv.render(roofline_chart(ks.roofline(sample(stem).select(include=kernel)))).title.text
    assert title == f"Not a roofline: SM% against DRAM% ({why})"


def test_with_nothing_to_draw_it_says_what_to_collect():
    chart = ks.plot.roofline(made_up({"kernel": "k", "duration_ns": 1.0, "metrics": {"x": 1}}))
    assert "--section SpeedOfLight_RooflineChart" in chart.data


@pytest.mark.parametrize("ceilings", [None, {"fp32": 1e12}, {"dram": 1e9}])
def test_a_point_without_bytes_or_ceilings_stays_in_view(ceilings):
    metrics = {"sm__sass_thread_inst_executed_op_ffma_pred_on.sum": 5, "dram__bytes.sum": 0}
    profile = made_up({"kernel": "{k}", "duration_ns": 1.0, "device_name": "{gpu}", "metrics": metrics})
    chart = roofline_chart(ks.roofline(profile, ceilings=ceilings))
    figure = hv.render(chart)
    assert figure.x_range.start < points(chart)[0]["ops_per_byte"].item() < figure.x_range.end
    assert figure.title.text.startswith("{gpu}")


@pytest.mark.parametrize("options", [{"levels": "l3"}, {"precisions": ["half"]}])
def test_an_unknown_choice_is_refused(sample, options):
    with pytest.raises(ks.ReportError, match="unknown"):
        roofline_chart(ks.roofline(sample("gemms")), **options)


def overlaps(labels):
    def spine(_, x, y, width, angle):
        return [
            (x + step * math.cos(angle), y - step * math.sin(angle))
            for step in range(-int(width / 2), int(width / 2), 4)
        ]

    return [
        (one[0], other[0])
        for one, other in itertools.combinations(labels, 2)
        if any(abs(x - u) < 4 and abs(y - v) < 10 for x, y in spine(*one) for u, v in spine(*other))
    ]


def test_labels_do_not_overlap_at_any_width_or_zoom(sample, browser, tmp_path):
    chart = roofline_chart(ks.roofline(sample("decoder_fast"), by="kernel"), levels="all")
    roofs = {text for text in texts(chart) if "/s" in text}
    (tmp_path / "chart.html").write_text(file_html(hv.render(chart), INLINE), encoding="utf-8")
    with browser.new_page(viewport={"width": 1200, "height": 600}) as page:
        page.goto((tmp_path / "chart.html").as_uri())
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        seen = ""
        for change in (
            lambda: None,
            lambda: page.set_viewport_size({"width": 520, "height": 600}),
            lambda: page.evaluate("Bokeh.documents[0].roots()[0].x_range.setv({start: 0.5})"),
        ):
            change()
            page.wait_for_function(
                f"(seen) => JSON.stringify(({LABELS})()) != seen && ({LABELS})().length > {len(roofs) + 3}", arg=seen
            )
            page.wait_for_timeout(500)
            labels, seen = page.evaluate(LABELS), page.evaluate(f"JSON.stringify(({LABELS})())")
            assert roofs <= {label[0] for label in labels}
            assert overlaps(labels) == []
