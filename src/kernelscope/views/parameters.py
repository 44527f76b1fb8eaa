"""The parameters that several views read. One that a single view reads is declared beside it.

Their names and their text are public: people keep links.
"""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from kernelscope.analysis.lanes.clock import Span
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import with_defaults
from kernelscope.errors import ReportError
from kernelscope.views.state import Parameter, Parameters, flag, identifier, listed, number, one_of, text


class Match(NamedTuple):
    """Two kernels that the reader has paired, each by its key or short name. None is no partner."""

    baseline: str | None
    candidate: str | None


def threshold_texts(given: str) -> dict[str, str]:
    """From `name=value;name=value`. A later term replaces an earlier one, and an empty value restores the default."""
    terms = (term.partition("=") for term in given.split(";"))
    return {name: value for name, value in {name: value for name, _, value in terms}.items() if value}


def _parse_thresholds(given: str) -> Mapping[str, float]:
    thresholds = {}
    for name, value in threshold_texts(given).items():
        try:
            thresholds[name] = float(value)
        except ValueError:
            raise ReportError(f"threshold {name} must be a number, not {value!r}") from None
    with_defaults(thresholds)
    return thresholds


def _parse_ceilings(given: str) -> Mapping[str, float]:
    terms = (term.partition("=") for term in given.replace(";", " ").split())
    try:
        return {name: float(value) for name, _, value in terms}
    except ValueError:
        raise ReportError(f"a ceiling is NAME=NUMBER, such as fp32=19.5e12, not {given!r}") from None


def _write_numbers(numbers: Mapping[str, float]) -> str:
    return ";".join(f"{name}={value}" for name, value in numbers.items())


def _parse_matches(given: str) -> tuple[Match, ...]:
    damaged = ReportError("the matches in this link are damaged: reset them")
    try:
        matches = json.loads(given or "[]")
    except ValueError:
        raise damaged from None
    if not isinstance(matches, list) or not all(map(_is_match, matches)):
        raise damaged
    return tuple(Match(*match) for match in matches)


def _is_match(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(kernel, str | None) for kernel in value)


def _parse_span(given: str) -> Span | None:
    found = re.fullmatch(r"(-?\d{1,15})\.\.(-?\d{1,15})", given)
    if given and not (found and int(found[1]) < int(found[2])):
        raise ReportError(f"a span is START..END in nanoseconds, such as 0..2000000, not {given!r}")
    return Span(int(found[1]), int(found[2])) if found else None


def write_span(span: Span | None) -> str:
    return f"{span.start}..{span.end}" if span else ""


SIDES = ("baseline", "candidate")
DEFAULT_NOISE_PERCENT = 5

BASELINE = text("baseline")
CANDIDATE = text("candidate")
STEPS = listed("steps", "\n")
"""The runs of a tuning series."""
SIDE = one_of("side", SIDES, "baseline", "page")
"""The run that views of one run show."""
VIEW_NAME = text("view")

INCLUDE = listed("include", ";", "cleared")
EXCLUDE = listed("exclude", ";", "cleared")
REGION = text("region", "page")
"""A `region_key`."""
FOLD = flag("fold", "cleared")
GROUP_FILTERS = {
    name: text(name, "cleared") for name in ("category", "library", "operator", "module", "site", "report")
}
"""By grouping, the one group to keep. The launches that have no value go by the grouping's `blank`."""
SPANS = {
    side: Parameter(name, _parse_span, write_span, "cleared")
    for side, name in zip(SIDES, ("span", "candidate_span"), strict=True)
}
"""By side, the time to keep. Each run has its own, since the same work lies at different times in each."""
WINDOW = text("window.timeline")
"""The time that the Timeline shows. The page keeps it beside the state, so no view reads it."""

KERNEL = text("kernel")
"""A `kernel_key`, or in older links a short name."""
LAUNCH = identifier("launch", "page")
PAIR = identifier("pair", "page")
REASON = one_of("reason", REASONS, "", "cleared")
"""The stall reason whose source lines a kernel's page lists."""

BY = text("by", "variant")
"""The grouping. Each view offers its own, and falls back on the first of them."""
COLOUR = one_of("colour", ("change", "category", "limiter"), "", "variant")
"""What a chart is coloured by. Each view offers its own choices, and falls back on the first of them."""
THRESHOLDS = Parameter("thresholds", _parse_thresholds, _write_numbers)
CEILINGS = Parameter("ceilings", _parse_ceilings, _write_numbers)

MATCHES = Parameter("matches", _parse_matches, lambda matches: json.dumps(matches) if matches else "")
NOISE = number("noise", float, DEFAULT_NOISE_PERCENT, low=0, high=1000)
"""In percent."""
PER_LAUNCH = flag("per_launch")

FILTERS: Parameters = (INCLUDE, EXCLUDE, REGION, FOLD, *GROUP_FILTERS.values(), *SPANS.values())
ONE_RUN: Parameters = (SIDE, *FILTERS)
"""What `Scene.filtered` reads."""
COMPARISON: Parameters = (*FILTERS, MATCHES, NOISE, PER_LAUNCH)
"""What `comparison` reads."""
