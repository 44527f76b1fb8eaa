"""Where to start: the symptoms of a whole run, ours and NVIDIA's, ranked by the time they might save."""

import re

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.flags import unchecked_flags
from kernelscope.analysis.advice.nvidia_rules import nvidia_estimates
from kernelscope.analysis.advice.symptom_rows import describe, detected_rows, labels, merge_launches, remedies
from kernelscope.analysis.advice.whole_run import whole_run_findings
from kernelscope.analysis.causes import CAUSES, SYMPTOMS
from kernelscope.analysis.causes.reasoning.symptom import Checkup
from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.counter_coverage import coverage_notes
from kernelscope.analysis.groupings import By, grouping_named
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.analysis.kernel.rule_facts import rule_results
from kernelscope.analysis.missing import with_missing
from kernelscope.analysis.timeline.tables import device_table
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import stack
from kernelscope.model.profile import Profile, require_profile

ESTIMATE_NOTE = "Savings are estimates and can be far off. Findings on one kernel overlap, so they do not add up."
GROUPED_NOTE = "Savings are estimates and can be far off. Each launch counts once, for its most promising finding."
WHOLE_RUN_NOTE = "Savings are estimates and can be far off. They leave out start-up, and none counts another's time."

_FACTS = ["kernel", "short_name", "title", "invocations", "duration_ns", "limiter", "top_stall"]
_COLUMNS = [
    *("priority", "kernel", "short_name", "launch", "launches", "duration_ns", "finding", "label", "source"),
    *("estimated_saving_ns", "estimated_share", "estimated_cut", "nvidia_estimate", "limiter"),
    *("evidence", "remedy", "nvidia_message", "title", "cause", "low_ns", "high_ns"),
]
# A finding on the whole run that has no estimate ranks as if it saved this much of the time that it concerns.
_ASSUMED_CUT = 0.25
_FAR_UNDER_A_WAVE = 0.25
_SENTENCE_END = re.compile(r"(?<=\.)\s+(?=[A-Z])")


def opportunities(profile: Profile, *, by: By = "kernel", thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One row per kernel and finding, ranked by `estimated_saving_ns` over all of the kernel's launches.

    `estimated_share` is of the whole run, and `estimated_cut` of the launches concerned. Every estimate is held to
    what the launch's other units allow, so a finding on a unit that is not the limiter ranks low; NVIDIA's own
    figure is in `nvidia_estimate`. `launch` is the one with the most to gain. Findings with no estimate follow
    those that might save something.

    With another `by`, a row is a group and a finding. Each launch then counts only for its most promising finding,
    so that the savings add up. `kernel` and `title` are those of `launch`.

    A trace adds findings on the whole run, such as an idle GPU. They have no `kernel` and are in no group, their saving
    lies between `low_ns` and `high_ns`, and every share is then of the devices' elapsed time.
    """
    require_profile(profile)
    limits = with_defaults(thresholds)
    merged = condensed(profile, by)
    grouping, launches = grouping_named(by), diagnose(merged, limits)
    run = Checkup(launches[~launches["failed"]], limits)
    ours = detected_rows(run, (symptom for symptom in SYMPTOMS.values() if symptom.detect))
    theirs = nvidia_estimates(rule_results(merged), run)
    rows = _combine(ours, theirs, launches["waves"]).join(launches[_FACTS], "launch")
    if by != "kernel":
        rows = rows.sort_values("estimated_cut", ascending=False, kind="stable").drop_duplicates("launch")
        keys = grouping.keys(merged.launches.set_index("launch", drop=False))
        rows = rows.assign(**{by: keys.loc[rows["launch"]].array})
    table = _ranked(rows, by)
    table = _with_whole_run(table.assign(**_wording(table, run), low_ns=np.nan, high_ns=np.nan), profile, by)
    share = table["estimated_saving_ns"] / _whole_ns(profile)
    table = table.assign(priority=np.arange(1, len(table) + 1), estimated_share=share)
    notes = [*grouping.unrecorded(profile.launches), *coverage_notes(profile.launches), *unchecked_flags(run)]
    return with_missing(table[list(dict.fromkeys([*_COLUMNS, by]))], notes)


def _whole_ns(profile: Profile) -> float:
    """Of each device that was traced, its span. Of other reports, their kernel time."""
    devices, launches = device_table(profile), profile.launches
    return float(devices["span_ns"].sum() + launches["duration_ns"][~launches["report"].isin(devices["report"])].sum())


def _with_whole_run(table: pd.DataFrame, profile: Profile, by: By) -> pd.DataFrame:
    found = whole_run_findings(profile)
    if found.empty:
        return table
    found = found.assign(hope=1.0, worth=found["estimated_saving_ns"].fillna(_ASSUMED_CUT * found["duration_ns"]))
    both = [found, table.assign(worth=table["estimated_saving_ns"])]
    types = {name: dtype for name, dtype in table.dtypes.items() if name in (*_COLUMNS, by)}
    return stack(both, types).sort_values(["hope", "worth"], ascending=False, kind="stable", ignore_index=True)


def _with_small_grids_merged(rows: pd.DataFrame, waves: pd.Series) -> pd.DataFrame:
    """A grid of under a wave sets off several symptoms, which become one. Far under, it explains the stalls too."""
    own_waves, symptom = rows["launch"].map(waves), rows["symptom"]
    follows = (symptom.isin(["partial_wave", "low_occupancy", "imbalance"]) & (own_waves < 1)) | (
        (symptom == "stalls") & (own_waves < _FAR_UNDER_A_WAVE)
    )
    merged = rows.assign(symptom=symptom.mask(follows, "small_grid"))
    return merged.iloc[follows.argsort(kind="stable")].drop_duplicates(["launch", "symptom"])


def _combine(detected: pd.DataFrame, theirs: pd.DataFrame, waves: pd.Series) -> pd.DataFrame:
    """A row per launch and symptom, whoever raised it. Our estimate is used wherever we measured the symptom."""
    keys = ["launch", "symptom"]
    ours = _with_small_grids_merged(detected.loc[detected["raised"], keys], waves).assign(ours=1.0)
    rows = ours.merge(_with_small_grids_merged(theirs, waves).assign(theirs=1.0), on=keys, how="outer")
    measured = rows[keys].merge(detected, on=keys, how="left")["cut"]
    trust = rows["symptom"].map({key: symptom.trust for key, symptom in SYMPTOMS.items()}).astype(float).fillna(1)
    return rows.assign(estimated_cut=measured.fillna(rows["nvidia_cut"]) * trust)


def _ranked(rows: pd.DataFrame, by: By) -> pd.DataFrame:
    keys = [by, "symptom"]
    rows["saving"] = rows["estimated_cut"] * rows["duration_ns"]
    rows["gain"] = rows["saving"].fillna(rows["estimated_cut"])
    groups = rows.groupby(keys)
    rows = rows.assign(
        estimated_saving_ns=groups["saving"].transform("sum", min_count=1),
        by_us=groups["ours"].transform("count") > 0,
        by_nvidia=groups["theirs"].transform("count") > 0,
        nvidia_message=rows["nvidia_message"].fillna(groups["nvidia_message"].transform("first")),
    )
    table = merge_launches(rows, keys, ["estimated_cut", "nvidia_estimate"], "gain")
    table["hope"] = np.sign(table["estimated_cut"].round(4)).fillna(0.5)
    order = ["hope", "estimated_saving_ns", "duration_ns", "estimated_cut"]
    table = table.sort_values(order, ascending=False, ignore_index=True)
    source = np.select([table["by_us"] & table["by_nvidia"], table["by_us"]], ["both", "kernelscope"], "nvidia")
    return table.assign(finding=table["symptom"], source=pd.Series(source, dtype=TEXT))


def _wording(table: pd.DataFrame, run: Checkup) -> dict[str, pd.Series]:
    symptoms, ours = table["symptom"], table["ours"].notna()
    evidence = table["nvidia_message"].fillna("").map(_gist).astype(TEXT)
    evidence[ours] = pd.Series(describe(run, table[ours]), table.index[ours], dtype=TEXT)
    stall = table["top_stall"].where(symptoms == "stalls")
    stall_remedy = stall.map({key: reason.remedy for key, reason in REASONS.items()}).astype(TEXT)
    causes = {symptom.id: cause.id for cause in CAUSES.values() for symptom in cause.symptoms}
    return {
        "cause": symptoms.map(causes).astype(TEXT),
        "label": labels(symptoms),
        "evidence": evidence,
        "remedy": stall_remedy.fillna(remedies(symptoms)),
    }


def _gist(message: str) -> str:
    """NVIDIA's messages open with background. The first sentence that holds a measurement is the evidence."""
    sentences = _SENTENCE_END.split(" ".join(message.split()))
    return next(
        (sentence for sentence in sentences if re.search(r"\d\.\d|\d%|\b\d{3}|only \d", sentence)), sentences[0]
    )
