"""Keeps the layout of the user's machine out of what they share.

Readers never take host names, environments or command lines from a report, which leaves absolute paths.
"""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, editable_tables, full_table, public_table, with_tables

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


def shareable_table(profile: Profile, name: str, *, keep_paths: bool = False) -> pd.DataFrame:
    """One of the profile's tables, as users see it, without absolute paths."""
    table = schema.TABLES[name]
    rows = public_table(profile, table)
    return rows if keep_paths else _without_paths(rows, table, profile)


def shareable_profile(profile: Profile, *, any_folder: bool = False) -> Profile:
    """The profile without absolute paths in any table. With `any_folder`, its reports lose relative folders too."""
    tables = editable_tables(profile).items()
    edited = {name: _without_paths(rows, schema.TABLES[name], profile, any_folder) for name, rows in tables}
    return with_tables(profile, edited)


def _without_paths(rows: pd.DataFrame, table: schema.Table, profile: Profile, any_folder: bool = False) -> pd.DataFrame:
    paths, names = profile.reports["path"].dropna().tolist(), _report_names(profile, any_folder)
    foldered = sorted((path for path in {*paths, *names} if any_folder and file_name(path) != path), key=len)

    def within(text: str) -> str:
        for path in reversed(foldered):
            text = text.replace(path, file_name(path))
        return shareable_text(text, paths)

    shorten = {"whole": file_name if any_folder and table is schema.REPORTS else shareable_path, "within": within}
    edits: dict[str, Any] = {name: shorten[column.paths] for name, column in table.columns.items() if column.paths}
    if "report" in table.columns:
        edits["report"] = names
    return rows.assign(
        **{name: rows[name].map(edit, na_action="ignore").astype(TEXT) for name, edit in edits.items() if name in rows}
    )


def _report_names(profile: Profile, any_folder: bool) -> dict[str, str]:
    keyed = (full_table(profile, table) for table in schema.TABLES.values() if table.key == "report")
    names = list(dict.fromkeys(name for rows in keyed for name in rows["report"].dropna().unique()))
    return dict(zip(names, numbered_repeats(map(file_name if any_folder else shareable_path, names)), strict=True))


def numbered_repeats(names: Iterable[str]) -> list[str]:
    """The names made distinct: `run`, `run (2)`."""
    result: dict[str, None] = {}
    for name in names:
        choices = chain([name], (f"{name} ({number})" for number in count(2)))
        result[next(choice for choice in choices if choice not in result)] = None
    return list(result)
