"""What a result lacks, in one line and one command. `missing.py` has the long form."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelscope.analysis import missing
from kernelscope.analysis.missing import MissingText
from kernelscope.catalog.needs import FULL_SET
from kernelscope.model.diagnostics import Diagnostic

_SECTIONS_AT_MOST = 3
_PRINT_ALL = "ncu --import REPORT.ncu-rep --csv --page raw"
_UNPRINTED = (missing.NOT_PRINTED, missing.NOT_PRINTED_EITHER)
_OF_STALLS = (missing.SOME_STALLS, missing.ITS_STALLS)
_OF_METRICS = (missing.METRICS, missing.MORE_METRICS, missing.NOT_PRINTED)


class Gap(NamedTuple):
    line: str
    advice: str = ""
    """What leads to the command."""
    command: str = ""
    details: tuple[str, ...] = ()
    """The long form, and every metric's name."""


def gap(text: str, *, full_set: bool = False) -> Gap:
    """Of a result's `missing`. A page of many analyses asks for the `full_set`, so that one command serves all."""
    if not isinstance(text, MissingText):
        return Gap(text)
    found = text.diagnostics
    # The count of launches without stall reasons says it already.
    skipped = _OF_METRICS if any(one.problem in _OF_STALLS for one in found) else ()
    sentences = (_brief(one) for one in found if one.problem not in skipped)
    line = " ".join(dict.fromkeys(filter(None, sentences)))
    advice, command = _remedy(found, full_set)
    names = dict.fromkeys(name for one in found for name in one.facts.get("metrics", ()))
    others = [one for one in found if _adds_to(one, command)]
    return Gap(line, advice, command, (*dict.fromkeys(map(_without_names, others)), *names))


def _brief(found: Diagnostic) -> str:
    return found.worded(found.problem.wording if found.problem.brief is None else found.problem.brief)


def _remedy(found: Sequence[Diagnostic], full_set: bool) -> tuple[str, str]:
    commanding = [one for one in found if one.problem.command]
    if not commanding:
        unprinted = any(one.problem in _UNPRINTED for one in found)
        advice = "A details page leaves out most metrics. Open the report itself, or print them all:"
        return (advice, _PRINT_ALL) if unprinted else ("", "")
    first = commanding[0]
    command, sections = first.worded(first.problem.command), _sections(first)
    printed = " --page raw" * any(one.problem is missing.DETAILS_PAGE for one in found)
    # ncu's full set fits itself to the GPU, which a list of metrics does not.
    several_gpus = any(one.problem is missing.OF_LAUNCHES for one in found)
    if sections and (full_set or several_gpus or len(sections) > _SECTIONS_AT_MOST):
        return "Collect with:", FULL_SET + (" -o REPORT" if full_set else printed)
    if command == FULL_SET and full_set:
        return "Collect with:", f"{FULL_SET} -o REPORT"
    return "Add to your ncu command:" if first.problem is missing.MORE_METRICS else "Collect with:", command + printed


def _sections(found: Diagnostic) -> tuple[str, ...]:
    return found.facts["needs"].sections if "needs" in found.facts else ()


def _adds_to(found: Diagnostic, command: str) -> bool:
    """Whether it says more than the line and the command do."""
    if "topics" in found.facts:
        return _brief(found) != str(found)
    if found.problem.command:
        return not command.startswith(found.worded(found.problem.command))
    return found.problem in (*_UNPRINTED, missing.OF_LAUNCHES)


def _without_names(found: Diagnostic) -> str:
    if found.problem is missing.NOT_PRINTED:
        return str(missing.NOT_PRINTED_EITHER.of(found.subject, command=found.facts["needs"].command))
    return f"For this alone: {found.worded(found.problem.command)}" if found.problem.command else str(found)
