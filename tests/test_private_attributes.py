"""What kernelscope uses of Panel, HoloViews and Bokeh beyond their public interfaces.

Most of it would go without an error: a hook is never called, or a click does nothing. These tests name the cause.
"""

import nbclient
import nbformat
import panel as pn
from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.models import Div, ImportedStyleSheet, InlineStyleSheet
from bokeh.plotting import figure
from bokeh.resources import INLINE
from panel.custom import JSComponent
from panel.io.resources import CDN_DIST
from panel.models.esm import DataEvent

from kernelscope.views import inline


def test_extensions_say_whether_they_were_loaded():
    """views/inline.py reads `_loaded` to respect a user's own call, and to load Bokeh only once."""
    cells = [
        "import holoviews as hv, panel as pn\nfrom kernelscope.views.inline import prepare_notebook",
        "assert (pn.extension._loaded, hv.extension._loaded) == (False, False)",
        "pn.extension(inline=False)",
        "prepare_notebook()\nassert not pn.config.inline",
        "prepare_notebook()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    *_, first, second = nbclient.execute(notebook, timeout=300).cells
    assert first.outputs
    assert second.outputs == []


def test_a_preprocessing_hook_inlines_style_sheets(monkeypatch):
    hooks = pn.viewable.Viewable._preprocessing_hooks
    monkeypatch.setattr(pn.viewable.Viewable, "_preprocessing_hooks", [*hooks, inline._inline_stylesheets])
    model = Div(stylesheets=[ImportedStyleSheet(url=f"{CDN_DIST}css/loading.css")])
    pn.Row(pn.pane.Bokeh(model)).get_root(Document())
    assert {type(sheet) for sheet in model.stylesheets} == {InlineStyleSheet}


def test_a_component_takes_its_code_style_and_messages_from_underscored_members():
    """views/component.py sets `_esm` and `_stylesheets`, overrides `_handle_msg` and calls `_send_msg`."""
    received = []

    class Probe(JSComponent):
        _esm = "export function render() { return 'probe'; }"
        _stylesheets = ["p { color: teal; }"]  # noqa: RUF012

        def _handle_msg(self, data):
            received.append(data)
            self._send_msg(data.upper())

    probe, document, sent = Probe(), Document(), []
    model = probe.get_root(document)
    document.add_root(model)
    document.on_change(sent.append)
    probe._process_event(DataEvent(model, data="ping"))
    assert "'probe'" in model.esm
    assert "p { color: teal; }" in model.stylesheets
    assert received == ["ping"]
    assert [event.msg_data.data for event in sent] == ["PING"]


def test_bokehs_views_say_whether_a_click_can_hit_them(browser):
    """static/chart.js asks only the glyphs that have `_hit_point`, so without it no click lands."""
    plot = figure()
    plot.scatter([1], [1])
    plot.hbar(y=[1], right=[1])
    plot.quad(left=[0], right=[1], bottom=[0], top=[1])
    plot.rect([1], [1], 1, 1)
    with browser.new_page() as page:
        page.set_content(file_html(plot, INLINE))
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        kinds = page.evaluate(
            "Bokeh.documents[0].roots()[0].renderers.map((one) => typeof Bokeh.index.find_one(one).glyph._hit_point)"
        )
        assert kinds == ["function"] * 4
        assert page.evaluate("typeof Bokeh.require('document').Document.from_json") == "function"
