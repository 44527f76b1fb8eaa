"""For each launch, the symptoms that are worth a word to whoever can change it, ours and NVIDIA's."""

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.nvidia_rules import nvidia_estimates
from kernelscope.analysis.advice.symptom_rows import detected_rows, have
from kernelscope.analysis.causes import SYMPTOMS
from kernelscope.analysis.causes.reasoning.symptom import Checkup
from kernelscope.analysis.causes.tail_wave import idle_in_last_wave
from kernelscope.analysis.kernel.rule_facts import rule_results

_KEYS = ["launch", "symptom"]
_OF_IDLE_TIME = ("small_grid", "partial_wave", "imbalance", "low_occupancy", "occupancy_cap", "stalls")
_FAR_UNDER_A_WAVE = 0.25
_NOTICEABLE_TAIL = 0.15
# A symptom explains another only if it is at least this large beside it.
_EXPLAINS = 0.5
_ROUNDING = 1e-4


def launch_findings(run: Checkup) -> pd.DataFrame:
    """A row per `launch` and `symptom`, with the `estimated_cut` between `low` and `high`.

    `ours` and `theirs` say who raised it. Our estimate is used wherever we measured the symptom.
    """
    return run.once(_findings, lambda rows, launches: rows[rows["launch"].isin(launches)].reset_index(drop=True)).copy()


def _findings(run: Checkup) -> pd.DataFrame:
    detected = detected_rows(run, (symptom for symptom in SYMPTOMS.values() if symptom.detect))
    ours = _with_small_grids_merged(detected.loc[detected["raised"], _KEYS], run).assign(ours=1.0)
    theirs = _with_small_grids_merged(nvidia_estimates(rule_results(run.profile), run), run).assign(theirs=1.0)
    rows = _actionable(ours.merge(theirs, on=_KEYS, how="outer"), run).merge(detected, on=_KEYS, how="left")
    # Where we looked and found no fault, NVIDIA's rule stays listed, but must not pass a finding that we did make.
    doubted = rows["ours"].isna() & rows["value"].notna()
    # Without its reason, a stall has no remedy to put a figure on.
    theirs_alone = rows["nvidia_cut"].mask((rows["symptom"] == "stalls") & rows["value"].isna())
    cut = rows["cut"].fillna(theirs_alone) * _attribute(rows, "trust", 1) * np.where(doubted, 0.5, 1)
    rows = rows.assign(
        estimated_cut=cut,
        low=cut * _attribute(rows, "surety", 0) * rows["ours"].notna(),
        high=rows["high"].fillna(theirs_alone).clip(lower=cut),
    )
    return _unexplained(rows).drop(columns=["cut", "value", "raised", "nvidia_cut"])


def _attribute(rows: pd.DataFrame, name: str, default: float) -> pd.Series:
    """`default` is for a rule of the user's own."""
    values = {key: getattr(symptom, name) for key, symptom in SYMPTOMS.items()}
    return rows["symptom"].map(values).astype(float).fillna(default)


def _with_small_grids_merged(rows: pd.DataFrame, run: Checkup) -> pd.DataFrame:
    """A grid of under a wave sets off several symptoms, which become one. Far under, it explains the stalls too."""
    launch, symptom = rows["launch"], rows["symptom"]
    waves, small = launch.map(run.launches["waves"]), launch.map(run[SYMPTOMS["small_grid"]].raised).astype(bool)
    own_cause = (symptom == "partial_wave") & (launch.map(idle_in_last_wave(run)) > _NOTICEABLE_TAIL)
    own_cause |= (symptom == "imbalance") & launch.map(run[SYMPTOMS["imbalance"]].raised).astype(bool)
    follows = symptom.isin(["partial_wave", "low_occupancy", "imbalance"]) & (waves < 1) & ~own_cause
    follows |= (symptom == "stalls") & (waves < _FAR_UNDER_A_WAVE) & small
    # Under a wave is no fault where there is a block for each SM, and the kernel wants no more.
    dropped = (follows | (symptom == "small_grid")) & ~small & launch.map(run.pipelined).astype(bool)
    merged = rows.assign(symptom=symptom.mask(follows, "small_grid"))
    return merged[~dropped].iloc[follows[~dropped].argsort(kind="stable")].drop_duplicates(_KEYS)


def _actionable(rows: pd.DataFrame, run: Checkup) -> pd.DataFrame:
    """In a library's kernel, only what we found and the call can change. In any, no rule that would do harm."""
    symptom, launch, ours = rows["symptom"], rows["launch"], rows["ours"].notna()
    in_library = launch.map(run.in_library).astype(bool)
    in_call = have(symptom, lambda one: one.in_call)
    in_code = have(symptom, lambda one: one.remedy)
    # The library tuned a product's grid, accesses and instructions to its shape.
    tuned = launch.map(run.launches["dense_product"] | run.on_tensor_cores).astype(bool)
    tuned |= launch.map(run.launches["fused"]).astype(bool)  # or a compiler did
    in_call &= ~(tuned & symptom.isin(["uncoalesced", "high_sm", "narrow_accesses"]))
    by_design = symptom.isin(["occupancy_cap", "low_occupancy", "stalls"]) & launch.map(run.on_tensor_cores).astype(
        bool
    )
    harmful = (symptom == "occupancy_cap") & launch.map(run[SYMPTOMS["local_memory"]].raised).astype(bool)
    keep = (in_call & ours).where(in_library, in_code & (ours | ~(by_design | harmful)))
    # A range or a graph is idle between its kernels, which says nothing of their grids or their warps.
    keep &= ~symptom.isin(_OF_IDLE_TIME) | (launch.map(run.launches["kind"]) == "kernel")
    return rows[keep | ~symptom.isin(list(SYMPTOMS))]


def _unexplained(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the symptoms that another explains, and all but the first of a launch that a fix does away with."""
    explaining = pd.DataFrame(
        [(key, other) for key, symptom in SYMPTOMS.items() for other in symptom.explained_by], columns=["symptom", "by"]
    )
    found = rows.loc[rows["ours"].notna(), [*_KEYS, "estimated_cut"]].set_axis(["launch", "by", "by_cut"], axis=1)
    pairs = rows[[*_KEYS, "estimated_cut"]].reset_index().merge(explaining).merge(found)
    explained = pairs.loc[~(pairs["by_cut"] < _EXPLAINS * pairs["estimated_cut"]), "index"]
    removes = rows["estimated_cut"] > 1 - _ROUNDING
    needless = rows["launch"].isin(rows.loc[removes & (rows["low"] > 0), "launch"]) & ~removes
    return rows[~rows.index.isin(explained) & ~needless].reset_index(drop=True)
