"""The API calls in which a thread of the host stood waiting for the GPU."""

import re

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, once_per_device
from kernelscope.model import schema

# Freeing memory waits for the whole device, unless it is ordered in a stream.
_SYNCHRONISES = re.compile(r"Synchronize|^(?:cuda|hip|cuMem|hipHost)Free(?!Async)")
_WITH_THE_HOST = ["host_to_device", "device_to_host"]


@once_per_device
def blocking_calls(work: DeviceWork) -> pd.DataFrame:
    """The rows of `work.host_calls` that block, under their positions, and whether each `copies` to or from the host.

    A copy blocks unless it is asynchronous and its memory is pinned.
    """
    calls, transfers = work.host_calls, work.tables[schema.TRANSFERS.name]
    names = calls["name"].dropna().unique()
    synchronises = calls["name"].isin([name for name in names if _SYNCHRONISES.search(name)]).to_numpy()
    asynchronous = calls["name"].isin([name for name in names if "Async" in name]).to_numpy()

    traced = (work["transfer"] != ABSENT) & (work.call != ABSENT)
    moved, call = transfers.iloc[work["transfer"][traced]], work.call[traced]
    outlasts_the_copy = work.of_call("end")[traced] >= work["end"][traced]
    pageable = np.where(moved["pageable"].isna(), outlasts_the_copy, moved["pageable"].to_numpy(bool, na_value=False))
    copies = np.zeros(len(calls), bool)
    copies[call[moved["direction"].isin(_WITH_THE_HOST).to_numpy() & (pageable | ~asynchronous[call])]] = True
    return calls.assign(copies=copies)[synchronises | copies]
