"""The one colour that each kind of work has everywhere."""

from zlib import crc32

from kernelscope.plots.style import BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, YELLOW

# Products are blue, work along a row is green, and moving data is red to yellow.
_COLOURS = {
    "matmul": BLUE,
    "convolution": SKY,
    "attention": "#7F5FD0",
    "normalization": GREEN,
    "softmax": "#8FDBBE",
    "reduction": "#6B8E23",
    "elementwise": ORANGE,
    "copy": PURPLE,
    "layout": VERMILION,
    "indexing": YELLOW,
    "pooling": "#B5DEF5",
    "optimizer": "#7A4A12",
    "communication": "#882255",
    "other": "#686868",
}
_FOR_USERS = ("#17BECF", "#E7298A", "#AAA056", "#40359C", "#FBD9A0", "#B2182B", "#A6D854", "#F2C8DD", "#01665E")


def category_colour(category: str) -> str:
    """A category of the user's own gets its colour from its name, so that it is the same in every run."""
    return _COLOURS.get(category) or _FOR_USERS[crc32(category.encode()) % len(_FOR_USERS)]
