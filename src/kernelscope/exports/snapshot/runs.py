"""The runs of a snapshot: only the launches that pass the filters, and none of the machine's paths."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.lanes.clock import Span, is_traced
from kernelscope.errors import ReportError
from kernelscope.exports.privacy import file_name, numbered_repeats, shareable_profile
from kernelscope.model import schema
from kernelscope.model.names import kernel_key
from kernelscope.model.profile import (
    Profile,
    editable_tables,
    edited_whole,
    with_tables,
)
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    FILTERS,
    GROUP_FILTERS,
    MATCHES,
    REGION,
    SIDE,
    SIDES,
    SPANS,
    STEPS,
    Match,
)
from kernelscope.views.parts.comparing import compared_runs, regions_cut
from kernelscope.views.parts.launch_origin import marked_frames
from kernelscope.views.parts.matches import in_step_order
from kernelscope.views.runs import HeldComparison, LoadedRuns, Run, Runs
from kernelscope.views.screens import all_parameters
from kernelscope.views.state import Query, State, cleared

Filters = Mapping[str, Any]
"""Arguments of `Profile.select`, which apply after those of the state."""

_REPORT = GROUP_FILTERS["report"]


def shareable_runs(runs: Runs, state: State, filters: Filters) -> tuple[LoadedRuns, State]:
    """The filtered runs under their files' names, and the state that shows them with no filter left to apply."""
    whole = {name: Run(_shareable(runs.open(name).whole.profile)) for name in run_names(state)}
    state = state.but(_report_renamed(runs, whole, state))
    filtered = any([*filters.values(), *map(state.text, FILTERS)])
    # A run that is compared with itself, or is also a step of a series, is held once for each span.
    sides = {side: (state[name], state[SPANS[side]]) for side, name in zip(SIDES, (BASELINE, CANDIDATE), strict=True)}
    spanned: dict[tuple[str, Span | None], str | None] = {key: side for side, key in sides.items() if key[0]}
    spanned |= {(name, None): None for name in state[STEPS]}
    profiles = [whole[name].filtered(state, side).profile.select(**filters) for (name, _), side in spanned.items()]
    if all(profile.launches.empty and profile.transfers.empty for profile in profiles):
        why = "no launch passes the filters" if filtered else "there is no launch or copy"
        raise ReportError(f"{', '.join(map(bare_name, whole))}: {why}, so there is nothing to save")
    names = dict(zip(spanned, numbered_repeats(bare_name(name) for name, _ in spanned), strict=True))
    held = LoadedRuns(profiles, list(names.values()))
    for (name, span), side in spanned.items():
        _note_what_was_cut(held.open(names[name, span]), whole[name], state, side, filters)
    steps = [(both, in_step_order(state), (None, None)) for both in pairwise((name, None) for name in state[STEPS])]
    ends = [((sides["baseline"], sides["candidate"]), state[MATCHES], SIDES)] if state[CANDIDATE] else []
    for (old, new), matches, spans in [*steps, *ends] if filtered else ():
        compared = partial(compared_runs, (whole[old[0]], whole[new[0]]), matches=matches, spanned=spans)
        held.open(names[old]).matched_before[held.open(names[new])] = _narrowed(compared, state, filters)
    return held, state.only(all_parameters()).but(
        BASELINE.to(names[sides["baseline"]])
        | CANDIDATE.to(names.get(sides["candidate"], ""))
        | STEPS.to(tuple(names[name, None] for name in state[STEPS]))
        | (MATCHES.to(_still_named(state[MATCHES], held)) if filtered and state.accepts(MATCHES) else {})
        | ({} if state[CANDIDATE] and state[SIDE] == "candidate" else cleared(SIDE))
        | cleared(*FILTERS, *(parameter for parameter in all_parameters() if parameter.in_snapshot == "cleared"))
    )


def _note_what_was_cut(held: Run, whole: Run, state: State, side: str | None, filters: Filters) -> None:
    if state[REGION] or filters.get("nvtx"):
        around = whole.filtered_by_name(state, side).profile.select(**_but_the_region(filters))
        held.cut_regions = _held_in_part(held.whole, CachedProfile(around))
    if side and (span := state[SPANS[side]]):
        held.before_span = Run(whole.filtered(state, None).profile.select(**filters)), span


def _narrowed(compared: Callable[[State], Comparison], state: State, filters: Filters) -> HeldComparison:
    """Matching what is left of both runs would give other pairs than the dashboard's."""
    result = compared(state).select(**filters)
    around = compared(state.but(cleared(REGION))).select(**_but_the_region(filters))
    return HeldComparison(result, regions_cut(result, around))


def _still_named(matches: tuple[Match, ...], held: LoadedRuns) -> tuple[Match, ...]:
    """The matches with a kernel in any comparison that is held."""
    results = [found.result for name in held.names() for found in held.open(name).matched_before.values()]
    known: set[str] = set()
    for launches in (result.launches for result in results):
        known.update(map(kernel_key, launches["kernel"].unique()), launches["short_name"].unique())
    return tuple(match for match in matches if known.intersection(match))


def _but_the_region(filters: Filters) -> Filters:
    return {**filters, "nvtx": None}


def _held_in_part(held: CachedProfile, around: CachedProfile) -> frozenset[str]:
    counts, whole = (launches.region_tree()["members"].map(len) for launches in (held, around))
    return frozenset(counts.index[counts < whole[counts.index]])


def bare_name(run: str) -> str:
    """A run that is a folder goes by that folder's own name."""
    return file_name(run) + "/" * run.endswith("/")


def _report_renamed(runs: Runs, shareable: Mapping[str, Run], state: State) -> Query:
    """A filter on a report must find it without its folder."""
    for name, run in shareable.items():
        reports = runs.open(name).whole.launches["report"]
        if len(launches := reports.index[reports == state[_REPORT]]):
            return _REPORT.to(run.whole.launches["report"][launches[0]])
    return {}


def _shareable(profile: Profile) -> Profile:
    """No page names a launch that was filtered out, but a timeline must know that the GPU was not idle then."""
    return edited_whole(profile, _without_paths) if is_traced(profile) else _without_paths(profile)


def _without_paths(profile: Profile) -> Profile:
    tables = editable_tables(profile) | {schema.FRAMES.name: marked_frames(profile)}
    return shareable_profile(with_tables(profile, tables), any_folder=True)


def run_names(state: State) -> list[str]:
    return list(dict.fromkeys(filter(None, [state[BASELINE], state[CANDIDATE], *state[STEPS]])))
