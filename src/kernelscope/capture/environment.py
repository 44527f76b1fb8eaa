"""The versions that a case was recorded with. What cannot be found out is None."""

import re

from kernelscope.capture.commands import Tools
from kernelscope.capture.running import ask
from kernelscope.model.profile import Profile


def describe_environment(tools: Tools, profile: Profile) -> dict[str, str | None]:
    gpus = profile.launches["device_name"].dropna().unique()
    return {
        # The profile knows which of the machine's GPUs ran the kernels.
        "gpu": ", ".join(gpus) or _from_driver("name"),
        "driver": _from_driver("driver_version"),
        "toolkit": _version(tools.nvcc, r", V(\d[\d.]*)"),
        "ncu": _version(tools.ncu, r"Version (\d[\d.]*)"),
    }


def nsys_version(tools: Tools) -> str | None:
    return _version(tools.nsys, r"version (\d[\d.]*)")


def _version(tool: str, pattern: str) -> str | None:
    found = re.search(pattern, ask([tool, "--version"]) or "")
    return found[1] if found else None


def _from_driver(field: str) -> str | None:
    lines = (ask(["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"]) or "").strip().splitlines()
    return ", ".join(dict.fromkeys(line.strip() for line in lines)) or None
