"""Puts a snapshot's pages, the views' code and Bokeh into one HTML file."""

import html
import os
from collections.abc import Callable
from pathlib import Path

from bokeh.resources import Resources

from kernelscope.exports.snapshot.pages import Crawl
from kernelscope.exports.snapshot.selection import filters_in_words, shareable_runs
from kernelscope.model.atomic import write_whole
from kernelscope.model.profile import Profile
from kernelscope.views import assets
from kernelscope.views.blocks import notice
from kernelscope.views.runs import GivenRuns, Progress, Runs
from kernelscope.views.state import State

FORMAT_VERSION = 1

_NO_SOURCE = "Source text and SASS are left out, though file names and line numbers are held."
_NEEDS_PYTHON = "Filters, thresholds, overrides, charts of any metric and per-kernel diagrams need the live dashboard."
# The browser itself then refuses any request, whatever a report's names hold.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob: data:; "
    "style-src 'unsafe-inline'; img-src data: blob:"
)
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=1280">
<meta name="generator" content="kernelscope snapshot {version}">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This kernelscope snapshot needs JavaScript. Save the file and open it in a browser.</noscript>
<script>{bokeh}</script>
<script id="content" type="application/gzip;base64">{content}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def save_html(
    path: str | os.PathLike[str],
    *profiles: Profile,
    source: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Path:
    """Writes the dashboard of one run, a comparison or a series as one HTML file that needs no Python and no network.

    It holds no host name, address, environment or command line, and source text and SASS only with `source`.
    `progress` is called with the fraction written so far.
    """
    runs = GivenRuns(profiles)

    def report(_: str, fraction: float) -> None:
        if progress:
            progress(fraction)

    return write_whole(Path(path), snapshot_html(runs, runs.start(), source=source, progress=report))


def snapshot_html(runs: Runs, state: State, *, source: bool, progress: Progress | None = None) -> str:
    """A snapshot of the launches that `state` selects, which opens on its view."""
    crawl = Crawl(*shareable_runs(runs, state), source_text=source)
    content = crawl.content(progress)
    content["omissions"] += [*([] if source else [_NO_SOURCE]), _NEEDS_PYTHON]
    content["notices"] = list(filter(None, [notice(filters_in_words(runs, state))]))
    return _PAGE.format(
        version=FORMAT_VERSION,
        policy=_POLICY,
        title=html.escape(" vs ".join(crawl.start.run_names())),
        style=assets.stylesheet(),
        bokeh="\n".join(Resources(mode="inline", components=["bokeh", "bokeh-gl"], log_level="warn").js_raw),
        content=crawl.store.packed(content),
        script=assets.script("offline.js"),
    )
