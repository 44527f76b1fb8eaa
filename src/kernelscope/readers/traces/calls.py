"""The host's calls of CUDA's or ROCm's API: what each is for, and which of them asked for a piece of GPU work."""

import re

import numpy as np
import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.readers.traces.nesting import Integers

_VERSION = re.compile(r"(?:_v\d+|_pt[sd][sz])+$")
_KINDS = {
    "launch": r"(?:Ext|Hcc|Drv)?(?:Module|Graph)?Launch(?!HostFunc)",
    "copy": r"(?:Drv)?Mem(?:cpy|set|Prefetch)",
    "synchronisation": r"\w*Synchronize",
    "allocation": r"(?:Ext|Mem|Host|MemHost)?(?:Malloc|Alloc|Free|Register|Unregister)|Mem(?:Create|Map|Unmap|Release)",
}
_PATTERNS = {kind: re.compile(rf"(?:cuda|cu|hip)(?:{pattern})") for kind, pattern in _KINDS.items()}
_KEY = ["process", "correlation"]


def call_names(names: pd.Series) -> dict[str, pd.Categorical]:
    """The columns `name` and `kind` of `host_calls`. Names lose the version that CUPTI adds: `cudaFree_v3020`."""
    codes, distinct = pd.factorize(names)
    plain = [_VERSION.sub("", name) for name in distinct.tolist()]
    columns = {"name": [*plain, "(unnamed)"], "kind": [*map(_kind, plain), "other"]}
    return {
        column: pd.Categorical(pd.array(values, TEXT)).take(codes % len(values)).remove_unused_categories()
        for column, values in columns.items()
    }


def _kind(name: str) -> str:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(name)), "other")


def calls_of(work: pd.DataFrame, calls: pd.DataFrame) -> Integers:
    """For each row of `work`, the position of the first timed call with its process and correlation id, or -1."""
    known = calls[_KEY].assign(call=np.arange(len(calls)))[calls["start_ns"].notna()].dropna().drop_duplicates(_KEY)
    return work[_KEY].merge(known, "left", on=_KEY)["call"].fillna(-1).to_numpy(np.int64)
