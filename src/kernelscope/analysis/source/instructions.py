"""A launch's instruction mix: how often each opcode stands in its code, and was executed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.missing import with_missing
from kernelscope.analysis.source.listing import listing, source_of
from kernelscope.analysis.source.loops import hot_loop
from kernelscope.analysis.source.opcodes import kind_of
from kernelscope.catalog.needs import Needs
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile, source_providers, take_launches

COUNTS = {"executed": "Executed", "in_loop": "In hot loop", "in_code": "In code"}
"""With their titles, the most telling first."""

_EXECUTED_NEEDS = Needs(sections=("SourceCounters", "InstructionStats"))
_BY_OPCODE = "sass__inst_executed_per_opcode"
_BY_OPCODE_AND_MODIFIERS = f"{_BY_OPCODE}_with_modifier_all"


class Mix(NamedTuple):
    counts: pd.DataFrame
    """By opcode, those of `COUNTS` that are known. An opcode that it does not list has 0 of each."""
    missing: list[Diagnostic]
    has_modifiers: bool = True


def instructions(profile: Profile, launch: int) -> pd.DataFrame:
    """One row per `opcode` of a launch, with its modifiers, the most executed first.

    `in_code` is how often it stands in the SASS, `in_loop` how often in the hot loop, `executed` how often warps ran
    it, and `share` its part of those. `kind` is its kind of work. A count that the report cannot give is NaN, and
    `attrs["missing"]` says how to collect it.
    """
    require_profile(profile)
    mix = launch_mix(profile, launch)
    table = with_kinds(mix.counts.reindex(columns=list(COUNTS)[::-1]))
    table.insert(0, "launch", launch)
    table["share"] = table["executed"] / (table["executed"].sum() or np.nan)
    table = table.sort_values(list(COUNTS), ascending=False, kind="stable", ignore_index=True)
    return with_missing(table, mix.missing)


def launch_mix(profile: Profile, launch: int) -> Mix:
    source = source_of(profile, launch)
    if launch not in source_providers(profile):
        alone = take_launches(profile, [launch])
        return Mix(pd.DataFrame(), [missing.not_a_report(missing.NO_CODE, "instructions", alone, _EXECUTED_NEEDS)])
    code, lacking = listing(source), []
    counts: dict[str, pd.Series] = {}
    if has_sass := bool(len(code) and code["sass"].notna().all()):
        counts["in_code"] = code["opcode"].value_counts()
        counts["in_loop"] = code["opcode"].iloc[hot_loop(code)].value_counts()
    else:
        lacking.append(missing.NO_SASS.of("instructions"))
    has_modifiers = has_sass or _BY_OPCODE_AND_MODIFIERS in source.opcodes or _BY_OPCODE not in source.opcodes
    totals = source.opcodes.get(_BY_OPCODE_AND_MODIFIERS if has_modifiers else _BY_OPCODE)
    if has_sass and code["executed"].notna().any():
        counts["executed"] = code.groupby("opcode")["executed"].sum()
    elif totals:
        counts["executed"] = pd.Series(totals)
    elif code["executed"].isna().all():
        lacking.append(missing.NOT_EXECUTED.of("instructions", needs=_EXECUTED_NEEDS))
    by_opcode = pd.DataFrame({name: column.to_dict() for name, column in counts.items()}, dtype=float)
    return Mix(by_opcode.fillna(0), lacking, has_modifiers)


def best_count(table: pd.DataFrame, prefixes: Sequence[str] = ("",)) -> str | None:
    """The most telling of `COUNTS` that a table has under every prefix, or else under any."""
    held = {name: [table[prefix + name].any() for prefix in prefixes] for name in COUNTS}
    return next((name for enough in (all, any) for name in COUNTS if enough(held[name])), None)


def with_kinds(counts: pd.DataFrame) -> pd.DataFrame:
    """A table by opcode as rows in alphabetical order, led by their `opcode` and `kind`."""
    counts = counts.sort_index().astype(float)
    names = {"opcode": counts.index.tolist(), "kind": [kind_of(opcode) for opcode in counts.index]}
    return pd.concat([pd.DataFrame(names, dtype=TEXT), counts.reset_index(drop=True)], axis=1)
