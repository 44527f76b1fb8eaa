import json
import re

import nbclient
import nbformat
import pytest

from tests.support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_every_cell_shows_something(path, ncu_report):
    notebook = nbformat.read(path, 4)
    nbclient.execute(notebook, cwd=str(path.parent), timeout=300)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            shown = [output.get("data", {}) for output in cell.outputs]
            assert any(shown), cell.source
            if "ks.plot." in cell.source:
                assert any("application/vnd.holoviews_exec.v0+json" in data for data in shown), cell.source
            assert not [output for output in cell.outputs if output.get("name") == "stderr"], cell.source


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("report", ["six_sections/occupancy.csv", "models/resnet_graph_trace.json.gz"])
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_takes_another_report_by_its_paths_alone(path, report):
    first, *others = (cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    assert "sample_reports" not in "".join(others)
    changed, paths = re.subn(r'"\.\./sample_reports/[^"]*"', repr(str(ROOT / "sample_reports" / report)), first)
    assert paths
    exec("\n".join([changed, *others]), {})


def test_notebooks_are_stored_without_outputs():
    assert len(NOTEBOOKS) == 5
    assert not any(cell.get("outputs") for path in NOTEBOOKS for cell in json.loads(path.read_text())["cells"])
