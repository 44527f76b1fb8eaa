"""Reads source lines in their child process while a live page is built and drawn."""

from concurrent.futures import ThreadPoolExecutor

from kernelscope.model.profile import launch_source, source_providers
from kernelscope.views.parameters import LAUNCH
from kernelscope.views.runs import Runs
from kernelscope.views.scene import Scene
from kernelscope.views.state import State

_READER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="kernelscope-source")


def read_ahead(runs: Runs, state: State) -> None:
    """The state's launch, or else the run's first, which starts the disassembler.

    Nobody waits for the result: the card that needs it reads again after a failure, and reports that.
    """
    _READER.submit(_read, Scene(runs, state))


def _read(scene: Scene) -> None:
    whole, launch = scene.run.whole, scene.state[LAUNCH]
    readable = whole.result(source_providers)
    if (launch := launch if launch in readable else next(iter(readable), None)) is not None:
        launch_source(whole.profile, launch)
