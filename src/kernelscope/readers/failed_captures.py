"""Says why a file holds no profile, and what went wrong during a capture that still left one."""

import re
from collections.abc import Collection, Sequence

from kernelscope.errors import ReportError
from kernelscope.readers.files.input_file import NotAProfileError
from kernelscope.readers.text_tables.cell_table import column_key
from kernelscope.readers.text_tables.forms import Form, missing_column
from kernelscope.readers.text_tables.parse_state import ParseState

_LISTED_AT_MOST = 5
_MESSAGE_LENGTH = 200
_SEARCHED_BYTES = 2**16
_SEARCHED_LINES = 20
_STATUS = re.compile(r"==(ERROR|WARNING|PROF|\d+|)==+ *(.*)")
_AFTERMATH = re.compile(r"An error occurred while trying to profile|For more information|Failed to profile")
_UNLOCKED = {"clock_control": "unmodified GPU clocks", "cache_control": "uncontrolled GPU caches"}

# What the profiler printed, and the cause and remedy to tell.
_KNOWN_FAILURES = {
    r"ERR_NVGPUCTRPERM": (
        "the capture failed with ERR_NVGPUCTRPERM: the user may not read the GPU's performance counters. Profile as "
        "root (in a container, with --cap-add SYS_ADMIN), or have the driver loaded with "
        "NVreg_RestrictProfilingToAdminUsers=0; on Windows, allow access in the NVIDIA Control Panel"
    ),
    r"Failed to find metrics? (?:regex:\^?)?(?P<name>[\w.:]+)": (
        "the capture failed on the unknown metric {name}. List this GPU's metrics with ncu --query-metrics, "
        "or find today's name for an old one with kernelscope metrics"
    ),
    r"driver resource was unavailable": (
        "the capture failed because another tool held the performance counters. Stop it (for DCGM: "
        "dcgmi profile --pause) and record again"
    ),
    r"not supported on (?:this )?device|[Uu]nsupported GPU|compute capability [\d.]+ (?:and|or) higher": (
        "the capture failed because this version of the profiler does not support the GPU. Use a version that does"
    ),
    r"driver is not compatible|[Ii]ncompatible CUDA driver": (
        "the capture failed because the profiler does not match the driver. Update the driver or use an older profiler"
    ),
}
_WITHOUT_LAUNCHES = {
    Form.NCU_SOURCE: (
        "ncu's source page, which has no launches or durations. Open the .ncu-rep itself, which also gives source "
        "hotspots, or export it with --page raw"
    ),
    Form.NCU_SESSION: "ncu's session page, which has no launches. Open the .ncu-rep, or export it with --page raw",
    Form.NSYS_OTHER: (
        "an nsys report of API calls or NVTX ranges, which lists no kernels. Open the .sqlite export, or run "
        "nsys stats --format csv --report with cuda_gpu_trace, cuda_gpu_kern_sum or nvtx_kern_sum"
    ),
}


def explain_empty(data: bytes, status_lines: Sequence[str], forms: Collection[Form], state: ParseState) -> ReportError:
    """The error for a file in which no launch was found."""
    if data.lstrip().startswith(b"version https://git-lfs"):
        return state.error("a Git LFS pointer, not the file itself. Fetch the file with git lfs pull")
    if cause := _failure(data, status_lines):
        return state.error(cause)
    for form, what in _WITHOUT_LAUNCHES.items():
        if form in forms:
            return state.error(what)
    if forms:
        cause = state.warnings[0] if state.warnings else "it is cut off, or the profiler had nothing to show"
        return state.error(f"the table has a header but no whole row: {cause}")
    return _not_a_capture(data, status_lines, state)


def capture_warnings(status_lines: Sequence[str]) -> list[str]:
    """ncu's and nvprof's complaints, except for the notes that `capture_settings` records."""
    messages = [
        f"the profiler reported: {text}"
        for text in (*_errors(status_lines), *_messages(status_lines, "WARNING"))
        if not any(words in text for words in _UNLOCKED.values())
    ]
    return messages[:_LISTED_AT_MOST]


def capture_settings(status_lines: Sequence[str]) -> dict[str, str]:
    notes = " ".join(_messages(status_lines, "WARNING"))
    return {setting: "none" for setting, words in _UNLOCKED.items() if words in notes}


def _messages(status_lines: Sequence[str], level: str) -> list[str]:
    found = (match for line in status_lines if (match := _STATUS.match(line)) and re.fullmatch(level, match[1]))
    return list(dict.fromkeys(" ".join(match[2].split())[:_MESSAGE_LENGTH] for match in found))


def _errors(status_lines: Sequence[str]) -> list[str]:
    errors = _messages(status_lines, "ERROR")
    errors += [text.removeprefix("Error: ") for text in _messages(status_lines, r"\d*") if text.startswith("Error: ")]
    return [text for text in errors if not _AFTERMATH.match(text)] or errors


def _failure(data: bytes, status_lines: Sequence[str]) -> str | None:
    said = "\n".join(line for line in status_lines if _STATUS.match(line))
    if bare := re.search(rb"(?m)^ *(?:Error: *)?ERR_NVGPUCTRPERM", data):
        said += bare[0].decode()
    for pattern, cause in _KNOWN_FAILURES.items():
        if found := re.search(pattern, said):
            return cause.format(**found.groupdict())
    if errors := _errors(status_lines):
        also = " No kernels were profiled." if "No kernels were profiled" in said else ""
        return f"the capture failed: {errors[0].rstrip('.')}.{also} Check that the program runs alone, and record again"
    if "No kernels were profiled" in said or data.lstrip().startswith(b"No kernels were profiled"):
        return _no_kernels(data)
    if re.search(rb"SKIPPED: [^\n]{0,500} does not contain (?:CUDA kernel|GPU trace|GPU kernel)", data):
        return "nsys found no CUDA kernels in its trace. Record with nsys profile --trace cuda,nvtx"
    return None


def _no_kernels(data: bytes) -> str:
    listed = re.findall(r"(?m)^\d+\. (\S+)", data.partition(b"Available Kernels:")[2].decode())
    more = f" and {len(listed) - _LISTED_AT_MOST} more" if len(listed) > _LISTED_AT_MOST else ""
    available = f". The program launched {', '.join(listed[:_LISTED_AT_MOST])}{more}" if listed else ""
    return (
        "No kernels were profiled. Check the --kernel-name, --nvtx-include and --launch-skip filters, and add "
        f"--target-processes all if a child process launches the kernels{available}"
    )


def _not_a_capture(data: bytes, status_lines: Sequence[str], state: ParseState) -> ReportError:
    progress = _messages(status_lines, "PROF")
    if written := next((text for text in progress if text.startswith("Report: ")), None):
        return NotAProfileError(f"{state.path}: only ncu's log. Its results are in {written.removeprefix('Report: ')}")
    if b"The shown averages are calculated" in data:
        return state.error("ncu's summary lists no kernel. A per-NVTX summary needs a capture with --nvtx")
    if progress:
        return state.error("ncu's log ends before any results: the capture was interrupted, or it wrote them elsewhere")
    if re.search(rb"(?m)^-+ .*\n(?:Kernel Name|File Path) .*\n|^Address +Source ", data) or any(
        "source is not available" in line for line in status_lines
    ):
        return state.error(_WITHOUT_LAUNCHES[Form.NCU_SOURCE])
    if re.search(rb"(?m)^(?:Launch|Session) Attribute +Value", data):
        return state.error(_WITHOUT_LAUNCHES[Form.NCU_SESSION])
    if any(re.search("Profiling result|NVPROF is profiling", line) for line in status_lines):
        return state.error("nvprof's output without a CSV table. Run nvprof with --csv --log-file FILE")
    if re.search(rb'"(?:Total Time|Duration) \(\w+\)": ', data):
        return NotAProfileError(f"{state.path}: an nsys report as JSON. Run nsys stats with --format csv")
    for line in data[:_SEARCHED_BYTES].decode(errors="ignore").split("\n")[:_SEARCHED_LINES]:
        if title := missing_column({column_key(cell.strip('" ')) for cell in re.split("[,;\t]", line)}):
            return NotAProfileError(f"{state.path}: the table has a profiler's columns, but no {title} column")
    what = "not a profile: it holds no output of ncu, nsys or nvprof" if data.strip() else "the file is empty"
    return NotAProfileError(f"{state.path}: {what}")
