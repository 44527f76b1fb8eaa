"""The runs that a caller hands to `dashboard` or `save_html`."""

import os
from collections.abc import Sequence
from pathlib import Path

from kernelscope._sides import Side, load_joined
from kernelscope.model.profile import Profile
from kernelscope.views.runs import LoadedRuns


def given_runs(runs: Sequence[Side]) -> LoadedRuns:
    """Each is a Profile, or the path of a report or folder, which is opened as the served dashboard opens it."""
    return named_runs([load_joined(run) if isinstance(run, str | os.PathLike) else run for run in runs], runs)


def named_runs(profiles: Sequence[Profile], given: Sequence[Side]) -> LoadedRuns:
    """A run that was given as a folder goes by that folder's name, and any other by its reports'."""
    folders = (run if isinstance(run, str | os.PathLike) and Path(run).is_dir() else None for run in given)
    return LoadedRuns(profiles, [f"{Path(folder).resolve().name}/" if folder else "" for folder in folders])
