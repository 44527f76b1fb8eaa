"""A child process that stays for further tasks: NVIDIA's disassembler takes far longer to start than to run."""

import atexit
import os
import pickle
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import IO, Any, cast

Command = tuple[str, ...]

# NVIDIA's module holds some 200 MB, and a little more after each report.
_IDLE_SECONDS = 300
_TASKS_AT_MOST = 24


class WorkerEndedError(Exception):
    """The process ended without an answer. The message is its last line, or its status."""


class _Worker:
    def __init__(self, command: Command) -> None:
        self.command, self.tasks = command, 0
        with ExitStack() as opened:
            self._errors = opened.enter_context(TemporaryFile())
            self._process = opened.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
            )
            self._opened = opened.pop_all()

    def ask(self, request: object, seconds: float) -> Any:
        requests, answers = cast(tuple[IO[bytes], IO[bytes]], (self._process.stdin, self._process.stdout))
        overdue = threading.Event()

        def give_up() -> None:
            overdue.set()
            self._process.kill()

        limit = _after(seconds, give_up)
        self.tasks += 1
        try:
            requests.write(pickle.dumps(request))
            requests.flush()
            return pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            ending = self._ending()
            raise (TimeoutError() if overdue.is_set() else WorkerEndedError(ending)) from None
        finally:
            limit.cancel()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):  # a request that it never read
            self._opened.close()

    def _ending(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"status {status}"


_idle: dict[int, tuple[_Worker, threading.Timer]] = {}
"""By the id of the process that started it, since a fork must not talk to its parent's."""


def ask(command: Command, request: object, seconds: float, *, keep: bool) -> Any:
    """The answer of a process that reads pickled requests. Raises TimeoutError after `seconds`.

    With `keep`, that may be one that has answered before, and it stays. Callers never wait for one another.
    """
    worker = (_take_idle(command) if keep else None) or _Worker(command)
    with ExitStack() as afterwards:
        afterwards.callback(worker.stop)
        answer = worker.ask(request, seconds)
        if keep and worker.tasks < _TASKS_AT_MOST:
            entry = worker, _after(_IDLE_SECONDS, _take_idle)
            if _idle.setdefault(os.getpid(), entry) is entry:
                afterwards.pop_all()
            else:
                entry[1].cancel()
        return answer


@atexit.register
def _take_idle(command: Command | None = None) -> _Worker | None:
    """Stops it, unless it runs `command`."""
    if (entry := _idle.pop(os.getpid(), None)) is None:
        return None
    worker, expiry = entry
    expiry.cancel()
    if worker.command == command and worker.is_running():
        return worker
    worker.stop()
    return None


def _after(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer
