"""Nsight Systems' own .nsys-rep, which only nsys can decode: it is exported to SQLite first."""

import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.nsys.sqlite import read_sqlite

_MAGIC = b"NVIDIA Tegra Profiler Report"
_LFS_POINTER = b"version https://git-lfs"
_MAX_SECONDS = 3600


def is_nsys_rep(name: str, head: bytes) -> bool:
    named = name.lower().endswith((".nsys-rep", ".qdrep"))
    return head.startswith(_MAGIC) or (named and bool(head) and not head.startswith(_LFS_POINTER))


def read_nsys_rep(file: InputFile) -> Report:
    nsys = shutil.which("nsys")
    if nsys is None:
        command = shlex.join(["nsys", "export", "--type", "sqlite", file.path])
        raise problems.NSYS_NOT_FOUND.refusal(file.path, command=command)
    suffix = ".qdrep" if file.name.lower().endswith(".qdrep") else ".nsys-rep"
    with file.as_file(suffix) as path, TemporaryDirectory(prefix="kernelscope-") as folder:
        database = Path(folder, "trace.sqlite")
        arguments = [nsys, "export", "--type", "sqlite", "--output", str(database), str(path)]
        try:
            finished = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MAX_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise problems.NSYS_EXPORT_FAILED.refusal(file.path, cause=str(error)) from error
        if finished.returncode or not database.exists():
            said = (finished.stderr or finished.stdout).decode(errors="replace").strip().splitlines()
            raise problems.NSYS_EXPORT_FAILED.refusal(file.path, cause=said[-1] if said else "no output")
        report = read_sqlite(replace(InputFile.from_path(database, file.name), path=file.path))
    report.info["format"] = "nsys-rep"
    return report
