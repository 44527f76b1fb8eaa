"""The Panel component that shows the views, and answers its browser's requests for them."""

import asyncio
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from kernelscope.analysis.lanes.clock import Span
from kernelscope.errors import ReportError
from kernelscope.views import assets
from kernelscope.views.pages import card_blocks, page, table_rows
from kernelscope.views.payloads import Answer, Message, Request, Result, to_json
from kernelscope.views.reading_ahead import read_ahead
from kernelscope.views.runs import Progress, Runs
from kernelscope.views.scene import Scene
from kernelscope.views.screens.timeline import bars_within
from kernelscope.views.state import State

logger = logging.getLogger(__name__)
# Off the event loop, so that one visitor's slow report does not stall the others.
_WORKERS = ThreadPoolExecutor(max_workers=8, thread_name_prefix="kernelscope")


class Dashboard(JSComponent):
    start = param.String(doc="The state to open with, as JSON.")

    _esm = assets.script("live.js")
    _stylesheets: ClassVar = [assets.stylesheet()]

    def __init__(self, runs: Runs, start: State, **params: Any) -> None:
        super().__init__(start=to_json(start.query()), **params)
        self._runs = runs

    def _result(self, request: Request, progress: Progress) -> Result:
        if request["kind"] == "page":
            shown = page(self._runs, State.from_query(request["state"]), progress)
            read_ahead(self._runs, State.from_query(shown["state"]))
            return shown
        if request["kind"] == "card":
            return card_blocks(self._runs, State.from_query(request["state"]), request["card"])
        if request["kind"] == "rows":
            state = State.from_query(request["state"])
            return table_rows(self._runs, state, request["card"], request["table"], request["query"])
        if request["kind"] == "bars":
            scene = Scene(self._runs, State.from_query(request["state"]))
            return bars_within(scene, request["side"], Span(*request["window"]))
        raise ReportError(f"this dashboard takes no {request['kind']} request")

    async def _handle_msg(self, data: str) -> None:  # type: ignore[override]
        message: Message = json.loads(data)
        loop = asyncio.get_running_loop()

        def progress(text: str, fraction: float) -> None:
            loop.call_soon_threadsafe(self._send_msg, to_json(Answer(id=message["id"], progress=(text, fraction))))

        self._send_msg(await loop.run_in_executor(_WORKERS, self._answer, message, progress))

    def _answer(self, message: Message, progress: Progress) -> str:
        try:
            return to_json(Answer(id=message["id"], result=self._result(message["request"], progress)))
        except ReportError as error:
            return to_json(Answer(id=message["id"], error=str(error)))
        except Exception as error:
            # The browser waits for an answer, so a fault must reach it too.
            logger.exception("kernelscope could not answer a request for %s", message["request"]["kind"])
            return to_json(Answer(id=message["id"], error=f"Internal error ({type(error).__name__}): see the log."))
