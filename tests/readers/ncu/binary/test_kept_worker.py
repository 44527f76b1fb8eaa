import sys

import pytest

from kernelscope.readers.ncu.binary import kept_worker

EVALUATOR = """
import os, pickle, sys, time
while sys.stdin.buffer.peek(1):
    sys.stdout.buffer.write(pickle.dumps(eval(pickle.load(sys.stdin.buffer))))
    sys.stdout.flush()
"""


def ask(expression, seconds=60, *, keep=True):
    return kept_worker.ask((sys.executable, "-S", "-c", EVALUATOR), expression, seconds, keep=keep)


def test_a_kept_process_answers_again_until_it_has_done_enough():
    assert ask("os.getpid()", keep=False) != ask("os.getpid()", keep=False)
    assert 2 <= len({ask("os.getpid()") for _ in range(30)}) <= 3


@pytest.mark.parametrize(("fault", "said"), [("1 / 0", "ZeroDivisionError"), ("os._exit(3)", "status 3")])
def test_a_crash_fails_only_its_own_task(fault, said):
    with pytest.raises(kept_worker.WorkerEndedError, match=said):
        ask(fault)
    assert ask("6 * 7") == 42


def test_a_process_that_hangs_is_ended():
    with pytest.raises(TimeoutError):
        ask("time.sleep(600)", seconds=0.2)
    assert ask("6 * 7") == 42
