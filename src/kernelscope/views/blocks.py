"""Makes the small blocks and the controls. `tables.py` and `charts.py` make the large ones."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import pandas as pd

from kernelscope.analysis.gaps import gap
from kernelscope.catalog.quantities import format_quantity
from kernelscope.views import payloads
from kernelscope.views.payloads import Control, Fact, NoticeTone, Remark, Stat, Tone
from kernelscope.views.state import Parameter, Query

T = TypeVar("T")


def notice(text: str, tone: NoticeTone = "") -> payloads.Notice | None:
    """The tone `plain` is small print."""
    return {"kind": "notice", "text": text, "tone": tone} if text else None


def advice(text: str, command: str, lead: str = "Collect with:", details: Iterable[str] = ()) -> payloads.Notice:
    """A line, and a command to copy."""
    return payloads.Notice(kind="notice", text=text, tone="", advice=lead, command=command, details=list(details))


def missing(text: str, *, instead: str = "", full_set: bool = False) -> payloads.Notice | None:
    """A result's `missing`, in one line or `instead` of that. `full_set` is as for `gap`."""
    line, lead, command, details = gap(text, full_set=full_set)
    return (
        advice(instead or line, command, lead, details) if command or details else notice(f"{instead} {line}".strip())
    )


def missing_metrics(result: pd.DataFrame, *, full_set: bool = False) -> payloads.Notice | None:
    return missing(result.attrs.get("missing", ""), full_set=full_set)


def stats(*items: Stat | None) -> payloads.Stats:
    return {"kind": "stats", "items": [item for item in items if item]}


def stat(
    label: str,
    value: str,
    detail: str = "",
    *,
    tone: Tone | None = None,
    colour: str | None = None,
    help: str | None = None,
    go: Query | None = None,
) -> Stat:
    """A headline figure."""
    return Stat(label=label, value=value, detail=detail, tone=tone, colour=colour, help=help, go=go)


def facts(items: Iterable[Fact]) -> payloads.Facts:
    return {"kind": "facts", "items": list(items)}


def fact(
    label: str,
    value: float | str | None,
    unit: str = "",
    *,
    help: str | None = None,
    colour: str | None = None,
    go: Query | None = None,
) -> Fact:
    """A labelled value. Percentages get a bar."""
    text = value if isinstance(value, str) else format_quantity(value, unit)
    absent, whole = bool(pd.isna(value)), {"%": 100, "share": 1}.get(unit)
    fraction = float(value) / whole if whole and value is not None and not absent else None
    return Fact(label=label, value=text, absent=absent, help=help, fraction=fraction, colour=colour, go=go)


def remarks(items: Iterable[Remark], height: str = "") -> payloads.Remarks:
    return {"kind": "remarks", "items": list(items), "height": height}


def remark(
    title: str,
    text: str,
    badge: str = "",
    tone: Tone | None = None,
    *,
    subject: str | None = None,
    help: str | None = None,
    go: Query | None = None,
) -> Remark:
    return Remark(title=title, text=text, badge=badge, tone=tone, subject=subject, help=help, go=go)


def legend(colours: Mapping[str, str]) -> payloads.Legend:
    return {"kind": "legend", "items": list(colours.items())}


def name(title: str, text: str) -> payloads.Name:
    return {"kind": "name", "title": title, "text": text}


def shares(text: str, items: Iterable[payloads.Share]) -> payloads.Shares:
    """A sentence over one bar of all the parts, and their legend."""
    return {"kind": "shares", "text": text, "items": list(items)}


def stack(frames: Iterable[payloads.StackFrame]) -> payloads.Stack:
    return {"kind": "stack", "items": list(frames)}


def buttons(*items: Control, form: bool = False) -> payloads.Buttons:
    return {"kind": "buttons", "items": list(items), "form": form}


def choice(
    parameter: Parameter[T],
    value: T,
    options: Mapping[T, str],
    label: str = "",
    *,
    menu: bool = False,
    buttons: int = 0,
    more: str = "",
    reset: Query | None = None,
) -> payloads.Choice:
    """Sets `parameter` to a key of `options`. A few options show as buttons, unless `menu`."""
    return payloads.Choice(
        kind="choice",
        field=parameter.name,
        value=parameter.write(value),
        options=[(parameter.write(option), title) for option, title in options.items()],
        label=label,
        menu=menu,
        buttons=buttons,
        more=more,
        reset=reset,
    )


def entry(
    parameter: Parameter[Any],
    text: str,
    label: str = "",
    *,
    suggestions: Mapping[str, str] | None = None,
    placeholder: str = "",
    width: str = "",
    help: str | None = None,
    append: bool = False,
    prefix: str = "",
) -> payloads.Entry:
    """Sets `parameter` to `prefix` and what is typed. With `append`, that joins its text after a semicolon."""
    return payloads.Entry(
        kind="entry",
        field=parameter.name,
        value=text,
        label=label,
        suggestions=list((suggestions or {}).items()),
        placeholder=placeholder,
        width=width,
        help=help,
        append=append,
        prefix=prefix,
    )


def action(label: str, go: Query, help: str | None = None) -> payloads.Action:
    return {"kind": "action", "label": label, "go": go, "help": help}
