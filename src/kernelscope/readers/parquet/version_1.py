"""Brings the tables of a version-1 export up to date. It stored only words, so here alone are words read."""

import re

import pandas as pd

from kernelscope.model import schema
from kernelscope.model.callers import with_callers
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import region_texts
from kernelscope.model.problems import Code
from kernelscope.readers.files.cases import META_NAME
from kernelscope.readers.files.skipped import loses_launches

_SKIPPED = "skipped: "
# An export that was loaded with other files and exported again has its skipped files under another report's name.
_CARRIED_OVER = re.compile(rf"(.+?): ({_SKIPPED}.*)", re.DOTALL)

# Words that the release which wrote version 1 used, their code, and whether they mean a loss. The first match counts.
_REFUSALS = [
    (r"^the file is empty", Code.EMPTY_FILE, True),
    (r"^a Git LFS pointer", Code.LFS_POINTER, True),
    (r"^an SQLite database, but not", Code.OTHER_DATA, False),
    (r"^(?:not a profile|a binary file|binary data|only ncu's log|an nsys report as JSON)", Code.NOT_A_PROFILE, True),
    (r"^(?:an Excel workbook or|the table has a profiler's columns)", Code.NOT_A_PROFILE, True),
    (r"^(?:ncu's (?:source|session) page|an nsys report of API calls)", Code.NO_LAUNCHES, False),
    (r"^(?:not valid JSON|holds no JSON object|schema version|its report, exclude)", Code.BAD_META, False),
    (r"^(?:the capture failed|No kernels were|nsys found no|ncu's summary|the trace holds)", Code.CAPTURE_FAILED, True),
    (r"^ncu's log ends", Code.LOG_ONLY, True),
    (r"^(?:only nsys can|nsys export failed)", Code.NEEDS_NSYS, True),
    (r"^the compressed data", Code.UNREADABLE, True),
    (r"the limit of|more than \d", Code.OVER_LIMIT, True),
    (r"is corrupt|damaged|the export lacks|different exports|that kernelscope exported", Code.DAMAGED, True),
    (r"cut off|no whole row", Code.CUT_OFF, True),
    (r"no scale|do not fit|without a CSV|needs a newer|is unknown to|an Excel workbook", Code.UNSUPPORTED, True),
    (r"", Code.UNREADABLE, True),
]
_WARNINGS = [
    (r"^the (?:report|file|compressed data) is cut off", Code.CUT_OFF, True),
    (r"^the report is corrupt|^skipped \d+ damaged row", Code.DAMAGED, True),
    (r"^skipped results of an unknown kind", Code.UNSUPPORTED, True),
    # Errors and warnings were worded alike, so only the errors that ncu is known to print count as such.
    (r"^the profiler reported: .*(?:[Ff]ailed|[Ee]rror|ERR_)", Code.CAPTURE_FAILED, True),
    (r"^the profiler reported", Code.PROFILER_WARNING, False),
    (r"^failed or untimed", Code.FAILED_LAUNCHES, False),
    (r"^no launch has a duration", Code.NO_DURATIONS, False),
    (r"^timed by ", Code.MIXED_TOOLS, False),
    (r"^repeats the launches of", Code.REPEATED_EXPORT, False),
    (r"^(?:holds the same launches|a per-NVTX summary|nsys lists a kernel)", Code.COUNTED_TWICE, False),
    (r"^the number .* is ambiguous", Code.AMBIGUOUS_NUMBER, False),
    (r"^(?:a spreadsheet rounded|values that are no numbers|durations in the unit)", Code.BAD_VALUES, False),
    (r"^(?:skipped \d+ stray|only the output of|several nsys|nvprof's table|the file holds)", Code.PARTLY_READ, False),
    (r"^(?:the line that names|nsys cut long|skipped \d+ metrics|\d+ launches have no)", Code.MISSING_NAMES, False),
    (r"NVIDIA's (?:slower )?ncu.report", Code.NVIDIA_MODULE, False),
    (r"", Code.OTHER, False),
]


def from_version_1(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Start times, correlation ids and replays were not stored, and stay missing. Titles and operators are derived."""
    launches, warnings = tables["launches"], tables["warnings"]
    for shape, columns in schema.DIMENSIONS.items():
        sizes = launches[shape].str.extract(r"^\((\d{1,18}), (\d{1,18}), (\d{1,18})\)$")
        launches = launches.assign(**{name: sizes[axis].astype("Int64") for axis, name in enumerate(columns)})
    read = set(tables["reports"]["report"])
    meanings = [_meaning(name, message, read) for name, message in warnings[["report", "message"]].to_numpy()]
    warnings = warnings.assign(
        code=pd.Series([code for code, _ in meanings], dtype=TEXT),
        launches_lost=pd.Series([lost for _, lost in meanings], dtype=bool),
    )
    launches = launches.assign(region=region_texts(tables["nvtx"], launches["launch"]))
    return with_callers({**tables, "launches": launches, "warnings": warnings})


def _meaning(name: str, message: str, read: set[str]) -> tuple[Code, bool]:
    if not message.startswith(_SKIPPED) and (carried := _CARRIED_OVER.fullmatch(message)):
        name, message = carried.groups()
    cause = message.removeprefix(_SKIPPED)
    table = _WARNINGS if cause == message else _REFUSALS
    code, lost = next((code, lost) for words, code, lost in table if re.search(words, cause))
    if table is _REFUSALS:
        lost = lost and not name.endswith(META_NAME) and loses_launches(name, code, read)
    return code, lost
