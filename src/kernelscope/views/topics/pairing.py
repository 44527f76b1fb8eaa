"""The comparison that a state stands for, and the overrides of its matches."""

import json
from typing import Any

import pandas as pd

from kernelscope.analysis.comparison import Comparison, compare
from kernelscope.analysis.comparison.display import evidence_text
from kernelscope.catalog.causes import CAUSES
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile
from kernelscope.views import blocks
from kernelscope.views.blocks import Block
from kernelscope.views.scene import Scene

SIDES = ("baseline", "candidate")
VERDICT_TONES = {"faster": "good", "slower": "bad"}
CHANGE_TONES = {"better": "good", "worse": "bad"}
CAUSE_TITLES = {name: cause.title for name, cause in CAUSES.items()}

_DEFAULT_NOISE_PERCENT = 5


def comparison(scene: Scene) -> Comparison:
    state = scene.state
    baseline, candidate = scene.baseline.narrowed(state), scene.candidate.narrowed(state)
    threshold, per_launch = noise(scene), bool(state.per_launch)

    def matched() -> Comparison:
        matches = _in_selection(overrides(scene), baseline.profile, candidate.profile)
        return compare(baseline.profile, candidate.profile, matches=matches, threshold=threshold, per_launch=per_launch)

    return scene.memo.get(("compare", baseline, candidate, state.matches, threshold, per_launch), matched)


def noise(scene: Scene) -> float:
    return scene.number("noise", _DEFAULT_NOISE_PERCENT, low=0, high=1000) / 100


def settings(scene: Scene) -> list[Block]:
    if scene.offline:
        return []
    floor = "Times must differ by this many percent, and by more than their spread, to count as changed"
    placeholder = str(_DEFAULT_NOISE_PERCENT)
    return [
        blocks.entry("noise", scene.state.noise, "Noise floor %", placeholder=placeholder, help=floor, width="44px"),
        blocks.choice("per_launch", scene.state.per_launch, {"": "Total", "1": "Per launch"}),
    ]


def overrides(scene: Scene) -> list[list[Any]]:
    """[baseline, candidate] selectors, as `compare` takes them."""
    try:
        matches = json.loads(scene.state.matches or "[]")
    except ValueError:
        matches = None
    if not isinstance(matches, list) or not all(isinstance(match, list) and len(match) == 2 for match in matches):
        raise ReportError("the matches in this link are damaged: reset them")
    return matches


def pair_rows(result: Comparison) -> pd.DataFrame:
    """The pairs with their first cause and the kernel that stands for each, the largest change first."""
    causes = result.causes
    first = causes[causes["priority"] == 1].set_index("pair").reindex(result.pairs["pair"])
    titles = first["cause"].map(CAUSE_TITLES).astype(TEXT)
    rows = result.pairs.assign(
        cause=titles.mask(first["confidence"] == "inferred", titles + " (inferred)").to_numpy(),
        meaning=first["cause"].map({name: cause.meaning for name, cause in CAUSES.items()}).to_numpy(),
        evidence=evidence_text(first),
    )
    sides = zip(rows["baseline_kernels"], rows["candidate_kernels"], strict=True)
    rows["names"] = ["\n→ ".join(dict.fromkeys("\n".join(names) for names in both if names)) for both in sides]
    rows["tone"] = rows["verdict"].map(VERDICT_TONES)
    return rows.sort_values("delta_ns", key=abs, ascending=False, kind="stable")


def with_kernel(rows: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    """Adds the `kernel` that choosing a pair also chooses, on the side that is shown, and all its `members`."""
    names = rows[f"{scene.side}_short_names"]
    return rows.assign(kernel=[next(iter(found), "") for found in names], members=["\n".join(found) for found in names])


def _in_selection(matches: list[list[Any]], *profiles: Profile) -> list[tuple[Any, ...]]:
    """An override whose kernel a filter has removed no longer applies."""
    names = [set(profile.launches["short_name"]) for profile in profiles] if matches else []
    return [
        tuple(match)
        for match in matches
        if all(
            name is None or (isinstance(name, str) and name in held) for name, held in zip(match, names, strict=True)
        )
    ]
