"""`kernelscope.load`: finds each file's reader by content, joins the results and applies the filters."""

import os
from collections.abc import Iterable
from pathlib import Path

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report, assemble
from kernelscope.model.profile import Profile
from kernelscope.model.selection import NameFilter, RegionFilter, as_patterns, check_name_base
from kernelscope.readers.inputs import Input
from kernelscope.readers.ncu_rep.container import MAGIC
from kernelscope.readers.ncu_rep.reader import ENGINES, read_ncu_rep

PathLike = str | os.PathLike[str]


def load(
    path_or_paths: PathLike | Iterable[PathLike],
    *,
    include: NameFilter = None,
    exclude: NameFilter = None,
    nvtx: RegionFilter = None,
    name_base: str = "demangled",
    engine: str = "kernelscope",
) -> Profile:
    """Reads one or more profiles into one Profile. The filters are those of `Profile.select`."""
    check_name_base(name_base)
    include, exclude = as_patterns(include), as_patterns(exclude)
    if engine not in ENGINES:
        raise ReportError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    paths = [
        Path(path) for path in ([path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths)
    ]
    profile = assemble([_read(Input.from_path(path, path.name), engine) for path in paths])
    selected = profile.select(include=include, exclude=exclude, nvtx=nvtx, name_base=name_base)
    if selected.launches.empty:
        raise ReportError(f"no launch in {paths[0]} passes the filters")
    return selected


def _read(source: Input, engine: str) -> Report:
    with source.open() as stream:
        head = stream.read(len(MAGIC))
    if head == MAGIC:
        return read_ncu_rep(source, engine=engine)
    raise ReportError(f"{source.path}: not a profile that kernelscope reads")
