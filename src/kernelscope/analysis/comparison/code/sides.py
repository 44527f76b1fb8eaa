"""The launches whose code stands for one side of a pair, and words for what the sides lack."""

from collections.abc import Sequence

import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.counter_coverage import most_telling_first
from kernelscope.analysis.missing import MissingText
from kernelscope.analysis.source.listing import EXECUTED
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.profile import metric_values


def kernels_of(side: SideAverages) -> pd.DataFrame:
    """A row per kernel of one pair's side, the longest first, with the `launch` that is read for it.

    Reading one takes a second, so its counts are multiplied by `scale` to give those of one pass through the pair.
    """
    launches = most_telling_first(side.profile.launches).set_index("launch", drop=False)
    read = launches.drop_duplicates("kernel").set_index("kernel")
    totals = metric_values(side.profile, [EXECUTED])[EXECUTED]
    relative = (totals[launches.index] / launches["kernel"].map(read["launch"].map(totals))).fillna(1)
    rounds = side.rounds[side.launches["pair"]].max()
    of_kernels = launches.assign(scale=relative * launches["invocations"] / rounds).groupby("kernel")
    kernels = read[["launch", "title"]].join(of_kernels[["scale", "duration_ns"]].sum())
    return kernels.sort_values("duration_ns", ascending=False, kind="stable", ignore_index=True)


def missing_on_sides(lacking: Sequence[Sequence[Diagnostic]]) -> str:
    """A line for each thing that is missing, which names the side unless both lack it."""
    texts = [{str(one): one for one in found} for found in lacking]
    named = (
        one if all(text in other for other in texts) else one.introduced(f"{side.title()}: ")
        for side, own in zip(SIDES, texts, strict=True)
        for text, one in own.items()
    )
    lines = {str(one): one for one in named}
    return MissingText("\n".join(lines)).of(lines.values())
