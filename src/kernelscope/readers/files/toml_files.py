"""Reads the TOML files that users write: defaults, titles and manifests."""

import tomllib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kernelscope.errors import ReportError

CONFIG_NAME = "kernelscope.toml"
_VERSION = 1


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, without its optional `version`."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ReportError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise ReportError(f"{path}: not valid TOML: {error}") from error
    if (version := document.pop("version", _VERSION)) != _VERSION:
        raise ReportError(f"{path}: version {version!r} is unknown; this kernelscope reads version {_VERSION}")
    return document


def as_table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ReportError(f"{where} must be a table")
    return value


def check_names(names: Iterable[str], known: Collection[str], what: str) -> None:
    """A misspelt name must not be passed over in silence."""
    for name in names:
        if name not in known:
            close = get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
            raise ReportError(f"{what} {name!r} is unknown: {hint}")
