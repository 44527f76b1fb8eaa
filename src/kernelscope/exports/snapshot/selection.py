"""The runs of a snapshot: only the launches that pass the filters, and none of the machine's paths."""

from kernelscope.errors import ReportError
from kernelscope.exports.privacy import numbered_repeats, shareable_path, shareable_table
from kernelscope.model.profile import Profile, with_tables
from kernelscope.views.runs import GivenRuns, Runs
from kernelscope.views.state import State


def shareable_runs(runs: Runs, state: State) -> tuple[GivenRuns, State]:
    """The filtered runs under their files' names, and the state that shows them with no filter left to apply."""
    steps = state.steps.split("\n") if state.steps else []
    names = list(dict.fromkeys([*state.run_names(), *steps]))
    renamed = dict(zip(names, numbered_repeats(map(shareable_path, names)), strict=True))
    profiles = [_without_paths(runs.open(name).narrowed(state).profile) for name in names]
    if all(profile.launches.empty and profile.transfers.empty for profile in profiles):
        raise ReportError("no launch passes the filters, so there is nothing to save")
    return GivenRuns(profiles, list(renamed.values())), state.but(
        baseline=renamed[state.baseline],
        candidate=renamed.get(state.candidate, ""),
        steps="\n".join(renamed[name] for name in steps),
        side="candidate" if state.candidate and state.side == "candidate" else "",
        **dict.fromkeys(("include", "exclude", "region", "fold", "reason", "code", "precision", "scale"), ""),
    )


def filters_in_words(runs: Runs, state: State) -> str:
    trees = (runs.open(name).named(state).tree(bool(state.fold)) for name in state.run_names())
    region = next((str(tree.at[state.region, "region"]) for tree in trees if state.region in tree.index), state.region)
    filters = {"region": region, "include": state.include, "exclude": state.exclude}
    stated = "; ".join(f"{name} {value}" for name, value in filters.items() if value)
    return f"This snapshot holds only the launches that passed these filters: {stated}" if stated else ""


def _without_paths(profile: Profile) -> Profile:
    return with_tables(
        profile, **{name: shareable_table(profile, name) for name in ("reports", "warnings", "launches")}
    )
