"""`ks.dashboard` and `ks.plot` inline in JupyterLab, in Chromium with the network blocked."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest

import kernelscope as ks
from tests.analysis.comparison.builders import eager, fused
from tests.browsing import HOSTILE_RANGE, Reader, running
from tests.support import sample_path

CELLS = [
    f"import kernelscope as ks\nks.plot.roofline(ks.load({str(sample_path('tuning_baseline'))!r}))",
    f"view = ks.dashboard({str(sample_path('nvtx_awkward'))!r})\nview",
    "print('selected', *view.selection.launches['short_name'].unique())",
]
LABEL_COLOUR = """() => Bokeh.documents.flatMap((drawn) => [...drawn.all_models])
  .find(({ tags }) => tags?.includes("kernelscope")).below[0].major_label_text_color"""
END_KERNELS = """async () => {
  const { sessions } = jupyterapp.serviceManager;
  await sessions.refreshRunning();
  await Promise.all([...sessions.running()].map(({ id }) => sessions.shutdown(id)));
}"""


def test_paths_are_taken_like_profiles(sample):
    assert "graph.ncu-repz" in ks.dashboard(sample("nvtx_awkward"), sample_path("graph")).start
    with pytest.raises(ks.ReportError, match=r"absent\.ncu-rep"):
        ks.dashboard("absent.ncu-rep")
    with pytest.raises(ks.ReportError, match=r"as kernelscope\.load returns"):
        ks.dashboard(7)


def showing(view, /, **state):
    """Tells `view` what its page shows, as notebook.js does."""
    request = {"kind": "shown", "state": json.loads(view.start) | state}
    with ThreadPoolExecutor() as apart:  # a browser's event loop may be running in this thread
        apart.submit(asyncio.run, view._handle_msg(json.dumps({"id": "1", "request": request}))).result()
    return view.selection.launches["duration_ns"].tolist()


def test_the_selection_follows_the_page_and_can_be_watched():
    view = ks.dashboard(eager(), fused(), view="kernels", link={"region": "layer0"})
    seen = []
    view.param.watch(seen.append, "selection")
    assert view.selection.launches["duration_ns"].tolist() == showing(view) == [10, 20, 5, 100]
    assert seen == []
    assert showing(view, include="mean") == [20]
    assert showing(view, view="compare", include="mean") == [10, 20]
    assert showing(view, view="pair", pair="0", side="candidate") == [8]
    assert showing(view, view="kernel", launch="3", region="") == [100, 100]
    assert showing(view, include="regex:(") == []
    assert len(seen) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "compare"}, "no view 'compare'"),
        ({"link": {"regoin": "x"}}, "no setting 'regoin'"),
        ({"link": {"noise": "loud"}}, "loud"),
    ],
)
def test_a_bad_view_or_setting_is_refused(options, message):
    with pytest.raises(ks.ReportError, match=message):
        ks.dashboard(eager(), **options)


def test_a_notebook_works_live_and_after_it_is_run_twice_saved_and_reopened(browser, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "look.ipynb")
    names = ("_CONFIG", "_RUNTIME", "_DATA", "LAB_WORKSPACES", "LAB_SETTINGS")
    folders = {f"JUPYTER{name}_DIR": str(tmp_path / name) for name in names}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url=None"]
    options.append("--LabApp.expose_app_in_browser=True")
    with running("jupyterlab", *options, cwd=tmp_path, env=os.environ | folders) as (_, url):
        reader = Reader(browser, url.replace("/lab?", "/lab/tree/look.ipynb?"), wait=False)
        page = reader.page
        page.set_viewport_size({"width": 1400, "height": 1800})

        def command(name, **arguments):
            page.evaluate("async (given) => void (await jupyterapp.commands.execute(...given))", [name, arguments])

        page.get_by_text("| Idle").wait_for()
        command("notebook:run-all-cells")
        command("notebook:run-all-cells")
        reader.settle().tab("Kernels").type("Include", "shift")
        page.locator(".chip", has_text="shift").wait_for()
        reader.region(HOSTILE_RANGE)
        assert reader.column("kernels", "Kernel") == ["shift<float, 3>"]
        assert reader.tab("Roofline").card("roofline").locator("canvas").count()
        page.locator(".jp-Cell .cm-content").last.click()
        page.keyboard.press("Control+Enter")
        page.get_by_text("selected shift<float, 3>").wait_for()

        command("apputils:change-theme", theme="JupyterLab Dark")
        page.locator('.app[data-theme="dark"]').wait_for()
        command("docmanager:save")
        page.evaluate(END_KERNELS)
        page.reload()
        page.locator(".jp-OutputArea").first.locator("canvas").first.wait_for(state="attached")
        page.wait_for_function(f"({LABEL_COLOUR})().includes('255, 255, 255')")
        page.get_by_text("this is a still picture").wait_for()
        assert page.locator(".stat").first.is_visible()
        assert reader.outside == []
        reader.context.close()
