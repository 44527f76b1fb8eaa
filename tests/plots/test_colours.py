import re

import numpy as np

from kernelscope.plots.style import SIDE_COLOURS
from tests.support import ROOT

# Björn Ottosson's Oklab, in which equal distances look about equally different. 0.02 is just noticeable.
TO_CONES = [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
TO_OKLAB = [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
CLEARLY_DIFFERENT = 0.12


def oklab(colour):
    encoded = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return TO_OKLAB @ np.cbrt(TO_CONES @ linear)


def test_the_candidates_colour_is_far_from_every_other_in_the_package():
    sources = (path for path in (ROOT / "src").rglob("*") if path.suffix in (".py", ".js", ".css", ".html"))
    colours = [found for path in sources for found in re.findall(r"#[0-9A-Fa-f]{6}", path.read_text(encoding="utf-8"))]
    candidate = SIDE_COLOURS["candidate"]
    assert len(colours) > 50
    near = [colour for colour in colours if np.linalg.norm(oklab(colour) - oklab(candidate)) < CLEARLY_DIFFERENT]
    assert near == [candidate]
