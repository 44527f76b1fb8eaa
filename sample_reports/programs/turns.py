"""Lets programs start and warm up side by side, and still have the GPU alone while they are measured."""

import fcntl
import os
import signal
import sys
import time

_lock = os.open(os.environ.get("TURNS_FILE", os.devnull), os.O_RDONLY | os.O_CREAT)
fcntl.flock(_lock, fcntl.LOCK_SH)


def wait_for_the_gpu():
    """Returns once every program has warmed up and no other is being measured. The turn lasts until the exit."""
    fcntl.flock(_lock, fcntl.LOCK_EX)
    signal.alarm(int(os.environ.get("TURN_SECONDS", "0")))
    print(time.strftime("%X"), "measuring", *sys.argv, flush=True)
