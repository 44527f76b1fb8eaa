"""What a reader is looking at: text in a link, and typed values in a view."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from kernelscope.errors import ReportError

if TYPE_CHECKING:
    from kernelscope.views.scene import Scene

T = TypeVar("T")

Query = dict[str, str]
"""Parameters as a link holds them. Empty text stands for the default."""

InSnapshot = Literal["kept", "cleared", "page", "variant"]
"""A snapshot keeps a parameter's value, clears it, or holds a page for each of several values. Where it lacks the page
for a `variant`, it shows the default's."""

Subject = Literal["reports", "sides", "baseline", "candidate", "run", "kernel", "pairing"]
"""What a value is about, as `static/navigation.js` tells it from a state. An action that leaves a subject leaves its
values behind, unless it sets them anew.

- `reports`: all that are open, in any order. They are left when a side becomes a report that was not open.
- `sides`: the baseline and the candidate, in order. `baseline` and `candidate` are one of them.
- `run`: the report that views of one run show. `kernel`: one kernel of it.
- `pairing`: the sides, the filters and the matches, which together number the pairs.
"""

Term = tuple[str, T | None]
"""One part of a value in words, and the value without that part. None is the default."""


@dataclass(frozen=True, eq=False)
class Parameter(Generic[T]):
    name: str
    parse: Callable[[str], T]
    """Gives the default for empty text, and raises ReportError for text that the reader should correct."""
    write: Callable[[T], str]
    in_snapshot: InSnapshot = "kept"
    tied_to: Subject | None = None
    in_words: Callable[[T, "Scene"], Iterable[Term[T]]] | None = None
    """If it has words, it shows as chips on the views that read it."""

    def about(self, subject: Subject) -> "Parameter[T]":
        return replace(self, tied_to=subject)

    def worded(self, in_words: Callable[[T, "Scene"], Iterable[Term[T]]]) -> "Parameter[T]":
        return replace(self, in_words=in_words)

    def to(self, value: T) -> Query:
        """The change that sets it. Changes combine with `|`."""
        return {self.name: self.write(value)}


Parameters = tuple[Parameter[Any], ...]


def cleared(*parameters: Parameter[Any]) -> Query:
    """The change that restores their defaults."""
    return {parameter.name: "" for parameter in parameters}


class UndeclaredParameterError(LookupError):
    """A view read a parameter that its cache keys and snapshot pages do not tell apart."""


@dataclass(frozen=True)
class State:
    """Text is parsed when it is read, so a bad value fails only the card that needs it, and stays in its input."""

    _texts: tuple[tuple[str, str], ...] = ()
    _readable: frozenset[Parameter[Any]] | None = None

    @classmethod
    def from_query(cls, query: Mapping[str, object]) -> "State":
        return cls().but({name: str(value) for name, value in query.items() if value})

    def query(self) -> Query:
        return dict(self._texts)

    def but(self, changes: Query) -> "State":
        return State(tuple(sorted(item for item in (self.query() | changes).items() if item[1])), self._readable)

    def only(self, parameters: Iterable[Parameter[Any]]) -> "State":
        """Forgets all other parameters, and refuses to read them."""
        readable = frozenset(parameters)
        names = {parameter.name for parameter in readable}
        return State(tuple(item for item in self._texts if item[0] in names), readable)

    def text(self, parameter: Parameter[Any]) -> str:
        if self._readable is not None and parameter not in self._readable:
            raise UndeclaredParameterError(f"this view does not declare the parameter {parameter.name}")
        return self.query().get(parameter.name, "")

    def __getitem__(self, parameter: Parameter[T]) -> T:
        return parameter.parse(self.text(parameter))

    def accepts(self, parameter: Parameter[Any]) -> bool:
        try:
            self[parameter]
        except ReportError:
            return False
        return True


def text(name: str, in_snapshot: InSnapshot = "kept") -> Parameter[str]:
    return Parameter(name, str, str, in_snapshot)


def flag(name: str, in_snapshot: InSnapshot = "kept") -> Parameter[bool]:
    return Parameter(name, bool, lambda on: "1" if on else "", in_snapshot)


def one_of(name: str, options: Collection[str], default: str, in_snapshot: InSnapshot = "kept") -> Parameter[str]:
    """An option that it does not know is the default, so that links survive a change of version."""
    return Parameter(name, lambda given: given if given in options else default, str, in_snapshot)


def identifier(name: str, in_snapshot: InSnapshot = "kept") -> Parameter[int | None]:
    return Parameter(
        name,
        lambda given: int(given) if given.isdecimal() and len(given) < 19 else None,
        lambda number: "" if number is None else str(number),
        in_snapshot,
    )


def listed(name: str, separator: str, in_snapshot: InSnapshot = "kept") -> Parameter[tuple[str, ...]]:
    return Parameter(name, lambda given: tuple(filter(None, given.split(separator))), separator.join, in_snapshot)


def number(name: str, kind: Callable[[float], T], default: float, *, low: float, high: float) -> Parameter[T]:
    def parse(given: str) -> T:
        try:
            value = float(given.removesuffix("%") or default)
        except ValueError:
            value = float("nan")
        if not low <= value <= high:
            raise ReportError(f"{name} must be a number from {low:g} to {high:g}, not {given!r}")
        return kind(value)

    return Parameter(name, parse, str)
