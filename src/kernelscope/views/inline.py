"""Makes charts and the dashboard show as the value of a notebook's cell, with no set-up and no network."""

import sys

import holoviews as hv
import panel as pn
from bokeh.model import Model
from bokeh.models.ui import UIElement
from panel.io.notebook import patch_inline_stylesheets


def prepare_notebook() -> None:
    """By default, Bokeh, Panel and their style sheets come from a CDN. A user's own `extension` call is respected."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel") or hv.extension._loaded:
        return
    if not pn.extension._loaded:
        pn.config.inline = True  # type: ignore[misc]
    hv.extension("bokeh", inline=pn.config.inline, logo=False)
    if pn.config.inline:
        # Panel does this for its own cells, but not for a HoloViews chart, which it wraps in a layout.
        pn.viewable.Viewable._preprocessing_hooks.append(_inline_stylesheets)


def _inline_stylesheets(_: pn.viewable.Viewable, root: Model) -> None:
    for model in root.references():
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)
