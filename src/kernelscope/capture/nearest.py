"""Ranks real metric names by their likeness to a name that someone guessed."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import cache

# People's words, and ncu's for the same thing.
_SPELLINGS = {
    "load": "ld",
    "store": "st",
    "instruction": "inst",
    "instr": "inst",
    "memory": "mem",
    "l1": "l1tex",
    "l2": "lts",
    "atomic": "atom",
    "smem": "shared",
    "stall": "stalled",
    "reg": "register",
}
# Words that are mistaken for one another. Shared memory, for one, moves wavefronts and has no sectors.
_RELATIVES = (
    {"sector", "wavefront", "transaction"},
    {"elapsed", "duration"},
    {"ld", "read"},
    {"st", "write"},
    {"bandwidth", "throughput", "utilization"},
    {"utilization", "active"},
    {"sm", "smsp"},
)
_RELATIVE_CREDIT = 0.7
_TYPO_LIKENESS = 0.75
_EXTRA_WORD_COST = 0.015
_FAMILIAR_BONUS = 0.06
_LEAST_SCORE = 0.45


def nearest_names(guess: str, names: Iterable[str], familiar: Collection[str], count: int = 3) -> list[str]:
    """Best first. Rare words weigh most; short names, and the `familiar` ones that reports usually hold, win ties."""
    words = {name: _words(name) for name in names}
    holders = Counter(word for held in words.values() for word in held)
    weights = {word: math.log(2 + len(words) / max(holders[word], 10)) for word in _words(guess)}
    if not weights:
        return []

    def score(name: str) -> float:
        held = words[name]
        credits = {word: max((_likeness(word, other) for other in held), default=0) for word in weights}
        shared = sum(weights[word] * credit for word, credit in credits.items()) / sum(weights.values())
        extra = len(held) - sum(map(bool, credits.values()))
        return shared - _EXTRA_WORD_COST * extra + _FAMILIAR_BONUS * (name in familiar)

    ranked = sorted((-score(name), name) for name in words)
    return [name for negated, name in ranked[:count] if -negated >= _LEAST_SCORE]


def _words(name: str) -> frozenset[str]:
    singular = (re.sub(r"(?<=\w{3}[^s])s$", "", word) for word in re.findall(r"[a-z0-9]+", name.lower()))
    return frozenset(_SPELLINGS.get(word, word) for word in singular)


@cache
def _likeness(word: str, other: str) -> float:
    if word == other:
        return 1
    if any({word, other} <= group for group in _RELATIVES):
        return _RELATIVE_CREDIT
    # One letter often makes another thing of a word: shared and dshared, fadd and dadd.
    if min(len(word), len(other)) < 4 or word[0] != other[0]:
        return 0
    ratio = SequenceMatcher(None, word, other).ratio()
    return ratio * 0.9 if ratio >= _TYPO_LIKENESS else 0
