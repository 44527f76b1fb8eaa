"""Printed units, in the spellings of every NVIDIA tool and version, and the base units that they scale to."""

from functools import lru_cache
from typing import NamedTuple

_NANOSECONDS = {
    spelling: size
    for prefixes, size in {("n",): 1.0, ("u", "µ", "μ"): 1e3, ("m",): 1e6, ("",): 1e9}.items()
    for prefix in prefixes
    for spelling in (f"{prefix}s", f"{prefix}sec", f"{prefix}second", f"{prefix}seconds")
}
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4, "p": 5}
_COUNTED = {"byte", "cycle", "inst", "sector", "request", "warp", "thread", "block", "register", "sample", "pass"}
_STEMS = {stem: stem for stem in (*_COUNTED, "hz")} | {"b": "byte", "bytes": "byte", "cycles": "cycle"}
_UNSCALED = {"%": "%", "sm": "SM", "sectors": "sectors", "branches": "branches", "cluster": "cluster"}


class Scale(NamedTuple):
    """A printed value times `factor` is in `unit`."""

    unit: str
    factor: float


@lru_cache(maxsize=1024)
def base_unit(printed: str, *, kilobyte: int = 1000) -> Scale:
    """`Scale("byte/s", 1e9)` for `Gbyte/second`. An unknown unit stays as it is. nvprof's `kilobyte` is 1024."""
    above, _, below = printed.strip().partition("/")
    unit, factor = _term(above.strip(), kilobyte)
    if not below:
        return Scale(unit, factor)
    per, size = _term(below.strip(), kilobyte)
    if per == "ns":
        return Scale("hz" if unit == "cycle" else f"{unit}/s", factor * (1e9 / size))
    if unit == "%":
        # ncu divides the value by the prefix wherever it stands, so 5.022 %/Kbyte is its way to print 5022 %/byte.
        return Scale(f"%/{per}", size)
    return Scale(f"{unit}/{per}", factor / size)


def is_unit(word: str) -> bool:
    """Whether `word` is a unit that a profiler prints, as opposed to the last word of a label."""
    unit = base_unit(word).unit.partition("/")[0]
    return unit in ("ns", *_STEMS.values(), *_UNSCALED.values())


def counts_whole_things(printed: str) -> bool:
    """Whether a value in this unit has no fraction to speak of, as with bytes, cycles and nanoseconds."""
    unit, factor = base_unit(printed)
    return factor == 1 and unit in ("ns", "sectors", "register/thread", "byte/block", *_COUNTED)


def _term(text: str, kilobyte: int) -> Scale:
    # Case carries no meaning here: nothing is measured in millibytes or megaseconds.
    word = text.lower()
    if word in _NANOSECONDS:
        return Scale("ns", _NANOSECONDS[word])
    if word in _STEMS:
        return Scale(_STEMS[word], 1.0)
    prefix, stem = word[:1], word[1:]
    if prefix in _POWERS and stem == "ib":
        return Scale("byte", 1024.0 ** _POWERS[prefix])
    if prefix in _POWERS and stem in _STEMS:
        return Scale(_STEMS[stem], float(kilobyte if stem == "b" else 1000) ** _POWERS[prefix])
    return Scale(_UNSCALED.get(word, text), 1.0)
