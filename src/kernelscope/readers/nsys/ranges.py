"""The NVTX ranges of an nsys export, and which of them were open when each kernel was launched."""

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, MAX_DEPTH, PUSH_POP, START_END
from kernelscope.readers.nsys.database import THREAD_BITS, Database, process_id, thread_id
from kernelscope.readers.traces.nesting import Enclosure, Integers, Spans, depths, outermost_first, places_in_runs

# 70 and 71 are ranges that were imported from an NVTXT file.
_PUSHED, _STARTED = [59, 70], [60, 71]
_DOMAIN_CREATED = 75
_EVERY_PROCESS = -1


def read_ranges(database: Database, trace_end: int) -> pd.DataFrame:
    """The rows of `host_ranges`, outermost first, with their `kind` and `end`.

    A push/pop range belongs to its thread. A start/end range belongs to its process, as does a range that names no
    thread, and one that names no process belongs to them all.
    """
    columns = ["start", "end", "eventType", "globalTid", "textId", "domainId"]
    events = database.table("NVTX_EVENTS", columns, ["text"])
    events["text"] = events["text"].fillna(database.text(events["textId"])).fillna("")
    events["process"] = process_id(events["globalTid"]).replace(0, pd.NA)
    created = events[events["eventType"].isin([_DOMAIN_CREATED])]
    events = events[events["eventType"].isin([*_PUSHED, *_STARTED]) & events["start"].notna()]
    start = events["start"].to_numpy(np.int64)
    # Without an end, it was still open when the trace ended.
    last = max(trace_end, start.max(initial=0), events["end"].to_numpy(np.int64, na_value=0).max(initial=0))
    end = np.maximum(start, events["end"].to_numpy(np.int64, na_value=last))
    order = outermost_first(start, end)
    events, start, end = events.take(order).reset_index(drop=True), start[order], end[order]
    pushed, thread = events["eventType"].isin(_PUSHED).to_numpy(bool), thread_id(events["globalTid"])
    ranges = pd.DataFrame(
        {
            "range_name": events["text"],
            "domain": _domains(events, created),
            "kind": pd.Categorical.from_codes(pushed.astype(np.int8), pd.Index([START_END, PUSH_POP], dtype=TEXT)),
            "start_ns": start,
            "end": end,
            "duration_ns": end - start,
            "process": events["process"],
            "thread": thread.where(pushed & (thread.fillna(0) != 0) & events["process"].notna()),
        }
    )
    return ranges.assign(depth=depths(_spans(ranges)))


def _domains(events: pd.DataFrame, created: pd.DataFrame) -> pd.Categorical:
    """Each process numbers its own domains."""
    keys = ["process", "domainId"]
    names = {(process, number): text for process, number, text in created[[*keys, "text"]].fillna(0).to_numpy()}
    pairs = events[keys].fillna(0)
    codes, distinct = (
        pairs.groupby(keys, sort=False).ngroup().to_numpy(),
        map(tuple, pairs.drop_duplicates().to_numpy()),
    )
    texts = [names.get(key, f"domain {key[1]}") if key[1] else DEFAULT_DOMAIN for key in distinct]
    return pd.Categorical(pd.array(texts, TEXT)).take(codes)


def _owners(rows: pd.DataFrame) -> Integers:
    process = rows["process"].to_numpy(np.int64, na_value=_EVERY_PROCESS)
    return (process << THREAD_BITS) + rows["thread"].to_numpy(np.int64, na_value=0)


def _spans(ranges: pd.DataFrame) -> Spans:
    return Spans(_owners(ranges), ranges["start_ns"].to_numpy(), ranges["end"].to_numpy())


def ranges_around(calls: pd.DataFrame, ranges: pd.DataFrame, path: str) -> pd.DataFrame:
    """The `nvtx` table, from the calls that launched kernels, indexed by launch.

    The kernel itself may run long after its ranges have ended.
    """
    spans, pushed = _spans(ranges), (ranges["kind"] == PUSH_POP).to_numpy()
    domain, thread = ranges["domain"].cat.codes.to_numpy(np.int64), _owners(calls)
    # Each call counts for its thread, for its process and for all processes.
    levels = [thread, thread >> THREAD_BITS << THREAD_BITS, np.full(len(calls), _EVERY_PROCESS << THREAD_BITS)]
    owners = np.column_stack([levels[0], *(level for level in levels[1:] if np.isin(spans.owner, level).any())])
    owners[:, 1:][owners[:, 1:] == owners[:, :1]] = np.iinfo(np.int64).min
    around = Enclosure(spans, owners.ravel(), np.repeat(calls["start_ns"].to_numpy(np.int64), owners.shape[1]))
    # Checked first, since the rows would grow with the square of the depth.
    if around.deepest(pushed) > MAX_DEPTH and any(
        around.deepest(pushed & (domain == code)) > MAX_DEPTH for code in np.unique(domain)
    ):
        raise problems.RANGES_TOO_DEEP.refusal(path, limit=MAX_DEPTH)
    moment, span = around.pairs()
    launch = calls.index.to_numpy()[moment // owners.shape[1]]
    order = np.lexsort((span, ~pushed[span], launch))
    launch, span = launch[order], span[order]
    # Each domain has a stack of its own.
    stack = launch * len(ranges["domain"].cat.categories) + domain[span]
    by_stack, depth = np.argsort(stack, kind="stable"), np.zeros(len(span), np.int64)
    depth[by_stack] = places_in_runs(stack[by_stack])
    columns = {name: ranges[name].astype(TEXT).array.take(span) for name in ("domain", "kind", "range_name")}
    return pd.DataFrame({"launch": launch, "depth": depth * pushed[span], **columns}, copy=False)
