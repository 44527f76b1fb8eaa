"""What the host was doing when it launched each kernel: annotations, operators, modules and Python frames."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from msgspec import Raw, field

from kernelscope.model import problems
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, MAX_DEPTH, PUSH_POP
from kernelscope.model.range_names import MODULE, MODULE_PREFIX, OPERATOR
from kernelscope.readers.pytorch.document import NOT_DECODED
from kernelscope.readers.pytorch.events import arguments, integers
from kernelscope.readers.pytorch.host_side import Calls, spans
from kernelscope.readers.traces.nesting import Enclosure, Integers, places_in_runs

_FRAME = re.compile(r"(.+)\((\d{1,9})\): (.*)")
_BACKWARD_PASS = r"autograd::engine|\w+Backward\d*$|torch::autograd::AccumulateGrad"
_MAX_STACK_DEPTH = 4096
_ABSENT = Raw(b"null")


class _Operator(msgspec.Struct, gc=False):
    sequence: Any = field(default=None, name="Sequence number")
    shapes: Raw = field(default=_ABSENT, name="Input Dims")
    old_shapes: Raw = field(default=_ABSENT, name="Input dims")
    types: Raw = field(default=_ABSENT, name="Input type")
    arguments: Raw = field(default=_ABSENT, name="Concrete Inputs")
    old_stack: Any = field(default=None, name="Call stack")


class _Linked(msgspec.Struct, gc=False):
    external: Any = field(default=None, name="External id")


class Host(NamedTuple):
    """Tables of timed events."""

    annotations: pd.DataFrame
    operators: pd.DataFrame
    python: pd.DataFrame


class _Around(NamedTuple):
    """Pairs of a launch and the position of an event that was open at its call, by launch and outermost first."""

    launch: Integers
    event: Integers

    def where(self, chosen: Any) -> "_Around":
        """Those of the events that are `chosen`."""
        kept = np.asarray(chosen, bool)[self.event]
        return _Around(self.launch[kept], self.event[kept])


def launching(work: pd.DataFrame, found: Integers, calls: Calls, operators: pd.DataFrame) -> pd.DataFrame:
    """Indexed by launch, when and on which thread it was asked for. `found` are the positions of the launches' calls.

    Some versions do not trace the driver's calls, which launch Triton's kernels. These still name their operator.
    """
    columns = ["owner", "start_ns", "end"]
    called = calls.rows[columns].take(found[found >= 0]).set_axis(np.flatnonzero(found >= 0)).assign(whole=False)
    if len(called) == len(work) or operators.empty:
        return called
    orphans = work[found < 0]
    named = pd.DataFrame({"id": _external_ids(orphans), "launch": orphans.index, "ran": orphans["start_ns"].array})
    # Other versions fill in the correlation id instead, which is some other operator's number.
    named = named[(named["id"] != orphans["correlation"].array) & (named["id"] > 0)]
    listed = operators[columns].assign(id=_external_ids(operators)).drop_duplicates("id", keep=False)
    linked = named.merge(listed, on="id").set_index("launch")
    return pd.concat([called, linked.loc[linked["start_ns"] <= linked["ran"], columns].assign(whole=True)]).sort_index()


def _external_ids(events: pd.DataFrame) -> Any:
    return integers([event.external for event in arguments(events, _Linked)])


def caller_tables(host: Host, calls: pd.DataFrame, path: str) -> dict[str, pd.DataFrame]:
    """`nvtx`, `callers` and `frames`, from what `launching` gives."""
    operators, python = (_around(events, calls, _MAX_STACK_DEPTH, path) for events in (host.operators, host.python))
    used, position = np.unique(operators.event, return_inverse=True)
    details = arguments(host.operators.take(used), _Operator)
    frames = _frames(python.launch, host.python["name"].array.take(python.event))
    return {
        "nvtx": _annotations(host, calls, operators, path),
        "callers": _callers(host, python, operators, _details(details).take(position)),
        "frames": frames if len(frames) else _old_frames(_Around(operators.launch, position), details),
    }


def _around(events: pd.DataFrame, calls: pd.DataFrame, limit: int, path: str) -> _Around:
    start, end = calls["start_ns"].to_numpy(np.int64), calls["end"].to_numpy()
    enclosure = Enclosure(spans(events), calls["owner"].to_numpy(), start)
    if enclosure.deepest() > limit:
        raise problems.RANGES_TOO_DEEP.refusal(path, limit=limit)
    call, event = enclosure.pairs()
    ends = events["end"].to_numpy()[event]
    # Old traces hold whole microseconds, so an event that ends as the call starts was over by then.
    still_open = (ends >= end[call]) | ((ends > start[call]) & ~calls["whole"].to_numpy(bool)[call])
    return _Around(calls.index.to_numpy(np.int64)[call[still_open]], event[still_open])


def _annotations(host: Host, calls: pd.DataFrame, operators: _Around, path: str) -> pd.DataFrame:
    """The backward pass has threads of its own, but belongs in the annotations of the thread that waits for it."""
    backward = calls.index.isin(operators.where(host.operators["name"].str.match(_BACKWARD_PASS)).launch)
    threads = host.operators.drop_duplicates("owner").set_index("owner")["process"].fillna(-1)
    busiest = threads.reindex(calls.loc[~backward, "owner"].value_counts().index).dropna().drop_duplicates()
    main = calls["owner"].map(threads.map(pd.Series(busiest.index, busiest.to_numpy()))).fillna(calls["owner"])
    moved = calls.assign(owner=main.astype("int64"))[backward & (main != calls["owner"])]
    awaited, own = (_around(host.annotations, rows, MAX_DEPTH, path) for rows in (moved, calls))
    launch, event = (np.concatenate(parts) for parts in zip(awaited, own, strict=True))
    order = np.argsort(launch, kind="stable")
    names = host.annotations["name"].array.take(event[order])
    rows = pd.DataFrame({"launch": launch[order], "depth": places_in_runs(launch[order]), "range_name": names})
    return rows.assign(domain=DEFAULT_DOMAIN, kind=PUSH_POP)


def _callers(host: Host, python: _Around, operators: _Around, details: pd.DataFrame) -> pd.DataFrame:
    modules = python.where(host.python["name"].str.startswith(MODULE_PREFIX))
    rows = details.assign(
        launch=operators.launch,
        kind=OPERATOR,
        name=host.operators["name"].array.take(operators.event),
        call=pd.array(operators.event, "Int64"),
    )
    if len(modules.launch):
        names = host.python["name"].take(modules.event).str.removeprefix(MODULE_PREFIX).array
        outer = pd.DataFrame({"launch": modules.launch, "kind": MODULE, "name": names})
        rows = pd.concat([outer, rows]).sort_values("launch", kind="stable")
    return rows.assign(depth=places_in_runs(rows["launch"].to_numpy()))


def _details(operators: list[_Operator]) -> pd.DataFrame:
    @cache
    def as_json(text: bytes) -> str | None:
        """Spaced alike, whichever program wrote the file."""
        try:
            return json.dumps(value) if (value := msgspec.json.decode(text)) else None
        except NOT_DECODED:
            return None

    sequence = pd.Series(integers([one.sequence for one in operators]))
    texts = {
        "shapes": [as_json(bytes(one.shapes)) or as_json(bytes(one.old_shapes)) for one in operators],
        "types": [as_json(bytes(one.types)) for one in operators],
        "arguments": [as_json(bytes(one.arguments)) for one in operators],
    }
    columns = {name: pd.array(values, TEXT) for name, values in texts.items()}
    return pd.DataFrame({**columns, "sequence": sequence.where(sequence >= 0)})


def _frames(launches: Integers, names: Any) -> pd.DataFrame:
    """The profiler gives the line at which a function starts. Built-in functions have no file, and are left out."""
    codes, distinct = pd.factorize(names)
    places = [_FRAME.fullmatch(name) for name in distinct.tolist()]
    kept = np.array(list(map(bool, places)), bool)[codes]
    files, lines, functions = ([place[part] if place else "0" for place in places] for part in (1, 2, 3))
    columns = {
        "launch": launches[kept],
        "depth": places_in_runs(launches[kept]),
        "file": pd.array(files, TEXT).take(codes[kept]),
        "line": np.array(list(map(int, lines)), np.int64)[codes[kept]],
        "function": pd.array(functions, TEXT).take(codes[kept]),
    }
    return pd.DataFrame(columns, copy=False)


def _old_frames(operators: _Around, details: list[_Operator]) -> pd.DataFrame:
    """Before PyTorch 1.11 each operator carried its stack, from the innermost frame outwards."""
    stacked = operators.where([isinstance(one.old_stack, str) and bool(one.old_stack) for one in details])
    innermost = dict(zip(stacked.launch.tolist(), stacked.event.tolist(), strict=True))
    stacks = [details[event].old_stack.split(";")[::-1] for event in innermost.values()]
    launches = np.repeat(np.array(list(innermost), np.int64), list(map(len, stacks)))
    return _frames(launches, np.array([frame for stack in stacks for frame in stack], object))
