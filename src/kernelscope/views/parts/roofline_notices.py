"""What a reader should know beside a roofline chart."""

from collections.abc import Iterator

from kernelscope.analysis.roofline import Roofline
from kernelscope.views import blocks
from kernelscope.views.payloads import Block


def roofline_notices(result: Roofline, *, instead: str = "", full_set: bool = False) -> Iterator[Block | None]:
    yield from (blocks.notice(warning, "warn") for warning in result.warnings["message"])
    if result.basis != "none":
        yield blocks.missing(result.missing, instead=instead, full_set=full_set)
