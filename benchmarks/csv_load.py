"""Times kernelscope.load against a bare pandas.read_csv on large exports of a real report.

    python -m benchmarks.csv_load [--megabytes 10 100] [--repeats 3]

Needs ncu on PATH, but no GPU. The launches of a `--set full` sample are repeated until the file has its size, each
time with other values, so that a reader gains nothing from having seen a number before. With only two metrics a launch,
the work per launch outweighs the reading.
"""

import argparse
import multiprocessing
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

import pandas as pd
from tabulate import tabulate

import kernelscope as ks

SAMPLE = Path(__file__).parents[1] / "sample_reports" / "tuning_fast.ncu-repz"
ID = re.compile(r'(?m)^"(\d+)"')
# Fractions and large counts vary between launches. Zeros, sizes and the device's attributes do not.
MEASURED = re.compile(r'(?<=,")(?:\d+\.\d{2,}|\d{5,})(?=")')
READERS: dict[str, Callable[[Path], object]] = {"kernelscope": ks.load, "pandas": pd.read_csv}


def export(page: str) -> str:
    command = ["ncu", "--import", str(SAMPLE), "--csv", "--page", page]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exports() -> dict[str, str]:
    details = export("details")
    header, *rows = details.splitlines(keepends=True)
    two_metrics = [row for row in rows if '"Duration"' in row or '"Elapsed Cycles"' in row]
    return {"details": details, "raw": export("raw"), "details, two metrics a launch": "".join([header, *two_metrics])}


def grow(text: str, size: int, path: Path) -> None:
    first_row = ID.search(text).start()
    head, rows = text[:first_row], text[first_row:]
    launches = len(set(ID.findall(rows)))
    generator = random.Random(0)

    def varied(number: re.Match[str]) -> str:
        return f"{float(number[0]) * generator.uniform(0.9, 1.1):.{len(number[0].partition('.')[2])}f}"

    with path.open("w", encoding="utf-8") as file:
        written = file.write(head)
        for first_id in count(0, launches):
            renumbered = ID.sub(lambda found, offset=first_id: f'"{int(found[1]) + offset}"', rows)
            written += file.write(MEASURED.sub(varied, renumbered))
            if written >= size:
                break


def measure(reader: str, path: Path, small: Path) -> tuple[float, float]:
    """Seconds, and the megabytes that the process grew by. Reading `small` first keeps imports out of both."""
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    READERS[reader](small)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start = time.perf_counter()
    READERS[reader](path)
    seconds = time.perf_counter() - start
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return seconds, grown / (1e6 if sys.platform == "darwin" else 1e3)


def best_of(repeats: int, path: Path, small: Path) -> dict[str, tuple[float, float]]:
    """Each run has a process of its own, and the readers take turns so that they share any noise."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [(name, pool.submit(measure, name, path, small).result()) for _ in range(repeats) for name in READERS]
    return {reader: min(result for name, result in runs if name == reader) for reader in READERS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        for name, text in exports().items():
            small.write_text(text, encoding="utf-8")
            for megabytes in options.megabytes:
                grow(text, megabytes * 10**6, large)
                (ours, our_memory), (theirs, their_memory) = best_of(options.repeats, large, small).values()
                rows.append([name, megabytes, ours, theirs, ours / theirs, round(our_memory), round(their_memory)])
    headers = ["export", "file MB", "ks.load s", "read_csv s", "ratio", "ks.load MB", "read_csv MB"]
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
