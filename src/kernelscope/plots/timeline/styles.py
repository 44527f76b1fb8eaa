"""The colours of a timeline's bars, and their entries in the legend."""

from typing import NamedTuple
from zlib import crc32

from kernelscope.analysis.timeline.gaps import REASON_LABELS, Reason
from kernelscope.catalog.kernel_titles import CATEGORY_LABELS
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.model.range_names import parse_range_name
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.categories import category_colour
from kernelscope.plots.style import BLUE


class Style(NamedTuple):
    section: str
    """Of the legend. Without one, it is not listed."""
    label: str
    colour: str
    faded: bool = False


KERNELS, COPIES, CALLS, IDLE = "Kernels", "Copies", "Host calls", "Idle"

# A call that blocks has the colour of the gaps that it causes.
_COPY, _WAIT, _PALE, _RED = "#17A2A8", "#EDAE49", "#C2C8D0", "#D1495B"
_TRANSFERS = {"host_to_device": _COPY, "device_to_host": "#0B6670", "memset": "#9DB4B6"}
_CALLS = {
    "launch": ("Launch", "#7D93AB"),
    "copy": ("Copy", _COPY),
    "synchronisation": ("Synchronisation", _WAIT),
    "allocation": ("Allocation", "#B08968"),
}
_RANGES = ("#BCD4EC", "#C5E3C9", "#F3DDB3", "#DCCDEB", "#F2C9C5", "#C1E4E4", "#E2E0B8")

REASON_COLOURS: dict[str, str] = {
    Reason.HOST_LATE: _RED,
    Reason.HOST_SYNC: _WAIT,
    Reason.HOST_COPY: _COPY,
    Reason.OTHER_STREAM: "#8E6BBF",
    Reason.QUEUED: "#9AA5B1",
    Reason.UNKNOWN: "#5C6370",
}
PART_COLOURS = {
    "compute_ns": BLUE,
    "exposed_communication_ns": category_colour("communication"),
    "exposed_transfer_ns": _COPY,
    "idle_ns": _PALE,
}
LEFT_OUT = Style(KERNELS, "Filtered out", "#DDE0E5")


def category_style(category: str) -> Style:
    return Style(KERNELS, CATEGORY_LABELS.get(category, category), category_colour(category))


def limiter_style(limiter: str) -> Style:
    if limiter == "unknown":
        return Style(KERNELS, "No counters", "#A3A9B2")
    return Style(KERNELS, LIMITER_LABELS[limiter], LIMITER_COLOURS[limiter])


def transfer_style(direction: str) -> Style:
    return Style(COPIES, direction.replace("_", " ").capitalize(), _TRANSFERS.get(direction, "#7CC9CD"))


def call_style(kind: str) -> Style:
    return Style(CALLS, *_CALLS.get(kind, ("Other call", _PALE)))


def gap_style(reason: str) -> Style:
    return Style(IDLE, REASON_LABELS[reason], REASON_COLOURS[reason])


def range_style(name: str) -> Style:
    """The colour only tells neighbours apart, and is the same on the host and on the GPU."""
    return Style("", "", _RANGES[crc32(parse_range_name(name).plain.encode(errors="replace")) % len(_RANGES)])
