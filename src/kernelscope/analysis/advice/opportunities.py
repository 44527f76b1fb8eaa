"""Where to start: the findings of a whole run, ours and NVIDIA's, ranked by the time they might save."""

import re

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.flags import unchecked_advice
from kernelscope.analysis.advice.nvidia_rules import nvidia_findings
from kernelscope.analysis.advice.savings import Savings
from kernelscope.analysis.advice.symptoms import (
    Symptom,
    describe,
    flag_symptoms,
    limiter_symptoms,
    merge_launches,
    raised_rows,
)
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.analysis.kernel.rule_facts import named_findings
from kernelscope.catalog.finding_topics import TOPICS
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile

ESTIMATE_NOTE = "Savings are estimates and can be far off. Findings on one kernel overlap, so they do not add up."

_FACTS = ["kernel", "short_name", "invocations", "duration_ns", "limiter", "top_stall"]
_COLUMNS = [
    *("priority", "kernel", "short_name", "launch", "launches", "duration_ns", "finding", "label", "source"),
    *("estimated_saving_ns", "estimated_share", "estimated_cut", "nvidia_estimate", "limiter"),
    *("evidence", "remedy", "nvidia_message"),
]
_FAR_UNDER_A_WAVE = 0.25
_SENTENCE_END = re.compile(r"(?<=\.)\s+(?=[A-Z])")


def opportunities(profile: Profile, *, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One row per kernel and finding, ranked by `estimated_saving_ns` over all of the kernel's launches.

    `estimated_share` is of the whole run, and `estimated_cut` of the launches concerned. Every estimate is held to
    what the launch's other units allow, so a finding on a unit that is not the limiter ranks low; NVIDIA's own
    figure is in `nvidia_estimate`. `launch` is the one with the most to gain. Findings with no estimate follow
    those that might save something.
    """
    require_profile(profile)
    limits = with_defaults(thresholds)
    launches = diagnose(profile, limits)
    launches = launches[~launches["failed"]]
    savings = Savings(launches, limits)
    symptoms = flag_symptoms(launches, limits, savings)
    symptoms |= limiter_symptoms(launches, limits, savings, symptoms)
    theirs = nvidia_findings(named_findings(profile), launches.index, savings)
    rows = _combine(symptoms, theirs, launches["waves"]).join(launches[_FACTS], "launch")
    table = _ranked(rows, launches["duration_ns"].sum())
    table = table.assign(**_wording(table, symptoms, launches))[_COLUMNS]
    table.attrs["missing"] = unchecked_advice(symptoms, launches)
    return table


def _by_cause(rows: pd.DataFrame, waves: pd.Series) -> pd.DataFrame:
    """A grid of under a wave sets off several findings, which become one. Far under, it explains the stalls too."""
    own_waves, topic = rows["launch"].map(waves), rows["topic"]
    follows = (topic.isin(["partial_wave", "low_occupancy", "imbalance"]) & (own_waves < 1)) | (
        (topic == "stalls") & (own_waves < _FAR_UNDER_A_WAVE)
    )
    return pd.concat([rows[~follows], rows[follows].assign(topic="small_grid")]).drop_duplicates(["launch", "topic"])


def _combine(symptoms: dict[str, Symptom], theirs: pd.DataFrame, waves: pd.Series) -> pd.DataFrame:
    """A row per launch and topic, whoever raised it. Our estimate is used wherever we measured the topic."""
    keys = ["launch", "topic"]
    ours = _by_cause(raised_rows(symptoms)[keys], waves).assign(ours=1.0)
    rows = ours.merge(_by_cause(theirs, waves).assign(theirs=1.0), on=keys, how="outer")
    cuts = pd.concat({topic: symptom.cut for topic, symptom in symptoms.items()}).swaplevel()
    measured = cuts.reindex(pd.MultiIndex.from_frame(rows[keys])).set_axis(rows.index)
    trust = rows["topic"].map({key: topic.trust for key, topic in TOPICS.items()}).astype(float).fillna(1)
    return rows.assign(estimated_cut=measured.fillna(rows["nvidia_cut"]) * trust)


def _ranked(rows: pd.DataFrame, total_ns: float) -> pd.DataFrame:
    keys = ["kernel", "topic"]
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
    return table.assign(
        priority=np.arange(1, len(table) + 1),
        finding=table["topic"],
        source=pd.Series(source, dtype=TEXT),
        estimated_share=table["estimated_saving_ns"] / total_ns,
    )


def _wording(table: pd.DataFrame, symptoms: dict[str, Symptom], launches: pd.DataFrame) -> dict[str, pd.Series]:
    topics, ours = table["topic"], table["ours"].notna()
    evidence = table["nvidia_message"].fillna("").map(_gist).astype(TEXT)
    evidence[ours] = pd.Series(describe(symptoms, launches, table[ours]), table.index[ours], dtype=TEXT)
    stall = table["top_stall"].where(topics == "stalls")
    stall_remedy = stall.map({key: reason.remedy for key, reason in REASONS.items()}).astype(TEXT)
    remedy = topics.map({key: topic.remedy for key, topic in TOPICS.items()}).astype(TEXT)
    return {
        "label": topics.map({key: topic.label for key, topic in TOPICS.items()}).astype(TEXT).fillna(topics),
        "evidence": evidence,
        "remedy": stall_remedy.fillna(remedy).fillna(""),
    }


def _gist(message: str) -> str:
    """NVIDIA's messages open with background. The first sentence that holds a measurement is the evidence."""
    sentences = _SENTENCE_END.split(" ".join(message.split()))
    return next(
        (sentence for sentence in sentences if re.search(r"\d\.\d|\d%|\b\d{3}|only \d", sentence)), sentences[0]
    )
