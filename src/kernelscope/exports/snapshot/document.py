"""Puts a snapshot's pages, the views' code and Bokeh into one HTML file."""

import os
from collections.abc import Callable
from pathlib import Path

from bokeh.resources import Resources

from kernelscope._sides import Side
from kernelscope.errors import ReportError
from kernelscope.exports.snapshot.filter_words import filters_in_words
from kernelscope.exports.snapshot.pages import PageCollector
from kernelscope.exports.snapshot.runs import Filters, shareable_runs
from kernelscope.model.atomic import write_whole
from kernelscope.templates import render
from kernelscope.views import assets
from kernelscope.views.blocks import notice
from kernelscope.views.given_runs import given_runs
from kernelscope.views.parameters import CANDIDATE, FOLD, PAIR, VIEW_NAME
from kernelscope.views.parts.comparing import comparison
from kernelscope.views.parts.pair_links import linked_pair
from kernelscope.views.runs import Progress, Runs
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from kernelscope.views.state import State, cleared

FORMAT_VERSION = 1

_NO_SOURCE = "Source text and SASS are left out, though file names and line numbers are held."
_UNFOLDED = "Numbered regions are listed apart, not folded."
_NEEDS_PYTHON = "Other filters and settings, and most charts of a region, grouping or metric, need the dashboard."


def save_html(
    path: str | os.PathLike[str],
    *profiles: Side,
    source: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Path:
    """Writes the dashboard of one run, a comparison or a series as one HTML file that needs no Python and no network.

    Each run is a Profile, or the path of a report or folder.
    It holds no host name, address, environment or command line, and source text and SASS only with `source`.
    `progress` is called with the fraction written so far.
    """
    runs = given_runs(profiles)

    def report(_: str, fraction: float) -> None:
        if progress:
            progress(fraction)

    return write_whole(Path(path), snapshot_html(runs, runs.start(), source=source, progress=report))


def _with_its_pair(runs: Runs, state: State) -> State:
    """A snapshot finds a pair by its number, which the link may have from other filters."""
    if state[VIEW_NAME] != "pair" or not state[CANDIDATE]:
        return state
    scene = Scene(runs, state)
    try:
        return state.but(PAIR.to(linked_pair(scene, comparison(scene))[0]))
    except ReportError:  # the page on show has said that the pair is gone
        return state.but(VIEW_NAME.to("compare") | cleared(PAIR))


def snapshot_html(
    runs: Runs, state: State, *, source: bool, progress: Progress | None = None, filters: Filters | None = None
) -> str:
    """A snapshot of the launches that `state` and `filters` select, which opens on the state's view."""
    collector = PageCollector(*shareable_runs(runs, _with_its_pair(runs, state), filters or {}), source_text=source)
    content = collector.content(progress)
    content["omissions"] += [*([] if source else [_NO_SOURCE]), *([_UNFOLDED] if state[FOLD] else []), _NEEDS_PYTHON]
    content["notices"] = list(filter(None, [notice(filters_in_words(runs, state, filters or {}))]))
    return render(
        "snapshot.html",
        version=FORMAT_VERSION,
        runs=VIEWS[collector.start[VIEW_NAME]].run_names(collector.start),
        style=assets.stylesheet(),
        bokeh="\n".join(Resources(mode="inline", components=["bokeh", "bokeh-gl"], log_level="warn").js_raw),
        content=collector.store.packed(content),
        script=assets.script("offline.js"),
    )
