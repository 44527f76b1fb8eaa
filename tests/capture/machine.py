"""A pretend GPU machine: a working directory, and stand-ins for NVIDIA's tools."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from click.testing import CliRunner

from kernelscope.cli import main
from tests.support import sample_path

CONNECTED = "==PROF== Connected to process 2619 (/samples/markers)\nDone, status: no error\n"


class Machine:
    def __init__(self, folder, tools=("ncu", "nvcc", "nvidia-smi")):
        self.bin = folder / "bin"
        self.home = folder / "home"
        self.bin.mkdir()
        self.home.mkdir()
        for tool in tools:
            self.install(tool)

    def install(self, tool):
        script = Path(__file__).with_name("stand_in.py").read_text()
        executable(self.bin / tool, f"#!{sys.executable} -IS\n{script}")

    def program(self, name="app", sample="nvtx_awkward", **scenario):
        """Writes a stand-in program, and returns the word that runs it."""
        report = {"report": str(sample_path(sample))} if sample else {}
        executable(self.home / name, json.dumps({"log": CONNECTED, **report, **scenario}, default=str))
        return f"./{name}"

    def calls(self, tool):
        """The arguments of each call that compiled, profiled or traced."""
        log = self.bin / "calls.jsonl"
        calls = map(json.loads, log.read_text().splitlines()) if log.exists() else []
        return [call[1:] for call in calls if call[0] == tool and {"--export", "profile", "-o"} & set(call)]

    def files(self):
        """Everything under the working directory, with the files' contents."""
        paths = self.home.rglob("*")
        return {str(path.relative_to(self.home)): path.is_file() and path.read_bytes() for path in paths}


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def kernelscope(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def record(*arguments, case="a"):
    return kernelscope("record", "--out", "runs", "--case", case, *arguments)


def after(arguments, flag):
    """The value of each occurrence of a flag."""
    return [arguments[index + 1] for index, word in enumerate(arguments) if word == flag]


def write_trace(path, *launches):
    """An nsys export of (name, mangled name or None, duration in ns) launches."""
    with closing(sqlite3.connect(path)) as trace, trace:
        trace.execute("CREATE TABLE StringIds (id INTEGER, value TEXT)")
        columns = "start end demangledName shortName mangledName gridX gridY gridZ blockX blockY blockZ".split()  # noqa: SIM905
        trace.execute(f"CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL ({', '.join(f'[{name}]' for name in columns)})")
        for index, (name, mangled, duration) in enumerate(launches):
            start, first = index * 10**6, 2 * index
            trace.executemany("INSERT INTO StringIds VALUES (?, ?)", [(first, name), (first + 1, mangled)])
            row = (start, start + duration, first, first, first + 1, 1, 1, 1, 32, 1, 1)
            trace.execute(f"INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({', '.join('?' * len(row))})", row)
    return path
