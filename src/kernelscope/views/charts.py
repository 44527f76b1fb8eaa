"""A HoloViews plot as a chart block: a Bokeh document that needs no Python. `static/chart.js` shows it."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import holoviews as hv
from bokeh.document import Document
from bokeh.models import ColumnDataSource, Plot

from kernelscope.plots.style import ANNOTATION_COLOUR, NothingToDrawError
from kernelscope.views.blocks import missing
from kernelscope.views.payloads import Chart, Notice
from kernelscope.views.state import Parameter, Query

_WEBGL_FROM = 2_000
# HoloViews keeps the options of all plots in one global tree.
_DRAWING = threading.Lock()


def chart(
    draw: Callable[[], hv.core.Dimensioned],
    *,
    column: str | None = None,
    targets: Mapping[Any, Query] | None = None,
    go: Query | None = None,
    chosen_by: Parameter[Any] | None = None,
) -> Chart | Notice | None:
    """Shows what `draw` returns. A click sets `go`, and what `targets` holds for the glyph's value of `column`.

    Glyphs whose target agrees with the state in `chosen_by` are marked.
    """
    with _DRAWING:
        try:
            figure = hv.render(draw(), backend="bokeh")
        except NothingToDrawError as reason:
            return missing(reason.missing, instead=reason.reason)
    document = Document()
    document.add_root(figure)
    # WebGL takes long to start, and pays only with many points.
    models = list(document.models)
    sources = (model for model in models if isinstance(model, ColumnDataSource))
    if all(len(values) < _WEBGL_FROM for source in sources for values in dict(source.data).values()):
        for part in (model for model in models if isinstance(model, Plot)):
            part.output_backend = "canvas"
    content = document.to_json(deferred=False)
    # These describe every Panel component that the process has imported, and no chart uses them.
    content.pop("defs", None)
    return {
        "kind": "chart",
        "document": content,
        "height": (figure.height or 0) if isinstance(figure, Plot) else 0,
        "annotation_colour": ANNOTATION_COLOUR,
        "column": column,
        "targets": {str(value): changes for value, changes in (targets or {}).items()},
        "go": go,
        "chosen_by": chosen_by.name if chosen_by else None,
    }
