"""The NVTX state stored with a launch, as rows of the nvtx table."""

from functools import lru_cache
from typing import Any

from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP, START_END
from kernelscope.readers.ncu.binary import schema

RangeRow = tuple[str, str, int, str]
"""domain, kind, depth, range_name"""

_PROCESS_SCOPE = 1


@lru_cache(maxsize=1024)
def ranges_around(data: bytes, thread: int) -> tuple[RangeRow, ...]:
    state = schema.parse("Nvtx", data)
    domains = {domain.id: domain for domain in state.domains}

    def row(domain_id: int, kind: str, depth: int, found: Any) -> RangeRow:
        domain = domains.get(domain_id, schema.new("Domain"))
        message = found.attributes.message
        registered = (string.text for string in domain.strings if string.id == message.handle)
        name = found.name or message.text or next(registered, b"")
        return schema.text(domain.name) or DEFAULT_DOMAIN, kind, depth, schema.text(name)

    # The state lists every thread's stacks, but a pushed range covers only its own thread's launches.
    threads = [listed for listed in state.threads if listed.id == thread or state.scope == _PROCESS_SCOPE]
    pushed = [
        row(stack.domain, PUSH_POP, depth, found)
        for listed in threads
        for stack in listed.stacks
        for depth, found in enumerate(stack.ranges)
    ]
    started = [row(group.domain, START_END, 0, found) for group in state.start_end for found in group.ranges]
    return (*pushed, *started)
