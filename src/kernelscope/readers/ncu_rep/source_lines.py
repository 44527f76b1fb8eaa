"""Fetches one launch's SASS, source lines and per-instruction metrics, through NVIDIA's module."""

from functools import lru_cache

import pandas as pd
from google.protobuf.message import DecodeError

from kernelscope.errors import ReportError
from kernelscope.model.source import LaunchSource, SourceProvider
from kernelscope.readers.inputs import Input
from kernelscope.readers.ncu_rep import native
from kernelscope.readers.ncu_rep.container import SOURCE, DamageError, Entry
from kernelscope.readers.ncu_rep.excerpt import excerpt
from kernelscope.readers.ncu_rep.walk import Walk


def source_provider(source: Input, kernels: list[str]) -> SourceProvider:
    """`kernels` are the mangled names as loaded, to notice a file that has been recorded over since."""

    @lru_cache(maxsize=32)
    def provide(position: int) -> LaunchSource:
        try:
            walk, entries = _find(source, position, kernels[position])
            with excerpt(walk.session, walk.strings, entries) as path:
                found = native.call("source", path)
        except (DamageError, DecodeError):
            raise ReportError(f"{source.path}: the file has changed since it was loaded; load it again") from None
        except native.NativeError as error:
            raise ReportError(f"{source.path}: cannot read source lines: {error}") from None
        table = pd.DataFrame(found["instructions"], columns=["address", "sass", "file", "line"])
        table = table.astype({"address": "uint64", "sass": "str", "file": "str", "line": "Int64"})
        addresses = table["address"].tolist()
        counts = {name: [column.get(at) for at in addresses] for name, column in found["metrics"].items()}
        return LaunchSource(pd.concat([table, pd.DataFrame(counts)], axis=1), found["files"])

    return provide


def _find(source: Input, position: int, mangled: str) -> tuple[Walk, list[Entry]]:
    """The launch at `position`, after the binaries stored before it."""
    walk, binaries, seen = Walk(), [], 0
    with source.open() as stream:
        for entry in walk.entries(stream):
            if entry.message == SOURCE:
                binaries.append(entry)
            elif seen < position:
                seen += 1
            elif mangled.encode() in entry.data:
                return walk, [*binaries, entry]
            else:
                break
    raise DamageError
