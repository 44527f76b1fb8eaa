"""Which corrections would change a pair."""

from collections.abc import Collection

from kernelscope.analysis.comparison.matching.overrides import meetings
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.comparison.result import Comparison, launch_homes


class PartnerChoices:
    def __init__(self, comparison: Comparison) -> None:
        self._homes = launch_homes(comparison)
        launches = comparison.launches.sort_values("title", kind="stable")
        # One launch stands for all of its kernel in its region.
        self._kernels: list[dict[str, dict[tuple[str, ...], int]]] = [{}, {}]
        for name, kernel, launch in launches[["side", "kernel", "launch"]].to_numpy().tolist():
            side = SIDES.index(name)
            self._kernels[side].setdefault(kernel, {})[self._homes[side][launch]] = launch

    def of(self, side: int, kernel: str, launches: Collection[int]) -> dict[str, bool]:
        """The other side's kernels that a match would pair with `kernel` where these launches are.

        With each, whether it runs in the same region. Those come first.
        """
        own, here = self._kernels[side][kernel], {self._homes[side][launch] for launch in launches}
        stand_ins = {own[home] for home in here & own.keys()}
        found = {}
        for name, theirs in self._kernels[1 - side].items():
            named = [(side, set(own.values())), (1 - side, set(theirs.values()))]
            if any(met[side] & stand_ins for met in meetings(named, self._homes)):
                found[name] = not here.isdisjoint(theirs)
        return dict(sorted(found.items(), key=lambda choice: not choice[1]))
