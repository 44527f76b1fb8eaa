"""The labels that a report's own section definitions give its metrics."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kernelscope.readers.ncu.binary import schema


class Label(NamedTuple):
    label: str | None
    section: str
    unit: str | None
    """Only where the section overrides the metric's own."""


def metric_labels(sections: Iterable[bytes]) -> dict[str, Label]:
    """By metric name. Of several labels, the one in a section's header wins: it is the one that ncu prints."""
    parsed = [schema.parse("Section", data) for data in sections]
    headers = [(section, section.header.metrics) for section in parsed]
    others = [(section, _other_metrics(section)) for section in parsed]
    labels: dict[str, Label] = {}
    for section, metrics in (*headers, *others):
        title = schema.text(section.title)
        for metric in metrics:
            for variant in (metric, *metric.options):
                name = schema.text(variant.name)
                if name not in labels or labels[name].label is None:
                    label = schema.text(variant.label or metric.label)
                    labels[name] = Label(label or None, title, schema.text(metric.unit) or None)
    return labels


def _other_metrics(section: Any) -> Iterator[Any]:
    for body in section.bodies:
        yield from _body_metrics(body)
    yield from section.source.metrics
    yield from section.hidden.metrics


def _body_metrics(body: Any) -> Iterator[Any]:
    for item in body.items:
        yield from item.table.metrics
        yield from item.bars.metrics
        yield from _body_metrics(item.container)
