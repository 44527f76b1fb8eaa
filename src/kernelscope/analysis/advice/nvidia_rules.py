"""NVIDIA's rule results by topic, with their estimates held to what the launch's limiter allows."""

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.savings import Savings
from kernelscope.catalog.finding_topics import RULE_TOPICS, TOPICS

_DROPPED = ""


def nvidia_findings(findings: pd.DataFrame, launches: pd.Index, savings: Savings) -> pd.DataFrame:
    """A row per launch and topic: `nvidia_estimate` as a share of time, `nvidia_cut` and `nvidia_message`.

    A rule that has no topic here is a topic of its own.
    """
    advises = findings["severity"].isin(["optimization", "warning"]) | findings["estimated_speedup"].notna()
    found = findings[advises & findings["launch"].isin(launches)]
    estimate = (found["estimated_speedup"] / 100).clip(0, 1)
    table = pd.DataFrame(
        {
            "launch": found["launch"],
            "topic": _topics(found),
            "estimate": estimate,
            # A local estimate is a gain in one unit's efficiency, which says little about time.
            "nvidia_estimate": estimate.mask(found["speedup_type"] == "local"),
            "nvidia_message": found["message"],
        }
    )
    table = table[table["topic"] != _DROPPED].sort_values(["nvidia_estimate", "estimate"], ascending=False)
    table = table.drop_duplicates(["launch", "topic"], ignore_index=True)
    table["nvidia_cut"] = np.nan
    for topic, rows in table.groupby("topic"):
        table.loc[rows.index, "nvidia_cut"] = _cut(str(topic), rows.set_index("launch"), savings).to_numpy()
    return table.drop(columns="estimate")


def _topics(found: pd.DataFrame) -> pd.Series:
    topics = found["rule"].copy()
    for rule, messages in found.groupby("rule")["message"]:
        for start, pattern, topic in reversed(RULE_TOPICS):
            if str(rule).startswith(start):
                matching = messages[messages.str.contains(pattern)] if pattern else messages
                topics.loc[matching.index] = topic or _DROPPED
    return topics


def _cut(topic: str, rows: pd.DataFrame, savings: Savings) -> pd.Series:
    units = TOPICS[topic].units if topic in TOPICS else ()
    most = savings.less_work(dict.fromkeys(units, 1.0)) if units else savings.less_idling(1.0)
    most = most.loc[rows.index]
    return rows["estimate"].clip(upper=most).where(most.notna(), rows["nvidia_estimate"])
