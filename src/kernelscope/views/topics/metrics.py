"""Any metric: search them all, see one's histogram, and plot it against another."""

from collections.abc import Iterator

from kernelscope.analysis.any_metric import find_metrics, histogram, metric_by_launch
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.model.schema import DURATION
from kernelscope.plots.any_metric import histogram as histogram_chart
from kernelscope.plots.any_metric import scatter
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.charts import chart
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.topics import common
from kernelscope.views.topics.kernels import metric_suggestions

_BINS, _MOST_BINS = 20, 500
_FIRST_CHOICES = ("sm__throughput.avg.pct_of_peak_sustained_elapsed", DURATION)


def cards(scene: Scene) -> Iterator[Card]:
    offered = scene.selection.derived(metric_suggestions)
    if not offered:
        yield Card(
            "search",
            "Metrics",
            lambda: [blocks.notice("This profile holds no metrics. Collect them with: ncu --set full")],
        )
        return
    choices = [*(name for name in _FIRST_CHOICES if name in offered), *offered]
    metric = scene.state.metric or choices[0]
    against = scene.state.against or (DURATION if DURATION in offered else choices[-1])
    bins = blocks.entry("bins", scene.state.bins, "Bins", placeholder=str(_BINS), width="48px")
    other = blocks.entry(
        "against", scene.state.against, "Against", suggestions=offered, placeholder=against, width="280px"
    )
    yield Card(
        "search",
        "Metrics",
        lambda: [_catalog(scene)],
        note="search by name, label or description; click one to plot it",
    )
    yield Card("histogram", "Histogram", lambda: [_histogram(scene, metric)], metric, 6, [bins], slow=True)
    yield Card("scatter", "Scatter", lambda: [_scatter(scene, metric, against)], "", 6, [other], slow=True)


def _catalog(scene: Scene) -> Block:
    rows = scene.selection.result(find_metrics)
    rows = rows[~rows["metric"].str.startswith(LISTS_OF_NAMES)].sort_values(["section", "metric"])
    columns = [
        Column("metric", "Metric", style="name"),
        Column("label", "Label", style="long"),
        Column("unit", "Unit"),
        Column("type", "Type"),
        Column("description", "Description", style="long"),
    ]
    return table(rows, columns, links={"metric": "metric"}, chosen_by="metric", download="catalog", height="235px")


def _histogram(scene: Scene, metric: str) -> Block | None:
    bins = int(scene.number("bins", _BINS, low=1, high=_MOST_BINS))
    values = metric_by_launch(scene.selection.profile, metric)
    return chart(lambda: histogram_chart(histogram(values, bins=bins)))


def _scatter(scene: Scene, metric: str, against: str) -> Block | None:
    values = metric_by_launch(scene.selection.profile, against, metric)
    return common.kernel_chart(scene, lambda: scatter(values), "launch", highlight=True)
