"""The sentence that states a snapshot's filters."""

from collections.abc import Iterator

from kernelscope.catalog.quantities import counted
from kernelscope.exports.privacy import file_name, numbered_repeats
from kernelscope.exports.snapshot.runs import Filters, bare_name, run_names
from kernelscope.model.profile import (
    Profile,
    is_unfiltered,
    stated_filters,
    unfiltered,
)
from kernelscope.views.parameters import (
    EXCLUDE,
    FOLD,
    INCLUDE,
    REGION,
    SPANS,
    span_in_words,
)
from kernelscope.views.runs import Runs, group_labels
from kernelscope.views.state import State


def filters_in_words(runs: Runs, state: State, filters: Filters) -> str:
    """Those of the state, and those that the runs were loaded or selected with."""
    names = run_names(state)
    own = [_selection_in_words(runs.open(name).whole.profile.select(**filters)) for name in names]
    whose = numbered_repeats(map(bare_name, names))
    given = (
        own[:1] if len(set(own)) == 1 else [f"{text} ({name})" for name, text in zip(whose, own, strict=True) if text]
    )
    stated = "; ".join(filter(None, [*given, *_state_in_words(runs, state)]))
    return f"This snapshot holds only the launches that passed these filters: {stated}" if stated else ""


def _selection_in_words(profile: Profile) -> str:
    if is_unfiltered(profile):
        return ""
    chosen = f"a selection of {len(profile.launches):,} of {counted(len(unfiltered(profile).launches), 'launch')}"
    return "; ".join(stated_filters(profile)) or chosen


def _state_in_words(runs: Runs, state: State) -> Iterator[str]:
    trees = (runs.open(name).filtered_by_name(state, None).region_tree(fold=state[FOLD]) for name in run_names(state))
    key = state[REGION]
    region = next((str(tree.at[key, "region"]) for tree in trees if key in tree.index), key)
    filters = {"region": region, "include": state.text(INCLUDE), "exclude": state.text(EXCLUDE)}
    filters |= {name: file_name(label) if name == "report" else label for name, label in group_labels(state).items()}
    filters |= {span.name.replace("_", " "): span_in_words(state[span]) for span in SPANS.values() if state[span]}
    return (f"{name} {value}" for name, value in filters.items() if value)
