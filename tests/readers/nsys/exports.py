"""A made-up export with the tables and columns that `nsys stats` needs, so that nsys can be the oracle for it."""

import sqlite3
from contextlib import closing

PROCESS = 1 << 48 | 41 << 24
MAIN, OTHER = PROCESS + 1, PROCESS + 2
PUSH_POP, START_END, IMPORTED_PUSH_POP, IMPORTED_START_END, DOMAIN = 59, 60, 70, 71, 75

_WORK = {"deviceId": 0, "contextId": 1, "streamId": 7, "globalPid": PROCESS}
_SHAPE = {"gridX": 8, "gridY": 2, "gridZ": 1, "blockX": 64, "blockY": 1, "blockZ": 1}


class Export:
    """Each piece of work has a call of 5 ns at `called`, which is also its correlation id."""

    def __init__(self):
        self._strings, self._tables = {}, {}

    def add(self, table, **cells):
        self._tables.setdefault(table, []).append(cells)
        return self

    def string(self, text):
        return self._strings.setdefault(text, len(self._strings) + 1)

    def call(self, name, called, duration=5, thread=MAIN):
        cells = {"globalTid": thread, "correlationId": called, "nameId": self.string(name)}
        return self.add("CUPTI_ACTIVITY_KIND_RUNTIME", start=called, end=called + duration, **cells)

    def work(self, kind, api, called, start, duration, thread=MAIN, **cells):
        self.call(api, called, thread=thread)
        cells = {**_WORK, "correlationId": called, **cells}
        return self.add(f"CUPTI_ACTIVITY_KIND_{kind}", start=start, end=start + duration, **cells)

    def kernel(self, name, *times, **cells):
        names = {"demangledName": self.string(f"{name}(float *)"), "shortName": self.string(name)}
        return self.work("KERNEL", "cudaLaunchKernel_v7000", *times, **names, **_SHAPE, **cells)

    def copy(self, *times, source=0):
        return self.work("MEMCPY", "cudaMemcpy_v3020", *times, bytes=4_000_000, copyKind=1, srcKind=source, dstKind=2)

    def range(self, name, start, end, kind=PUSH_POP, thread=MAIN, domain=0, registered=False):
        text = {"text": None, "textId": self.string(name)} if registered else {"text": name, "textId": None}
        cells = {"eventType": kind, "globalTid": thread, "endGlobalTid": None, "domainId": domain, "rangeId": None}
        return self.add("NVTX_EVENTS", start=start, end=end, **cells, **text)

    def write(self, path):
        strings = [{"id": number, "value": text} for text, number in self._strings.items()]
        with closing(sqlite3.connect(path)) as database, database:
            for table, rows in {"StringIds": strings, **self._tables}.items():
                columns = list(dict.fromkeys(column for row in rows for column in row))
                database.execute(f"CREATE TABLE {table} ({', '.join(f'[{column}]' for column in columns)})")
                marks = ", ".join("?" * len(columns))
                database.executemany(
                    f"INSERT INTO {table} VALUES ({marks})", [list(map(row.get, columns)) for row in rows]
                )
        return path


def two_steps(slower=0):
    """Four kernels of 7,000 ns in all, and two copies of 900 ns each."""
    export = Export().range("lib", 0, None, DOMAIN, domain=1)
    for at in (1000, 11_000):
        export.range("step", at, at + 900).range("mlp", at + 100, at + 300, domain=1, registered=True)
        export.copy(at + 10, at + 1000, 900).kernel("gemm", at + 200, at + 2000, 3000 + slower)
        export.kernel("relu", at + 400, at + 6000, 500).call("cudaDeviceSynchronize_v3020", at + 950, 6000)
    return export
