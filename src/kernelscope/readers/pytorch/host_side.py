"""What the host was doing when it launched each kernel: annotations, operators, modules and Python frames."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP
from kernelscope.model.range_names import MODULE, MODULE_PREFIX, OPERATOR
from kernelscope.readers.pytorch.events import Event

Row = dict[str, Any]
Calls = Mapping[int, Event]
"""By launch, the host's call that launched it."""

_FRAME = re.compile(r"(.+)\((\d+)\): (.*)")
_BACKWARD_PASS = "autograd::engine"


def host_tables(events: Mapping[str, list[Event]], calls: Calls) -> dict[str, list[Row]]:
    """The rows of `nvtx`, `callers` and `frames`."""
    operators = _enclosing(events["cpu_op"], calls)
    python = _enclosing(events["python_function"], calls)
    numbers = {id(event): number for number, event in enumerate(events["cpu_op"])}
    return {
        "nvtx": list(_annotations(events["user_annotation"], calls, operators)),
        "callers": [row for launch in calls for row in _callers(launch, python[launch], operators[launch], numbers)],
        "frames": [row for launch in calls for row in _frames(launch, python[launch])],
    }


def _enclosing(events: list[Event], calls: Calls) -> dict[int, list[Event]]:
    """By launch, the events of its call's thread that were open at that call, outermost first."""
    waiting, open_events = defaultdict(list), defaultdict[object, list[Event]](list)
    for event in reversed(events):
        waiting[event.thread].append(event)
    around = {}
    for launch, call in sorted(calls.items(), key=lambda item: item[1].start):
        later, stack = waiting[call.thread], open_events[call.thread]
        while later and later[-1].start <= call.start:
            stack.append(later.pop())
        # Old traces hold whole microseconds, so an event that ends as the call starts was over by then.
        stack[:] = (event for event in stack if event.end > call.start or event.end >= call.end)
        around[launch] = list(stack)
    return around


def _annotations(annotations: list[Event], calls: Calls, operators: Mapping[int, list[Event]]) -> Iterator[Row]:
    """The backward pass has threads of its own, but belongs in the annotations of the thread that waits for it."""
    backward = {launch for launch in calls if any(one.name.startswith(_BACKWARD_PASS) for one in operators[launch])}
    launching = Counter(call.thread for launch, call in calls.items() if launch not in backward)
    main = {thread[0]: thread for thread, _ in reversed(launching.most_common())}
    moved = {launch: calls[launch]._replace(thread=main.get(calls[launch].thread[0], ("", ""))) for launch in backward}
    awaited = _enclosing(annotations, {launch: call for launch, call in moved.items() if call != calls[launch]})
    for launch, own in sorted(_enclosing(annotations, calls).items()):
        for depth, event in enumerate([*awaited.get(launch, []), *own]):
            yield {
                "launch": launch,
                "domain": DEFAULT_DOMAIN,
                "kind": PUSH_POP,
                "depth": depth,
                "range_name": event.name,
            }


def _callers(launch: int, python: list[Event], operators: list[Event], numbers: Mapping[int, int]) -> Iterator[Row]:
    modules = [event.name.removeprefix(MODULE_PREFIX) for event in python if event.name.startswith(MODULE_PREFIX)]
    rows = [
        *({"kind": MODULE, "name": name} for name in modules),
        *(_operator(one, numbers[id(one)]) for one in operators),
    ]
    return ({"launch": launch, "depth": depth, **row} for depth, row in enumerate(rows))


def _operator(event: Event, call: int) -> Row:
    def as_json(*keys: str) -> str | None:
        return next((json.dumps(event.args[key], default=float) for key in keys if event.args.get(key)), None)

    sequence = event.args.get("Sequence number")
    return {
        "kind": OPERATOR,
        "name": event.name,
        "shapes": as_json("Input Dims", "Input dims"),
        "types": as_json("Input type"),
        "arguments": as_json("Concrete Inputs"),
        "sequence": sequence if isinstance(sequence, int) and 0 <= sequence < 2**63 else None,
        "call": call,
    }


def _frames(launch: int, python: list[Event]) -> Iterator[Row]:
    """The profiler gives the line at which a function starts. Built-in functions have no file, and are left out."""
    places = filter(None, (_FRAME.fullmatch(event.name) for event in python))
    for depth, place in enumerate(places):
        yield {"launch": launch, "depth": depth, "file": place[1], "line": int(place[2]), "function": place[3]}
