"""Wrote v0_1/, with the first release on the path. README.md has the command."""

import json
import lzma
import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import zstandard

from tests.capture.machine import Machine
from tests.released import documents, surface
from tests.released.documents import RELEASED, kernelscope

TRACE = """
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES (1, 'void gemm<(int)4>(float *)'), (2, 'gemm');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName, shortName, gridX, gridY, gridZ, blockX, blockY, blockZ);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (3000, 3700, 1, 2, 8, 2, 1, 64, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, bytes, copyKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1000, 2000, 4000, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, bytes);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (2000, 2100, 50);
"""  # noqa: E501
COLUMNS = '"ID","Process ID","Process Name","Kernel Name","Block Size","Grid Size","{}"\n"","","","","","","{}"\n'
CRASHED = (
    COLUMNS.format("gpu__time_duration.sum", "us")
    + '"0","41","app","fill(float *)","(128, 1, 1)","(64, 2, 1)","2.5"\n'
    + '"1","41","app","crash(float *)","(128, 1, 1)","(0, 0, 0)","nan"\n'
    + "==ERROR== LaunchFailed\n"
)
UNTIMED = COLUMNS.format("dram__bytes_read.sum", "Kbyte") + '"0","42","app","copy()","(32, 1, 1)","(1, 1, 1)","4"\n'


def write_parquet():
    run = Path("run")
    run.mkdir()
    shutil.copy(surface.SAMPLES / "nvtx_awkward.ncu-repz", run / "a_ranges.ncu-repz")
    (run / "b_crashed.csv").write_text(CRASHED)
    with zstandard.open(surface.SAMPLES / "range_replay.ncu-repz") as stream:
        (run / "c_cut.ncu-rep").write_bytes(stream.read()[:-100])
    (run / "d_empty.ncu-rep").touch()
    with closing(sqlite3.connect(run / "e_trace.sqlite")) as connection:
        connection.executescript(TRACE)
    (run / "f_untimed.csv").write_text(UNTIMED)
    shutil.copy(surface.SAMPLES / "failed/no_kernels.csv", run / "g_no_kernels.csv")
    (run / "notes.txt").write_text("Recorded after lunch.\n")
    kernelscope("export", run, "--format", "parquet", "--out", "exported")
    shutil.copytree("exported/parquet", RELEASED / "parquet")


def write_case(machine):
    """kernelscope.toml is written by people, so it is an input here; the commands that it led to are in meta.json."""
    shutil.copy(RELEASED / "kernelscope.toml", ".")
    machine.program()
    kernelscope("record", "--case", "batch-8", "--meta", "batch=8")
    text = Path("runs/profiles/batch-8/meta.json").read_text(encoding="utf-8")
    text = text.replace(str(machine.home), "/project").replace(f"{machine.bin}/", "")
    (RELEASED / "meta.json").write_text(text, encoding="utf-8")


def write_snapshot():
    kernelscope("snapshot", surface.SAMPLES / "two_processes.ncu-repz", "-o", "snapshot.html")
    (RELEASED / "snapshot.html.xz").write_bytes(lzma.compress(Path("snapshot.html").read_bytes()))


def main():
    for listing in (surface.names, surface.commands, surface.columns):
        (RELEASED / f"{listing.__name__}.txt").write_text("".join(f"{fact}\n" for fact in listing()), encoding="utf-8")
    with tempfile.TemporaryDirectory() as temporary:
        machine = Machine(Path(temporary))
        os.environ["PATH"] = str(machine.bin)
        with chdir(machine.home):
            write_parquet()
            write_case(machine)
            write_snapshot()
        documents.parsed_metrics(RELEASED)
    text = json.dumps(documents.comparison(), indent=2, ensure_ascii=False)
    (RELEASED / "compare.json").write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
