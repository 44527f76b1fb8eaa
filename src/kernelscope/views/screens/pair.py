"""One pair of a comparison: its causes with their evidence, and both sides next to each other."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import pandas as pd

from kernelscope.analysis.causes import CAUSES
from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.display import evidence_text, floor_text, signed_time
from kernelscope.analysis.comparison.fairness import OF_RECORDING
from kernelscope.analysis.comparison.partners import PartnerChoices
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model.names import kernel_key
from kernelscope.plots import comparison as plots
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.views import blocks
from kernelscope.views.charts import chart
from kernelscope.views.parameters import COMPARISON, KERNEL, MATCHES, PAIR, PAIR_KEY, SIDE, SIDES, VIEW_NAME, Match
from kernelscope.views.parts import comparing, pair_code
from kernelscope.views.parts.columns import stall_mix
from kernelscope.views.parts.comparing import CAUSE_TITLES, CHANGE_TONES, side_stats, speedup_stat, warning_notices
from kernelscope.views.parts.groups import open_kernel
from kernelscope.views.parts.matches import keyed_matches
from kernelscope.views.parts.pair_links import linked_pair
from kernelscope.views.payloads import Action, Block
from kernelscope.views.runs import Run
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared
from kernelscope.views.tables import HALF_HEIGHT, Column, legends, table
from kernelscope.views.view import Card, View

_KERNELS_OFFERED = 6
_FIGURE_CARDS = {"Compute": ["Compute"], "Launch and occupancy": ["Time", "Launch", "Occupancy"], "Memory": ["Memory"]}


def cards(scene: Scene) -> Iterator[Card]:
    result = comparing.comparison(scene)
    pair, doubt = linked_pair(scene, result)
    row = result.pairs.iloc[pair]
    yield Card("pair", "", lambda: _heading(result, row, doubt))
    yield Card("pair-causes", "Causes", lambda: _causes(result, row), "largest first", 12 if scene.brief else 6)
    if scene.brief:
        return
    yield from _side_by_side(result.side_by_side(pair))
    yield Card("pair-stalls", "Stalls", lambda: _stalls(scene, result, row), slow=True)
    yield from pair_code.cards(scene, result, pair)
    if not scene.offline:
        yield Card("pair-roofline", "Roofline", lambda: [chart(lambda: plots.roofline_arrows(result, pair))], slow=True)
    yield Card("diff", "All metrics", lambda: [_diff(result, pair)], note="coloured where better is defined", slow=True)
    if not scene.offline:
        yield Card(
            "match",
            "Match",
            lambda: _match_menus(scene, result, row),
            note="applies in each region that runs both kernels",
        )


def _heading(result: Comparison, row: pd.Series, doubt: str) -> Iterator[Block | None]:
    yield blocks.notice(doubt, "warn")
    where = f" in {row['region']}" if row["region"] else ""
    yield blocks.name(row["title"], f"pair {row['pair']}{where}, matched by {row['matched_by']}")
    each = " → ".join(format_quantity(row[f"{side}_per_launch_ns"], "ns") for side in SIDES)
    repeated = any(row[f"{side}_per_launch_ns"] < row[f"{side}_ns"] for side in SIDES)
    per_launch = blocks.stat("Per launch", each, row["per_launch_verdict"]) if repeated else None
    yield blocks.stats(speedup_stat("Time", row, result), *side_stats(row), per_launch)
    warnings = result.warnings
    yield from warning_notices(warnings[warnings["pair"].isin([row["pair"]]) | warnings["kind"].isin(OF_RECORDING)])
    yield blocks.buttons(*_kernel_links(result, row["pair"]))


def _kernel_links(result: Comparison, pair: int) -> Iterator[Action]:
    launches = result.launches
    longest = launches[launches["pair"] == pair].sort_values("duration_ns", ascending=False)
    for side in SIDES:
        own = longest[longest["side"] == side].drop_duplicates("kernel").head(_KERNELS_OFFERED)
        for name, launch, kernel in own[["title", "launch", "kernel"]].to_numpy().tolist():
            go = open_kernel(kernel, launch) | SIDE.to(side)
            yield blocks.action(f"{side.title()}: {name} ›", go, f"Open its page, with source lines\n{kernel}")


def _causes(result: Comparison, row: pd.Series) -> Iterator[Block | None]:
    causes, evidence = (found[found["pair"] == row["pair"]] for found in (result.causes, result.evidence))
    if causes.empty:
        by = f" at the {floor_text(result.threshold)}" if row["verdict"] == "unchanged" else ""
        yield blocks.notice(f"This pair is {row['verdict']}{by}, so there is no change to explain.")
        return
    remarks = []
    for cause in causes.to_dict("records"):
        lines = [CAUSES[cause["cause"]].meaning, *evidence_text(evidence[evidence["cause"] == cause["cause"]])]
        notes = [f"{signed_time(cause['accounts_for_ns'])}, {cause['share']:.0%} of the change"] * pd.notna(
            cause["share"]
        )
        notes += ["inferred"] * (cause["confidence"] == "inferred")
        if cause["confidence"] == "possible":
            notes = ["possible: the reports cannot tell it from the first"]
        if cause["consequence_of"] in CAUSE_TITLES:
            notes.append(f"follows from {CAUSE_TITLES[cause['consequence_of']].lower()}")
        title = f"{cause['priority']}. {CAUSE_TITLES[cause['cause']]}"
        remarks.append(blocks.remark(title, "\n".join(filter(None, lines)), ", ".join(notes)))
    yield blocks.remarks(remarks)
    yield blocks.missing(result.missing, full_set=True) if causes["missing"].fillna("").ne("").any() else None


def _stalls(scene: Scene, result: Comparison, row: pd.Series) -> Iterator[Block | None]:
    """A chart takes ten times as long as a table, and a snapshot has many pairs."""
    found = result.stalls[result.stalls["pair"] == row["pair"]]
    if not scene.offline or found.empty:
        yield chart(lambda: plots.paired_stalls(result, row["pair"]))
        return
    shares = found.pivot(index="side", columns="reason", values="share").reindex(columns=list(STALL_COLOURS))
    rows = pd.DataFrame({"side": shares.index.str.title()}, shares.index)
    rows["each_ns"] = [row[f"{side}_per_launch_ns"] for side in shares.index]
    yield (
        shown := table(
            rows, [Column("side", "Run"), Column("each_ns", "Per launch", "ns", bar=True), stall_mix(shares)]
        )
    )
    yield from legends(shown)


def _side_by_side(figures: pd.DataFrame) -> Iterator[Card]:
    for title, groups in _FIGURE_CARDS.items():
        if len(rows := figures[figures["group"].isin(groups)]):
            yield Card(f"pair-{groups[0].lower()}", title, partial(_figures, rows), span=6)


def _figures(rows: pd.DataFrame) -> list[Block]:
    columns = [
        Column("quantity", "", style="long", tips="metric"),
        Column("baseline", "Baseline", "", tips="baseline_in_full"),
        Column("candidate", "Candidate", "", tones="tone", tips="candidate_in_full"),
        Column("ratio", "Ratio", "×", tones="tone"),
    ]
    # Several launch shapes would push the candidate's column out of the card.
    texts = {side: rows[side].str.replace(r"\), \(.*", "), …", regex=True) for side in SIDES}
    tips = {f"{side}_in_full": rows[side].where(rows[side] != texts[side]) for side in SIDES}
    return [table(rows.assign(tone=rows["change"].map(CHANGE_TONES), **texts, **tips), columns)]


def _diff(result: Comparison, pair: int) -> Block:
    rows = result.diff(pair)
    rows = rows.assign(tone=rows["change"].map(CHANGE_TONES), unit=rows["unit"].fillna(""))
    columns = [
        Column("metric", "Metric", style="name"),
        Column("label", "Label", style="long"),
        Column("baseline_value", "Baseline", "", units="unit"),
        Column("candidate_value", "Candidate", "", units="unit", tones="tone"),
        Column("ratio", "Ratio", "×", tones="tone"),
        Column("change", "Change", tones="tone"),
    ]
    rows = rows.sort_values(["tone", "label"], key=lambda values: values.isna() | (values == ""), kind="stable")
    return comparing.with_warnings(table(rows, columns, download="metric-diff", height=HALF_HEIGHT), result)


def _titles(run: Run) -> dict[str, str]:
    """By full name. Kernels that share a title get their short names too."""
    kernels = set(run.kernels.values())
    sharing = Counter(kernel.title for kernel in kernels)
    return {one.name: f"{one.title}: {one.short_name}" if sharing[one.title] > 1 else one.title for one in kernels}


def _match_menus(scene: Scene, result: Comparison, row: pd.Series) -> Iterator[Block | None]:
    """For each kernel of the pair, a menu of partners. An option's value is the `matches` that it leads to."""
    matches, back = keyed_matches(scene), VIEW_NAME.to("compare") | cleared(PAIR, PAIR_KEY)
    whole = comparing.whole_comparison(scene)
    choices = scene.cache.get((PartnerChoices, whole), lambda: PartnerChoices(whole))
    members = result.launches[result.launches["pair"] == row["pair"]]
    for index, side in enumerate(SIDES):
        launches = members["launch"][members["side"] == side].tolist()
        own, others = _titles(scene.compared[index]), _titles(scene.compared[1 - index])
        for kernel in row[f"{side}_kernels"][:_KERNELS_OFFERED]:
            key = kernel_key(kernel)
            kept = [match for match in matches if match[index] != key]
            partners: dict[str | None, str] = {None: "no partner"}
            for name, beside in choices.of(index, kernel, launches).items():
                partners[kernel_key(name)] = others[name] + " (another region)" * (not beside)
            options = {matches: "keep as it is"}
            for partner, title in partners.items():
                options.setdefault((*kept, Match(partner, key) if index else Match(key, partner)), title)
            label = f"Match the {side}'s {own[kernel]} with"
            yield blocks.buttons(blocks.choice(MATCHES, matches, options, label, menu=True, reset=back))


VIEW = View(
    "pair",
    "",
    cards,
    reads=(*COMPARISON, PAIR),
    reads_live=(PAIR_KEY, KERNEL),
    offered=lambda scene: scene.comparing,
    parent="compare",
    needs_launches=False,
)
