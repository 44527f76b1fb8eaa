"""The views. Each module turns a Scene into cards, and declares as its `VIEW` which parameters that takes."""

from importlib import import_module

from kernelscope.views.view import View

# In the order of their tabs.
_MODULES = (
    "comparison",
    "pair",
    "series",
    "overview",
    "timeline",
    "kernels",
    "flame",
    "regions",
    "findings",
    "roofline",
    "stalls",
    "memory",
    "occupancy",
    "metrics",
    "transfers",
    "kernel",
)

VIEWS: dict[str, View] = {view.name: view for view in (import_module(f"{__name__}.{name}").VIEW for name in _MODULES)}
