"""The comparison that a state stands for, and what the screens of two or more runs share."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pandas as pd

from kernelscope.analysis.causes import CAUSES
from kernelscope.analysis.comparison import Comparison, compare
from kernelscope.analysis.comparison.display import (
    evidence_text,
    floor_text,
    serious_warnings,
    signed_time,
    speedup_text,
    time_text,
)
from kernelscope.analysis.comparison.matching.overrides import Launches, applies, as_overrides
from kernelscope.analysis.comparison.narrowing import Narrowing, Place
from kernelscope.analysis.comparison.noise import DEFAULT_THRESHOLD
from kernelscope.analysis.comparison.result import in_doubt, narrowed
from kernelscope.catalog.quantities import MISSING, counted
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, record_of
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import (
    DEFAULT_NOISE_PERCENT,
    EXCLUDE,
    FILTERS,
    FOLD,
    GROUP_FILTERS,
    INCLUDE,
    MATCHES,
    NOISE,
    PER_LAUNCH,
    REGION,
    SIDES,
    SPANS,
    Match,
)
from kernelscope.views.parts.matches import by_full_name
from kernelscope.views.parts.pair_links import pair_keys
from kernelscope.views.payloads import Block, Control, NoticeTone, Stat, Table, Tone
from kernelscope.views.region_keys import region_key
from kernelscope.views.runs import Run, chosen_groups, common_cache
from kernelscope.views.scene import Scene
from kernelscope.views.state import Query, State, cleared
from kernelscope.views.tables import Column

VERDICT_TONES: dict[str, Tone] = {"faster": "good", "slower": "bad"}
CHANGE_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}
CAUSE_TITLES = {name: cause.title for name, cause in CAUSES.items()}

_ARROW = " → "
_WARNINGS_SHOWN = 4
# These describe a kernel itself. The other groups are places in the program, where a pair may run among others.
_OF_THE_KERNEL = ("category", "library")


def comparison(scene: Scene) -> Comparison:
    """The runs are matched whole, or within their spans, and then narrowed by the other filters."""
    return compared_runs(scene.compared, scene.state, scene.state[MATCHES], scene.sides)


def whole_comparison(scene: Scene) -> Comparison:
    """Before any filter but the spans."""
    return _matched(scene.compared, scene.state, scene.state[MATCHES], scene.sides)


def compared_launches(scene: Scene) -> tuple[CachedProfile, CachedProfile]:
    """The baseline's and the candidate's launches in `comparison`, with the partners that fail a filter themselves."""
    result = comparison(scene)
    return scene.cache.get(
        (compared_launches, result), lambda: (CachedProfile(result.baseline), CachedProfile(result.candidate))
    )


def partial_regions(scene: Scene) -> frozenset[str]:
    """The keys of the regions that `comparison` holds only a part of, since another is chosen."""
    around = compared_runs(scene.compared, scene.state.but(cleared(REGION)), scene.state[MATCHES], scene.sides)
    held = scene.baseline.matched_before.get(scene.candidate)
    return regions_cut(comparison(scene), around) | (held.partial_regions if held else frozenset())


def keyed_regions(scene: Scene) -> pd.DataFrame:
    """The rows of `regions` that have a region's whole time, with the `key` that its tree has.

    A launch counts towards one path, so a range that overlaps another may lack some of its own.
    """
    return scene.cache.get((keyed_regions, comparison(scene)), lambda: _keyed_regions(scene))


def _keyed_regions(scene: Scene) -> pd.DataFrame:
    rows, trees = comparison(scene).regions, [side.region_tree() for side in compared_launches(scene)]
    keys = {
        path: key for tree in reversed(trees) for path, key in zip(tree["path"][::-1], tree["key"][::-1], strict=True)
    }
    rows = rows.assign(key=[keys.get(path) or region_key(path) for path in rows["path"]])
    whole = ~rows["path"].map(region_key).isin(partial_regions(scene))
    for side, tree in zip(SIDES, trees, strict=True):
        in_tree = rows["key"].map(tree["launches"])
        whole &= in_tree.isna() | (in_tree == rows[f"{side}_launches"])
    return rows[whole]


def regions_cut(narrow: Comparison, around: Comparison) -> frozenset[str]:
    def counts(result: Comparison) -> set[tuple[str, int, int]]:
        rows = result.regions
        return set(
            zip(rows["path"].map(region_key), rows["baseline_launches"], rows["candidate_launches"], strict=True)
        )

    return frozenset(key for key, *_ in counts(narrow) - counts(around))


def compared_runs(
    runs: Sequence[Run], state: State, matches: Sequence[Match], spanned: Sequence[str | None] = (None, None)
) -> Comparison:
    """`spanned` are the sides whose spans apply to the two runs."""
    whole = _matched(runs, state, matches, spanned)
    filters = {found.name: state.text(found) for found in FILTERS if found not in SPANS.values() and state.text(found)}
    if not filters:
        return whole

    def narrow() -> Comparison:
        sides = [_run_of(*both) for both in zip((whole.baseline, whole.candidate), runs, strict=True)]
        return narrowed(whole, _narrowing(sides, state))

    return common_cache(runs).get((narrowed, whole, *filters.items()), narrow)


def _matched(runs: Sequence[Run], state: State, matches: Sequence[Match], spanned: Sequence[str | None]) -> Comparison:
    if runs[1] in runs[0].matched_before:
        return runs[0].matched_before[runs[1]].result
    spans = State().but({span.name: state.text(span) for span in SPANS.values()})
    old, new = (run.filtered_by_name(spans, side) for run, side in zip(runs, spanned, strict=True))
    named, threshold, per_launch = tuple(by_full_name(matches, runs)), state[NOISE] / 100, state[PER_LAUNCH]

    def match() -> Comparison:
        # A span may hold none of a match's kernels.
        held = [found for found in as_overrides(named) if applies(found, old.profile, new.profile)]
        return compare(old.profile, new.profile, matches=held, threshold=threshold, per_launch=per_launch)

    return common_cache(runs).get((compare, old, new, named, threshold, per_launch), match)


def _run_of(side: Profile, run: Run) -> Run:
    """Against a report, a joined run is compared by ncu's own launches, which have other ids."""
    return run if record_of(side) is record_of(run.whole.profile) else run.cache.get((Run, side), lambda: Run(side))


def _narrowing(runs: Sequence[Run], state: State) -> Narrowing:
    def passing(changes: Query) -> Launches:
        old, new = (set(run.filtered(State().but(changes), None).launches["launch"].tolist()) for run in runs)
        return old, new

    include, exclude = (tuple(filter(str.strip, state[typed])) for typed in (INCLUDE, EXCLUDE))
    groups = {name: passing(GROUP_FILTERS[name].to(group)) for name, group in chosen_groups(state).items()}
    wanted = [passing(INCLUDE.to(include))] if include else []
    places = [Place(launches) for name, launches in groups.items() if name not in _OF_THE_KERNEL]
    if region := state[REGION]:

        @cache
        def holds(path: tuple[str, ...]) -> bool:
            return bool(path) and (region_key(path) == region or holds(path[:-1]))

        places.append(Place(passing(REGION.to(region) | FOLD.to(state[FOLD])), holds))
    return Narrowing(
        [*wanted, *(launches for name, launches in groups.items() if name in _OF_THE_KERNEL)],
        [passing(INCLUDE.to(exclude))] if exclude else [],
        places,
    )


def settings(scene: Scene) -> list[Control]:
    if scene.offline:
        return []
    floor = "Times must differ by this many percent, and by more than their spread, to count as changed"
    typed, placeholder = scene.state.text(NOISE), str(DEFAULT_NOISE_PERCENT)
    return [
        blocks.entry(NOISE, typed, "Noise floor %", placeholder=placeholder, help=floor, width="44px"),
        blocks.choice(PER_LAUNCH, scene.state[PER_LAUNCH], {False: "Total", True: "Per launch"}),
    ]


def pair_rows(result: Comparison) -> pd.DataFrame:
    """The pairs with their first cause, the largest change first."""
    causes = result.causes
    first = causes[causes["priority"] == 1].set_index("pair").reindex(result.pairs["pair"])
    titles = first["cause"].map(CAUSE_TITLES).astype(TEXT)
    rivals = causes[causes["confidence"] == "possible"]
    others = (" or " + rivals["cause"].map(CAUSE_TITLES).astype(TEXT).str.lower()).groupby(rivals["pair"]).sum()
    titles += others.reindex(titles.index, fill_value="").astype(TEXT)
    rows = result.pairs.assign(
        label=result.pairs["title"],
        cause=titles.mask(first["confidence"] == "inferred", titles + " (inferred)").to_numpy(),
        meaning=first["cause"].map({name: cause.meaning for name, cause in CAUSES.items()}).to_numpy(),
        evidence=evidence_text(first),
        key=pair_keys(result),
    )
    sides = zip(rows["baseline_kernels"], rows["candidate_kernels"], strict=True)
    rows["names"] = ["\n→ ".join(dict.fromkeys("\n".join(names) for names in both if names)) for both in sides]
    kernels = {title for run in (result.baseline, result.candidate) for title in run.launches["title"].unique()}
    with_arrows = sorted((title for title in kernels if _ARROW in title), key=len, reverse=True)
    rows["arrow"] = [_arrow_between(label, with_arrows) for label in rows["label"]]
    rows["tone"] = rows["verdict"].map(VERDICT_TONES)
    return rows.sort_values("delta_ns", key=abs, ascending=False, kind="stable")


def _arrow_between(label: str, titles: list[str]) -> int:
    """The position of the arrow that is in none of these titles, or -1."""
    for title in titles:
        label = label.replace(title, "_" * len(title))
    return label.find(_ARROW)


def speedup_stat(label: str, row: pd.Series, result: Comparison) -> Stat:
    """`row` has a `speedup`, a `verdict` and a `delta_ns`, and may have a `noise`."""
    speedup, verdict, change = row["speedup"], row["verdict"], signed_time(row["delta_ns"])
    factor = speedup_text(max(speedup, 1 / speedup)) if verdict in VERDICT_TONES and speedup else ""
    text = f"{factor} {verdict}" if factor else MISSING if verdict == "unknown" else verdict.title()
    if verdict == "unchanged":
        noise = row.get("noise", 0)
        why = f"noise of ±{noise:.0%}" if noise > result.threshold else floor_text(result.threshold)
        change = f"{change}, within the {why}"
    if in_doubt(result, row):
        return blocks.stat(
            label, f"{text}?", f"but {result.caveat}", tone="warn", help=f"{change}, but {result.caveat}"
        )
    if result.caveat and factor:
        change = f"{change}, {result.caveat}"
    return blocks.stat(label, text, change, tone=VERDICT_TONES.get(verdict))


def with_warnings(block: Table, *results: Comparison) -> Table:
    """Its download then has the serious warnings and the noise floor."""
    block["warnings"] = " ".join(dict.fromkeys(filter(None, map(serious_warnings, results))))
    return block


def verdict_column(threshold: float, **options: Any) -> Column:
    """Its heading names a noise floor that is not the default."""
    floor = "" if threshold == DEFAULT_THRESHOLD else f" at {threshold * 100:g}%"
    return Column("verdict", f"Verdict{floor}", tones="tone", **options)


def side_stats(row: pd.Series) -> Iterator[Stat]:
    for side in SIDES:
        launches = counted(int(row[f"{side}_launches"]), "launch")
        yield blocks.stat(side.title(), time_text(row[f"{side}_ns"]), launches, colour=SIDE_COLOURS[side])


def warning_notices(warnings: pd.DataFrame) -> Iterator[Block | None]:
    """Of rows with a `message` and a `caveat`. The serious ones stand out, and the others are small print."""
    rows = warnings.drop_duplicates("message")
    serious = rows["caveat"] != ""
    tones: list[tuple[pd.Series, NoticeTone]] = [(serious, "warn"), (~serious, "plain" if serious.any() else "warn")]
    for chosen, tone in tones:
        messages = rows["message"][chosen].tolist()
        yield from (blocks.notice(message, tone) for message in messages[:_WARNINGS_SHOWN])
        yield blocks.notice(" ".join(messages[_WARNINGS_SHOWN:]), "plain")
