"""Text on images, through Pillow. Matplotlib lays text out far more slowly, and a report has thousands of images."""

from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


def write(
    image: Image.Image,
    at: tuple[float, float],
    text: str,
    ink: str | int,
    *,
    size: int = 13,
    anchor: str = "ls",
    width: float | None = None,
) -> None:
    """One line of `text`. If it is wider than `width` pixels, its middle gives way."""
    font, text = _font(size), " ".join(text.split())
    line, kept = text, len(text)
    while width and (length := font.getlength(line)) > width and kept > 2:
        kept = min(int(kept * width / length), kept - 1)
        line = f"{text[: kept - kept // 2]}…{text[len(text) - kept // 2 :]}"
    ImageDraw.Draw(image).text(at, line, ink, font, anchor)


def save_png(image: Image.Image, path: Path) -> None:
    image.save(path, "png", compress_level=1)
