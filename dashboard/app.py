"""panel serve dashboard/app.py --address 127.0.0.1 [--args BASELINE [CANDIDATE ...]]"""

import sys
from pathlib import Path

from kernelscope.app.library import ServedPaths
from kernelscope.app.page import page

SAMPLES = Path(__file__).resolve().parents[1] / "sample_reports"
TUNING_PAIR = (SAMPLES / "tuning_baseline.ncu-repz", SAMPLES / "tuning_fast.ncu-repz")

given = tuple(map(Path, sys.argv[1:]))
page(ServedPaths(given) if given else ServedPaths(TUNING_PAIR, (SAMPLES,))).servable(title="kernelscope")
