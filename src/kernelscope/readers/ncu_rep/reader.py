"""Picks the engine for a binary report."""

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report
from kernelscope.readers.inputs import Input
from kernelscope.readers.ncu_rep import fast_engine, nvidia_engine
from kernelscope.readers.ncu_rep.container import KNOWN_VERSION, DamageError, read_version

ENGINES = {"kernelscope": fast_engine.read, "ncu_report": nvidia_engine.read}


def read_ncu_rep(source: Input, *, engine: str = "kernelscope") -> Report:
    try:
        with source.open() as stream:
            version = read_version(stream)
    except DamageError as error:
        raise ReportError(f"{source.path}: the report {error} in its file header") from None
    if version == KNOWN_VERSION:
        report = ENGINES[engine](source)
    else:
        unknown = f"container version {version} is unknown to kernelscope"
        try:
            report = nvidia_engine.read(source)
        except ReportError as error:
            raise ReportError(f"{error}, and {unknown}") from None
        report.warnings.append(f"{unknown}, so NVIDIA's slower ncu_report read it")
    report.info.update(report=source.name, path=source.path, format="ncu-rep", tool="ncu")
    return report
