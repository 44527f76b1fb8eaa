"""The runs that a caller hands to `dashboard` or `save_html`."""

import os
from collections.abc import Sequence

from kernelscope._sides import Side, load_joined
from kernelscope.views.runs import LoadedRuns


def given_runs(runs: Sequence[Side]) -> LoadedRuns:
    """Each is a Profile, or the path of a report or folder, which is opened as the served dashboard opens it."""
    return LoadedRuns([load_joined(run) if isinstance(run, str | os.PathLike) else run for run in runs])
