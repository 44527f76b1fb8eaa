"""The host's own records in a trace: its API calls, its annotations, and the waits that it put between streams."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.readers.pytorch.events import arguments, integers
from kernelscope.readers.traces.calls import call_names
from kernelscope.readers.traces.nesting import Integers, Spans, depths

_ON_THE_HOST = ["start_ns", "duration_ns", "process", "thread"]
_OPERATOR = r"\w+::\w|\w+Backward\w*$|detach_?$|triton_\w+$|CompiledFunction$"


class _Call(msgspec.Struct, gc=False):
    correlation: Any = None


class _Wait(msgspec.Struct):
    device: Any = None
    stream: Any = None
    correlation: Any = None
    wait_on_stream: Any = None


class Calls:
    """Finds the call that asked for a piece of GPU work, of which a trace gives only the correlation id."""

    def __init__(self, events: pd.DataFrame) -> None:
        self.rows = events.assign(correlation=integers([call.correlation for call in arguments(events, _Call)]))
        known = self.rows.loc[self.rows["start_ns"].notna(), ["process", "correlation"]].dropna(subset="correlation")
        # In a file that joins several processes' traces, an id that two of them use tells nothing.
        distinct = known.drop_duplicates().drop_duplicates("correlation", keep=False)
        self._ids = pd.Index(distinct["correlation"].to_numpy(np.int64))
        self._positions = np.append(distinct.index, -1)

    def of(self, correlations: Any) -> Integers:
        """Positions in `rows`, or -1."""
        return self._positions[self._ids.get_indexer(correlations.to_numpy(np.int64, na_value=-(2**63)))]

    def column(self, name: str, positions: Integers) -> Any:
        return self.rows[name].array.take(positions, allow_fill=True)

    def processes(self, positions: Integers) -> Any:
        """Work without a call belongs to the trace's process, if it has only one."""
        found, present = self.column("process", positions), self.rows["process"].dropna().unique()
        return found.fillna(present[0]) if len(present) == 1 else found

    def table(self) -> pd.DataFrame:
        return self.rows[[*_ON_THE_HOST, "correlation"]].assign(**call_names(self.rows["name"]))


def operators_and_annotations(operators: pd.DataFrame, annotations: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Before PyTorch 1.13 the ranges of `record_function` were listed as operators, and only their names differ."""
    names = operators["name"]
    if len(annotations) or not names.str.match(r"ProfilerStep#|Optimizer\.|enumerate\(DataLoader\)").any():
        return operators, annotations
    is_operator = names.str.match(_OPERATOR)
    return operators[is_operator].reset_index(drop=True), operators[~is_operator].reset_index(drop=True)


def timed(events: pd.DataFrame) -> pd.DataFrame:
    known = events["duration_ns"].notna()
    return events if known.all() else events[known].reset_index(drop=True)


def spans(events: pd.DataFrame) -> Spans:
    return Spans(events["owner"].to_numpy(), events["start_ns"].to_numpy(np.int64), events["end"].to_numpy())


def host_ranges(annotations: pd.DataFrame) -> pd.DataFrame:
    rows = annotations[_ON_THE_HOST]
    return rows.assign(range_name=annotations["name"], domain=DEFAULT_DOMAIN, depth=depths(spans(annotations)))


def stream_waits(synchronisations: pd.DataFrame, calls: Calls) -> pd.DataFrame:
    events = synchronisations[synchronisations["name"] == "Stream Wait Event"].reset_index(drop=True)
    waits = arguments(events, _Wait)
    rows = pd.DataFrame({name: integers([getattr(wait, name) for wait in waits]) for name in _Wait.__struct_fields__})
    found, awaited = calls.of(rows["correlation"]), rows.pop("wait_on_stream")
    return rows.assign(
        start_ns=pd.Series(calls.column("start_ns", found)).fillna(events["start_ns"]),
        process=calls.processes(found),
        awaited_stream=awaited.mask(awaited.isin([-1])),
    )
