"""Which earlier instruction a stalled one waits for. A sample lands on the use of a value, not on its load."""

import re
from collections.abc import Iterable

_INSTRUCTION = re.compile(r"\s*(?:@!?\w+\s+)?([A-Z]\w*)((?:\.\w+)*)\s*(.*)")
_REGISTER = re.compile(r"\bR(\d+)(\.64)?")
_RESULT = re.compile(r"(?:U?P\w,\s*)?R(\d+)\b")
_RESULT_REGISTERS = {"64": 2, "WIDE": 2, "128": 4, "256": 8, "2": 2, "4": 4}

_AWAITED_ON = {
    **dict.fromkeys(["LDG", "LDL", "LD", "TEX", "TLD", "TLD4", "SULD", "ATOM", "ATOMG"], "long_scoreboard"),
    **dict.fromkeys(["LDS", "LDSM", "LDC", "ATOMS", "SHFL", "MUFU", "S2R", "I2F", "F2I", "F2F"], "short_scoreboard"),
}
SCOREBOARDS = ("long_scoreboard", "short_scoreboard")


def producers(sass: Iterable[str]) -> dict[str, dict[int, int]]:
    """Per scoreboard, the position of the latest slow instruction whose result each position reads.

    The code is read top to bottom, so a value that comes round a loop or over a jump may be missed.
    """
    found: dict[str, dict[int, int]] = {scoreboard: {} for scoreboard in SCOREBOARDS}
    pending: dict[int, tuple[int, str]] = {}
    for position, text in enumerate(sass):
        if not (parts := _INSTRUCTION.match(text)):
            continue
        opcode, modifiers, operands = parts.groups()
        result = _RESULT.match(operands)
        read = _registers(operands[result.end() :] if result else operands)
        for producer, scoreboard in sorted(pending[register] for register in read if register in pending):
            found[scoreboard][position] = producer
        if result:
            width = max(_RESULT_REGISTERS.get(modifier, 1) for modifier in modifiers.split("."))
            for register in range(int(result[1]), int(result[1]) + width):
                pending.pop(register, None)
                if opcode in _AWAITED_ON:
                    pending[register] = position, _AWAITED_ON[opcode]
    return found


def opcode_of(text: str) -> str:
    parts = _INSTRUCTION.match(text)
    return parts[1] + parts[2] if parts else ""


def _registers(operands: str) -> set[int]:
    return {int(number) + half for number, pair in _REGISTER.findall(operands) for half in range(2 if pair else 1)}
