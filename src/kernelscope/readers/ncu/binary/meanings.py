"""Units, types and descriptions, which a report does not store: from NVIDIA's module, or else from the names."""

from collections.abc import Mapping, Sequence

import pandas as pd

from kernelscope.catalog.name_units import type_from_name, unit_from_name
from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import CATALOG
from kernelscope.readers.ncu.binary import native
from kernelscope.readers.ncu.binary.container import Entry
from kernelscope.readers.ncu.binary.excerpt import excerpt
from kernelscope.readers.ncu.binary.sections import Label
from kernelscope.readers.ncu.binary.walk import Walk

Meaning = tuple[str, str, str]
"""unit, type, description"""

# Asking costs a third of a second, which a folder of a thousand reports should pay once. By chip and tool version.
_answers: dict[tuple[bytes, ...], dict[str, Meaning | None]] = {}


def ask_nvidia(walk: Walk, examples: Sequence[Entry], names: Sequence[str]) -> Mapping[str, Meaning | None]:
    """`examples` are launches that between them hold all of `names`. Raises NativeError if the module fails."""
    if native.module_folder() is None:
        return {}
    recorder = (*(device.name for device in walk.session.devices), *(entry.version for entry in walk.session.versions))
    answered = _answers.setdefault(recorder, {})
    if not all(name in answered for name in names):
        with excerpt(walk.session, walk.strings, examples) as path:
            answers = native.call("describe", path)
        answered.update({name: answers.get(name) for name in names})
    return answered


def catalog_table(
    names: Sequence[str], meanings: Mapping[str, Meaning | None], labels: Mapping[str, Label]
) -> pd.DataFrame:
    rows = []
    for name in names:
        label, section, stated_unit = labels.get(name) or (None, None, None)
        unit, kind, description = meanings.get(name) or (stated_unit or unit_from_name(name), type_from_name(name), "")
        rows.append((name, label, section, unit, kind, description or None))
    return pd.DataFrame(rows, columns=list(CATALOG.columns), dtype=TEXT)
