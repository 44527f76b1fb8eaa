"""Keeps the layout of the user's machine out of what they share.

Readers never take host names, environments or command lines from a report, which leaves absolute paths.
"""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import PureWindowsPath

import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
# The folders of a path inside a sentence. It starts a word, unlike the slashes of byte/s or of a URL.
_FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s(\["'=])(?:[A-Za-z]:|\\)?[/\\](?:[^\s/\\]+(?: [^\s/\\]+)?[/\\])+""")


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return PureWindowsPath(path).name


def shareable_path(path: str) -> str:
    """A relative path as it is, and of an absolute one only the file's name."""
    return file_name(path) if _ABSOLUTE.match(path) else path


def shareable_text(text: str, paths: Iterable[str] = ()) -> str:
    """A sentence without the folders of absolute paths. Those of the known `paths` go whatever they hold."""
    folders = {path.removesuffix(file_name(path)) for path in paths if _ABSOLUTE.match(path)}
    for folder in sorted(folders, key=len, reverse=True):
        if folder.strip("/\\"):
            text = text.replace(folder, "")
    return _FOLDERS_IN_TEXT.sub("", text)


def shareable_table(profile: Profile, table: str, *, keep_paths: bool = False) -> pd.DataFrame:
    """One of the profile's tables, by name, without absolute paths."""
    frame: pd.DataFrame = getattr(profile, table)
    if keep_paths:
        return frame
    for name in {"path", "process_name"}.intersection(frame.columns):
        frame[name] = frame[name].map(shareable_path, na_action="ignore").astype(TEXT)
    if "report" in frame:
        frame["report"] = frame["report"].map(_report_names(profile)).astype(TEXT)
    if table == "warnings":
        paths = profile.reports["path"].dropna().tolist()
        frame["message"] = frame["message"].map(lambda text: shareable_text(text, paths)).astype(TEXT)
    return frame


def _report_names(profile: Profile) -> dict[str, str]:
    names = list(dict.fromkeys([*profile.reports["report"], *profile.warnings["report"].dropna()]))
    return dict(zip(names, numbered_repeats(map(shareable_path, names)), strict=True))


def numbered_repeats(names: Iterable[str]) -> list[str]:
    """The names made distinct: `run`, `run (2)`."""
    result: dict[str, None] = {}
    for name in names:
        choices = chain([name], (f"{name} ({number})" for number in count(2)))
        result[next(choice for choice in choices if choice not in result)] = None
    return list(result)
