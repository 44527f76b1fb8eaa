"""The call stacks that ncu records with --call-stack-type."""

from functools import lru_cache

from kernelscope.readers.ncu.binary import schema

FRAME_COLUMNS = ["launch", "depth", "file", "line", "function", "native"]

Frame = tuple[str | None, int | None, str | None, bool]


@lru_cache(maxsize=1024)
def stack_frames(python: bytes, native: bytes) -> list[Frame]:
    """Outermost first, and Python's before native ones. Without debug information, a frame's file is its library."""
    return [
        (
            schema.text(frame.file or frame.module) or None,
            frame.line or None,
            schema.text(frame.function) or None,
            is_native,
        )
        for stack, is_native in ((python, False), (native, True))
        for frame in reversed(schema.parse("CallStack", stack).frames)
    ]
