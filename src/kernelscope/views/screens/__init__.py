"""The views. Each module turns a Scene into cards, and declares as its `VIEW` which parameters that takes."""

from importlib import import_module

from kernelscope.views.parameters import VIEW_NAME
from kernelscope.views.state import Parameters
from kernelscope.views.view import View

# In the order of their tabs, under the question that they answer.
_MODULES = {
    "What changed": ("comparison", "pair", "series"),
    "Where the time goes": ("overview", "timeline", "kernels", "flame", "regions", "transfers"),
    "What limits it": ("roofline", "stalls", "memory", "occupancy", "metrics"),
    "What to fix": ("findings",),
    "One kernel": ("kernel",),
}

_ANSWERS: dict[str, list[View]] = {
    question: [import_module(f"{__name__}.{name}").VIEW for name in names] for question, names in _MODULES.items()
}
VIEWS = {view.name: view for views in _ANSWERS.values() for view in views}
QUESTIONS = {question: [view.name for view in views] for question, views in _ANSWERS.items()}


def all_parameters() -> Parameters:
    return tuple(dict.fromkeys([VIEW_NAME, *(found for view in VIEWS.values() for found in view.parameters())]))
