"""Two runs and their pairs, before any time is judged."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import mode

import pandas as pd

from kernelscope.analysis.comparison.fairness import about_conditions, about_narrowing, in_one_tool
from kernelscope.analysis.comparison.matching import Matches, Pair, match
from kernelscope.analysis.comparison.matching.iterations import iterations
from kernelscope.analysis.comparison.matching.launch_groups import launches_of
from kernelscope.analysis.comparison.matching.relatedness import are_unrelated
from kernelscope.analysis.comparison.narrowing import Narrowing
from kernelscope.analysis.kernel.work import launch_work
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.profile import Profile, take_launches


class WholeRuns:
    """What holds for every selection from one comparison."""

    def __init__(self, baseline: Profile, candidate: Profile, matches: Matches) -> None:
        baseline, candidate, self._left_out = in_one_tool(baseline, candidate)
        self.profiles = baseline, candidate
        self.pairs = match(baseline, candidate, matches)

    @cached_property
    def unrelated(self) -> bool:
        return are_unrelated(self.pairs)

    @cached_property
    def conditions(self) -> list[Diagnostic]:
        return about_conditions(*self.profiles, self._left_out)

    @cached_property
    def operations(self) -> list[pd.DataFrame]:
        """For each side, by launch."""
        return [launch_work(profile)[["operations"]] for profile in self.profiles]


@dataclass(frozen=True)
class MatchedRuns:
    whole: WholeRuns
    profiles: tuple[Profile, Profile]
    pairs: list[Pair]
    steps: tuple[int, int]
    """The iterations that each side ran as a whole."""
    added_scales: dict[Pair, float]
    """For each pair that only the candidate has, what brings its time to the baseline's launch counts."""
    notes: tuple[Diagnostic, ...] = ()
    """Where filters did other than they would to each run alone."""

    @classmethod
    def of(cls, baseline: Profile, candidate: Profile, matches: Matches) -> "MatchedRuns":
        whole = WholeRuns(baseline, candidate, matches)
        steps = iterations(whole.profiles[0]), iterations(whole.profiles[1])
        return cls(whole, whole.profiles, whole.pairs, steps, _added_scales(whole.pairs, steps))

    def narrowed(self, narrowing: Narrowing) -> "MatchedRuns":
        left = {pair: part for pair in self.pairs if (part := narrowing.of(pair))}
        pairs, profiles, brought, dropped = list(left.values()), [], 0, 0
        for side, profile in enumerate(self.profiles):
            held = set(launches_of(group for pair in pairs for group in pair.sides[side]))
            launches = profile.launches
            passing = {launch for launch in launches["launch"].tolist() if narrowing.passes(side, launch)}
            held |= passing.intersection(launches["launch"][launches["failed"]].tolist())
            brought, dropped = brought + len(held - passing), dropped + len(passing - held)
            profiles.append(profile if len(held) == len(launches) else take_launches(profile, held))
        cut = any(part is not pair for pair, part in left.items())
        steps = (iterations(profiles[0]), iterations(profiles[1])) if cut else self.steps
        scales = _added_scales(pairs, steps) | self.added_scales
        notes = (*self.notes, *about_narrowing(brought, dropped))
        return MatchedRuns(self.whole, (profiles[0], profiles[1]), pairs, steps, scales, notes)


def _added_scales(pairs: list[Pair], steps: tuple[int, int]) -> dict[Pair, float]:
    """A new kernel is repeated as the run is, or else as most pairs of its region are."""
    ratios = defaultdict(list)
    for pair in pairs:
        if pair.path and all(pair.sides) and steps[0] == steps[1]:
            before, after = pair.rounds
            ratios[pair.path].append(before / after)
    agreed = {path: usual for path, found in ratios.items() if 2 * found.count(usual := mode(found)) > len(found)}
    return {pair: agreed.get(pair.path, steps[0] / steps[1]) for pair in pairs if not pair.baseline}
