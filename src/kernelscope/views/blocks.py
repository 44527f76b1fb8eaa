"""The parts that a view is made of, as plain data. `static/card.js` draws them, always as text."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernelscope.catalog.quantities import format_quantity
from kernelscope.errors import ReportError

Block = dict[str, Any]
Changes = Mapping[str, str]
"""Fields of the state that a click sets."""


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    build: Callable[[], Iterable[Block | None]]
    note: str = ""
    span: int = 12
    """Its width, in twelfths of the page."""
    controls: Sequence[Block] = ()
    slow: bool = False
    """Sent after the rest of the page, which so appears at once."""

    def heading(self) -> Block:
        return {"id": self.id, "title": self.title, "note": self.note, "span": self.span, "controls": self.controls}

    def blocks(self) -> list[Block]:
        try:
            return [block for block in self.build() if block]
        except ReportError as error:
            return [{"kind": "notice", "text": str(error), "tone": ""}]


def to_json(value: Any) -> str:
    """Without a literal `<`, since `</script>` in a name would end the script that carries it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def notice(text: str, tone: str = "") -> Block | None:
    """`tone` is `warn`, `bad`, `plain` for small print, or empty."""
    return {"kind": "notice", "text": text, "tone": tone} if text else None


def stats(*items: Block | None) -> Block:
    return {"kind": "stats", "items": [item for item in items if item]}


def stat(label: str, value: str, detail: str = "", **extras: Any) -> Block:
    """A headline figure. `extras` are `tone`, `colour`, `help` and `go`."""
    return {"label": label, "value": value, "detail": detail, **extras}


def facts(items: Iterable[Block]) -> Block:
    return {"kind": "facts", "items": list(items)}


def fact(label: str, value: Any, unit: str = "", *, help: str | None = None, colour: str | None = None) -> Block:
    """A labelled value. Percentages get a bar."""
    text = value if isinstance(value, str) else format_quantity(value, unit)
    scale = {"%": 100, "share": 1}.get(unit)
    fraction = value / scale if scale and value is not None and value == value else None
    return {"label": label, "value": text, "help": help, "fraction": fraction, "colour": colour}


def remarks(items: Iterable[Block], height: str = "") -> Block:
    return {"kind": "remarks", "items": list(items), "height": height}


def remark(title: str, text: str, badge: str = "", tone: str | None = None) -> Block:
    return {"title": title, "text": text, "badge": badge, "tone": tone}


def legend(colours: Mapping[str, str]) -> Block:
    return {"kind": "legend", "items": list(colours.items())}


def name(title: str, text: str) -> Block:
    return {"kind": "name", "title": title, "text": text}


def buttons(*items: Block) -> Block:
    return {"kind": "buttons", "items": items}


def choice(
    field: str,
    value: str,
    options: Mapping[str, str],
    label: str = "",
    *,
    menu: bool = False,
    reset: Changes | None = None,
) -> Block:
    """Sets `field` to a key of `options`. A few options show as buttons, unless `menu`."""
    shown = {"field": field, "value": value, "options": list(options.items()), "label": label}
    return {"kind": "choice", **shown, "menu": menu, "reset": reset}


def entry(
    field: str, value: str, label: str = "", *, suggestions: Mapping[str, str] | None = None, **extras: Any
) -> Block:
    """Sets `field` to typed text. `extras` are `placeholder`, `width`, `help`, `append` and `prefix`."""
    offered = list((suggestions or {}).items())
    return {"kind": "entry", "field": field, "value": value, "label": label, "suggestions": offered, **extras}


def action(label: str, go: Changes, help: str | None = None) -> Block:
    return {"kind": "action", "label": label, "go": go, "help": help}
