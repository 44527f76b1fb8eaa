"""The served page: the dashboard, with uploads and the snapshot button."""

import base64
import logging
from pathlib import PurePath

import panel as pn

from kernelscope.app.library import ServedPaths, shared_library
from kernelscope.app.visit import Visit
from kernelscope.errors import ReportError
from kernelscope.exports.snapshot import snapshot_html
from kernelscope.views.component import Dashboard
from kernelscope.views.parameters import BASELINE, CANDIDATE
from kernelscope.views.payloads import Download, Request, Result
from kernelscope.views.runs import Progress
from kernelscope.views.state import State

logger = logging.getLogger(__name__)


class ServedDashboard(Dashboard):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit, visit.start(), served=True, sizing_mode="stretch_both", margin=0)
        self._visit = visit

    def _result(self, request: Request, progress: Progress) -> Result:
        if request["kind"] == "upload":
            self._visit.receive(request["name"], request["offset"], base64.b64decode(request["data"]))
            return None
        if request["kind"] == "uploaded":
            return self._visit.finish_upload(progress)
        if request["kind"] == "snapshot":
            return self._snapshot(State.from_query(request["state"]), request["source"], progress)
        return super()._result(request, progress)

    def _snapshot(self, state: State, source: bool, progress: Progress) -> Download:
        stems = [PurePath(name).stem for name in (state[BASELINE], state[CANDIDATE]) if name]
        html = snapshot_html(self._visit, state, source=source, progress=progress)
        return Download(name=f"{'-vs-'.join(stems)}.html", html=html)


def page(served: ServedPaths) -> pn.viewable.Viewable:
    """One visitor's page."""
    try:
        library = shared_library(served)
        library.rescan()
    except ReportError as error:
        logger.error("%s", error)
        return pn.pane.Str(f"Error: {error}", margin=20)
    visit = Visit(library)
    if pn.state.curdoc:
        pn.state.on_session_destroyed(lambda _: visit.close())
    return ServedDashboard(visit)
