"""Remembers recent results, for all visitors at once."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")


class ResultCache:
    """Keeps the last `size` results. Threads that want the same one wait for the first to compute it."""

    def __init__(self, size: int) -> None:
        # `cachedmethod` would tie a cache to its owner in a cycle, and keep a dropped run in memory until a collection.
        remember = cached(LRUCache(size), key=lambda key, _: key, condition=Condition())
        self._get = remember(lambda _, compute: compute())

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get(key, compute)
