"""When a trace's GPUs worked, on what, and why they stood idle."""

from kernelscope.analysis.timeline.result import Timeline, timeline, window_breakdown

__all__ = ["Timeline", "timeline", "window_breakdown"]
