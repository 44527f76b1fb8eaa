"""Kernel names: the bare function, a stable key, a spelling that all tools share, and distinct short names."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import pycxxfilt

SHORT_NAME_LENGTH = 56

_ANONYMOUS = re.compile(r"(?:\(anonymous namespace\)|<?unnamed>)::")
_LITERAL_CAST = re.compile(r"\([\w: ]+\)(?=-?\d)")
_SCOPE = re.compile(r"\b(?:\w+::)+")
_BRACKET = re.compile(r"[<>()]")
_WORD = re.compile(r"[\w.]+")
_PIECE = re.compile(r"[A-Za-z\d]+")
_ASCII_PIECE = re.compile(_PIECE.pattern, re.ASCII)
_MANGLED_START = re.compile(r"_Z(N?)")
_LENGTH = re.compile(r"L?(\d{1,4})")
_MEANINGFUL_LENGTH = 12
# In turn, these take the spellings of ncu, nsys, nvprof, GCC's demangler and LLVM's to one.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w)<unnamed>::", "<"),  # ncu's simplified names lose the bracket that opens `<unnamed>`
        (r"\[v\d+,[^\]]*\]| \[clone [^\]]*\]|\.kd$| \[\d+\]$", ""),
        (r"[\[{]?lambda ?(\([^()]*\))?(?: ?\(instance \d+\)\]|#\d+\})", r"λ\1"),
        (r"'lambda\d*'", "λ"),
        (r"(?<=[^:])λ", "::λ"),
        (r"(\w)(?<! const)::λ", r"\1()::λ"),
        (r"\bconst::λ", "const ::λ"),
        (r"(?<=[<, ])(?:unsigned )?(?:int|bool|long)=", ""),
        (r"\btrue\b", "1"),
        (r"\bfalse\b", "0"),
        (r"(?<=\b\d)(\d*)(?:ull|ul|ll|u|l)\b", r"\1"),
    )
]
_KEY_STEM_LENGTH = 40


@lru_cache(maxsize=16384)
def _parts(kernel: str) -> tuple[str, str, str]:
    """(function, template arguments, parameters), without return type, namespaces or casts of literals."""
    name = _SCOPE.sub("", _LITERAL_CAST.sub("", _ANONYMOUS.sub("", kernel))).strip().removeprefix("void ")
    name = re.sub(r"(?<=>) (?=>)", "", name)
    name, parameters = _split_last_group(name, ")")
    name, template = _split_last_group(name, ">")
    if template:  # only templates spell out their return type
        name = name.rpartition(" ")[2]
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


def mangled_function(kernel: str) -> str:
    """`shift` for `_ZN4demo5shiftIfLi3EEEvPT_`, and nothing for a name that is not mangled."""
    if not (start := _MANGLED_START.match(kernel)):
        return ""
    name, rest = "", kernel[start.end() :]
    while length := _LENGTH.match(rest):
        end = length.end() + int(length[1])
        name, rest = rest[length.end() : end], rest[end:]
        if not start[1]:  # only a nested name has several parts
            break
    return name


def canonical_name(kernel: str) -> str:
    """One spelling for a kernel that a report, its CSV and nsys each print in their own way."""
    return "".join(_parts(kernel))


def common_spelling(kernel: str) -> str:
    """The function and its template arguments as `f<1,λ(float)>`, without what the tools print differently."""
    function, template, _ = _respelled_parts(kernel)
    template = re.sub(r"\bvoid (?=\w)|\bconst\b", "", template)
    # The wrappers' own lambdas take an index, which ncu leaves out.
    template = re.sub(r"λ\(int(?:, bool)?\)(?=\s*>$)", "λ", template)
    return function + re.sub(r"(?<!\w) +| +(?!\w)", "", template)


def common_parameters(kernel: str) -> str:
    """The parameter list as `(float*,int)`, or nothing if the name has none."""
    return re.sub(r"\b(?:const|__restrict__|restrict|void(?=\)))|\s", "", _respelled_parts(kernel)[2])


def _respelled_parts(kernel: str) -> tuple[str, str, str]:
    name = kernel.removesuffix(".kd")
    if name.startswith("_Z"):
        with suppress(ValueError):  # cut off by the tool that printed it, so only its start can be read
            name = pycxxfilt.demangle(name) or name
        name = mangled_function(name) or name
    for pattern, replacement in _RESPELLINGS:
        name = pattern.sub(replacement, name)
    return _parts(name)


@lru_cache(maxsize=16384)
def kernel_key(kernel: str) -> str:
    """Identifies a kernel in links and caches, as `shift~1f0c9a3e52`. It follows from the full name alone.

    Unlike `canonical_name` it keeps namespaces, since two kernels must never share a key.
    """
    stem = "_".join(_ASCII_PIECE.findall(mangled_function(kernel) or function_name(kernel)))[:_KEY_STEM_LENGTH]
    return f"{stem}~{hashlib.blake2s(kernel.encode(errors='replace'), digest_size=5).hexdigest()}"


def short_names(kernels: Iterable[str]) -> dict[str, str]:
    """A readable name for each full name. Different full names get different short names."""
    namesakes = defaultdict(list)
    for kernel in dict.fromkeys(kernels):
        namesakes[function_name(kernel)].append(kernel)
    names = {
        kernel: name
        for function, group in namesakes.items()
        for kernel, name in zip(group, _tell_apart(function, group), strict=True)
    }
    shortened = _shorten_all(names.values())
    result: dict[str, str] = {}
    repeats: dict[str, int] = defaultdict(int)
    for kernel, name in names.items():
        short = stem = shortened[name]
        while short in repeats:
            repeats[stem] += 1
            short = f"{stem} #{repeats[stem]}"
        repeats[short] = 1
        result[kernel] = short
    return result


def _tell_apart(function: str, kernels: list[str]) -> list[str]:
    templated = [function + _parts(kernel)[1] for kernel in kernels]
    whole = [canonical_name(kernel) for kernel in kernels]
    for names in (templated, whole):
        if len(set(names)) == len(names) and max(map(len, names)) <= SHORT_NAME_LENGTH:
            return names
    arguments = [_WORD.findall(name[len(function) :]) for name in whole]
    names = []
    for words, chosen in zip(arguments, _telling_words(arguments), strict=True):
        # Generic wrappers such as Kernel2 or elementwise_kernel say what they do in their longest argument.
        longest = max(words, key=len, default="")
        if len(longest) > _MEANINGFUL_LENGTH and all(len(word) < 4 for word in chosen):
            chosen = [longest, *chosen]
        names.append(f"{function}<{', '.join(chosen)}>" if chosen else function)
    return names


def _telling_words(names: list[list[str]]) -> list[list[str]]:
    """For each name, given as words, the few words that set it apart from the others."""
    holders = Counter(word for words in names for word in set(words))
    rarest = [min(words, key=lambda word: (holders[word], -len(word)), default="") for words in names]
    chosen = [[word] if 0 < holders[word] < len(names) else [] for word in rarest]
    alike = defaultdict(list)
    for index, picks in enumerate(chosen):
        alike[tuple(picks)].append(index)
    for indexes in alike.values():
        columns = zip(*(names[index] for index in indexes), strict=False)
        for column in [column for column in columns if len(set(column)) > 1][:2]:
            for index, word in zip(indexes, column, strict=True):
                chosen[index].append(word)
    return chosen


def _shorten_all(names: Iterable[str]) -> dict[str, str]:
    """Library kernels share long beginnings and ends, so names that would be cut alike keep what differs instead."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shorten(name, SHORT_NAME_LENGTH)].append(name)
    result = {group[0]: cut for cut, group in alike.items() if len(group) == 1}
    for group in (group for group in alike.values() if len(group) > 1):
        for name, chosen in zip(group, _telling_words([_PIECE.findall(name) for name in group]), strict=True):
            differs = shorten("…".join(chosen), SHORT_NAME_LENGTH // 2)
            result[name] = f"{name[: SHORT_NAME_LENGTH - len(differs) - 2]}…{differs}…"
    return result


def shorten(name: str, length: int) -> str:
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"
