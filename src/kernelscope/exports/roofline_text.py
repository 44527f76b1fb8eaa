"""A kernel's place on the roofline, in words."""

import math
from typing import Any

from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import LEVELS, precision_label, rate_unit

Row = dict[Any, Any]


def main_point(points: list[Row]) -> Row:
    """The main precision, at the outermost level that was measured."""
    return min(points, key=lambda point: (not point["main"], list(LEVELS).index(point["level"])))


def verdict(points: list[Row]) -> str:
    point = main_point(points)
    rate = format_quantity(point["ops_per_s"], rate_unit(point["precision"]))
    level = point["level"].upper()
    text = f"{precision_label(point['precision'])}: {rate}"
    if math.isfinite(point["ops_per_byte"]):
        text += f" at {format_quantity(point['ops_per_byte'])} per {level} byte"
    else:
        text += f" with no {level} traffic"
    if math.isfinite(point["share_of_roof"]):
        text += f", {format_quantity(point['share_of_roof'], 'share')} of the {point['roof']} roof"
    return f"{text} ({point['note']})" if point["note"] else text
