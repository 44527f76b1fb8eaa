import pytest

from kernelscope.catalog.quantities import format_quantity


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (22_600, "ns", "22.6 µs"),
        (999_600, "ns", "1.00 ms"),
        (-1_500, "ns", "-1.50 µs"),
        (2.413e12, "byte/s", "2.41 TB/s"),
        (0.125, "share", "12.5%"),
        (65_536, "", "65,536"),
        (3.2e9, "inst", "3.20G inst"),
        (float("nan"), "ns", "n/a"),
    ],
)
def test_format_quantity(value, unit, text):
    assert format_quantity(value, unit) == text
