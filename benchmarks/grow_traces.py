"""Large traces for the benchmarks: a recorded PyTorch trace repeated, and an nsys export written from scratch."""

import gzip
import json
import random
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "sample_reports" / "models" / "bert_baseline_trace.json.gz"
IDS = ("correlation", "External id", "Sequence number")
IDS_PER_REPEAT = 10**7
KERNEL_COLUMNS = (
    "start, end, deviceId, contextId, streamId, correlationId, globalPid, demangledName, shortName, mangledName, "
    "registersPerThread, staticSharedMemory, dynamicSharedMemory, gridX, gridY, gridZ, blockX, blockY, blockZ"
)
ROWS_OF_NSYS = {
    "CUPTI_ACTIVITY_KIND_KERNEL": KERNEL_COLUMNS,
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, end, globalTid, correlationId, nameId",
    "NVTX_EVENTS": "start, end, eventType, globalTid, text, textId, domainId",
    "StringIds": "id, value",
}


def grow_pytorch(source: Path, size: int, path: Path) -> None:
    """Repeats the events of `source` until the file has its size, each time later and with other ids."""
    with (gzip.open if source.suffix == ".gz" else open)(source, "rb") as file:
        document = json.load(file)
    events = [event for event in document.pop("traceEvents") if event["ph"] != "M"]
    period = int(max(one["ts"] + one.get("dur", 0) for one in events) - min(one["ts"] for one in events)) + 1000
    # HolisticTraceAnalysis finds the rank in the first lines.
    head = json.dumps({"distributedInfo": {"rank": 0}, **document}, indent=1).removesuffix("\n}")
    with path.open("w", encoding="utf-8") as file:
        written = file.write(f'{head},\n"traceEvents": [\n')
        for repeat in count():
            moved = (json.dumps(_moved(event, repeat * period, repeat * IDS_PER_REPEAT)) for event in events)
            written += file.write(",\n" * bool(repeat) + ",\n".join(moved))
            if written >= size:
                break
        file.write("\n]}\n")


def _moved(event: dict, time: int, ids: int) -> dict:
    args = {key: value + ids if key in IDS else value for key, value in event.get("args", {}).items()}
    return {**event, "ts": round(event["ts"] + time, 3), **({"args": args} if args else {})}


def write_nsys(launches: int, path: Path, range_name: Callable[[int], str]) -> None:
    """Each launch has a range of its own, and every thousand lie in a step."""
    generator, process = random.Random(0), 1 << 48 | 4242 << 24
    strings = [(0, "cudaLaunchKernel_v7000")]
    for kernel in range(1, 201):
        full = f"void at::native::elementwise_kernel_{kernel}<4, at::native::Functor<float, float>>(int, float *)"
        strings += [(kernel, full), (1000 + kernel, f"elementwise_kernel_{kernel}")]
    kernels, calls, ranges = [], [], []
    for launch in range(launches):
        at, name, duration = 10_000 * (launch + 1), generator.randint(1, 200), generator.randint(1000, 9000)
        shape = (32, 0, 0, generator.randint(1, 4096), 1, 1, 128, 1, 1)
        kernels.append((at + 5000, at + 5000 + duration, 0, 1, 7, launch, process, name, 1000 + name, name, *shape))
        calls.append((at + 100, at + 4000, process + 1, launch, 0))
        if launch % 1000 == 0:
            ranges.append((at - 10, at + 9_999_000, 59, process + 1, f"step {launch // 1000}", None, 0))
        ranges.append((at, at + 4100, 59, process + 1, range_name(launch), None, 0))
    with closing(sqlite3.connect(path)) as database, database:
        for (table, columns), rows in zip(ROWS_OF_NSYS.items(), (kernels, calls, ranges, strings), strict=True):
            database.execute(f"CREATE TABLE {table} ({columns})")
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
