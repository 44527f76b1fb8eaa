"""Picks the lines of source that belong to a kernel, the most telling first, and prints as many as fit."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path

import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.exports.markup import code, fence_for
from kernelscope.exports.privacy import file_name
from kernelscope.model.atomic import PathLike

Place = tuple[str, int]
"""A file's key, and a line number from 1."""

_MAX_FILE_BYTES = 8 << 20
_MAX_LINE_LENGTH = 200
# Comments and declarations make no instructions, so lines this close together are taken as one stretch.
_MAX_GAP = 12
_CONSTANT = re.compile(r"\s*(?:#\s*define\s+(\w+)|(?:static\s+)?(?:constexpr|const)\s[\w\s:]*?(\w+)\s*=)")
_WORD = re.compile(r"\w+")


class Sources:
    """The files that the user gave and those that reports embed, and which of their lines were printed already."""

    def __init__(self, given: Iterable[PathLike]) -> None:
        self._lines = {str(path): _lines(_read(Path(path).expanduser())) for path in given}
        self._given = list(self._lines)
        self._printed: set[Place] = set()

    def of_kernel(self, function: str, embedded: Mapping[str, str], hot: pd.DataFrame) -> list[Place]:
        """`hot` has the `file` and `line` of each line that ran, hottest first."""
        ran = hot.dropna(subset=["file", "line"])
        keys = {file: self._key(file, embedded.get(file)) for file in ran["file"].unique()}
        places = [(key, int(line)) for file, line in zip(ran["file"], ran["line"], strict=True) if (key := keys[file])]
        places = [(key, line) for key, line in places if 0 < line <= len(self._lines[key])]
        files = dict.fromkeys([*self._given, *(key for key, _ in places)])
        body = next(filter(None, ([(key, n) for n in _definition(self._lines[key], function)] for key in files)), [])
        wanted = _nearest_first([*body, *_gaps(places)], places[:3])
        ordered = list(dict.fromkeys([*places[:3], *body[:2], *wanted, *places]))
        return [*ordered, *self._constants(ordered)]

    def unused(self) -> list[Place]:
        """The given files of which nothing was printed, from the top."""
        printed = {key for key, _ in self._printed}
        return [(key, n + 1) for key in self._given if key not in printed for n in range(len(self._lines[key]))]

    def excerpt(self, places: list[Place], room: int) -> str:
        """As many of `places` as fit in `room` bytes, in the order of their files. Empty if none does."""
        if places and self._printed.issuperset(places):
            return "Source: as above."
        fits, fails = 0, min(len(places), room) + 1
        while fails - fits > 1:
            middle = (fits + fails) // 2
            fits, fails = (middle, fails) if len(self._text(places, middle).encode()) <= room else (fits, middle)
        self._printed.update(places[:fits])
        return self._text(places, fits)

    def _key(self, file: str, text: str | None) -> str | None:
        """The text that the report's line numbers refer to. A given file that was edited since is not it."""
        given = next((key for key in self._given if file_name(key) == file_name(file)), None)
        if given:
            return given if text is None or _lines(text) == self._lines[given] else None
        if text is None:
            return None
        self._lines[f"embedded:/{file}"] = _lines(text)
        return f"embedded:/{file}"

    def _constants(self, places: list[Place]) -> list[Place]:
        """Tile sizes and the like, which sit at the top of a file."""
        used = {word for key, number in places for word in _WORD.findall(self._lines[key][number - 1])}
        found = (
            (key, number)
            for key in dict.fromkeys(key for key, _ in places)
            for number, line in enumerate(self._lines[key], 1)
            if not line[:1].isspace() and (match := _CONSTANT.match(line)) and (match[1] or match[2]) in used
        )
        return [place for place in found if place not in places]

    def _text(self, places: list[Place], count: int) -> str:
        blocks = []
        for key in dict.fromkeys(key for key, _ in places[:count]):
            numbers = sorted({number for file, number in places[:count] if file == key})
            lines = [f"{number}: {self._lines[key][number - 1][:_MAX_LINE_LENGTH]}".rstrip() for number in numbers]
            body = "\n".join(lines)
            cut = ", cut to fit" if any(file == key for file, _ in places[count:]) else ""
            blocks.append(f"Source, from {code(file_name(key))}{cut}:\n{fence_for(body)}\n{body}\n{fence_for(body)}")
        return "\n".join(blocks)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ReportError(f"{path}: {error.strerror or error}") from error
    if len(data) > _MAX_FILE_BYTES or b"\0" in data:
        raise ReportError(f"{path}: not a source file of up to {_MAX_FILE_BYTES >> 20} MiB")
    return data.decode("utf-8-sig", errors="replace")


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.removeprefix("\ufeff").rstrip().split("\n")]


def _definition(lines: list[str], function: str) -> range:
    """The line numbers of a CUDA kernel or a Python (Triton) function of this name. Empty if there is none."""
    text, name = "\n".join(lines), re.escape(function)
    if python := re.search(rf"^(?:@.*\n)*def {name}\(.*(?:\n(?:[ \t)].*)?$)*", text, re.MULTILINE):
        start, end = python.start(), python.start() + len(python[0].rstrip())
    elif cuda := re.search(rf"(?:template\s*<[^;{{}}]*>\s*)?__global__[^;{{}}]*?\b{name}\s*\([^;{{}}]*(?=\{{)", text):
        start, end = cuda.start(), _closing_brace(text, cuda.end())
    else:
        return range(0)
    return range(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 2)


def _closing_brace(text: str, start: int) -> int:
    depth = 0
    for token in re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|\'.\'|[{}]').finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.start()
    return len(text)


def _gaps(places: list[Place]) -> list[Place]:
    """The lines that ran, and those between near neighbours."""
    between = [
        (key, number)
        for (key, first), (other, last) in pairwise(sorted(set(places)))
        if key == other and last - first <= _MAX_GAP
        for number in range(first + 1, last)
    ]
    return [*places, *between]


def _nearest_first(places: list[Place], hottest: list[Place]) -> list[Place]:
    def distance(place: Place) -> float:
        return min((abs(place[1] - line) for key, line in hottest if key == place[0]), default=float("inf"))

    return sorted(places, key=distance)
