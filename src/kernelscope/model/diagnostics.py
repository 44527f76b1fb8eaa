"""Warnings and refusals as values. Logic reads their fields, and words are made last, for people."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any, NamedTuple

import pandas as pd

from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.errors import ReportError
from kernelscope.model.schema import WARNINGS

_EXCERPT_LENGTH = 80
_LISTED_AT_MOST = 5


class Problem(NamedTuple):
    """A kind of thing that can be wrong."""

    code: str
    """What users' scripts see. Problems that call for the same reaction share one."""
    wording: str
    """A template over the facts. `_Wording` has the formats that it may use."""
    loses_launches: bool = False
    brief: str | None = None
    """The wording for a screen, without metric names or a command, if that differs."""
    command: str = ""
    """The command that the wording ends in, as a template too."""

    def of(self, subject: str, /, **facts: Any) -> "Diagnostic":
        return Diagnostic(self, subject, facts, self.loses_launches)

    def refusal(self, path: object, /, **facts: Any) -> "FileRefusedError":
        return FileRefusedError(self.of(str(path), **facts))


@dataclass(frozen=True)
class Diagnostic:
    problem: Problem
    subject: str
    """The file, or what else it is about."""
    facts: Mapping[str, Any]
    launches_lost: bool
    """Whether work that ran is missing from the profile, which then looks faster than it was."""
    skipped: bool = False
    """Whether the file was left out of a load that went on without it."""

    @property
    def code(self) -> str:
        return self.problem.code

    def __str__(self) -> str:
        return "skipped: " * self.skipped + self.worded(self.problem.wording)

    def introduced(self, opening: str) -> "Diagnostic":
        wording, brief = self.problem.wording, self.problem.brief
        return replace(self, problem=self.problem._replace(wording=opening + wording, brief=brief and opening + brief))

    def worded(self, template: str) -> str:
        return _Wording().vformat(template, (), self.facts)


class FileRefusedError(ReportError):
    """A file that cannot be used. `others` counts further such files, where a load found nothing else."""

    def __init__(self, diagnostic: Diagnostic, others: int = 0) -> None:
        more = f" (and {others} more that cannot be read)" if others else ""
        super().__init__(f"{diagnostic.subject}: {diagnostic}{more}")
        self.diagnostic, self._others = diagnostic, others

    def __reduce__(self) -> tuple[Any, ...]:
        return FileRefusedError, (self.diagnostic, self._others)


def warnings_table(diagnostics: Iterable[Diagnostic]) -> pd.DataFrame:
    rows = [
        {"report": found.subject, "message": str(found), "code": found.code, "launches_lost": found.launches_lost}
        for found in diagnostics
    ]
    return WARNINGS.conform(rows).drop_duplicates(ignore_index=True)


def stored_diagnostics(warnings: pd.DataFrame) -> list[Diagnostic]:
    """The rows of a `warnings_table` as values again. Their facts are in words by now."""
    return [
        Problem(row["code"], "{words}", row["launches_lost"]).of(row["report"], words=row["message"])
        for row in warnings.to_dict("records")
    ]


class _Wording(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["excerpt"]:  # a piece of a file, fit for a one-line message
                text = value.strip()
                return repr(text if len(text) <= _EXCERPT_LENGTH else f"{text[: _EXCERPT_LENGTH - 1]}…")
            case ["list", *limit]:
                shown = int(*limit) or _LISTED_AT_MOST
                more = len(value) - shown
                return ", ".join(value[:shown]) + (f" and {more} more" if more > 0 else "")
            case ["counted", noun]:
                return counted(value, noun)
            case ["quantity", *unit]:
                return format_quantity(value, *unit)
            case _:
                return format(value, format_spec)
