"""Pairs the kernels that changed their name, by likeness and by their place among those that did not."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise, product

from kernelscope.analysis.comparison.matching.launch_groups import Groups, LaunchGroup, Pair
from kernelscope.analysis.comparison.matching.likeness import (
    CONVINCING,
    Likeness,
    adds_a_word,
    are_siblings,
    as_long,
    completes,
    other_arithmetic,
    other_kind_of_work,
    same_input,
    same_numbers,
    same_operations,
    same_shape,
    unrelated,
)

_CLEAR_LEAD = 0.15
_LARGEST_GROUP = 12
_LONGEST_ALIGNMENT = 60
_SETTLED = ("name", "function", "operator", "override")


class Alignment:
    """Matches the `open` groups of two sequences. `paired` maps each group to its pair, and is added to."""

    def __init__(
        self, baseline: Groups, candidate: Groups, paired: dict[LaunchGroup, Pair], open_groups: set[LaunchGroup]
    ) -> None:
        self._sides = baseline, candidate
        self._paired = paired
        self._open = open_groups
        self._likeness = Likeness(baseline, candidate)

    def run(self, *, one_job: bool) -> None:
        """With `one_job`, the sequences are one NVTX region, which vouches for kernels that have nothing in common."""
        self._pair_clear_namesakes()
        for old, new in self._gaps():
            for before, after in _in_pieces(old, new):
                self._pair_in_order(before, after)
        only_choice = all(len(side) == 1 for side in self._sides)
        anchored = any(group in self._paired for group in self._sides[0])
        for old, new in self._gaps():
            self._pair_by_place(old, new, vouched=only_choice or (one_job and not anchored), anchored=anchored)
        for side in (0, 1):
            self._absorb_neighbours(side)
        if one_job:
            self._absorb_into_only_pair()

    def _free(self, groups: Groups) -> Groups:
        return [group for group in groups if group in self._open and group not in self._paired]

    def _pairs(self) -> list[Pair]:
        return list(
            dict.fromkeys(self._paired[group] for side in self._sides for group in side if group in self._paired)
        )

    def _link(self, old: Groups, new: Groups, matched_by: str) -> None:
        self._paired.update(dict.fromkeys([*old, *new], Pair(list(old), list(new), matched_by)))

    def _join(self, group: LaunchGroup, pair: Pair, side: int) -> None:
        pair.sides[side].append(group)
        self._paired[group] = pair

    def _pair_clear_namesakes(self) -> None:
        """Two names that are each other's best match by a clear lead belong together, in whatever order they ran."""
        options = defaultdict(list)
        baseline, candidate = map(self._free, self._sides)
        for old, new in self._likeness.sharing_words(baseline, candidate):
            score = self._likeness.score(old, new)
            options[old].append((score, new))
            options[new].append((score, old))
        favourite = {}
        for group, scored in options.items():
            scored.sort(key=lambda option: -option[0])
            if len(scored) == 1 or scored[0][0] - scored[1][0] >= _CLEAR_LEAD:
                favourite[group] = scored[0][1]
        for old in baseline:
            if old in favourite and favourite.get(new := favourite[old]) is old:
                likeness = self._likeness.name(old, new)
                if likeness >= CONVINCING + _CLEAR_LEAD and (likeness == 1 or not unrelated(old, new)):
                    self._link([old], [new], self._likeness.reason(old, new))

    def _gaps(self) -> list[tuple[Groups, Groups]]:
        """The free groups that lie between the same two pairs on both sides."""
        marks = [[self._paired.get(group, group) for group in side] for side in self._sides]
        edits = SequenceMatcher(None, marks[0], marks[1], autojunk=False).get_opcodes()
        gaps = [(self._free(self._sides[0][a:b]), self._free(self._sides[1][c:d])) for _, a, b, c, d in edits]
        return [(old, new) for old, new in gaps if old and new]

    def _pair_in_order(self, old: Groups, new: Groups) -> None:
        """The convincing links of greatest total score that do not cross."""
        scores = [[self._likeness.score(before, after) for after in new] for before in old]
        best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
        for row in reversed(range(len(old))):
            for column in reversed(range(len(new))):
                score = scores[row][column]
                linked = best[row + 1][column + 1] + score if score >= CONVINCING else 0
                best[row][column] = max(linked, best[row + 1][column], best[row][column + 1])
        row = column = 0
        while row < len(old) and column < len(new):
            score = scores[row][column]
            if score >= CONVINCING and best[row][column] == best[row + 1][column + 1] + score:
                self._link([old[row]], [new[column]], self._likeness.reason(old[row], new[column]))
                row, column = row + 1, column + 1
            elif best[row][column] == best[row + 1][column]:
                row += 1
            else:
                column += 1

    def _pair_by_place(self, old: Groups, new: Groups, *, vouched: bool, anchored: bool) -> None:
        """What took the place of something else replaces it, unless their work or their NVTX ranges say otherwise."""

        def fits(before: LaunchGroup, after: LaunchGroup) -> bool:
            labelled_apart = anchored and before.region and after.region and before.region != after.region
            return not (
                labelled_apart
                or unrelated(before, after)
                or other_arithmetic(before, after)
                or other_kind_of_work(before, after)
            )

        if len(old) == len(new):
            for before, after in zip(old, new, strict=True):
                if (vouched or fits(before, after)) and not other_kind_of_work(before, after):
                    self._link([before], [after], "order")
        elif vouched or max(len(old), len(new)) <= _LARGEST_GROUP:
            # With no pair around it, a place means little.
            couples = [(before, after) for before, after in product(old, new) if fits(before, after)]
            placed = couples and (anchored or any(same_shape(*couple) or same_input(*couple) for couple in couples))
            if same_operations(old, new):
                self._link(old, new, "work")
            elif vouched or placed:
                self._link(old, new, "order")

    def _absorb_neighbours(self, side: int) -> None:
        """A kernel left over beside a pair joins it, if it was fused into that pair's other side or split from it."""
        for groups in (self._sides[side], self._sides[side][::-1]):
            for neighbour, group in pairwise(groups):
                pair = self._paired.get(neighbour)
                if pair and self._free([group]) and self._belongs(group, neighbour, pair, side):
                    self._join(group, pair, side)

    def _belongs(self, group: LaunchGroup, neighbour: LaunchGroup, pair: Pair, side: int) -> bool:
        own, other = pair.sides[side], pair.sides[1 - side]
        if (
            pair.matched_by == "override"
            or len(other) != 1
            or len(own) >= _LARGEST_GROUP
            or neighbour not in self._open
        ):
            return False
        if completes(group, own, other[0]):
            return True
        if pair.matched_by in _SETTLED or (same_numbers(neighbour, other[0]) and are_siblings(group, neighbour)):
            return False
        if self._likeness.name(group, other[0]) >= CONVINCING:
            # A namesake that adds no word to the pair and has the same shape is one more variant, not one more part.
            # Nor did a kernel that is as it was take over another's work.
            unchanged = same_shape(neighbour, other[0]) and as_long(neighbour, other[0])
            return adds_a_word(group, own, other[0]) or not (unchanged or same_shape(group, other[0]))
        named = self._likeness.name(neighbour, other[0]) >= CONVINCING
        return not named and same_shape(group, neighbour) and group.count == neighbour.count

    def _absorb_into_only_pair(self) -> None:
        """A region in which no kernel kept its name was rewritten as a whole."""
        pairs = self._pairs()
        if len(pairs) == 1 and pairs[0].matched_by not in _SETTLED:
            for side, groups in enumerate(self._sides):
                for group in self._free(groups):
                    self._join(group, pairs[0], side)


def _in_pieces(old: Groups, new: Groups) -> Iterator[tuple[Groups, Groups]]:
    """Alignment takes quadratic time, so a very long stretch is cut at the same fractions on both sides."""
    pieces = -(-min(len(old), len(new)) // _LONGEST_ALIGNMENT)
    for piece in range(pieces):
        before, after = (
            groups[len(groups) * piece // pieces : len(groups) * (piece + 1) // pieces] for groups in (old, new)
        )
        yield before, after
