"""Figures that NVIDIA's rules quote in their messages. A details page holds them nowhere else."""

import re

import pandas as pd

from kernelscope.catalog.limiter_metrics import PIPE_PARTS
from kernelscope.catalog.nvidia_rules import RULE_SIGNS
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.model.profile import Profile

_NUMBER = r"(\d+(?:\.\d+)?)"
_STALL = rf"spends {_NUMBER} cycles being stalled ([^.]*)\..*?represents about {_NUMBER}%"
_PIPE = rf"(\w+)[^.]*? is the highest-utilized pipeline \({_NUMBER}%\)"


def rule_results(profile: Profile) -> pd.DataFrame:
    """The profile's findings, with the `rule` of those from console text told from their wording."""
    findings = profile.findings
    unnamed = findings["rule"].fillna("") == ""
    if unnamed.any():
        messages = findings["message"][unnamed]
        findings.loc[unnamed, "rule"] = "Other"
        for sign, rule in reversed(RULE_SIGNS):
            findings.loc[messages.index[messages.str.contains(sign)], "rule"] = rule
    return findings


def _quoted(findings: pd.DataFrame, rule: str, pattern: str, names: list[str]) -> pd.DataFrame:
    found = findings[findings["rule"].str.startswith(rule)]
    parts = found["message"].str.extract(pattern, flags=re.DOTALL).set_axis(names, axis=1)
    return parts.set_axis(pd.Index(found["launch"])).dropna()


def quoted_excess(findings: pd.DataFrame, rule: str) -> pd.DataFrame:
    """`excess` and `total` sectors or wavefronts, by launch."""
    pattern = r"total of (\d+) excessive \w+ \(\d+% of the total (\d+)"
    return _quoted(findings, rule, pattern, ["excess", "total"]).astype(float).groupby(level=0).first()


def quoted_stalls(findings: pd.DataFrame) -> pd.DataFrame:
    """`launch`, `reason`, `cycles` and `share` of the stalls that were large enough to be mentioned."""
    table = _quoted(findings, "CPIStall", _STALL, ["cycles", "phrase", "percent"])
    reasons = table["phrase"].map({phrase: _reason_in(phrase) for phrase in table["phrase"].unique()})
    table = pd.DataFrame(
        {"reason": reasons, "cycles": table["cycles"].astype(float), "share": table["percent"].astype(float) / 100}
    )
    return table.dropna().reset_index().drop_duplicates(["launch", "reason"])


def _reason_in(phrase: str) -> str | None:
    known = ((key, reason.rule_keyword) for key, reason in REASONS.items() if reason.rule_keyword)
    return next((key for key, keyword in known if re.search(keyword, phrase, re.IGNORECASE)), None)


def quoted_pipes(findings: pd.DataFrame) -> pd.DataFrame:
    """Launches × pipes, with the percentage of the busiest pipe only."""
    table = _quoted(findings, "HighPipeUtilization", _PIPE, ["pipe", "percent"]).groupby(level=0).first()
    # The rule names the pipe that FP64 and tensor work share, and then the part of it that dominates.
    parts = _quoted(findings, "HighPipeUtilization", r"^Shared .*dominated by its (\w+)", ["pipe"])
    names = parts["pipe"].groupby(level=0).first().reindex(table.index).fillna(table["pipe"]).str.lower() + "_pipe"
    return pd.DataFrame({pipe: table["percent"].astype(float).where(names == pipe) for pipe in PIPE_PARTS})


def quoted_waves(findings: pd.DataFrame) -> pd.Series:
    """The waves of each launch whose grid was found too small: under 1, even where the message rounds up."""
    table = _quoted(findings, "SOLBottleneck", rf"too small .*? {_NUMBER} full waves", ["waves"])
    return table["waves"].astype(float).clip(upper=0.99).groupby(level=0).first()
