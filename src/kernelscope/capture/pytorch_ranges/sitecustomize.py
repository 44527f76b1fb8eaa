"""Makes a PyTorch program mark its operators and modules with NVTX ranges, or trace itself, without being changed.

`record` and `discover` put this folder first on PYTHONPATH, so that Python imports it at start-up in every process of
the program. That Python need not have kernelscope, so only the standard library is used here.
"""

from __future__ import annotations

import atexit
import importlib.machinery
import importlib.util
import os
import sys
import threading
import weakref
from pathlib import Path
from typing import Any


class _ModuleRanges(threading.local):
    """Pushes `nn.Module: NAME`, as PyTorch's profiler does. NAME is the attribute under which the caller holds it."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._running: list[Any] = []
        self._names: weakref.WeakKeyDictionary[Any, dict[int, str]] = weakref.WeakKeyDictionary()

    def enter(self, module: Any, *_: Any) -> None:
        if not self._torch.compiler.is_compiling():  # a range would break the compiled graph
            self._torch.cuda.nvtx.range_push(f"nn.Module: {self._name(module)}")
            self._running.append(module)

    def leave(self, module: Any, *_: Any) -> None:
        if not self._torch.compiler.is_compiling() and self._running and self._running[-1] is module:
            self._running.pop()
            self._torch.cuda.nvtx.range_pop()

    def _name(self, module: Any) -> str:
        own = type(getattr(module, "_orig_mod", module)).__name__
        if not self._running:
            return own
        caller = self._running[-1]
        if caller not in self._names:
            self._names[caller] = {id(inner): name for name, inner in caller.named_modules()}
        return self._names[caller].get(id(module)) or own


def _mark_ranges(torch: Any) -> None:
    from unittest.mock import patch

    def without_synchronising(step: Any, *arguments: Any) -> None:
        # That would create a context on GPU 0 before the program has chosen its device or forked.
        with patch.object(torch.cuda, "synchronize"):
            step(*arguments)

    operators = torch.autograd.profiler.emit_nvtx(record_shapes=True)
    without_synchronising(operators.__enter__)
    atexit.register(without_synchronising, operators.__exit__, None, None, None)
    ranges = _ModuleRanges(torch)
    torch.nn.modules.module.register_module_forward_pre_hook(ranges.enter)
    torch.nn.modules.module.register_module_forward_hook(ranges.leave, always_call=True)


class _Tracer:
    """Runs PyTorch's profiler, and writes PREFIX.PID.N.json each time that it stops."""

    def __init__(self, torch: Any, prefix: str) -> None:
        self._torch, self._prefix, self._process, self._written = torch, prefix, os.getpid(), 0
        self._profiler: Any = None

    def start(self) -> None:
        if self._profiler is None:
            self._process = os.getpid()
            self._profiler = self._torch.profiler.profile(record_shapes=True, with_stack=True)
            self._profiler.start()

    def stop(self) -> None:
        if self._profiler is None or self._process != os.getpid():
            return
        profiler, self._profiler = self._profiler, None
        profiler.stop()
        self._written += 1
        profiler.export_chrome_trace(f"{self._prefix}.{self._process}.{self._written}.json")


def _follow_with(owner: Any, name: str, action: Any) -> None:
    original = getattr(owner, name)

    def followed(*arguments: Any) -> Any:
        result = original(*arguments)
        action()
        return result

    setattr(owner, name, followed)


def _trace(torch: Any, prefix: str) -> None:
    tracer = _Tracer(torch, prefix)
    atexit.register(tracer.stop)
    if os.environ.get("KERNELSCOPE_TRACE_FROM_START"):
        # Not at the import: a profiler slows the other imports, and starts CUDA in helpers that never use it.
        torch.cuda._lazy_call(tracer.start)
    else:
        _follow_with(torch._C._cudart, "cudaProfilerStart", tracer.start)
        _follow_with(torch._C._cudart, "cudaProfilerStop", tracer.stop)


class _AfterTorchImport:
    """Importing torch here would cost every helper process seconds, and come before the program's own settings."""

    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        if name != "torch":
            return None
        others: list[Any] = [finder for finder in sys.meta_path if finder is not self]
        spec: Any = next(filter(None, (finder.find_spec(name, None) for finder in others)), None)
        if spec:
            execute = spec.loader.exec_module

            def execute_and_mark(torch: Any) -> None:
                execute(torch)
                if prefix := os.environ.get("KERNELSCOPE_TRACE"):
                    _trace(torch, prefix)
                else:
                    _mark_ranges(torch)

            spec.loader.exec_module = execute_and_mark
        return spec


def _run_the_hidden_sitecustomize() -> None:
    elsewhere = [folder for folder in sys.path if Path(folder).resolve() != Path(__file__).resolve().parent]
    if (spec := importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere)) and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _AfterTorchImport())
    _run_the_hidden_sitecustomize()
