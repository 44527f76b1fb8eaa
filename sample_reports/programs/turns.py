"""Lets capture.sh start and warm up programs side by side, and still measure each with the GPU to itself."""

import os
import signal
import time
from pathlib import Path


def wait_for_the_gpu():
    if turn := os.environ.get("TURN"):
        Path(f"{turn}.ready").touch()
        while not Path(f"{turn}.go").exists():
            time.sleep(0.1)
        signal.alarm(int(os.environ.get("TURN_SECONDS", "0")))
