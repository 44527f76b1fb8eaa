"""Times snapshots: 4,000 NVTX ranges against 40, and the sample pairs against another checkout's code.

Run from the checkout's root: python -m benchmarks.snapshots [OTHER_SRC]

OTHER_SRC is the `src` folder of the code to compare with. Each snapshot is written by a fresh process, which loads its
reports and imports the views before the clock starts. The two sides take turns, and the quickest round of each counts.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.grow_traces import write_nsys

ROOT = Path(__file__).parents[1]
ROUNDS = 2
PAIRS = {
    "tuning pair": [f"sample_reports/tuning_{side}.ncu-repz" for side in ("baseline", "fast")],
    "decoder pair": [f"sample_reports/decoder_{side}.ncu-repz" for side in ("baseline", "fast")],
}
FEW, MANY = 40, 4_000

_WRITE = """
import sys, time, kernelscope as ks
save, runs = ks.save_html, [ks.load(path) for path in sys.argv[2:]]
start = time.perf_counter()
save(sys.argv[1], *runs)
print(time.perf_counter() - start)
"""


def ranged_trace(launches: int, ranges: int, folder: Path) -> Path:
    path = folder / f"{launches}_in_{ranges}.sqlite"
    write_nsys(launches, path, lambda launch: f"op {launch % 1000 % (ranges // -(-launches // 1000))}")
    return path


def written(source: Path, reports: list, file: Path) -> tuple[float, int]:
    """Seconds and bytes."""
    command = [sys.executable, "-c", _WRITE, file, *reports]
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(source)})
    return float(printed), file.stat().st_size


def in_turns(title: str, first: tuple[Path, list], second: tuple[Path, list], file: Path) -> None:
    rounds = [[written(*side, file) for side in (first, second)] for _ in range(ROUNDS)]
    sides = [min(side) for side in zip(*rounds, strict=True)]
    cells = " | ".join(f"{seconds:.1f} s, {size / 1e6:.1f} MB" for seconds, size in sides)
    print(f"| {title} | {cells} | {sides[1][0] / sides[0][0]:.1f} |", flush=True)


def main(other: Path | None) -> None:
    own = ROOT / "src"
    with tempfile.TemporaryDirectory() as name:
        folder, file = Path(name), Path(name) / "snapshot.html"
        print(f"| trace | {FEW} ranges | {MANY:,} ranges | ratio |\n|---|---:|---:|---:|")
        many = ranged_trace(MANY, MANY, folder)
        for title, launches in ((f"{MANY:,} launches", MANY), ("a launch in each range", FEW)):
            in_turns(title, (own, [ranged_trace(launches, FEW, folder)]), (own, [many]), file)
        if other:
            print("\n| snapshot | this code | the other | ratio |\n|---|---:|---:|---:|")
            for title, reports in PAIRS.items():
                in_turns(title, (own, reports), (other, reports), file)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute() if len(sys.argv) > 1 else None)
