"""What every step of reading one text file shares: its name, the user's options and the warnings so far."""

from dataclasses import dataclass, field

from kernelscope.errors import ReportError

_EXCERPT_LENGTH = 80


@dataclass
class ParseState:
    path: str
    decimal: str | None = None
    """The decimal mark that the user stated."""
    likely_decimal: str = "."
    """The one to assume, with a warning, when neither the user nor the file tells."""
    marks_seen: set[str] = field(default_factory=set)
    """The decimal marks that the tables read so far have shown."""
    warnings: list[str] = field(default_factory=list)

    def error(self, cause: str) -> ReportError:
        return ReportError(f"{self.path}: {cause}")

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def skipped(self, count: int, what: str, example: str) -> None:
        if count:
            self.warn(f"skipped {count} {what}{'' if count == 1 else 's'}, starting with {excerpt(example)}")

    def no_numbers(self, count: int, example: str, column: str) -> None:
        self.warn(f"values that are no numbers: {count}, starting with {excerpt(example)} in {excerpt(column)}")


def excerpt(text: str) -> str:
    """A piece of the file, fit for a one-line message."""
    text = text.strip()
    return repr(text if len(text) <= _EXCERPT_LENGTH else f"{text[: _EXCERPT_LENGTH - 1]}…")
