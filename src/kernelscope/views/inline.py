"""Makes charts and the dashboard show as the value of a notebook's cell, with no set-up and no network."""

import sys
from typing import Any

import holoviews as hv
import panel as pn
from bokeh.model import Model
from bokeh.models.ui import UIElement
from panel.io.notebook import load_notebook, patch_inline_stylesheets

from kernelscope.views import assets


class _Libraries:
    """Bokeh and Panel are saved once, in the output of one cell, and every chart of a reopened notebook needs them.

    Running that cell again empties its output, so it gets them again. If it is deleted, the next cell to run does.
    """

    def __init__(self, shell: Any, *, with_bokeh: bool) -> None:
        self._shell, self._with_bokeh = shell, with_bokeh
        self._publish()
        shell.events.register("pre_run_cell", self._before_cell)

    def _request(self) -> dict[str, Any]:
        return self._shell.get_parent().get("metadata", {})

    def _before_cell(self, _: object) -> None:
        request = self._request()
        if self._cell and self._cell in (request.get("cellId"), *request.get("deletedCells", ())):
            self._publish()

    def _publish(self) -> None:
        self._cell = self._request().get("cellId")
        if self._with_bokeh:
            load_notebook(pn.config.inline, enable_mathjax=False)
        self._shell.display_pub.publish({"application/javascript": assets.plain_script("notebook_charts.js")})


_published: list[_Libraries] = []


def notebook_shell() -> Any:
    """None outside a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def prepare_notebook() -> None:
    """By default, Bokeh, Panel and their style sheets come from a CDN. A user's own `extension` call is respected."""
    if _published or not (shell := notebook_shell()):
        return
    ours = not hv.extension._loaded
    if ours:
        from IPython.utils.capture import capture_output

        if not pn.extension._loaded:
            pn.config.inline = True  # type: ignore[misc]
        with capture_output(stdout=False, stderr=False):  # it would write the libraries twice
            hv.extension("bokeh", inline=False, logo=False)
        if pn.config.inline:
            # Panel does this for its own cells, but not for a HoloViews chart, which it wraps in a layout.
            pn.viewable.Viewable._preprocessing_hooks.append(_inline_stylesheets)
    _published.append(_Libraries(shell, with_bokeh=ours))


def _inline_stylesheets(_: pn.viewable.Viewable, root: Model) -> None:
    for model in root.references():
        if isinstance(model, UIElement):
            patch_inline_stylesheets(model)
