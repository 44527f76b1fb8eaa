"""Detected symptoms as rows, merged over the launches of a group."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.causes import SYMPTOMS
from kernelscope.analysis.causes.reasoning.kernel_facts import LIBRARY, PYTORCH, runs_pytorch
from kernelscope.analysis.causes.reasoning.savings import Cut
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Symptom
from kernelscope.model.dtypes import TEXT

_NOT_YOURS = "The library chose this. Only another shape, type or version of it changes the kernel."


def detected_rows(run: Checkup, symptoms: Iterable[Symptom]) -> pd.DataFrame:
    """A row per `launch` and `symptom`, with its `value`, its `cut` and `high`, and whether it is `raised`."""
    found, launches = {symptom.id: run[symptom] for symptom in symptoms}, run.launches.index
    cuts = [one.cut if isinstance(one.cut, Cut) else (one.cut, one.cut) for one in found.values()]

    def column(parts: Iterable[pd.Series | float], dtype: type) -> np.ndarray:
        return np.concatenate([np.broadcast_to(np.asarray(part, dtype), len(launches)) for part in parts])

    return pd.DataFrame(
        {
            "launch": np.tile(launches, len(found)),
            "symptom": pd.Index(list(found), dtype=TEXT).repeat(len(launches)),
            "value": column((one.value for one in found.values()), float),
            "cut": column((likely for likely, _ in cuts), float),
            "high": column((high for _, high in cuts), float),
            "raised": column((one.raised for one in found.values()), bool),
        }
    )


def describe(run: Checkup, rows: pd.DataFrame) -> list[str]:
    """The evidence for each `symptom` and `launch` in `rows`."""
    by_id = {launch.Index: launch for launch in run.launches.loc[rows["launch"].unique()].itertuples()}
    pairs = zip(rows["symptom"].tolist(), rows["launch"].tolist(), strict=True)
    return [run[SYMPTOMS[symptom]].evidence(by_id[launch]) for symptom, launch in pairs]


def have(symptoms: pd.Series, trait: Callable[[Symptom], object]) -> pd.Series:
    """False for a rule of the user's own, which is no symptom of ours."""
    return symptoms.isin([key for key, symptom in SYMPTOMS.items() if trait(symptom)])


def only_busy(symptoms: pd.Series) -> pd.Series:
    return have(symptoms, lambda symptom: not symptom.is_fault)


def labels(symptoms: pd.Series) -> pd.Series:
    """One of NVIDIA's rules that speaks of no symptom of ours goes by its identifier."""
    return symptoms.map({key: symptom.label for key, symptom in SYMPTOMS.items()}).astype(TEXT).fillna(symptoms)


def remedies(run: Checkup, symptoms: pd.Series, origins: pd.Series) -> pd.Series:
    origins = origins.replace(LIBRARY, PYTORCH) if runs_pytorch(run.profile) else origins
    texts = [
        SYMPTOMS[symptom].remedy_for(origin) or _NOT_YOURS if symptom in SYMPTOMS else ""
        for symptom, origin in zip(symptoms.tolist(), origins.tolist(), strict=True)
    ]
    return pd.Series(texts, symptoms.index, dtype=TEXT)


def merge_launches(rows: pd.DataFrame, keys: list[str], rates: list[str], example_by: str) -> pd.DataFrame:
    """Per group, the row with the greatest `example_by`, with the group's counts and time-weighted `rates`."""
    groups = Rollup.of_rows(rows, keys)
    merged = (
        groups.mean(rows[rates])
        .assign(
            launches=groups.total(rows["invocations"]).astype("int64"),
            duration_ns=groups.total_of_known(rows["duration_ns"]),
        )
        .reset_index(drop=True)
    )
    examples = rows.set_axis(pd.Index(groups.codes)).sort_values(example_by, ascending=False, kind="stable")
    return merged.join(examples[~examples.index.duplicated()].drop(columns=merged.columns, errors="ignore"))
