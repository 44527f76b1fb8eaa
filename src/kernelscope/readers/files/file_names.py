"""What a file's name suggests. Content decides how a file is read; the name only says whether to expect a profile."""

import re
from pathlib import PurePath

LOG_ENDINGS = {".txt", ".log", ".out"}

_PROFILE_ENDINGS = {".ncu-rep", ".ncu-repz", ".nsight-cuprof-report", ".csv", ".tsv", ".sqlite", ".nsys-rep", ".qdrep"}
_COMPRESSED_ENDINGS = {".gz", ".zst", ".xz", ".bz2"}
# Code and documents may quote a profiler's output, but are none.
_OTHER_ENDINGS = {".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".html", ".ipynb", ".json", ".md", ".py", ".sh"}
_OTHER_FOLDERS = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}


def ending(name: str) -> str:
    """The lower-case ending of a file's name, looking past that of a compressor."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _COMPRESSED_ENDINGS else path.suffix


def named_like_a_profile(name: str) -> bool:
    """Or like an archive of profiles."""
    return ending(name) in _PROFILE_ENDINGS or ending(name) == ".zip"


def may_be_a_profile(name: str) -> bool:
    return ending(name) not in _OTHER_ENDINGS


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _OTHER_FOLDERS


def natural_order(name: str) -> list[str]:
    """Sorts kernel_2 before kernel_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
