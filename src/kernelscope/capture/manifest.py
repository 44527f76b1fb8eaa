"""Users' own metric sets, from the [sets.NAME] tables of TOML files."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from kernelscope.capture.filters import REGEX
from kernelscope.capture.metric_lookup import without_nvprof_names
from kernelscope.catalog.metric_sets import BUILT_IN_SETS, DEFAULT_SET, TIMING, MetricSet
from kernelscope.catalog.needs import Needs
from kernelscope.errors import ReportError
from kernelscope.model.selection import as_patterns
from kernelscope.readers.files.toml_files import as_table, check_names, read_toml

_LISTS = ("extends", "sections", "metrics")


def metric_sets(manifests: Iterable[Path]) -> dict[str, MetricSet]:
    """The built-in sets, then those of each file. A set may extend any that comes before it."""
    sets = dict(BUILT_IN_SETS)
    for path in {path.resolve(): path for path in manifests}.values():
        for name, table in as_table(read_toml(path).get("sets", {}), f"{path}: sets").items():
            if name in sets:
                raise ReportError(f"{path}: a set named {name!r} exists already: rename this one, and extend that")
            sets[name] = _read_set(as_table(table, f"{path}: sets.{name}"), sets, f"{path}: sets.{name}:")
    return sets


def _read_set(table: dict[str, Any], earlier: Mapping[str, MetricSet], where: str) -> MetricSet:
    check_names(table, ("description", *_LISTS), f"{where} the key")
    extends, sections, metrics = (_texts(table.get(key, []), f"{where} {key}") for key in _LISTS)
    if not (extends or sections or metrics):
        raise ReportError(f"{where} it collects nothing: give it {', '.join(_LISTS[:-1])} or {_LISTS[-1]}")
    check_names(extends, earlier, f"{where} the earlier set")
    own = MetricSet(str(table.get("description", "")), TIMING | _needs(sections, metrics))
    return reduce(operator.or_, (earlier[name] for name in extends), own)


def _texts(value: object, where: str) -> list[str]:
    values = [value] if isinstance(value, str) else value
    if not (isinstance(values, list) and all(isinstance(item, str) and item for item in values)):
        raise ReportError(f"{where} must be a list of names")
    return values


def chosen_set(
    sets: Mapping[str, MetricSet], names: Sequence[str], sections: Sequence[str] = (), metrics: Sequence[str] = ()
) -> MetricSet:
    """The union of what the user asked for."""
    check_names(names, sets, "the metric set")
    extra = MetricSet("", TIMING | _needs(sections, metrics))
    return reduce(operator.or_, (sets[name] for name in names), extra)


def set_names(names: Sequence[str], *further: Sequence[str]) -> list[str]:
    """The sets that repeated or comma-separated options name; the default one if nothing at all was asked for."""
    return _split(names) or ([] if any(further) else [DEFAULT_SET])


def _needs(sections: Sequence[str], metrics: Sequence[str]) -> Needs:
    patterns = as_patterns([name for name in metrics if name.startswith(REGEX)])
    names = _split([name for name in metrics if name not in patterns])
    return Needs(tuple(_split(sections)), tuple(without_nvprof_names([*names, *patterns])))


def _split(values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(word for value in values for word in re.split(r"[,\s]+", value) if word))
