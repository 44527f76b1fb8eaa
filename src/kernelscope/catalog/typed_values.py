"""Reads the values that people type, alike on the command line and in the dashboard's boxes."""

import math

from kernelscope.errors import ReportError

_PREFIXES = {prefix: 1000.0**power for power, prefix in enumerate("kMGTP", start=1)}


def parse_ceiling(text: str) -> tuple[str, float]:
    """`fp32=19.5T`, as a name and a rate per second."""
    name, _, rate = (part.strip() for part in text.partition("="))
    scale = _PREFIXES.get(rate[-1:])
    try:
        return name.lower(), float(rate[:-1]) * scale if scale else float(rate)
    except ValueError:
        raise ReportError(f"a ceiling is NAME=NUMBER, such as fp32=19.5T or dram=1.555e12, not {text!r}") from None


def parse_threshold(text: str) -> tuple[str, float]:
    """`high-dram=80`, as the threshold's own name and its value."""
    name, _, value = (part.strip() for part in text.partition("="))
    try:
        return name.replace("-", "_"), float(value)
    except ValueError:
        raise ReportError(f"a threshold is NAME=NUMBER, such as high_dram=80, not {text!r}") from None


def parse_percentage(text: str) -> float:
    """`5%` or `5`, as 5."""
    try:
        number = float(text.strip().removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ReportError(f"{text!r} is not a percentage such as 5%")
    return number
