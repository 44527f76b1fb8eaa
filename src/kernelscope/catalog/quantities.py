"""Numbers in base units as text that people read: 22.6 µs, 2.41 TB/s."""

import math

MISSING = "n/a"

_TIME = ("ns", "µs", "ms", "s")
_PREFIXES = ("", "k", "M", "G", "T", "P")
_SYMBOLS = {"byte": "B", "byte/s": "B/s", "byte/block": "B/block", "hz": "Hz", "FLOP/s": "FLOP/s", "OP/s": "OP/s"}


def format_quantity(value: float | None, unit: str = "") -> str:
    """`value`, given in the base unit `unit`, to about three digits. The unit `share` shows 0 to 1 as a percentage."""
    if value is None or not math.isfinite(value):
        return MISSING
    if unit in ("%", "share"):
        return f"{value * (100 if unit == 'share' else 1):.1f}%"
    if unit == "ns":
        return _scaled(value, _TIME)
    if unit in _SYMBOLS:
        return _scaled(value, tuple(prefix + _SYMBOLS[unit] for prefix in _PREFIXES))
    number = _scaled(value, _PREFIXES).replace(" ", "") if abs(value) >= 1e6 else _digits(value)
    return f"{number} {unit}".rstrip()


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def _scaled(value: float, units: tuple[str, ...]) -> str:
    step = 0
    while abs(value) >= 999.5 and step < len(units) - 1:
        value, step = value / 1000, step + 1
    return f"{_digits(value)} {units[step]}"


def _digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 99.95 or math.isclose(value, round(value)) else f"{value:#.3g}"
