"""What an analysis needs from ncu, and the sentence that tells a user how to collect it."""

from collections.abc import Iterable
from dataclasses import dataclass

_NAMED_AT_MOST = 6


@dataclass(frozen=True)
class Needs:
    """Section identifiers and metric names, as ncu's --section and --metrics take them."""

    sections: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(
            tuple(dict.fromkeys(self.sections + other.sections)), tuple(dict.fromkeys(self.metrics + other.metrics))
        )

    @property
    def arguments(self) -> list[str]:
        sections = [word for section in self.sections for word in ("--section", section)]
        return sections + (["--metrics", ",".join(self.metrics)] if self.metrics else [])

    def advice(self, missing: Iterable[str]) -> str:
        """Names the `missing` metrics and the flags that collect them. Empty if there are none."""
        names = list(dict.fromkeys(missing))
        if not names:
            return ""
        more = f" and {len(names) - _NAMED_AT_MOST} more" if len(names) > _NAMED_AT_MOST else ""
        return f"Missing {', '.join(names[:_NAMED_AT_MOST])}{more}. Collect with: ncu {' '.join(self.arguments)}"
