"""What all charts share: the backend, colours that colour-blind readers can tell apart, and literal text."""

import re
from typing import Any, Self

import holoviews.plotting.bokeh  # noqa: F401  # registers the backend's options
import pandas as pd

# Okabe and Ito's palette. Each reads on both light and dark backgrounds.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
    "#8C8C8C",
)
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, GREY)
# The candidate stands beside stalls, limiters and kinds of work, so no palette comes near its colour.
SIDE_COLOURS = {"baseline": ORANGE, "candidate": "#B81FDB"}
VERDICT_COLOURS = {"faster": GREEN, "slower": VERMILION, "unchanged": GREY, "added": BLUE, "removed": SKY}
TEXT_BLUE = "#2F7FE0"  # the palette's blue is too dark for thin lines and text on a dark page
ANNOTATION_COLOUR = "#7A828C"

_TAG_START = re.compile(r"<(?=[/!])")
_MATH_START = re.compile(r"(\$(?=\$)|\\(?=[\[(]))")


def literal(text: str) -> str:
    """Text for display only. Invisible spaces keep `</script>` from ending a notebook's output, and `$$` from TeX."""
    return _MATH_START.sub("\\1\u200b", _TAG_START.sub("<\u200b", text))


def chart_options(height: int = 380, **options: Any) -> dict[str, Any]:
    """Options for a chart that fills its container's width. Its tag lets it follow a notebook's theme."""
    tagged = {"plot.tags": ["kernelscope"], **options.pop("backend_opts", {})}
    sized = {"responsive": True, "height": height}
    return {"backend": "bokeh", **sized, "active_tools": [], "backend_opts": tagged, **options}


class NothingToDrawError(Exception):
    """A chart has no data. The message says why, and what to collect."""

    def __init__(self, reason: str = "", missing: str = "") -> None:
        """`missing` is a result's, as it came."""
        super().__init__(f"{reason} {missing}".strip())
        self.reason, self.missing = reason, missing

    @classmethod
    def of(cls, result: pd.DataFrame, otherwise: str) -> Self:
        missing = result.attrs.get("missing", "")
        return cls("" if missing else otherwise, missing)
