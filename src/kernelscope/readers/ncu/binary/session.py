"""What a report says about the run that recorded it. Host names, paths and the environment are not read."""

import re
from typing import Any

from kernelscope.readers.ncu.binary import schema


def session_info(session: Any) -> dict[str, str | None]:
    """Columns of `reports`. A setting that the report does not hold is None."""
    versions = {schema.text(entry.provider): schema.text(entry.version) for entry in session.versions}
    version = versions.get("Nsight Compute Target") or versions.get("Nsight Compute") or ""
    command = schema.text(session.command)

    def setting(flag: str, stored: bytes, default: str | None) -> str | None:
        given = re.search(rf"--{flag}[ =](\S+)", command)
        return given.group(1) if given else schema.text(stored).lower() or (default if command else None)

    return {
        "tool_version": version.split(" ")[0] or None,
        # The default for clocks differs between ncu versions.
        "clock_control": setting("clock-control", session.settings.clock_control, "default"),
        "cache_control": setting("cache-control", b"", "all"),
        "replay_mode": setting("replay-mode", session.settings.replay_mode, "kernel"),
    }
