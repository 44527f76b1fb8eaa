"""`kernelscope.dashboard`: the dashboard as the value of a notebook's cell."""

import panel as pn

from kernelscope._sides import Side
from kernelscope.views.component import Dashboard
from kernelscope.views.given_runs import given_runs
from kernelscope.views.inline import prepare_notebook


def dashboard(*profiles: Side, height: int = 760) -> pn.viewable.Viewable:
    """The dashboard of one run, of a baseline and a candidate, or of the steps of a tuning series.

    It shows inline in JupyterLab. In a script, call `.servable()` on it and run the script with `panel serve`.
    """
    runs = given_runs(profiles)
    prepare_notebook()
    return Dashboard(runs, runs.start(), height=height, sizing_mode="stretch_width", margin=0)
