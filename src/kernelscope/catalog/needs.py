"""What an analysis needs from ncu, and the flags that collect it."""

import shlex
from dataclasses import dataclass

FULL_SET = "ncu --set full"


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

    @property
    def command(self) -> str:
        return shlex.join(["ncu", *self.arguments])
