"""The titles and categories that a user gives to kernels, as `[[kernels]]` tables in kernelscope.toml."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.model import problems, schema
from kernelscope.model.diagnostics import warnings_table
from kernelscope.model.profile import Profile, editable_tables, with_tables
from kernelscope.model.selection import as_patterns, match_names
from kernelscope.model.titles import TITLE_LENGTH, KernelTitle
from kernelscope.readers.files.toml_files import CONFIG_NAME, as_table, check_names, read_toml

KERNELS_TABLE = "kernels"


class OwnTitle(NamedTuple):
    patterns: list[str]
    columns: dict[str, str]


def apply_own_titles(profile: Profile) -> Profile:
    """From the working directory's file. It also serves other commands, so one that is no TOML only gets a warning."""
    path, entries, unread = Path(CONFIG_NAME), [], []
    if not path.is_file():
        return profile
    try:
        document = read_toml(path)
    except ReportError as error:
        unread = [problems.CONFIG_UNREAD.of(CONFIG_NAME, cause=str(error).removeprefix(f"{path}: "))]
    else:
        entries = _entries(document, path)
    if not (entries or unread):
        return profile
    tables = editable_tables(profile)
    tables["launches"] = _with_own_titles(tables["launches"], entries)
    tables["warnings"] = schema.WARNINGS.stack([tables["warnings"], warnings_table(unread)])
    return with_tables(profile, tables)


def _entries(document: dict[str, object], path: Path) -> list[OwnTitle]:
    entries = document.get(KERNELS_TABLE, [])
    if not isinstance(entries, list):
        raise ReportError(f"{path}: write each entry of {KERNELS_TABLE} as [[{KERNELS_TABLE}]]")
    return [
        _entry(entry, f"{path}: [[{KERNELS_TABLE}]] number {number}") for number, entry in enumerate(entries, start=1)
    ]


def _with_own_titles(launches: pd.DataFrame, entries: Sequence[OwnTitle]) -> pd.DataFrame:
    """For each column, the first entry that matches a kernel and gives that column wins."""
    titled = launches
    for patterns, columns in reversed(entries):
        matched = match_names(launches, patterns, "demangled")
        titled = titled.assign(**{name: titled[name].mask(matched, text) for name, text in columns.items()})
    return titled


def _entry(value: object, where: str) -> OwnTitle:
    columns = dict(as_table(value, where))
    check_names(columns, ("match", *KernelTitle._fields), f"{where}: the key")
    try:
        patterns = as_patterns(columns.pop("match", None))
    except ReportError as error:
        raise ReportError(f"{where}: {error}") from None
    if not (patterns and columns):
        raise ReportError(f"{where} needs a match, and a title, category or library")
    for name, text in columns.items():
        if not (isinstance(text, str) and text.strip() and len(text) <= TITLE_LENGTH):
            raise ReportError(f"{where}: {name} must be text of 1 to {TITLE_LENGTH} characters")
    return OwnTitle(patterns, columns)
