"""Which NVTX ranges of a trace were open when each kernel was launched."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kernelscope.model.nvtx import MAX_DEPTH, PUSH_POP

THREAD_BITS = 24
"""A global thread id is the global process id, with the thread's own id in these low bits."""


class TracedRange(NamedTuple):
    start: float
    end: float
    thread: int
    domain: str
    kind: str
    name: str


class LaunchCall(NamedTuple):
    """The CPU's call that launched a kernel. The kernel itself may run long after its ranges have ended."""

    time: float
    thread: int
    launch: int


def ranges_around_calls(
    ranges: Iterable[TracedRange], calls: Iterable[LaunchCall]
) -> Iterator[tuple[int, str, str, int, str]]:
    """Rows of the nvtx table. Push/pop ranges belong to their thread, and start/end ranges to their process."""
    waiting = sorted(ranges, key=lambda found: (found.start, -found.end), reverse=True)
    open_ranges: dict[tuple[bool, int], dict[int, TracedRange]] = defaultdict(dict)
    endings: list[tuple[float, int, tuple[bool, int]]] = []
    for call in sorted(calls):
        while waiting and waiting[-1].start <= call.time:
            found = waiting.pop()
            pushed = found.kind == PUSH_POP
            owner = pushed, found.thread if pushed else found.thread >> THREAD_BITS
            open_ranges[owner][len(waiting)] = found
            heapq.heappush(endings, (found.end, len(waiting), owner))
        while endings and endings[0][0] < call.time:
            _, key, owner = heapq.heappop(endings)
            del open_ranges[owner][key]
        depths: Counter[str] = Counter()
        for found in open_ranges[True, call.thread].values():
            yield call.launch, found.domain, found.kind, depths[found.domain], found.name
            if depths[found.domain] >= MAX_DEPTH:
                return  # enough for the file to be refused, before rows grow with the square of the depth
            depths[found.domain] += 1
        for found in open_ranges[False, call.thread >> THREAD_BITS].values():
            yield call.launch, found.domain, found.kind, 0, found.name
