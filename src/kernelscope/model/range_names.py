"""What PyTorch writes into the names of ranges: counters and shapes, and which ranges are operators or modules."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelscope.model.dtypes import TEXT

OPERATOR, MODULE = "operator", "module"
MODULE_PREFIX = "nn.Module: "
COMPILED_GRAPH = "CompiledFxGraph"
"""The range around the kernels of torch.compile, less a hash that changes with the model."""

_PREFIXES = (MODULE_PREFIX, "aten::", "ProfilerStep#", "## Call ")
# Both Python's engine and Arrow's must understand this one.
_DETAILS = re.compile(r"(?s), (?:(?:stashed )?seq|op_id|sizes|input_op_ids) ?= ?[-\d\[].*")
_NUMBERS = ("sequence", "call")
_FIELDS = {
    "shapes": r", sizes = (?P<shapes>\[[\d\[\], ]*\])",
    "sequence": r", (?:stashed )?seq ?= ?(?P<sequence>\d{1,18})",
    "call": r", op_id ?= ?(?P<call>\d{1,18})",
}
_COUNTED = re.compile(rf"^(?:(ProfilerStep)#\d+|## Call ({COMPILED_GRAPH}) \w+ ##)$")
# record_function's ranges get the same details as operators, but stand for a part of the user's program.
_OPERATOR = re.compile(r"^(?:\w+::\w|\w+Backward\d*$|triton_\w+$|CompiledFunction$)")


class RangeName(NamedTuple):
    plain: str
    """The same for every call of one operator, module or step."""
    kind: str | None


@lru_cache(maxsize=65536)
def parse_range_name(name: str) -> RangeName:
    if name.startswith(MODULE_PREFIX):
        return RangeName(name.removeprefix(MODULE_PREFIX), MODULE)
    bare = _DETAILS.sub("", name)
    is_operator = (bare != name and _OPERATOR.match(bare)) or bare.startswith("aten::")
    return RangeName(_COUNTED.sub(r"\1\2", bare), OPERATOR if is_operator else None)


def plain_names(names: pd.Series) -> pd.Series:
    return _parsed(names)["plain"]


def caller_details(names: pd.Series) -> pd.DataFrame:
    """For the names that are an operator's or a module's: `name`, `kind`, `shapes`, `sequence` and `call`."""
    callers = _parsed(names).dropna(subset="kind").rename(columns={"plain": "name"})
    if callers.empty:
        return callers
    texts = pa.array(names.loc[callers.index].where(callers["kind"] == OPERATOR))
    found = {name: pc.struct_field(pc.extract_regex(texts, field), name) for name, field in _FIELDS.items()}
    numbers = {name: pd.arrays.ArrowExtensionArray(found[name].cast(pa.int64())).astype("Int64") for name in _NUMBERS}
    return callers.assign(shapes=pd.array(found["shapes"], TEXT), **numbers)


def _parsed(names: pd.Series) -> pd.DataFrame:
    """A trace can have a million names that differ only in their details. Those are cut to a stand-in first."""
    names = names.astype(TEXT)
    telling = (names.str.contains(", ", regex=False) | names.str.startswith(_PREFIXES)).to_numpy()
    chosen = names[telling]
    shortened = pd.array(pc.replace_substring_regex(pa.array(chosen), _DETAILS.pattern, ", seq = 0"), TEXT)
    codes, distinct = pd.factorize(chosen.where(chosen.str.startswith(MODULE_PREFIX), shortened))
    parsed = pd.DataFrame(list(map(parse_range_name, distinct.tolist())), columns=RangeName._fields, dtype=TEXT)
    positions = np.full(len(names), -1)
    positions[telling] = codes
    plain, kind = (
        pd.Series(column.array.take(positions, allow_fill=True), names.index) for _, column in parsed.items()
    )
    return pd.DataFrame({"plain": plain.fillna(names) if len(chosen) else names, "kind": kind})
