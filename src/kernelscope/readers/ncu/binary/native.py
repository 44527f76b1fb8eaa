"""Calls NVIDIA's ncu_report module in a child process, since a damaged report can crash or hang its native code."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kernelscope.readers.ncu.binary import kept_worker

_WORKER = Path(__file__).with_name("native_worker.py")
_BASE_SECONDS = 60
_SECONDS_PER_MEGABYTE = 1

NOT_INSTALLED = (
    "NVIDIA's ncu-report package is not installed (pip install ncu-report; it has no wheel for Linux on Arm)"
)


class NativeError(Exception):
    """NVIDIA's module is absent, or failed on the file."""


def module_folder() -> Path | None:
    """The folder to import ncu_report from, or None if it is not installed."""
    try:
        spec = find_spec("ncu_report")
    except ImportError:
        return None
    if spec is None or spec.origin is None:
        return None
    return Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]


def call(task: str, report: Path) -> Any:
    """The result of the function `task` of `native_worker` on a report."""
    folder = module_folder()
    if folder is None:
        raise NativeError(NOT_INSTALLED)
    limit = _BASE_SECONDS + _SECONDS_PER_MEGABYTE * report.stat().st_size / 1e6
    # -S and -P: the worker needs only the standard library, and starts faster without site-packages.
    command = (sys.executable, "-S", "-P", str(_WORKER), str(folder))
    try:
        return kept_worker.ask(command, (task, str(report.absolute())), limit, keep=task == "source")
    except TimeoutError:
        raise NativeError(f"NVIDIA's ncu_report gave no answer in {limit:.0f} s") from None
    except OSError as error:
        raise NativeError(f"NVIDIA's ncu_report could not be started ({error})") from error
    except kept_worker.WorkerEndedError as ending:
        raise NativeError(f"NVIDIA's ncu_report failed ({ending})") from None
