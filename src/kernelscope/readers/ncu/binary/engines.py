"""Picks the engine for a binary report."""

from dataclasses import replace

import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.ncu.binary import fast_engine, nvidia_engine
from kernelscope.readers.ncu.binary.container import KNOWN_VERSION, DamageError, read_version

ENGINES = ("kernelscope", "ncu_report")


def read_ncu_rep(source: InputFile, *, engine: str = "kernelscope") -> Report:
    try:
        with source.open() as stream:
            version = read_version(stream)
    except DamageError as error:
        raise ReportError(f"{source.path}: the report {error} in its file header") from None
    if version == KNOWN_VERSION:
        report = fast_engine.read(source)
        if engine == "ncu_report":
            report = _completed(nvidia_engine.read(source), report)
    else:
        unknown = f"container version {version} is unknown to kernelscope"
        try:
            report = nvidia_engine.read(source)
        except ReportError as error:
            raise ReportError(f"{error}, and {unknown}") from None
        report.warnings.append(f"{unknown}, so NVIDIA's slower ncu_report read it")
    report.info.update(report=source.name, path=source.path, format="ncu-rep", tool="ncu")
    return report


def _completed(theirs: Report, ours: Report) -> Report:
    """Adds what NVIDIA's module does not expose: the run's settings, processes, labels, and that a file is cut off."""
    launches, our_launches = pd.DataFrame(theirs.launches), pd.DataFrame(ours.launches)
    if launches["kernel"].tolist() != our_launches["kernel"].tolist():
        note = f"NVIDIA's ncu_report lists {len(launches)} launches, which are not kernelscope's {len(our_launches)}"
        return replace(theirs, info=ours.info, warnings=[*ours.warnings, note])
    labels = pd.DataFrame(ours.catalog)[["metric", "label", "section"]]
    return replace(
        theirs,
        info=ours.info,
        launches=launches.assign(process=our_launches["process"], process_name=our_launches["process_name"]),
        catalog=pd.DataFrame(theirs.catalog).drop(columns=["label", "section"]).merge(labels, how="left"),
        warnings=ours.warnings,
        source=ours.source,
    )
