"""Times ks.load against NVIDIA's two ways of reading a report, on one report grown to several sizes.

Usage: python -m benchmarks.report_load [LAUNCHES...]      Needs ncu on PATH, and ncu-report.

Each contender runs in a fresh process, with the file in the page cache. Imports are not timed. Peak memory is the
resident size of the whole process, imports included, plus that of its largest child.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "sample_reports" / "tuning_baseline.ncu-repz"
OUR_RUNS = 3


def kernelscope_load() -> Callable[[Path], int]:
    from kernelscope import load

    def run(report: Path) -> int:
        profile = load(report)
        tables = ("reports", "launches", "metrics", "catalog", "nvtx", "findings", "transfers", "warnings")
        return {name: len(getattr(profile, name)) for name in tables}["metrics"]

    return run


def ncu_report_loop() -> Callable[[Path], int]:
    import ncu_report
    import pandas as pd

    def run(report: Path) -> int:
        rows = []
        actions = (action for stream in ncu_report.load_report(str(report)) for action in stream)
        for launch, action in enumerate(actions):
            for name in action.metric_names():
                metric = action.metric_by_name(name)
                rows.append((launch, name, metric.value(), metric.unit()))
        return len(pd.DataFrame(rows, columns=["launch", "metric", "value", "unit"]))

    return run


def ncu_csv() -> Callable[[Path], int]:
    import pandas as pd

    def run(report: Path) -> int:
        export = report.with_suffix(".csv")
        with export.open("wb") as output:
            subprocess.run(["ncu", "--import", str(report), "--csv", "--page", "raw"], stdout=output, check=True)
        return pd.read_csv(export, skiprows=[1], thousands=",", low_memory=False).size

    return run


CONTENDERS = {"ks.load": kernelscope_load, "ncu_report loop": ncu_report_loop, "ncu CSV + read_csv": ncu_csv}


def own_peak_bytes() -> int:
    # ru_maxrss would include what the parent held when it started this process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def measure_here(contender: str, report: Path) -> None:
    run = CONTENDERS[contender]()
    start = time.perf_counter()
    values = run(report)
    seconds = time.perf_counter() - start
    peak = own_peak_bytes() + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(json.dumps({"seconds": seconds, "peak": peak, "values": values}))


def measure(contender: str, report: Path, runs: int) -> dict[str, float]:
    """The run with the median time."""
    command = [sys.executable, __file__, "--measure", contender, str(report)]
    results = [json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) for _ in range(runs)]
    return sorted(results, key=lambda result: result["seconds"])[runs // 2]


def main(sizes: list[int]) -> None:
    from benchmarks.grow import grow

    print("| launches | file | reader | values | time | peak memory | time ÷ ours | memory ÷ ours |")
    print("|---:|---:|---|---:|---:|---:|---:|---:|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            report = grow(SAMPLE, size, Path(folder, "grown.ncu-rep"))
            ours = measure("ks.load", report, OUR_RUNS)
            for name in CONTENDERS:
                found = ours if name == "ks.load" else measure(name, report, 1)
                print(
                    f"| {size:,} | {report.stat().st_size / 1e6:,.0f} MB | {name} | {found['values']:,} "
                    f"| {found['seconds']:.2f} s | {found['peak'] / 1e6:,.0f} MB "
                    f"| {found['seconds'] / ours['seconds']:.1f} | {found['peak'] / ours['peak']:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure_here(sys.argv[2], Path(sys.argv[3]))
    else:
        main([int(size) for size in sys.argv[1:]] or [200, 2000])
