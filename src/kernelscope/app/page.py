"""The served page: the dashboard, with uploads, and the buttons that save a snapshot or a trace."""

import base64
import io
import logging
from pathlib import PurePath

import panel as pn

from kernelscope.app.library import ServedPaths, shared_library
from kernelscope.app.visit import Visit
from kernelscope.errors import ReportError
from kernelscope.exports.perfetto import require_times, write_trace
from kernelscope.exports.snapshot import snapshot_html
from kernelscope.views.component import Dashboard
from kernelscope.views.parameters import BASELINE, CANDIDATE, SPANS
from kernelscope.views.parts.elapsed import at_any_time
from kernelscope.views.payloads import Download, File, Request, Result
from kernelscope.views.runs import Progress
from kernelscope.views.scene import Scene
from kernelscope.views.state import State

logger = logging.getLogger(__name__)


class ServedDashboard(Dashboard):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit, visit.start(), sizing_mode="stretch_both", margin=0)
        self._visit = visit

    def _result(self, request: Request, progress: Progress) -> Result:
        if request["kind"] == "resume":
            return self._visit.resume(request["token"])
        if request["kind"] == "upload":
            self._visit.receive(request["name"], request["offset"], base64.b64decode(request["data"]))
            return None
        if request["kind"] == "uploaded":
            return self._visit.finish_upload(progress)
        if request["kind"] == "snapshot":
            return self._snapshot(State.from_query(request["state"]), request["source"], progress)
        if request["kind"] == "perfetto":
            return _perfetto(Scene(self._visit, State.from_query(request["state"])), request["side"])
        return super()._result(request, progress)

    def _snapshot(self, state: State, source: bool, progress: Progress) -> Download:
        stems = [PurePath(name).stem for name in (state[BASELINE], state[CANDIDATE]) if name]
        html = snapshot_html(self._visit, state, source=source, progress=progress)
        return Download(name=f"{'-vs-'.join(stems)}.html", html=html)


def _perfetto(scene: Scene, side: str) -> File:
    profile, file = at_any_time(scene, side).profile, io.BytesIO()
    require_times(profile)
    write_trace(profile, file, gzipped=True, span=scene.state[SPANS[side]])
    stem = PurePath(scene.name_of(side).removesuffix(".gz")).stem
    return File(name=f"{stem}.perfetto.json.gz", data=base64.b64encode(file.getbuffer()).decode())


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
