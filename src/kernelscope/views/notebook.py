"""`kernelscope.dashboard`: the dashboard, or one view of it, in a notebook's cell or in a Panel layout."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

import param

from kernelscope._sides import Side
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile
from kernelscope.views import assets
from kernelscope.views.component import Dashboard
from kernelscope.views.given_runs import given_runs
from kernelscope.views.inline import notebook_shell, prepare_notebook
from kernelscope.views.pages import card_blocks, page, settled
from kernelscope.views.parameters import VIEW_NAME
from kernelscope.views.payloads import Answer, Message, to_json
from kernelscope.views.runs import Runs
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS, all_parameters
from kernelscope.views.shown_launches import same_launches, shown_launches
from kernelscope.views.state import State

_WHOLE_HEIGHT = 760
_STILL_CHARACTERS = 2_000_000


def dashboard(
    *profiles: Side, view: str | None = None, height: int | None = 760, link: Mapping[str, object] | None = None
) -> "EmbeddedDashboard":
    """The dashboard of one run, of a baseline and a candidate, or of the steps of a tuning series.

    Each run is a Profile, or the path of a report or folder. With `view`, such as "roofline", it is that view alone,
    and as high as its content up to `height`. `link` holds the parameters of a link to open, as {"by": "kernel"}.
    Its `selection` is a Profile of the launches that it shows, and a parameter that can be watched.

    It shows inline in JupyterLab. In a script, call `.servable()` on it and run the script with `panel serve`.
    """
    runs = given_runs(profiles)
    start = _opening(runs, view, link or {})
    prepare_notebook()
    styles = {"--most-height": f"{height}px"} if view and height else {}
    size = {"styles": styles} if view else {"height": height or _WHOLE_HEIGHT}
    return EmbeddedDashboard(runs, start, alone=_title(view), sizing_mode="stretch_width", margin=0, **size)


class EmbeddedDashboard(Dashboard):
    selection: Any = param.ClassSelector(
        class_=Profile,
        constant=True,
        doc="The launches that pass the filters, or those of the kernel or pair whose page is open.",
    )
    alone = param.String(doc="The title of the one view that it shows, or empty for the whole dashboard.")
    still = param.String(doc="The first page as JSON, which a saved notebook keeps.")

    _rename: ClassVar = {"selection": None}  # it stays in Python
    _esm = assets.script("notebook.js")
    _stylesheets: ClassVar = [assets.stylesheet("notebook")]

    def __init__(self, runs: Runs, start: State, **params: Any) -> None:
        still = _still(runs, start) if notebook_shell() else ""
        selection = shown_launches(settled(Scene(runs, start))[0])
        super().__init__(runs, start, still=still, selection=selection, **params)

    async def _handle_msg(self, data: str) -> None:  # type: ignore[override]
        message: Message = json.loads(data)
        request = message["request"]
        if request["kind"] != "shown":
            return await super()._handle_msg(data)
        self._send_msg(to_json(Answer(id=message["id"])))
        selection = shown_launches(Scene(self._runs, State.from_query(request["state"])))
        if not same_launches(selection, self.selection):
            with param.edit_constant(self):
                self.selection = selection
        return None


def _opening(runs: Runs, view: str | None, link: Mapping[str, object]) -> State:
    parameters = {parameter.name: parameter for parameter in all_parameters()}
    if unknown := link.keys() - parameters.keys():
        raise ReportError(f"a dashboard has no setting {min(unknown)!r}. It has {', '.join(sorted(parameters))}")
    given = {name: "" if value is False or value is None else str(value) for name, value in link.items()}
    state = runs.start().but(given | VIEW_NAME.to(view or ""))
    for name in link:
        state[parameters[name]]  # refuses a bad value
    offered = [name for name, found in VIEWS.items() if found.offered(Scene(runs, state))]
    if view is not None and view not in offered:
        raise ReportError(f"these runs have no view {view!r}. They have {', '.join(offered)}")
    return state


def _title(view: str | None) -> str:
    return VIEWS[view].tab or view.title() if view else ""


def _still(runs: Runs, start: State) -> str:
    """With as many of its slow cards as fit."""
    first = page(runs, start)
    room = _STILL_CHARACTERS
    for card in (card for card in first["cards"] if card["blocks"] is None):
        blocks = card_blocks(runs, State.from_query(first["state"]), card["id"])
        if (size := len(to_json(blocks))) <= room:
            card["blocks"], room = blocks, room - size
    return to_json(first)
