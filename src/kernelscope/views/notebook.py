"""`kernelscope.dashboard`: the dashboard as the value of a notebook's cell."""

import panel as pn

from kernelscope.model.profile import Profile
from kernelscope.views.component import Dashboard
from kernelscope.views.inline import prepare_notebook
from kernelscope.views.runs import LoadedRuns


def dashboard(*profiles: Profile, height: int = 760) -> pn.viewable.Viewable:
    """The dashboard of one run, of a baseline and a candidate, or of the steps of a tuning series.

    It shows inline in JupyterLab. In a script, call `.servable()` on it and run the script with `panel serve`.
    """
    runs = LoadedRuns(profiles)
    prepare_notebook()
    return Dashboard(runs, runs.start(), height=height, sizing_mode="stretch_width", margin=0)
