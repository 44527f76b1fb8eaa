"""NVIDIA Nsight Compute profiles as tidy tables and a dashboard.

The names in `__all__` are the public interface. Subpackages are implementation and may change in any release.
"""

from importlib import import_module as _import_module
from typing import Any as _Any

from kernelscope.errors import ReportError

# Resolved on first use, since Panel and HoloViews take seconds to import.
_HOMES = {
    "Profile": "model.profile",
    "load": "readers.loading",
    "summary": "analysis.summary",
    "regions": "analysis.regions",
    "bottlenecks": "analysis.bottlenecks",
    "flags": "analysis.flags",
    "opportunities": "analysis.opportunities",
    "roofline": "analysis.roofline",
    "stalls": "analysis.stalls",
    "memory": "analysis.memory",
    "occupancy": "analysis.occupancy",
    "hotspots": "analysis.hotspots",
    "find_metrics": "analysis.any_metric",
    "compare": "_sides",
    "series": "_sides",
    "dashboard": "views.notebook",
    "save_html": "exports.snapshot",
}
_MODULES = ("plot", "export")

__all__ = ["ReportError", *_HOMES, *_MODULES]


def __getattr__(name: str) -> _Any:
    if name in _MODULES:
        return _import_module(f"kernelscope.{name}")
    if name in _HOMES:
        return getattr(_import_module(f"kernelscope.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'kernelscope' has no attribute {name!r}")
