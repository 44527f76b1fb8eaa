"""The runs of a snapshot: only the launches that pass the filters, and none of the machine's paths."""

from kernelscope.errors import ReportError
from kernelscope.exports.privacy import numbered_repeats, shareable_path, shareable_profile
from kernelscope.model import schema
from kernelscope.model.profile import Profile, editable_tables, with_tables
from kernelscope.views.pages import all_parameters
from kernelscope.views.parameters import BASELINE, CANDIDATE, EXCLUDE, FILTERS, FOLD, INCLUDE, REGION, SIDE, STEPS
from kernelscope.views.parts.launch_origin import marked_frames
from kernelscope.views.runs import LoadedRuns, Runs, group_labels
from kernelscope.views.state import State, cleared


def shareable_runs(runs: Runs, state: State) -> tuple[LoadedRuns, State]:
    """The filtered runs under their files' names, and the state that shows them with no filter left to apply."""
    names = _run_names(state)
    renamed = dict(zip(names, numbered_repeats(map(shareable_path, names)), strict=True))
    profiles = [_shareable(runs.open(name).filtered(state).profile) for name in names]
    if all(profile.launches.empty and profile.transfers.empty for profile in profiles):
        raise ReportError("no launch passes the filters, so there is nothing to save")
    return LoadedRuns(profiles, list(renamed.values())), state.only(all_parameters()).but(
        BASELINE.to(renamed[state[BASELINE]])
        | CANDIDATE.to(renamed.get(state[CANDIDATE], ""))
        | STEPS.to(tuple(renamed[name] for name in state[STEPS]))
        | ({} if state[CANDIDATE] and state[SIDE] == "candidate" else cleared(SIDE))
        | cleared(*FILTERS, *(parameter for parameter in all_parameters() if parameter.in_snapshot == "cleared"))
    )


def filters_in_words(runs: Runs, state: State) -> str:
    trees = (runs.open(name).filtered_by_name(state).region_tree(fold=state[FOLD]) for name in _run_names(state))
    key = state[REGION]
    region = next((str(tree.at[key, "region"]) for tree in trees if key in tree.index), key)
    filters = {"region": region, "include": state.text(INCLUDE), "exclude": state.text(EXCLUDE)}
    filters |= {
        name: shareable_path(label) if name == "report" else label for name, label in group_labels(state).items()
    }
    stated = "; ".join(f"{name} {value}" for name, value in filters.items() if value)
    return f"This snapshot holds only the launches that passed these filters: {stated}" if stated else ""


def _shareable(profile: Profile) -> Profile:
    tables = editable_tables(profile) | {schema.FRAMES.name: marked_frames(profile)}
    return shareable_profile(with_tables(profile, tables))


def _run_names(state: State) -> list[str]:
    return list(dict.fromkeys(filter(None, [state[BASELINE], state[CANDIDATE], *state[STEPS]])))
