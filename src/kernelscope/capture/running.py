"""Finds NVIDIA's tools and runs commands, never through a shell."""

import codecs
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kernelscope.capture.commands import Program, Step
from kernelscope.errors import ReportError

Echo = Callable[[str], None]

_PRODUCTS = {"ncu": "Nsight Compute", "nsys": "Nsight Systems", "nvcc": "the CUDA Toolkit"}
_USUAL_FOLDERS = ("usr/local/cuda*/bin", "opt/cuda/bin", "opt/nvidia/nsight-*/*", "opt/nvidia/nsight-*/*/bin")
_POLL_SECONDS = 0.05
_STOP_SECONDS = 10
_ANSWER_SECONDS = 120
_TAIL_BYTES = 1 << 20


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    """The end of what the command printed."""


def require_tool(name: str, given: str) -> None:
    """`given` is the tool's name, or the path that the user chose for it."""
    if shutil.which(given):
        return
    if given != name:
        raise ReportError(f"--{name} {given}: not an executable file")
    installed = sorted(path for folder in _USUAL_FOLDERS for path in Path("/").glob(f"{folder}/{name}"))
    remedy = f"add {installed[-1].parent} to PATH" if installed else f"install {_PRODUCTS[name]} and add it to PATH"
    raise ReportError(f"{name} is not on PATH: {remedy}, or name the executable with --{name} PATH")


def require_program(program: Program) -> None:
    name = program.words[0]
    if Path(name).is_file() if program.is_source else shutil.which(name):
        return
    if not Path(name).is_file():
        hint = "; give the program and each argument as separate words" if " " in name else ""
        raise ReportError(f"{name}: no such {'file' if program.is_source else 'program'}{hint}")
    if os.access(name, os.X_OK):
        raise ReportError(f"{name} is not on PATH: write ./{name}")
    raise ReportError(
        f"{name} is not executable: run chmod +x on it, or put its interpreter first, as in python {name}"
    )


def ask(arguments: Sequence[str]) -> str | None:
    """What a short query such as `ncu --version` prints, or None if the tool is absent or fails."""
    try:
        done = subprocess.run(
            arguments, capture_output=True, stdin=subprocess.DEVNULL, timeout=_ANSWER_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def run(step: Step, echo: Echo | None = None) -> Outcome:
    """Follows the output file instead of a pipe, which a process that the program leaves behind would hold open."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with step.output.open("wb") as sink, step.output.open("rb") as written:
        try:
            process = subprocess.Popen(step.arguments, stdout=sink, stderr=subprocess.STDOUT, env=step.environment)
        except OSError as error:
            raise ReportError(f"cannot start {step.arguments[0]}: {error.strerror}") from error
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                while echo and (chunk := written.read(_TAIL_BYTES)):
                    echo(decoder.decode(chunk))
        finally:
            _stop(process)
        written.seek(max(0, step.output.stat().st_size - _TAIL_BYTES))
        return Outcome(process.returncode, written.read().decode(errors="replace"))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """An interrupt comes first, since it lets ncu end the program and unlock the clocks."""
    if process.poll() is not None:
        return
    try:
        process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        process.kill()
        process.wait()
