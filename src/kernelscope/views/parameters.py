"""The parameters that several views read. One that a single view reads is declared beside it.

Their names and their text are public: people keep links.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.lanes.clock import Span
from kernelscope.catalog import thresholds
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, rate_unit
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.typed_values import parse_ceiling, parse_percentage, parse_threshold
from kernelscope.errors import ReportError
from kernelscope.views.state import Parameter, Parameters, Subject, Term, flag, identifier, listed, one_of, text

if TYPE_CHECKING:
    from kernelscope.views.scene import Scene

Numbers = Mapping[str, float]


class Match(NamedTuple):
    """Two kernels that the reader has paired, each by its key or short name. None is no partner."""

    baseline: str | None
    candidate: str | None


def threshold_texts(given: str) -> dict[str, str]:
    """From `name=value;name=value`. A later term replaces an earlier one, and an empty value restores the default."""
    terms = (term.partition("=") for term in given.split(";"))
    return {name: value for name, value in {name: value for name, _, value in terms}.items() if value}


def _parse_thresholds(given: str) -> Numbers:
    typed = dict(parse_threshold(f"{name}={value}") for name, value in threshold_texts(given).items())
    thresholds.with_defaults(typed)
    return typed


def _threshold_terms(typed: Numbers, _: "Scene") -> Iterator[Term[Numbers]]:
    for name, value in typed.items():
        if value != thresholds.THRESHOLDS[name].default:
            yield f"Threshold {name}: {value:g}", _without(typed, name)


def _parse_ceilings(given: str) -> Numbers:
    return dict(map(parse_ceiling, re.findall(r"[^\s;=]*\s*=\s*[^\s;]*|[^\s;]+", given)))


def _ceiling_terms(typed: Numbers, _: "Scene") -> Iterator[Term[Numbers]]:
    for name, rate in typed.items():
        unit = "byte/s" if name in LEVEL_LABELS else rate_unit(name)
        yield f"Ceiling {name}: {format_quantity(rate, unit)}", _without(typed, name)


def _without(numbers: Numbers, name: str) -> Numbers:
    return {other: value for other, value in numbers.items() if other != name}


def _write_numbers(numbers: Numbers) -> str:
    """As short as people type them, where that loses no digit."""
    short = {name: f"{value:g}".replace("e+", "e") for name, value in numbers.items()}
    return ";".join(
        f"{name}={short[name] if float(short[name]) == value else value}" for name, value in numbers.items()
    )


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


def _match_terms(matches: tuple[Match, ...], scene: "Scene") -> Iterator[Term[tuple[Match, ...]]]:
    runs = [
        scene.runs.open(name) for name in (*scene.state[STEPS], scene.state[BASELINE], scene.state[CANDIDATE]) if name
    ]

    def title(key: str | None) -> str:
        return next((run.kernels[key].title for run in runs if key and key in run.kernels), key or "no partner")

    for match in matches if len(runs) > 1 else ():
        yield f"Your match: {' → '.join(map(title, match))}", tuple(other for other in matches if other != match)


def _parse_span(given: str) -> Span | None:
    found = re.fullmatch(r"(-?\d{1,15})\.\.(-?\d{1,15})", given)
    if given and not (found and int(found[1]) < int(found[2])):
        raise ReportError(f"a span is START..END in nanoseconds, such as 0..2000000, not {given!r}")
    return Span(int(found[1]), int(found[2])) if found else None


def write_span(span: Span | None) -> str:
    return f"{span.start}..{span.end}" if span else ""


def span_in_words(span: Span | None) -> str:
    return f"{format_quantity(span.end - span.start, 'ns')} at {format_quantity(span.start, 'ns')}" if span else ""


def _span(name: str, side: Subject) -> Parameter[Span | None]:
    def in_words(span: Span | None, scene: "Scene") -> Iterator[Term[Span | None]]:
        yield f"{f'{side.title()} span' if scene.comparing else 'Span'}: {span_in_words(span)}", None

    return Parameter(name, _parse_span, write_span, "cleared", side, in_words)


def _name_filter(name: str) -> Parameter[tuple[str, ...]]:
    return listed(name, ";", "cleared").worded(lambda terms, _: [(f"{name}: {';'.join(terms)}", None)])


def _group_filter(name: str) -> Parameter[str]:
    grouping = GROUPINGS[name]
    parameter = text(name, "cleared").about("reports")
    return parameter.worded(lambda group, _: [(f"{grouping.label_title}: {grouping.names.get(group, group)}", None)])


SIDES = ("baseline", "candidate")
DEFAULT_NOISE_PERCENT = 5

BASELINE = text("baseline")
CANDIDATE = text("candidate")
STEPS = listed("steps", "\n")
"""The runs of a tuning series."""
SIDE = one_of("side", SIDES, "baseline", "page").about("sides")
"""The run that views of one run show."""
VIEW_NAME = text("view")

INCLUDE = _name_filter("include")
EXCLUDE = _name_filter("exclude")
REGION = text("region", "page").about("reports")
"""A `region_key`."""
FOLD = flag("fold", "cleared")
GROUP_FILTERS = {name: _group_filter(name) for name in ("category", "library", "operator", "module", "site", "report")}
"""By grouping, the one group to keep. The launches that have no value go by the grouping's `blank`."""
SPANS = {"baseline": _span("span", "baseline"), "candidate": _span("candidate_span", "candidate")}
"""By side, the time to keep. Each run has its own, since the same work lies at different times in each."""
WINDOW = text("window.timeline")
"""The time that the Timeline shows. The page keeps it beside the state, so no view reads it."""
REVEAL = text("reveal.card")
"""The id of a card that a click brings into view. It is no part of the state either."""

KERNEL = text("kernel").about("reports")
"""A `kernel_key`, or in older links a short name."""
LAUNCH = identifier("launch", "page").about("run")
PAIR = identifier("pair", "page").about("pairing")
PAIR_KEY = text("pair_key", "cleared").about("pairing")
"""What the pair holds, by which a link finds it under another number."""
REASON = (
    one_of("reason", REASONS, "", "cleared")
    .about("kernel")
    .worded(lambda reason, _: [(f"Source lines of: {REASONS[reason].label}", None)] if reason else [])
)
"""The stall reason whose source lines a kernel's page lists."""

BY = text("by", "variant")
"""The grouping. Each view offers its own, and falls back on the first of them."""
COLOUR = one_of("colour", ("change", "category", "limiter"), "", "variant")
"""What a chart is coloured by. Each view offers its own choices, and falls back on the first of them."""
THRESHOLDS = Parameter("thresholds", _parse_thresholds, _write_numbers).about("reports").worded(_threshold_terms)
CEILINGS = Parameter("ceilings", _parse_ceilings, _write_numbers).about("run").worded(_ceiling_terms)
"""Of one run, since the other side may be another GPU."""

MATCHES = (
    Parameter("matches", _parse_matches, lambda matches: json.dumps(matches) if matches else "")
    .about("reports")
    .worded(_match_terms)
)
NOISE = Parameter("noise", lambda given: parse_percentage(given) if given else DEFAULT_NOISE_PERCENT, str).worded(
    lambda floor, _: [(f"Noise floor: {floor:g}%", None)] if floor != DEFAULT_NOISE_PERCENT else []
)
"""In percent."""
PER_LAUNCH = flag("per_launch").worded(lambda *_: [("Compared per launch", None)])

SETTINGS: Parameters = (NOISE, PER_LAUNCH, THRESHOLDS, CEILINGS, MATCHES)
"""What changes a verdict without changing which launches are shown."""
FILTERS: Parameters = (INCLUDE, EXCLUDE, REGION, FOLD, *GROUP_FILTERS.values(), *SPANS.values())
ONE_RUN: Parameters = (SIDE, *FILTERS)
"""What `Scene.filtered` reads."""
COMPARISON: Parameters = (*FILTERS, MATCHES, NOISE, PER_LAUNCH)
"""What `comparison` reads."""
