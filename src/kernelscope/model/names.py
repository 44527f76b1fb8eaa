"""Kernel names: the bare function, a spelling that all tools share, and short names that stay distinct."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

SHORT_NAME_LENGTH = 56

_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|<?unnamed>)::")
_LITERAL_CAST = re.compile(r"\((?:[\w:]+ ?)+\)(?=-?\d)")
_SCOPE = re.compile(r"\b(?:\w+::)+")
_BRACKET = re.compile(r"[<>()]")
_WORD = re.compile(r"[\w.]+")


@lru_cache(maxsize=16384)
def _parts(kernel: str) -> tuple[str, str, str]:
    """(function, template arguments, parameters), without return type, namespaces or casts of literals."""
    name = _SCOPE.sub("", _LITERAL_CAST.sub("", _ANONYMOUS.sub("", kernel))).strip().removeprefix("void ")
    name = re.sub(r"(?<=>) (?=>)", "", name)
    name, parameters = _split_last_group(name, ")")
    name, template = _split_last_group(name, ">")
    return (name, template, parameters) if name else (kernel, "", "")


def _split_last_group(text: str, closer: str) -> tuple[str, str]:
    if not text.endswith(closer):
        return text, ""
    depth = 0
    for bracket in reversed(list(_BRACKET.finditer(text))):
        depth += 1 if bracket.group() in ")>" else -1
        if depth == 0:
            return text[: bracket.start()].rstrip(), text[bracket.start() :]
    return text, ""


def function_name(kernel: str) -> str:
    """`shift` for `void demo::shift<float, (int)3>(T1 *)`."""
    return _parts(kernel)[0]


def canonical_name(kernel: str) -> str:
    """One spelling for a kernel that a report, its CSV and nsys each print in their own way."""
    return "".join(_parts(kernel))


def short_names(kernels: Iterable[str]) -> dict[str, str]:
    """A readable name for each full name. Different full names get different short names."""
    namesakes = defaultdict(list)
    for kernel in dict.fromkeys(kernels):
        namesakes[function_name(kernel)].append(kernel)
    result: dict[str, str] = {}
    repeats: dict[str, int] = defaultdict(int)
    for function, group in namesakes.items():
        for kernel, name in zip(group, _tell_apart(function, group), strict=True):
            short = name = _shorten(name)
            while short in repeats:
                repeats[name] += 1
                short = f"{name} #{repeats[name]}"
            repeats[short] = 1
            result[kernel] = short
    return result


def _tell_apart(function: str, kernels: list[str]) -> list[str]:
    templated = [function + _parts(kernel)[1] for kernel in kernels]
    whole = [canonical_name(kernel) for kernel in kernels]
    for names in (templated, whole):
        if len(set(names)) == len(names) and max(map(len, names)) <= SHORT_NAME_LENGTH:
            return names
    words = [_WORD.findall(name[len(function) :]) for name in whole]
    return [f"{function}<{', '.join(chosen)}>" if chosen else function for chosen in _telling_words(words)]


def _telling_words(words: list[list[str]]) -> list[list[str]]:
    """For each name, the few words of its arguments that set it apart from the others."""
    if len(words) == 1:
        # Generic wrappers such as Kernel2 or elementwise_kernel say what they do in their longest argument.
        return [[word for word in [max(words[0], key=len, default="")] if len(word) > 12]]
    holders: dict[str, int] = defaultdict(int)
    for name in words:
        for word in set(name):
            holders[word] += 1
    chosen = [[min(name, key=lambda word: (holders[word], -len(word)))] if name else [] for name in words]
    alike = defaultdict(list)
    for index, picks in enumerate(chosen):
        alike[tuple(picks)].append(index)
    for indexes in alike.values():
        columns = zip(*(words[index] for index in indexes), strict=False)
        for column in [column for column in columns if len(set(column)) > 1][:2]:
            for index, word in zip(indexes, column, strict=True):
                chosen[index].append(word)
    return chosen


def _shorten(name: str) -> str:
    if len(name) <= SHORT_NAME_LENGTH:
        return name
    tail = SHORT_NAME_LENGTH // 2
    return f"{name[: SHORT_NAME_LENGTH - tail - 1]}…{name[-tail:]}"
