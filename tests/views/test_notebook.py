"""`ks.dashboard` and `ks.plot` inline in JupyterLab, in Chromium with the network blocked."""

import os

import nbformat
import pytest

import kernelscope as ks
from tests.browsing import HOSTILE_RANGE, Reader, running
from tests.support import sample_path

CELLS = [
    f"import kernelscope as ks\nks.plot.roofline(ks.load({str(sample_path('tuning_baseline'))!r}))",
    f"ks.dashboard(ks.load({str(sample_path('nvtx_awkward'))!r}))",
]


def test_paths_are_taken_like_profiles(sample):
    assert "graph.ncu-repz" in ks.dashboard(sample("nvtx_awkward"), sample_path("graph")).start
    with pytest.raises(ks.ReportError, match=r"absent\.ncu-rep"):
        ks.dashboard("absent.ncu-rep")
    with pytest.raises(ks.ReportError, match=r"as kernelscope\.load returns"):
        ks.dashboard(7)


def test_plots_and_the_dashboard_work_inline(browser, tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "look.ipynb")
    folders = {f"JUPYTER{name}_DIR": str(tmp_path / name) for name in ("_CONFIG", "_RUNTIME", "LAB_WORKSPACES")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url=None"]
    with running("jupyterlab", *options, cwd=tmp_path, env=os.environ | folders) as (_, url):
        reader = Reader(browser, url.replace("/lab?", "/lab/tree/look.ipynb?"), wait=False)
        page = reader.page
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Shift+Enter")
        page.locator(".jp-OutputArea canvas").first.wait_for(state="attached")
        page.keyboard.press("Control+Enter")
        reader.settle().region(HOSTILE_RANGE).tab("Kernels")
        assert reader.column("kernels", "Kernel") == ["shift<float, 3>"]
        assert reader.tab("Roofline").card("roofline").locator("canvas").count()
        assert reader.outside == []
        reader.context.close()
