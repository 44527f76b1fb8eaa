"""The host's calls in an nsys export, and the waits that they put between streams."""

import pandas as pd

from kernelscope.readers.nsys.database import ACTIVITY, Database, process_id, thread_id
from kernelscope.readers.traces.calls import call_names, calls_of
from kernelscope.readers.traces.gpu_work import times


def read_calls(database: Database) -> pd.DataFrame:
    rows = database.table(f"{ACTIVITY}RUNTIME", ["start", "end", "globalTid", "correlationId", "nameId"])
    columns = {
        **call_names(database.text(rows["nameId"])),
        **times(rows["start"], rows["end"]),
        "process": process_id(rows["globalTid"]),
        "thread": thread_id(rows["globalTid"]),
        "correlation": rows["correlationId"],
    }
    return pd.DataFrame(columns).sort_values("start_ns", kind="stable", ignore_index=True)


def read_stream_waits(database: Database, calls: pd.DataFrame) -> pd.DataFrame | None:
    """A wait is told by its call, since versions of nsys number the kinds of synchronisation differently."""
    names = calls["name"].cat.categories
    waiting = calls[calls["name"].isin(names[names.str.endswith("StreamWaitEvent")])]
    if waiting.empty:
        return None
    waits = _event_rows(database, "SYNCHRONIZATION")
    found = calls_of(waits, waiting)
    waits = waits[found >= 0].assign(start_ns=waiting["start_ns"].array.take(found[found >= 0]))
    waits = waits.sort_values("start_ns", kind="stable", ignore_index=True)
    awaited = _awaited_streams(waits, _event_rows(database, "CUDA_EVENT"), calls)
    return waits.drop(columns="event").assign(awaited_stream=awaited)


def _event_rows(database: Database, table: str) -> pd.DataFrame:
    names = {"deviceId": "device", "streamId": "stream", "correlationId": "correlation", "eventId": "event"}
    rows = database.table(f"{ACTIVITY}{table}", [*names, "globalPid"]).rename(columns=names)
    return rows.assign(process=process_id(rows.pop("globalPid")))


def _awaited_streams(waits: pd.DataFrame, records: pd.DataFrame, calls: pd.DataFrame) -> pd.Series:
    """The stream in which each wait's event was last recorded."""
    keys = ["start_ns", "process", "event"]
    records = records.assign(start_ns=calls["start_ns"].array.take(calls_of(records, calls), allow_fill=True))
    records = records[[*keys, "stream"]].dropna().astype("int64").sort_values("start_ns")
    asked = waits[keys].fillna(-1).astype("int64")
    return pd.merge_asof(asked, records, on="start_ns", by=keys[1:])["stream"].astype("Int64")
