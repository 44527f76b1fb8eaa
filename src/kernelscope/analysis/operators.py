"""What the shapes of PyTorch's operators say that launches get done, with no need for counters."""

import json
import re
from functools import lru_cache
from typing import Any

import pandas as pd

from kernelscope.analysis.aggregate import complete_sums
from kernelscope.analysis.kernel.work import arithmetic
from kernelscope.analysis.operator_shapes import CONVOLUTIONS, KNOWN_OPERATORS, Call, Shape, Work, work_of
from kernelscope.catalog.roofline_metrics import SCALARS
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.operator_calls import CONVOLUTION_BACKWARD, gradient_of, is_main
from kernelscope.model.profile import Profile, full_table, once_per_profile

DERIVED_NOTE = "Useful operations are derived from the shapes of products, convolutions and attention, not measured."

_NO_SHAPES = "No known operator with shapes is around the launch."
_NO_SHARE = "Which of the call's kernels does which part of its work is unknown."
_ODD_TYPE = Work(missing="Complex and packed 4-bit operands are not counted.")
_ODD_TYPES = re.compile("complex|float4", re.IGNORECASE)
_TAKES_OUTPUT = re.compile(r"(?:batch|group|instance)_norm|::(?:relu|clamp_min|hardtanh|hardswish|silu|gelu)_?$")
_LAUNCHES_TO_NEXT_OPERATOR = 3
_COUNTER_NOISE = 0.01


@once_per_profile
def operator_work(profile: Profile) -> pd.DataFrame:
    """Indexed by launch, a row for each main kernel of a product, a convolution or attention.

    The columns are `dimensions`, `useful_ops`, `derived_ops_per_s`, the counters' `counted_ops`, `padding_waste`, and
    `missing`, which says why there are no `useful_ops`. Kernels that only help, such as a split-K sum, have no row.
    """
    launches = full_table(profile, schema.LAUNCHES)
    main = launches[is_main(launches) & ~launches["failed"]].set_index("launch")
    callers = full_table(profile, schema.CALLERS)
    known = callers[callers["name"].isin(KNOWN_OPERATORS) & callers["shapes"].notna()]
    calls = known.drop_duplicates("launch", keep="last").set_index("launch").join(main["kernel"], how="inner")
    transposed = callers.loc[callers["name"].str.contains(r"conv\w*_transpose", na=False), "launch"]
    outputs = pd.Series(_convolution_outputs(known, launches), dtype=object).reindex(calls.index)
    calls = calls.assign(transposed=calls.index.isin(transposed), output=outputs)
    facts = calls[["name", "shapes", "types", "arguments", "kernel", "transposed", "output"]].astype(object)
    works = [_work(*row) for row in facts.where(facts.notna(), None).to_numpy().tolist()]
    table = pd.DataFrame(works, calls.index, list(Work._fields), dtype=object).reindex(main.index)
    share = calls["share"].reindex(main.index)
    useful = table["operations"].astype(float) * share
    missing = table["missing"].astype(TEXT).fillna(_NO_SHAPES)
    counted = _counted(profile).reindex(main.index) if len(calls) else useful
    # Counters that fall short have missed the tensor cores, or the algorithm (Winograd, FFT) saves operations.
    counted = counted.where((share == 1) & (counted > 0) & (counted >= useful * (1 - _COUNTER_NOISE)))
    return pd.DataFrame(
        {
            "dimensions": table["dimensions"].astype(TEXT),
            "useful_ops": useful,
            "derived_ops_per_s": _rate(useful, main["duration_ns"]),
            "counted_ops": counted,
            "padding_waste": _waste(useful, counted),
            "missing": missing.mask((missing == "") & share.isna(), _NO_SHARE),
        }
    )


def grouped_work(profile: Profile, keys: pd.Series) -> pd.DataFrame:
    """By group, the columns that a summary gains. `keys` has the groups of the rows of `profile.launches`, by index.

    A group with a main kernel whose work is unknown gets no figures, since a part must not pass for the whole.
    """
    launches, work = profile.launches.loc[keys.index], operator_work(profile)
    has_work = launches["launch"].isin(work.index).to_numpy()
    work, group = work.loc[launches["launch"][has_work]], pd.Index(keys)[has_work]
    useful = complete_sums(work["useful_ops"].groupby(group))
    time = launches["duration_ns"].groupby(pd.Index(keys)).sum(min_count=1).reindex(useful.index)
    table = pd.DataFrame({"useful_ops": useful, "derived_ops_per_s": _rate(useful, time)})
    if work["counted_ops"].notna().any():
        table["padding_waste"] = _waste(useful, complete_sums(work["counted_ops"].groupby(group)))
    return table


def _rate(operations: pd.Series, duration_ns: pd.Series) -> pd.Series:
    return operations * 1e9 / duration_ns.where(duration_ns > 0)


def _waste(useful: pd.Series, counted: pd.Series) -> pd.Series:
    return (1 - useful / counted).clip(lower=0)


def _counted(profile: Profile) -> pd.Series:
    """Beside tensor cores, scalar arithmetic scales the result or takes a softmax, and is no part of the product."""
    counts = arithmetic(profile)
    tensor = counts.drop(columns=list(SCALARS)).sum(axis=1)
    return tensor.where(tensor > 0, counts[list(SCALARS)].sum(axis=1, min_count=1))


@lru_cache(maxsize=4096)
def _work(
    name: str,
    shapes: str,
    types: str | None,
    arguments: str | None,
    kernel: str,
    transposed: bool,
    output: Shape | None,
) -> Work:
    if _ODD_TYPES.search(types or ""):
        return _ODD_TYPE
    work = work_of(Call(name, _shapes(shapes), list(map(str, _json_list(arguments))), kernel, transposed, output))
    if name == CONVOLUTION_BACKWARD and work.dimensions:
        return work._replace(dimensions=f"{work.dimensions}, {gradient_of(kernel) or 'one gradient'}")
    return work


def _convolution_outputs(known: pd.DataFrame, launches: pd.DataFrame) -> dict[int, Shape]:
    """By launch of a convolution, its output's shape as its bias, its norm or its activation received it."""
    calls = known[known["name"].isin(CONVOLUTIONS)].drop_duplicates("launch", keep="last")
    if calls.empty:
        return {}
    described = launches.dropna(subset=["operator", "shapes"])
    inputs = {
        launch: (operator, next(iter(_shapes(shapes)), ()))
        for launch, operator, shapes in described[["launch", "operator", "shapes"]].to_numpy().tolist()
    }
    outputs: dict[int, Shape] = {}
    call = calls[["call", "shapes"]].astype(TEXT).fillna("")
    for _, members in calls["launch"].groupby(call.ne(call.shift()).any(axis=1).cumsum()):
        last = members.iloc[-1]
        # A gap in the launches, as a filter leaves it, ends the search. A batch norm first counts its batches.
        following = (inputs.get(last + step, ("", (0,))) for step in range(1, _LAUNCHES_TO_NEXT_OPERATOR + 1))
        operator, shape = next((found for found in following if found[1]), ("", ()))
        if (bias := inputs.get(last)) and bias[0] == "aten::add_":
            outputs |= dict.fromkeys(members, bias[1])
        elif _TAKES_OUTPUT.search(operator):
            outputs |= dict.fromkeys(members, shape)
    return outputs


def _shapes(text: str) -> list[Shape]:
    """An input that is a list of tensors counts as no tensor."""
    return [
        tuple(shape)
        if isinstance(shape, list) and all(type(size) is int and 0 <= size < 2**48 for size in shape)
        else ()
        for shape in _json_list(text)
    ]


def _json_list(text: str | None) -> list[Any]:
    """Empty for a range's name that was cut short, which then reads as shapes that do not fit."""
    try:
        parsed = json.loads(text or "[]")
    except (ValueError, RecursionError):
        return []
    return parsed if isinstance(parsed, list) else []
