"""Any metric: search them all, see one's histogram, and plot it against another."""

from collections.abc import Iterator

from kernelscope.analysis.any_metric import find_metrics, histogram, metric_by_launch
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.catalog.needs import FULL_SET
from kernelscope.model.schema import DURATION
from kernelscope.plots.any_metric import histogram as histogram_chart
from kernelscope.plots.any_metric import scatter
from kernelscope.views import blocks, state
from kernelscope.views.charts import chart
from kernelscope.views.parameters import ONE_RUN
from kernelscope.views.parts.groups import group_chart
from kernelscope.views.parts.metric_names import metric_suggestions
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.view import Card, View

_DEFAULT_BINS = 20
_FIRST_CHOICES = ("sm__throughput.avg.pct_of_peak_sustained_elapsed", DURATION)

METRIC = state.text("metric")
AGAINST = state.text("against")
BINS = state.number("bins", int, _DEFAULT_BINS, low=1, high=10_000)


def cards(scene: Scene) -> Iterator[Card]:
    offered = scene.filtered.derived(metric_suggestions)
    if not offered:
        yield Card(
            "search",
            "Metrics",
            lambda: [blocks.advice("This profile holds no metrics.", FULL_SET)],
        )
        return
    choices = [*(name for name in _FIRST_CHOICES if name in offered), *offered]
    metric = scene.state[METRIC] or choices[0]
    against = scene.state[AGAINST] or (DURATION if DURATION in offered else choices[-1])
    bins = blocks.entry(BINS, scene.state.text(BINS), "Bins", placeholder=str(_DEFAULT_BINS), width="48px")
    other = blocks.entry(
        AGAINST, scene.state[AGAINST], "Against", suggestions=offered, placeholder=against, width="280px"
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
    rows = scene.filtered.result(find_metrics)
    rows = rows[~rows["metric"].str.startswith(LISTS_OF_NAMES)].sort_values(["section", "metric"])
    columns = [
        Column("metric", "Metric", style="name"),
        Column("label", "Label", style="long"),
        Column("unit", "Unit"),
        Column("type", "Type"),
        Column("description", "Description", style="long"),
    ]
    return table(rows, columns, links={METRIC: "metric"}, chosen_by=METRIC, download="catalog", height="235px")


def _histogram(scene: Scene, metric: str) -> Block | None:
    bins = scene.state[BINS]
    values = metric_by_launch(scene.filtered.profile, metric)
    return chart(lambda: histogram_chart(histogram(values, bins=bins)))


def _scatter(scene: Scene, metric: str, against: str) -> Block | None:
    values = metric_by_launch(scene.filtered.profile, against, metric)
    return group_chart(scene, lambda: scatter(values), "launch", mark_chosen=True)


VIEW = View(
    "metrics", "Metrics", cards, reads=(*ONE_RUN, METRIC, AGAINST, BINS), offered=lambda scene: not scene.offline
)
