"""The runs of a snapshot: only the launches that pass the filters, and none of the machine's paths."""

from kernelscope.analysis.lanes.clock import Span, is_traced
from kernelscope.errors import ReportError
from kernelscope.exports.privacy import numbered_repeats, shareable_path, shareable_profile
from kernelscope.model import schema
from kernelscope.model.profile import Profile, editable_tables, edited_whole, with_tables
from kernelscope.views.pages import all_parameters
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    EXCLUDE,
    FILTERS,
    FOLD,
    INCLUDE,
    REGION,
    SIDE,
    SIDES,
    SPANS,
    STEPS,
    span_in_words,
)
from kernelscope.views.parts.launch_origin import marked_frames
from kernelscope.views.runs import LoadedRuns, Runs, group_labels
from kernelscope.views.state import State, cleared


def shareable_runs(runs: Runs, state: State) -> tuple[LoadedRuns, State]:
    """The filtered runs under their files' names, and the state that shows them with no filter left to apply."""
    # A run that is compared with itself, or is also a step of a series, is held once for each span.
    sides = {side: (state[name], state[SPANS[side]]) for side, name in zip(SIDES, (BASELINE, CANDIDATE), strict=True)}
    held: dict[tuple[str, Span | None], str | None] = {key: side for side, key in sides.items() if key[0]}
    held |= {(name, None): None for name in state[STEPS]}
    renamed = dict(zip(held, numbered_repeats(shareable_path(name) for name, _ in held), strict=True))
    profiles = [_shareable(runs.open(name).filtered(state, side).profile) for (name, _), side in held.items()]
    if all(profile.launches.empty and profile.transfers.empty for profile in profiles):
        raise ReportError("no launch passes the filters, so there is nothing to save")
    return LoadedRuns(profiles, list(renamed.values())), state.only(all_parameters()).but(
        BASELINE.to(renamed[sides["baseline"]])
        | CANDIDATE.to(renamed.get(sides["candidate"], ""))
        | STEPS.to(tuple(renamed[name, None] for name in state[STEPS]))
        | ({} if state[CANDIDATE] and state[SIDE] == "candidate" else cleared(SIDE))
        | cleared(*FILTERS, *(parameter for parameter in all_parameters() if parameter.in_snapshot == "cleared"))
    )


def filters_in_words(runs: Runs, state: State) -> str:
    trees = (runs.open(name).filtered_by_name(state, None).region_tree(fold=state[FOLD]) for name in _run_names(state))
    key = state[REGION]
    region = next((str(tree.at[key, "region"]) for tree in trees if key in tree.index), key)
    filters = {"region": region, "include": state.text(INCLUDE), "exclude": state.text(EXCLUDE)}
    filters |= {
        name: shareable_path(label) if name == "report" else label for name, label in group_labels(state).items()
    }
    filters |= {span.name.replace("_", " "): span_in_words(state[span]) for span in SPANS.values() if state[span]}
    stated = "; ".join(f"{name} {value}" for name, value in filters.items() if value)
    return f"This snapshot holds only the launches that passed these filters: {stated}" if stated else ""


def _shareable(profile: Profile) -> Profile:
    """No page names a launch that was filtered out, but a timeline must know that the GPU was not idle then."""
    return edited_whole(profile, _without_paths) if is_traced(profile) else _without_paths(profile)


def _without_paths(profile: Profile) -> Profile:
    tables = editable_tables(profile) | {schema.FRAMES.name: marked_frames(profile)}
    return shareable_profile(with_tables(profile, tables))


def _run_names(state: State) -> list[str]:
    return list(dict.fromkeys(filter(None, [state[BASELINE], state[CANDIDATE], *state[STEPS]])))
