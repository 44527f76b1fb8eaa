"""The cache that all visitors share."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelscope.views.cache import ResultCache


def test_threads_that_want_one_result_compute_it_once():
    cache, calls = ResultCache(2), []

    def compute():
        calls.append(1)
        time.sleep(0.05)
        return "result"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: cache.get("key", compute), range(4))) == ["result"] * 4
    assert len(calls) == 1


def test_a_failure_is_not_remembered_and_the_least_recent_result_goes():
    cache = ResultCache(2)
    with pytest.raises(ZeroDivisionError):
        cache.get("a", lambda: 1 / 0)
    keys = ["a", "b", "a", "c", "a", "b"]
    assert [cache.get(key, lambda turn=turn: turn) for turn, key in enumerate(keys)] == [0, 1, 0, 3, 0, 5]
