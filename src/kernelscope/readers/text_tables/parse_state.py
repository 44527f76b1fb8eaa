"""What every step of parsing one text file shares: its path, what is known of its decimal mark, and its warnings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from kernelscope.model.diagnostics import Diagnostic, Problem


@dataclass
class ParseState:
    path: str
    decimal: str | None = None
    """The decimal mark that the user stated."""
    likely_decimal: str = "."
    """The one to assume, with a warning, when neither the user nor the file tells."""
    marks_seen: set[str] = field(default_factory=set)
    """The decimal marks that the tables read so far have shown."""
    warnings: list[Diagnostic] = field(default_factory=list)

    def warn(self, problem: Problem, /, **facts: Any) -> None:
        self.warnings.append(problem.of(self.path, **facts))

    def warn_of_lines(self, problem: Problem, lines: Sequence[str]) -> None:
        if lines:
            self.warn(problem, count=len(lines), first=lines[0])
