"""The browser's half of the views, read from `static/`."""

import re
from pathlib import Path

_STATIC = Path(__file__).with_name("static")
_STYLES = ("base", "shell", "cards", "tables", "listing", "figures", "timeline")  # later rules win
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def stylesheet(*more: str) -> str:
    return "\n".join((_STATIC / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in (*_STYLES, *more))


def script(entry: str) -> str:
    """The module `entry` and all that it imports, as one module, since a notebook or a snapshot has no server.

    The modules then share one scope, so their top-level names must differ.
    """
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            text = (_STATIC / name).read_text(encoding="utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            sources[name] = _IMPORT.sub("", text)

    add(entry)
    return "\n".join(sources.values())


def plain_script(entry: str) -> str:
    """`script`, for where a module cannot run."""
    return f"(() => {{\n{re.sub(r'^export ', '', script(entry), flags=re.MULTILINE)}}})();"
