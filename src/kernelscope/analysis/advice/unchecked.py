"""One line on what a report's counters left unchecked, so that silence is not taken for health."""

from collections.abc import Iterable

import pandas as pd

from kernelscope.analysis.causes.reasoning.symptom import Checkup, Symptom
from kernelscope.analysis.collecting import launches_lacking, recordings
from kernelscope.analysis.missing import DETAILS_PAGE, NOT_PRINTED_EITHER
from kernelscope.catalog.needs import FULL_SET, Needs
from kernelscope.model.diagnostics import Diagnostic, Problem

NOT_CHECKED = Problem(
    "unchecked_flags", "Not checked{where}: {topics:list 99}.", brief="Not checked{where}: {topics:list 4}."
)
NO_COUNTERS = Problem("unchecked_flags", "Not checked: all that needs ncu's counters.")
ALL_FAILED = Problem("unchecked_flags", "Not checked: every launch failed.")
NO_KERNELS = Problem(
    "unchecked_flags",
    "Not checked: the kernels inside these ranges or graphs. Collect with: ncu --set full --graph-profiling node",
    brief="Not checked: the kernels inside these ranges or graphs.",
    command="ncu --set full --graph-profiling node",
)
COLLECT = Problem("unchecked_flags", "Collect with: {command}", brief="", command="{command}")

_SECTIONS_AT_MOST = 3
_OF_ROCM = ("rocBLAS", "MIOpen", "rocPRIM", "Composable Kernel")


def unchecked(run: Checkup, symptoms: Iterable[Symptom], subject: str) -> list[Diagnostic]:
    if run.launches.empty:
        return [ALL_FAILED.of(subject)] * (len(run.profile.launches) > 0)
    if (run.launches["kind"] != "kernel").all():
        return [NO_KERNELS.of(subject)]
    kernels = (run.launches["kind"] == "kernel") & run.launches["counted"]
    checkable = [symptom for symptom in symptoms if symptom.section]
    unknown = pd.DataFrame({symptom.id: run[symptom].value[kernels].isna() for symptom in checkable})
    if not (lacking := [symptom for symptom in checkable if unknown[symptom.id].any()]):
        return []
    if unknown.to_numpy().all():
        on_nvidia = not run.launches["library"].isin(_OF_ROCM).any()
        return [NO_COUNTERS.of(subject), *[COLLECT.of(subject, command=FULL_SET)] * on_nvidia]
    where = "" if all(unknown[symptom.id].all() for symptom in lacking) else " on every launch"
    topics = [symptom.label[0].lower() + symptom.label[1:] for symptom in lacking]
    found = recordings(launches_lacking(run.profile, unknown))
    sections = dict.fromkeys(
        symptom.section for symptom in lacking for one in found if not one.holds_section(symptom.section)
    )
    needs = Needs(tuple(sections))
    command = needs.command if len(sections) <= _SECTIONS_AT_MOST else FULL_SET
    advice = NOT_PRINTED_EITHER if all(one.may_be_unprinted(needs) for one in found) else COLLECT
    return [
        NOT_CHECKED.of(subject, where=where, topics=topics),
        *[DETAILS_PAGE.of(subject)] * any(one.is_details_page for one in found),
        *[advice.of(subject, command=command, needs=needs)] * bool(sections),
    ]
