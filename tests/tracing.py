"""Invented traces. Times are given in microseconds."""

from itertools import count

from kernelscope.model.assemble import Report, assemble
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP

US = 1000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
CALL_US = 4


class Trace:
    """Work that is given a `called` time gets an API call of `CALL_US`, and lies in the ranges around that time."""

    def __init__(self, name="trace", *, origin_ns=0, **info):
        self.info, self.origin_ns = {"report": name, "tool": "nsys", **info}, origin_ns
        names = ("launches", "transfers", "host_calls", "host_ranges", "stream_waits", "device_samples")
        self.rows = {name: [] for name in names}
        self._correlations = count(1)

    def _timed(self, table, start, end, **columns):
        times = {"start_ns": self.origin_ns + round(start * US), "duration_ns": round((end - start) * US)}
        self.rows[table].append({**times, "process": 1, **columns})
        return self

    def call(self, name, start, end, kind="synchronisation", **columns):
        return self._timed("host_calls", start, end, **{"name": name, "kind": kind, "thread": 1, **columns})

    def kernel(self, name, start, end, *, called=None, thread=1, **columns):
        correlation = next(self._correlations)
        if called is not None:
            self.call("cudaLaunchKernel", called, called + CALL_US, "launch", correlation=correlation, thread=thread)
        where = {"device": 0, "stream": 7, "correlation": correlation, **columns}
        return self._timed("launches", start, end, kernel=name, **where)

    def copy(self, start, end, *, called=None, returned=None, api="cudaMemcpyAsync", **columns):
        correlation = next(self._correlations)
        if called is not None:
            self.call(api, called, returned or called + CALL_US, "copy", correlation=correlation)
        usual = {"direction": "host_to_device", "bytes": 1e6, "pageable": False, "device": 0, "stream": 7}
        return self._timed("transfers", start, end, **{**usual, "correlation": correlation, **columns})

    def range(self, name, start, end, depth=0):
        return self._timed("host_ranges", start, end, range_name=name, domain=DEFAULT_DOMAIN, depth=depth, thread=1)

    def stream_wait(self, at, stream):
        self.rows["stream_waits"].append({"start_ns": at * US, "process": 1, "device": 0, "stream": stream})
        return self

    def report(self):
        called = {call.get("correlation"): call["start_ns"] for call in self.rows["host_calls"]}
        nvtx = [
            {"launch": launch, "kind": PUSH_POP, **{key: around[key] for key in ("domain", "depth", "range_name")}}
            for launch, row in enumerate(self.rows["launches"])
            for around in self.rows["host_ranges"]
            if row["correlation"] in called
            and 0 <= called[row["correlation"]] - around["start_ns"] < around["duration_ns"]
        ]
        return Report(self.info, nvtx=nvtx, **self.rows)

    def profile(self, *others):
        return assemble([trace.report() for trace in (self, *others)])
