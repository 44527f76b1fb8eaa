"""Who asked for each launch: its operator, with that operator's shapes, its module, and its line of the model."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from kernelscope.catalog.kernel_titles import OTHER
from kernelscope.model import schema
from kernelscope.model.call_stacks import sites
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import PUSH_POP, joined_names
from kernelscope.model.operator_calls import call_shares
from kernelscope.model.range_names import MODULE, OPERATOR, caller_details
from kernelscope.model.titles import category_of_words, with_titles

_BACKWARD = re.compile(r"(\w+)Backward\d*$")
_CONVOLUTION = r"aten::_?(?:\w+_)?conv(?:olution|[123]d|_transpose)"


def with_callers(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Fills in what the launches' names, ranges and call stacks say. A launch that has its title keeps its category."""
    untitled = tables["launches"]["title"].isna()
    launches, callers = with_titles(tables["launches"]), tables["callers"]
    ranges = tables["nvtx"][~tables["nvtx"]["launch"].isin(callers["launch"])] if len(callers) else tables["nvtx"]
    callers = schema.CALLERS.stack([callers, _from_ranges(ranges)]).sort_values(["launch", "depth"], ignore_index=True)
    operators, modules = (callers[callers["kind"] == kind] for kind in (OPERATOR, MODULE))
    innermost = operators.drop_duplicates("launch", keep="last").set_index("launch")
    forward = _forward_launches(operators, launches)
    places = {"module": _module_paths(modules), "site": sites(tables["frames"])}
    ids = launches["launch"]
    placed_as = ids.map(forward).fillna(ids).astype("int64")
    launches = launches.assign(
        operator=ids.map(innermost["name"]).astype(TEXT),
        shapes=ids.map(innermost["shapes"]).astype(TEXT),
        forward=ids.map(forward).astype("Int64"),
        # The backward pass runs on a thread of its own, far from the model's code.
        **{name: placed_as.map(values).astype(TEXT) for name, values in places.items()},
    )
    launches["category"] = launches["category"].mask(untitled, _categories(launches, operators))
    callers["share"] = callers["share"].fillna(call_shares(operators, launches))
    return tables | {"launches": launches, "callers": callers}


def _from_ranges(nvtx: pd.DataFrame) -> pd.DataFrame:
    if nvtx.empty:
        return nvtx
    pushed = nvtx["kind"] == PUSH_POP
    details = caller_details(nvtx["range_name"] if pushed.all() else nvtx.loc[pushed, "range_name"])
    return schema.CALLERS.conform(details.join(nvtx[["launch", "depth"]]))


def _module_paths(modules: pd.DataFrame) -> pd.Series:
    """By launch. The rows are in order."""
    launches, starts = np.unique(modules["launch"], return_index=True)
    return pd.Series(joined_names(modules["name"], starts), launches)


def _forward_launches(operators: pd.DataFrame, launches: pd.DataFrame) -> pd.Series:
    """By each launch of a backward operator, the last launch of the forward operator that has its number.

    Operators that record no gradient carry the number of the next one that does, so the names must agree too.
    """
    numbered = operators[["launch", "name", "sequence"]].dropna(subset="sequence")
    numbered = numbered.merge(launches[["launch", "report", "process"]], on="launch")
    numbers = numbered.groupby(["report", "process", "sequence"], sort=False, dropna=False).ngroup()
    codes, names = pd.factorize(numbered["name"])
    backward = [_BACKWARD.search(name) for name in names.tolist()]
    stems = [_letters(found[1] if found else name) for name, found in zip(names.tolist(), backward, strict=True)]
    if not any(backward):
        return pd.Series(dtype="float64")
    earlier: dict[int, list[tuple[str, int]]] = defaultdict(list)
    forward: dict[int, int] = {}
    for launch, code, number in zip(numbered["launch"].tolist(), codes.tolist(), numbers.tolist(), strict=True):
        if not backward[code]:
            earlier[number].append((stems[code], launch))
        elif launch not in forward:
            namesakes = (other for own, other in reversed(earlier[number]) if stems[code] in own and other != launch)
            if (found := next(namesakes, None)) is not None:
                forward[launch] = found
    return pd.Series(forward, dtype="float64")


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _categories(launches: pd.DataFrame, operators: pd.DataFrame) -> pd.Series:
    """The name decides where it can. A product may yet be a convolution, and an unknown kernel is its operator's."""
    category = launches["category"]
    convolutions = operators.loc[operators["name"].str.match(_CONVOLUTION), "launch"]
    category = category.mask((category == "matmul") & launches["launch"].isin(convolutions), "convolution")
    named = {name: category_of_words(name.rpartition("::")[2]) for name in launches["operator"].dropna().unique()}
    return category.mask(category == OTHER, launches["operator"].map(named).astype(TEXT).fillna(OTHER))
