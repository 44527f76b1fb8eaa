"""Numbers as any locale prints them. Each distinct string is parsed once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelscope.model import problems
from kernelscope.readers.text_tables.parse_state import ParseState
from kernelscope.readers.text_tables.threads import map_pieces

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

# What a string shows of its locale. 1,234 and 1.234 are numbers in both.
_NOTHING, _DOT, _COMMA, _EITHER = range(4)

_PIECE = 200_000
_NUMBER = (
    r"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?$"
)
_PATTERNS = {".": _NUMBER.format(mark=r"\.", group=","), ",": _NUMBER.format(mark=",", group=r"\.")}
_THREE_DIGITS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_MISSING = r"(?i)^(?:\(!\) *)?(?:|-+|—|–|\?|#?n/?a|n\.a\.|[-+]?nan(?:\(ind\))?|null|none|no data|#[a-z/0]+[!?])$"
# ncu's mark of a doubtful value and a spreadsheet's guards; then per-instance values, their count, or a percent sign.
_DECORATION = r"""^(?:\(!\) *|'|="?)|(?: ?\(.*\)| ?\{\d+\}| ?%|")$"""
_BLANK_GROUPING = r"(\d)[ '’](\d\d)"


class Column(NamedTuple):
    """What the cells of one column, or of one metric, have in common."""

    name: str
    whole: bool
    """Whether its values are whole numbers, which settles what 1,234 means."""
    counted: bool = False
    """Whether the profiler never prints a fraction in it, so that reading one calls for a warning."""


class Numbers(NamedTuple):
    values: Floats
    """For each cell. NaN where it is missing or holds words."""
    is_text: Mask
    """For each distinct string: whether it is words, as opposed to a number or a way to say that there is none."""


def read_numbers(
    strings: pa.Array, cells: Codes, groups: Codes, columns: Sequence[Column], state: ParseState
) -> Numbers:
    """`cells` are positions in `strings`, and `groups` give each cell's position in `columns`."""
    used = np.zeros(len(strings), bool)
    used[cells] = True
    values, shows, is_text = np.full(len(strings), np.nan), np.zeros(len(strings), np.int8), np.zeros_like(used)
    texts = strings.filter(used)
    parsed = map_pieces(_parse, [texts[at : at + _PIECE] for at in range(0, max(len(texts), 1), _PIECE)])
    values[used], shows[used], is_text[used] = (np.concatenate(arrays) for arrays in zip(*parsed, strict=True))
    if may_contain(texts, b"+") and matches(texts, r"^[\d.,]+E\+\d+$").any():
        state.warn(problems.ROUNDED_NUMBERS)
    state.marks_seen |= {mark for mark, shown in ((".", _DOT), (",", _COMMA)) if (shows == shown).any()}
    result = values[cells]
    if (shows == _EITHER).any():
        _settle(result, strings, cells, shows[cells], groups, columns, state)
    return Numbers(result, is_text)


def matches(strings: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)


def may_contain(strings: pa.Array, piece: bytes) -> bool:
    """A quick look through all the characters at once, which a match across two strings can fool."""
    characters = strings.buffers()[2]
    return characters is not None and piece in characters.to_pybytes()


def _parse(strings: pa.Array) -> tuple[Floats, NDArray[np.int8], Mask]:
    """Where both readings hold, the value is the one with a decimal point."""
    values, shows = _parse_bare(strings, ".")
    rest = np.flatnonzero(np.isnan(values))
    bare = pc.replace_substring_regex(strings.take(rest), _DECORATION, "")
    bare = pc.replace_substring(pc.replace_substring_regex(bare, _BLANK_GROUPING, r"\1\2"), "−", "-")
    # A second pass, since Indian groups of two digits overlap with the pattern.
    bare = pc.replace_substring_regex(bare, _BLANK_GROUPING, r"\1\2")
    for mark in ".,":
        found, found_shows = _parse_bare(bare, mark)
        new = np.isnan(values[rest]) & ~np.isnan(found)
        values[rest[new]], shows[rest[new]] = found[new], found_shows[new]
    values[rest[matches(bare, r"(?i)^(?:\(!\) *)?\+?inf$")]] = np.inf
    is_text = np.isnan(values)
    is_text[rest] &= ~matches(strings.take(rest), _MISSING) & ~matches(bare, _MISSING)
    return values, shows, is_text


def _parse_bare(strings: pa.Array, mark: str) -> tuple[Floats, NDArray[np.int8]]:
    values, shows = np.full(len(strings), np.nan), np.zeros(len(strings), np.int8)
    valid = np.flatnonzero(matches(strings, _PATTERNS[mark]))
    numbers = strings.take(valid)  # a copy, so that `may_contain` sees only these
    grouping = "," if mark == "." else "."
    plain = pc.replace_substring(numbers, grouping, "") if may_contain(numbers, grouping.encode()) else numbers
    values[valid] = pc.cast(plain if mark == "." else pc.replace_substring(plain, ",", "."), pa.float64())
    # The distance from the end to the only mark, or to the first of several.
    lengths = pc.binary_length(numbers).to_numpy()
    tails = np.zeros(len(valid), lengths.dtype)
    for sign in ".,":
        if may_contain(numbers, sign.encode()):
            found = pc.find_substring(numbers, sign).to_numpy()
            tails = np.maximum(tails, np.where(found < 0, 0, lengths - found))
    shows[valid[tails > 0]] = _DOT if mark == "." else _COMMA
    doubtful = valid[tails == len(",234")]
    shows[doubtful[matches(strings.take(doubtful), _THREE_DIGITS)]] = _EITHER
    return values, shows


def _settle(
    values: Floats,
    strings: pa.Array,
    cells: Codes,
    shows: NDArray[np.int8],
    groups: Codes,
    columns: Sequence[Column],
    state: ParseState,
) -> None:
    """Corrects the values like 1,234 in place: by the option, the column's other cells, the file's, or the unit."""
    open_cells = np.flatnonzero(shows == _EITHER)
    texts, group = strings.take(cells[open_cells]), groups[open_cells]
    has_comma = matches(texts, "^[^ ]*,")
    decimal = np.full(len(open_cells), {None: _NOTHING, ".": _DOT, ",": _COMMA}[state.decimal])
    dots, commas = (np.bincount(groups[shows == mark], minlength=len(columns)) > 0 for mark in (_DOT, _COMMA))
    whole = np.array([column.whole for column in columns])[group]
    as_whole = np.where(has_comma, _DOT, _COMMA)
    decimal = np.where(decimal == _NOTHING, _one_sided(dots, commas)[group], decimal)
    by_the_file = decimal == _NOTHING
    for evidence in (
        _one_sided("." in state.marks_seen, "," in state.marks_seen),
        np.where(whole, as_whole, _NOTHING),
    ):
        decimal = np.where(decimal == _NOTHING, evidence, decimal)
    counted = np.array([column.counted for column in columns])[group]
    guessed = np.flatnonzero((decimal == _NOTHING) | (by_the_file & counted & (decimal != as_whole)))
    decimal[decimal == _NOTHING] = _DOT if state.likely_decimal == "." else _COMMA
    flipped = decimal == _COMMA
    as_read = values[open_cells[flipped]]
    values[open_cells[flipped]] = np.where(has_comma[flipped], as_read / 1000, np.round(as_read * 1000))
    if len(guessed):
        first = guessed[0]
        taken, other = ".," if decimal[first] == _DOT else ",."
        text, column, value = texts[first].as_py(), columns[group[first]].name, float(values[open_cells[first]])
        state.warn(problems.AMBIGUOUS_NUMBER, text=text, column=column, value=value, taken=taken, other=other)


def _one_sided(dots: Mask | bool, commas: Mask | bool) -> NDArray[np.int64]:
    return np.where(dots == commas, _NOTHING, np.where(dots, _DOT, _COMMA))
