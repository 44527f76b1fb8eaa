"""The evidence that two differently named kernels do the same job."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from kernelscope.analysis.comparison.matching.launch_groups import LANDMARKS, LaunchGroup
from kernelscope.model.names import function_name

CONVINCING = 0.3
"""The score from which two groups are paired on their own merits, and not by their place in the run."""

_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
# These say how a kernel is built or which version it is, and nothing about its job.
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        "kernel kernels cuda gpu device global impl execute void const int unsigned long char bool float double half "
        "true false array lambda operator instance fast slow naive baseline opt optimized optimised new old",
    )
)
_NUMBER = re.compile(r"\d+")
_TIE = 1e-3
# One kernel of these kinds may replace several of others.
_FUSES = {"attention", "normalization", "softmax", "optimizer"}
_COMMON_WORD = 40
_SAME_OPERATIONS = 1.1
_SAME_BYTES = 1.25
_OTHER_JOB = 4.0
# Smaller amounts are instruction fetches, address arithmetic and the luck of the cache.
_NOTABLE_OPERATIONS, _NOTABLE_BYTES = 1e4, 1e5


@lru_cache(maxsize=16384)
def _words(name: str) -> frozenset[str]:
    function = function_name(name)
    arguments = name[len(function) :]
    template = arguments[: arguments.rfind(">(") + 1 or None] if arguments.startswith("<") else ""
    return frozenset(word.lower() for word in _WORD.findall(function + template)) - _EMPTY_WORDS


class Likeness:
    """Scores groups against each other. A word of a name counts for less the more kernels around it share it."""

    def __init__(self, baseline: list[LaunchGroup], candidate: list[LaunchGroup]) -> None:
        names = [{group.name for group in side} for side in (baseline, candidate)]
        words = [Counter(word for name in side for word in _words(name)) for side in names]
        functions = [Counter(map(function_name, side)) for side in names]
        self._holders = words[0] | words[1]
        self._namesakes = functions[0] | functions[1]

    def same_function(self, old: LaunchGroup, new: LaunchGroup) -> bool:
        """True for `f<1>` and `f<2>`, but not for a wrapper, such as elementwise_kernel, that runs many jobs."""
        function = function_name(old.name)
        same_job = old.operation == new.operation
        return function == function_name(new.name) and self._namesakes[function] == 1 and same_job

    def name(self, old: LaunchGroup, new: LaunchGroup) -> float:
        """0 for names with no word in common, 1 for the same words or function."""
        if old.name == new.name or self.same_function(old, new):
            return 1.0
        if old.operation and new.operation and not (old.is_fused or new.is_fused):
            # Libraries' names share many words that say nothing of the job.
            return float(old.operation == new.operation)
        before, after = _words(old.name), _words(new.name)
        if not (shared := before & after):
            return 0.0
        return self._weight(shared) / math.sqrt(self._weight(before) * self._weight(after))

    def score(self, old: LaunchGroup, new: LaunchGroup) -> float:
        # Generated names may differ only in a line number.
        return sum(self._evidence(old, new).values()) + _TIE * same_numbers(old, new)

    def reason(self, old: LaunchGroup, new: LaunchGroup) -> str:
        """The strongest evidence, as `matched_by` names it."""
        if self.same_function(old, new):
            return "function"
        evidence = self._evidence(old, new)
        return max(evidence, key=evidence.__getitem__)

    def sharing_words(
        self, baseline: list[LaunchGroup], candidate: list[LaunchGroup]
    ) -> Iterator[tuple[LaunchGroup, LaunchGroup]]:
        """The couples whose names are worth scoring, found without trying every one."""
        holders = defaultdict(list)
        for new in candidate:
            for word in {*_words(new.name), function_name(new.name)}:
                holders[word].append(new)
        for old in baseline:
            sharing = (holders.get(word, []) for word in sorted({*_words(old.name), function_name(old.name)}))
            for new in dict.fromkeys(new for alike in sharing if len(alike) <= _COMMON_WORD for new in alike):
                yield old, new

    def _weight(self, words: frozenset[str]) -> float:
        return sum(1 / self._holders[word] for word in words)

    def _evidence(self, old: LaunchGroup, new: LaunchGroup) -> dict[str, float]:
        if other_kind_of_work(old, new):
            return {"category": 0.0}
        return {
            "similar_name": self.name(old, new),
            "work": 0.35 * same_operations([old], [new]) + 0.15 * same_input(old, new),
            "shape": 0.15 * same_shape(old, new),
        }


def other_kind_of_work(old: LaunchGroup, new: LaunchGroup) -> bool:
    """For libraries' kernels, whose categories are certain. One product may still be far larger than another."""
    if not (old.operation and new.operation) or old.is_fused or new.is_fused:
        return False
    if old.category == new.category:
        return old.category in LANDMARKS and other_arithmetic(old, new)
    return not {old.category, new.category} & _FUSES


def same_numbers(old: LaunchGroup, new: LaunchGroup) -> bool:
    return _NUMBER.findall(old.name) == _NUMBER.findall(new.name) != []


def are_siblings(one: LaunchGroup, other: LaunchGroup) -> bool:
    """Whether their names differ only in numbers."""
    return _NUMBER.sub("", one.name) == _NUMBER.sub("", other.name)


def as_long(old: LaunchGroup, new: LaunchGroup) -> bool:
    return _factor(old.time_ns / old.count, new.time_ns / new.count, 0) < _SAME_OPERATIONS


def same_shape(old: LaunchGroup, new: LaunchGroup) -> bool:
    return bool(old.shape) and old.shape == new.shape


def same_input(old: LaunchGroup, new: LaunchGroup) -> bool:
    return _factor(old.work.bytes_read, new.work.bytes_read, _NOTABLE_BYTES) < _SAME_BYTES


def same_operations(baseline: list[LaunchGroup], candidate: list[LaunchGroup]) -> bool:
    before, after = (sum(group.work.operations for group in side) for side in (baseline, candidate))
    return _factor(before, after, _NOTABLE_OPERATIONS) < _SAME_OPERATIONS


def completes(group: LaunchGroup, parts: list[LaunchGroup], whole: LaunchGroup) -> bool:
    """Whether `group` does just the operations that `whole` does beyond `parts`. Such counts are exact."""
    lacking = whole.work.operations - sum(part.work.operations for part in parts)
    return group.work.operations > _NOTABLE_OPERATIONS and _factor(lacking, group.work.operations, 0) < _SAME_BYTES


def adds_a_word(group: LaunchGroup, parts: list[LaunchGroup], whole: LaunchGroup) -> bool:
    """Whether `group` accounts for a word of `whole`'s name that `parts` do not: `relu` in `bias_relu`."""
    return bool((_words(group.name) & _words(whole.name)).difference(*(_words(part.name) for part in parts)))


def unrelated(old: LaunchGroup, new: LaunchGroup) -> bool:
    """Whether the arithmetic and the input both say that these are different jobs. Tuning may change one of them."""
    operations = _factor(old.work.operations, new.work.operations, _NOTABLE_OPERATIONS)
    return operations > _OTHER_JOB and _factor(old.work.bytes_read, new.work.bytes_read, _NOTABLE_BYTES) > _OTHER_JOB


def other_arithmetic(old: LaunchGroup, new: LaunchGroup) -> bool:
    """Whether one computes heavily on what it reads, and the other hardly at all."""
    heavy = max(old.work, new.work)
    differs = _factor(old.work.operations, new.work.operations, _NOTABLE_OPERATIONS) > _OTHER_JOB**2
    return differs and heavy.operations > _OTHER_JOB * heavy.bytes_read


def _factor(before: float, after: float, notable: float) -> float:
    """The larger amount over the smaller. NaN, which fails every comparison, if one is unknown or both are small."""
    if math.isnan(before + after) or max(before, after) < notable:
        return math.nan
    return max(before, after) / max(min(before, after), 1)
