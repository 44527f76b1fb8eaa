"""Time by kind of work, in words and as a bar."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.lanes.clock import is_traced
from kernelscope.analysis.summary import summary
from kernelscope.catalog.kernel_titles import OTHER
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.plots.categories import category_colour
from kernelscope.views import blocks
from kernelscope.views.parameters import GROUP_FILTERS
from kernelscope.views.payloads import Block, Share
from kernelscope.views.scene import Scene

_DOINGS = {
    "matmul": "multiplies matrices",
    "convolution": "convolves",
    "attention": "computes attention",
    "normalization": "normalizes",
    "softmax": "computes softmax",
    "reduction": "reduces",
    "elementwise": "does elementwise work",
    "copy": "copies and casts",
    "layout": "converts layouts",
    "indexing": "indexes and sorts",
    "pooling": "pools",
    "optimizer": "updates weights",
    "communication": "communicates",
}
_IN_WORDS = 3


def known_kinds(scene: Scene) -> pd.DataFrame:
    """The categories that take any time, longest first. Empty where none is known, or one is chosen."""
    rows = scene.filtered.result(summary, by="category")
    rows = rows[rows["duration_ns"] > 0]
    telling = (rows["category"] != OTHER).any() and not scene.state[GROUP_FILTERS["category"]]
    return rows if telling else rows.head(0)


def time_by_kind(scene: Scene, rows: pd.DataFrame) -> Iterator[Block]:
    parts = (
        Share(
            label=label,
            colour=category_colour(row["category"]),
            fraction=row["share"],
            value=_percent(row["share"]),
            help=f"{label}: {format_quantity(row['duration_ns'], 'ns')} in {counted(row['launches'], 'launch')}",
            go=None if scene.offline else GROUP_FILTERS["category"].to(row["category"]),
        )
        for label, row in zip(GROUPINGS["category"].labels(rows), rows.to_dict("records"), strict=True)
    )
    yield blocks.shares(_in_words(rows, "kernel time" if is_traced(scene.run.whole.profile) else "the time"), parts)


def _in_words(rows: pd.DataFrame, whole: str) -> str:
    named = rows[rows["category"] != OTHER].head(_IN_WORDS)
    *others, last = (
        f"{_percent(share)}{'' if position else f' of {whole}'} {_DOINGS.get(category, f'goes to {category}')}"
        for position, (category, share) in enumerate(zip(named["category"], named["share"], strict=True))
    )
    return f"{', '.join(others)}, and {last}." if others else f"{last}."


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"
