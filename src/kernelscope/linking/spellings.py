"""Which kernel of one tool is which of another, although each demangles names in its own way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from kernelscope.model.names import common_parameters, common_spelling

_LAMBDA_NUMBER = re.compile(r"\(instance (\d+)\)|#(\d+)\}")
_NAMESPACES = re.compile(r"(?:^| )((?:\w+::)*)\w+(?:[<(]|$)")
# NVIDIA's demangler writes T1 in these parameters, where others repeat the template's argument.
_TEMPLATE_PARAMETERS = re.compile(r"(?<=>)\(")


class _Name(NamedTuple):
    """What a name says. A part that it leaves out is empty."""

    spelling: str
    parameters: str
    lambdas: frozenset[str]
    namespaces: str

    @property
    def function(self) -> str:
        return self.spelling.partition("<")[0]

    @property
    def is_bare(self) -> bool:
        return self.spelling == self.function and not self.parameters

    def agrees_with(self, other: "_Name") -> bool:
        stated = [(self.parameters, other.parameters), (self.lambdas, other.lambdas)]
        return (
            (self.is_bare or other.is_bare or self.spelling == other.spelling)
            and all(ours == theirs for ours, theirs in stated if ours and theirs)
            # ncu drops the outer namespaces.
            and (self.namespaces.endswith(other.namespaces) or other.namespaces.endswith(self.namespaces))
        )


def same_kernels(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """Their name for each of our kernels that they surely have. Both map a name to its mangled form, or to ""."""
    by_mangled = {mangled: name for name, mangled in theirs.items() if mangled}
    found = {name: name for name in ours if name in theirs}
    found |= {name: by_mangled[mangled] for name, mangled in ours.items() if mangled in by_mangled}
    fits = list(_fitting(ours.keys() - found.keys(), theirs.keys() - set(found.values())))
    fits = [(own, other) for own, other in fits if not (ours[own] and theirs[other])]
    partners: dict[tuple[int, str], int] = defaultdict(int)
    for pair in fits:
        for side in enumerate(pair):
            partners[side] += 1
    return found | {own: other for own, other in fits if partners[0, own] == partners[1, other] == 1}


def _fitting(ours: Iterable[str], theirs: Iterable[str]) -> Iterator[tuple[str, str]]:
    by_function = defaultdict(list)
    for other in theirs:
        by_function[_read(other).function].append(other)
    for own in ours:
        name = _read(own)
        yield from ((own, other) for other in by_function[name.function] if name.agrees_with(_read(other)))


@lru_cache(maxsize=16384)
def _read(kernel: str) -> _Name:
    spelling = _without_template_parameters(common_spelling(kernel))
    scoped = _NAMESPACES.search(kernel.removeprefix("void "))
    return _Name(
        spelling,
        # A template's parameters follow from its arguments.
        parameters="" if "<" in spelling else common_parameters(kernel),
        lambdas=frozenset(map("".join, _LAMBDA_NUMBER.findall(kernel))),
        namespaces=scoped[1] if scoped else "",
    )


def _without_template_parameters(spelling: str) -> str:
    while found := _TEMPLATE_PARAMETERS.search(spelling):
        end, depth = found.end(), 1
        while depth and end < len(spelling):
            depth += {"(": 1, ")": -1}.get(spelling[end], 0)
            end += 1
        spelling = spelling[: found.start()] + spelling[end:]
    return spelling
