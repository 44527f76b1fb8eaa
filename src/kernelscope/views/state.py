"""What a reader is looking at. Every field is text, so that a link holds all of it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace


@dataclass(frozen=True)
class State:
    """An empty field stands for its view's default."""

    baseline: str = ""
    candidate: str = ""
    side: str = ""
    """The run that views of one run show: `candidate`, or else the baseline."""
    view: str = ""

    include: str = ""
    exclude: str = ""
    region: str = ""
    fold: str = ""

    kernel: str = ""
    """The chosen kernel's short name."""
    launch: str = ""
    pair: str = ""

    by: str = ""
    columns: str = ""
    level: str = ""
    precision: str = ""
    ceilings: str = ""
    reason: str = ""
    scale: str = ""
    code: str = ""
    thresholds: str = ""
    metric: str = ""
    against: str = ""
    bins: str = ""
    matches: str = ""
    noise: str = ""
    per_launch: str = ""
    steps: str = ""

    @classmethod
    def from_query(cls, query: Mapping[str, object]) -> "State":
        """Ignores what it does not know, so that links survive a change of version."""
        return cls(**{field.name: str(query[field.name]) for field in fields(cls) if query.get(field.name)})

    def query(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    def but(self, **changes: str) -> "State":
        return replace(self, **changes)

    def run_names(self) -> list[str]:
        """The runs that the view shows, the baseline first."""
        steps = self.steps.split("\n") if self.view == "series" else []
        return list(dict.fromkeys(filter(None, [self.baseline, self.candidate, *steps])))
