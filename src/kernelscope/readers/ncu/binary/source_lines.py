"""Fetches one launch's SASS, source lines and metrics by instruction, opcode and time, through NVIDIA's module."""

from dataclasses import replace
from threading import Condition
from typing import NamedTuple

import pandas as pd
from cachetools import LRUCache, cached

from kernelscope.errors import ReportError
from kernelscope.model.source import PLACE_COLUMNS, LaunchSource, SamplingPass, SourceProvider
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.ncu.binary import native
from kernelscope.readers.ncu.binary.container import PREFIX_BYTES, Entry
from kernelscope.readers.ncu.binary.excerpt import excerpt
from kernelscope.readers.ncu.binary.walk import Walk


class Place(NamedTuple):
    """Where an entry lies in the decompressed report."""

    message: str
    offset: int
    size: int


def source_provider(
    file: InputFile, walk: Walk, binaries: list[Place], launches: list[Place], kernels: list[str]
) -> SourceProvider:
    """`kernels` are the mangled names as loaded, to notice a file that has been recorded over since."""
    file = replace(file, meter=None)  # the load is over by the time that this reads

    @cached(LRUCache(32), condition=Condition())  # a page waits for the thread that reads ahead
    def provide(position: int) -> LaunchSource:
        launch = launches[position]
        places = [*(binary for binary in binaries if binary.offset < launch.offset), launch]
        entries = _read(file, places)
        if len(entries) < len(places) or kernels[position].encode() not in entries[-1].data:
            raise ReportError(f"{file.path}: the file has changed since it was loaded; load it again")
        try:
            with excerpt(walk.session, walk.strings, entries) as path:
                found = native.call("source", path)
        except native.NativeError as error:
            raise ReportError(f"{file.path}: cannot read source lines: {error}") from None
        table = pd.DataFrame(found["instructions"], columns=list(PLACE_COLUMNS)).astype(PLACE_COLUMNS)
        addresses = table["address"].tolist()
        counts = {name: [column.get(at) for at in addresses] for name, column in found["metrics"].items()}
        passes = [_sampling_pass(**fields) for fields in found["passes"]]
        return LaunchSource(pd.concat([table, pd.DataFrame(counts)], axis=1), found["files"], found["opcodes"], passes)

    return provide


def _sampling_pass(values: dict[str, dict[int, float]], **stamps: int | None) -> SamplingPass:
    # The first sample may have no stamp: it holds all that was counted before sampling began.
    return SamplingPass(pd.DataFrame(values, dtype=float).drop(index=0, errors="ignore").sort_index(), **stamps)


def _read(file: InputFile, places: list[Place]) -> list[Entry]:
    """The entries that still lie at their places."""
    spans = file.read_spans((place.offset - PREFIX_BYTES, PREFIX_BYTES + place.size) for place in places)
    return [
        Entry(place.message, data[PREFIX_BYTES:])
        for place, data in zip(places, spans, strict=True)
        if int.from_bytes(data[:PREFIX_BYTES], "little") == place.size == len(data) - PREFIX_BYTES
    ]
