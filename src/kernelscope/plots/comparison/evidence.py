"""Why pairs changed: their causes, their stalls side by side, and their moves on the roofline."""

from itertools import product

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.analysis.advice.whole_run import WHOLE_RUN
from kernelscope.analysis.causes import CAUSES, RUN_CAUSES
from kernelscope.analysis.comparison import Comparison, display
from kernelscope.analysis.comparison.elapsed import WHOLE_RUN_PAIR
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.roofline import roofline
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots import style
from kernelscope.plots.comparison.attribution import short_label, time_scale
from kernelscope.plots.ranked_bars import shorten, stacked_bars
from kernelscope.plots.roofline import roofline_chart
from kernelscope.plots.stalls import LABEL_COLOURS

_KINDS = {"Cause": style.GREEN, "Inferred": style.PURPLE, "Consequence": style.SKY, "Unexplained": style.GREY}
_DIRECTIONS = {"Saved": style.VERDICT_COLOURS["faster"], "Lost": style.VERDICT_COLOURS["slower"]}
_TIPS = {"Cause": "title", "Meaning": "meaning", "Accounts for": "amount", "Evidence": "evidence"}


def causes(comparison: Comparison, pair: int | None = None, *, top: int = 14) -> hv.core.Dimensioned:
    """The causes of one pair, or those between the kernels and the first of each of the pairs that changed most."""
    chosen = _chosen(comparison, pair)
    rows = chosen[["pair", "title"]].rename(columns={"title": "kernels"}).merge(comparison.causes, on="pair")
    if pair is None and len(between := comparison.causes[comparison.causes["pair"] == WHOLE_RUN_PAIR]):
        rows = pd.concat(
            [between.assign(kernels=WHOLE_RUN, priority=1), *([rows] if len(rows) else [])], ignore_index=True
        )
    if rows.empty:
        raise style.NothingToDrawError(
            "No pair changed." if pair is None else f"This pair is {chosen['verdict'].iloc[0]}."
        )
    found = [CAUSES.get(cause) or RUN_CAUSES[cause] for cause in rows["cause"]]
    rows = rows.assign(
        title=[cause.title for cause in found],
        meaning=[cause.meaning for cause in found],
        amount=rows["accounts_for_ns"].map(display.signed_time) + rows["share"].map(" ({:.0%})".format),
        evidence=display.evidence_text(rows),
    )
    return _first_causes(rows[rows["priority"] == 1].head(top)) if pair is None else _ranked_causes(rows)


def paired_stalls(comparison: Comparison, pair: int | None = None, *, top: int = 6) -> hv.core.Dimensioned:
    """Two bars per pair, as long as its two times and divided by what the warps waited for."""
    stalls = comparison.stalls
    chosen = _chosen(comparison, pair)
    chosen = chosen[chosen["pair"].isin(stalls["pair"])].head(top)
    if chosen.empty:
        raise style.NothingToDrawError.of(stalls, "There are no stalls to show.")
    times = chosen[[f"{side}_per_launch_ns" for side in SIDES]].set_axis(list(SIDES), axis=1)
    scaled = times.div(times.max(axis=1), axis=0).fillna(1)
    members = comparison.launches.drop_duplicates(["pair", "side", "title"])
    titles = members.groupby(["pair", "side"])["title"].agg(" + ".join).to_dict()
    bars = pd.DataFrame(
        {"pair": chosen["pair"][at], "side": side, "time": times[side][at], "scale": scaled[side][at], "names": names}
        for at in chosen.index
        for side in SIDES
        if (names := titles.get((chosen["pair"][at], side)))
    )
    parts = bars.assign(row=bars.index).merge(stalls, on=["pair", "side"])
    parts = parts.assign(
        part=[REASONS[reason].label for reason in parts["reason"]],
        length=100 * parts["share"] * parts["scale"],
        amount=parts["share"].map("{:.1%} of warp time".format),
    )
    return stacked_bars(
        parts,
        labels=[f"{shorten(names, 30)} · {side}" for names, side in zip(bars["names"], bars["side"], strict=True)],
        notes=bars["time"].map(display.time_text).tolist(),
        colours=LABEL_COLOURS,
        keys=["pair", "side", "reason"],
        tips={"Kernels": "names", "Reason": "part", "Takes": "amount"},
        xlabel="Time per launch (% of the slower side)",
    )


def roofline_arrows(comparison: Comparison, pair: int | None = None, *, level: str = "dram") -> hv.core.Dimensioned:
    """An arrow from each baseline kernel to the candidate kernels that replaced it."""
    before, after = (comparison.baseline, comparison.candidate) if pair is None else comparison.profiles(pair)
    chosen = _chosen(comparison, pair)
    kernels = zip(chosen["baseline_kernels"], chosen["candidate_kernels"], strict=True)
    links = dict.fromkeys(link for old, new in kernels for link in product(old, new))
    if after.launches.empty:
        return roofline_chart(roofline(before, by="kernel"), levels=level)
    return roofline_chart(
        roofline(after, by="kernel"), levels=level, baseline=roofline(before, by="kernel"), pairs=links
    )


def _chosen(comparison: Comparison, pair: int | None) -> pd.DataFrame:
    """One pair, or all from the largest change."""
    if pair is None:
        return comparison.pairs.sort_values("delta_ns", key=abs, ascending=False, kind="stable")
    comparison.profiles(pair)  # refuses a pair that does not exist
    return comparison.pairs.iloc[[pair]]


def _first_causes(rows: pd.DataFrame) -> hv.Overlay:
    sizes = rows["accounts_for_ns"].abs()
    scale, unit = time_scale(max(sizes.max(), 1))
    return stacked_bars(
        rows.assign(
            row=range(len(rows)), part=np.where(rows["accounts_for_ns"] < 0, *_DIRECTIONS), length=sizes / scale
        ),
        labels=[short_label(label) for label in rows["kernels"]],
        notes=rows["title"].tolist(),
        colours=_DIRECTIONS,
        keys=["pair", "cause"],
        tips={"Kernels": "kernels", **_TIPS},
        xlabel=f"Time that the first cause accounts for ({unit})",
    )


def _ranked_causes(rows: pd.DataFrame) -> hv.Overlay:
    kinds = {
        "Unexplained": rows["cause"] == "unexplained",
        "Consequence": rows["consequence_of"] != "",
        "Inferred": rows["confidence"].isin(["inferred", "possible"]),
    }
    part = np.select(list(kinds.values()), list(kinds), "Cause")
    return stacked_bars(
        rows.assign(row=range(len(rows)), part=part, length=100 * rows["share"]),
        labels=rows["title"].tolist(),
        notes=rows["evidence"].tolist(),
        colours=_KINDS,
        keys=["pair", "cause"],
        tips=_TIPS,
        xlabel="Share of the change (%)",
    )
