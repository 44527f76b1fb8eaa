"""Nsight Systems' own .nsys-rep, which only nsys can decode: it is exported to SQLite first."""

import shlex
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.nsys.sqlite import read_sqlite

_MAGIC = b"NVIDIA Tegra Profiler Report"
_LFS_POINTER = b"version https://git-lfs"
_MAX_SECONDS = 3600


def is_nsys_report(name: str, head: bytes) -> bool:
    named = name.lower().endswith((".nsys-rep", ".qdrep"))
    return head.startswith(_MAGIC) or (named and bool(head) and not head.startswith(_LFS_POINTER))


def read_nsys_report(source: InputFile) -> Report:
    nsys = shutil.which("nsys")
    if nsys is None:
        command = shlex.join(["nsys", "export", "--type", "sqlite", source.path])
        raise ReportError(
            f"{source.path}: only nsys can decode this, and it is not on PATH. Load the result of: {command}"
        )
    suffix = ".qdrep" if source.name.lower().endswith(".qdrep") else ".nsys-rep"
    with source.as_file(suffix) as path, TemporaryDirectory(prefix="kernelscope-") as folder:
        database = Path(folder, "trace.sqlite")
        arguments = [nsys, "export", "--type", "sqlite", "--output", str(database), str(path)]
        try:
            finished = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MAX_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ReportError(f"{source.path}: nsys export failed ({error})") from error
        if finished.returncode or not database.exists():
            said = (finished.stderr or finished.stdout).decode(errors="replace").strip().splitlines()
            raise ReportError(f"{source.path}: nsys export failed ({said[-1] if said else 'no output'})")
        exported = InputFile.from_path(database, source.name)
        exported.path = source.path
        report = read_sqlite(exported)
    report.info["format"] = "nsys-rep"
    return report
