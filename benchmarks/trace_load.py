"""Times the loading of large traces against their peers.

    python -m benchmarks.trace_load [--trace FILE] [--hta-python PYTHON] [--repeats 3] [--only pytorch|nsys]

A PyTorch trace is loaded and broken down, at 30 MB and ten times that, beside json.load and HolisticTraceAnalysis. The
latter needs an environment of its own, whose interpreter --hta-python names. An nsys export of 300,000 launches, each
in a range of its own, is loaded beside a plain fetch of the same rows.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.grow_traces import ROWS_OF_NSYS, SAMPLE, grow_pytorch, write_nsys

# What to import, and what to time. Each runs in a fresh process, first on a small file so that no import is timed.
READERS = {
    "ks.load and ks.timeline": ("import kernelscope as ks", "ks.timeline(ks.load(path)).devices"),
    "ks.load": ("import kernelscope as ks", "assert ks.load(path).launches['region'].str.contains('/').all()"),
    "json.load": ("import json", "json.load(open(path))"),
    "HolisticTraceAnalysis": (
        "from hta.trace_analysis import TraceAnalysis",
        "TraceAnalysis(trace_dir=os.path.dirname(path)).get_temporal_breakdown(visualize=False)",
    ),
    "fetch from SQLite": (
        "import sqlite3",
        f"[sqlite3.connect(path).execute('SELECT * FROM ' + table).fetchall() for table in {list(ROWS_OF_NSYS)}]",
    ),
}
PROGRAM = """
import json, os, resource, sys, time
{imports}
for path in sys.argv[1:]:
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    {work}
    seconds, cpu = time.perf_counter() - clock, sum(os.times()[:4]) - cpu
peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(json.dumps([seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)]))
"""
RANGE_NAMES = {
    "50 names": lambda launch: f"operation {launch % 50}",
    "emit_nvtx's, all distinct": lambda launch: f"aten::add, seq = {launch}, op_id = {launch}, sizes = [[8, 3], [3]]",
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(reader: str, python: str, small: Path, path: Path) -> Cost:
    imports, work = READERS[reader]
    command = [python, "-c", PROGRAM.format(imports=imports, work=work), str(small), str(path)]
    printed = subprocess.run(command, capture_output=True, text=True)
    if printed.returncode:
        sys.exit(f"{reader} failed:\n{printed.stderr}")
    return Cost(*json.loads(printed.stdout.splitlines()[-1]))


def compared(what: str, pythons: dict[str, str], small: Path, path: Path, repeats: int) -> list[list[object]]:
    """The best of each reader's runs, and its ratios to the first reader's. They take turns, to share any noise."""
    runs = [
        {reader: measure(reader, python, small, path) for reader, python in pythons.items()} for _ in range(repeats)
    ]
    best = {reader: Cost(*map(min, zip(*(run[reader] for run in runs), strict=True))) for reader in pythons}
    ours, size = next(iter(best.values())), f"{path.stat().st_size / 1e6:.0f}"
    return [
        [what, size, reader, *cost, *(theirs / own for theirs, own in zip(cost, ours, strict=True))]
        for reader, cost in best.items()
    ]


def in_a_child(function: object, *arguments: object) -> None:
    """A child's peak memory starts at its parent's, so the parent must stay small."""
    child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    child.start()
    child.join()
    if child.exitcode:
        sys.exit("a trace could not be written")


def pytorch_rows(folder: Path, options: argparse.Namespace) -> list[list[object]]:
    small, large = (folder / name / "trace.json" for name in ("small", "large"))
    for path in (small, large):
        path.parent.mkdir()
    in_a_child(grow_pytorch, SAMPLE, 0, small)
    pythons = dict.fromkeys(["ks.load and ks.timeline", "json.load"], sys.executable)
    peer = {"HolisticTraceAnalysis": options.hta_python} if options.hta_python else {}
    in_a_child(grow_pytorch, options.trace, 30 * 10**6, large)
    rows = compared("PyTorch", pythons | peer, small, large, options.repeats)
    in_a_child(grow_pytorch, options.trace, 10 * large.stat().st_size, large)
    return rows + compared("PyTorch", pythons, small, large, options.repeats)


def nsys_rows(folder: Path, options: argparse.Namespace) -> list[list[object]]:
    rows, pythons = [], dict.fromkeys(["ks.load", "fetch from SQLite"], sys.executable)
    for number, (described, range_name) in enumerate(RANGE_NAMES.items()):
        small, large = folder / f"small{number}.sqlite", folder / f"large{number}.sqlite"
        for launches, path in ((10, small), (300_000, large)):
            in_a_child(write_nsys, launches, path, range_name)
        rows += compared(f"nsys, {described}", pythons, small, large, options.repeats)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trace", type=Path, default=SAMPLE, help="the PyTorch trace to repeat")
    parser.add_argument("--hta-python")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["pytorch", "nsys"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts = {"pytorch": pytorch_rows, "nsys": nsys_rows}
        rows = [
            row for name, part in parts.items() if options.only in (None, name) for row in part(Path(folder), options)
        ]
    headers = ["trace", "MB", "reader", "seconds", "CPU s", "peak MB", "time ÷ ours", "CPU ÷ ours", "memory ÷ ours"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
