"""Builds the joined profile: the trace's launches, times and tables, with ncu's metrics, findings and source."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from kernelscope.analysis.joining.doubts import doubts
from kernelscope.analysis.joining.lending import lent_counters, with_origins
from kernelscope.errors import ReportError
from kernelscope.linking.counters_of_traces import Links, link_counters
from kernelscope.model import problems, schema
from kernelscope.model.diagnostics import warnings_table
from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.profile import (
    Profile,
    Record,
    editable_tables,
    full_table,
    is_joined,
    record_of,
    source_providers,
    take_launches,
    with_record,
    with_tables,
)

_HOW_TO_TRACE = "kernelscope discover, nsys profile or the PyTorch profiler"
_FOUND = {"replay": "int64", "same_launch": "bool", "same_place": "bool"}


def join_profiles(trace: Profile, counters: Profile) -> Profile:
    """Whatever times the launches of `trace`, even a pass of ncu that took only durations."""
    if _is_traced(counters).all():
        raise ReportError(f"{_named(counters)}: no launch of ncu's to take counters from. Give the trace first")
    if trace.launches["duration_ns"].isna().all():
        raise ReportError(f"{_named(trace)}: no launch is timed. Record a trace with {_HOW_TO_TRACE}")
    counters = _named_apart(_where(counters, ~_is_traced(counters)), trace)
    whole = Profile(record_of(trace))
    return with_record(trace, _joined(whole, counters, link_counters(whole, counters, certain=True)))


def join_within(profile: Profile) -> Profile:
    traced = _is_traced(profile)
    if traced.all() and is_joined(profile):
        return profile
    if not traced.any():
        raise ReportError(f"{_named(profile)}: there is no trace to join. Record one with {_HOW_TO_TRACE}")
    if traced.all():
        raise ReportError(f"{_named(profile)}: there are no counters to join. Record them with kernelscope record")
    traces, counters = _traces(profile), _where(profile, ~traced)
    return with_record(profile, _joined(traces, counters, link_counters(traces, counters, certain=True)))


def joined_where_possible(profile: Profile) -> Profile:
    """For what is opened without a word about joining. A report that goes with no trace keeps its launches."""
    traced, reports = _is_traced(profile), full_table(profile, schema.REPORTS)
    if not traced.any() or (traced.all() and (is_joined(profile) or not reports["only_to_join"].any())):
        return profile
    links = link_counters(_traces(profile), _where(profile, ~traced), certain=False)
    unasked = [name for name in reports.loc[reports["only_to_join"], "report"] if name not in links.traces]
    if not (links.in_trace or unasked):
        return profile
    whole = Profile(record_of(profile))
    kept = _without_reports(_where(whole, ~whole.launches["report"].isin([*links.in_trace, *unasked])), unasked)
    if not links.in_trace:
        return with_record(profile, record_of(kept))
    counters = _where(profile, profile.launches["report"].isin(links.in_trace))
    return with_record(profile, _joined(kept, counters, links))


def replays_of(profile: Profile) -> Profile | None:
    """ncu's launches from before the join; for a selection, those of its kernels. An export does not keep them."""
    record = record_of(profile)
    if record.replays is None or len(profile.launches) == len(record.tables["launches"]):
        return record.replays
    launches = record.replays.launches
    used = launches["launch"].isin(full_table(profile, schema.LAUNCHES)["replay"].dropna())
    return _where(record.replays, launches["kernel"].isin(launches["kernel"][used]))


def id_after_join(profile: Profile, launch: int) -> int:
    """An id from before the join may be of ncu's launch. The first traced launch with its counters stands for it."""
    if not is_joined(profile):
        return launch
    launches = full_table(profile, schema.LAUNCHES)
    heirs = launches["launch"][launches["replay"] == launch]
    return launch if heirs.empty or (launches["launch"] == launch).any() else int(heirs.iloc[0])


def _is_traced(profile: Profile) -> pd.Series:
    """By position in `launches`."""
    reports = full_table(profile, schema.REPORTS)
    traces = reports.loc[(reports["tool"] != "ncu") | reports["only_to_join"], "report"]
    launches = full_table(profile, schema.LAUNCHES)
    return launches["report"].isin(traces) | launches["report"].isin(
        launches["report"][launches["replay"].notna()].unique()
    )


def _traces(profile: Profile) -> Profile:
    """With the launches that filters took away, since a sequence is recognised only whole."""
    whole = Profile(record_of(profile))
    return _where(whole, _is_traced(whole))


def _where(profile: Profile, kept: pd.Series) -> Profile:
    return take_launches(profile, profile.launches["launch"][kept])


def _named(profile: Profile) -> str:
    names = profile.reports["report"]
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")


def _named_apart(counters: Profile, trace: Profile) -> Profile:
    if record_of(counters) is record_of(trace):
        return counters
    renamed = {name: f"{name} (ncu)" for name in set(counters.reports["report"]) & set(trace.reports["report"])}
    tables = editable_tables(counters)
    keyed = {name: rows for name, rows in tables.items() if "report" in rows}
    return with_tables(counters, {name: rows.replace({"report": renamed}) for name, rows in keyed.items()})


def _joined(trace: Profile, counters: Profile, links: Links) -> Record:
    found = pd.concat([pd.DataFrame(columns=list(_FOUND)).astype(_FOUND), *links.found]).sort_index()
    tables = with_origins(editable_tables(trace), counters, found)
    lent = lent_counters(trace, counters, found, links.of_summaries)
    launches = tables["launches"] = _with_replays(tables["launches"], _is_traced(trace), found, lent.each_ns)
    if not counters.launches["report"].isin(tables["reports"]["report"]).all():
        for table in (schema.REPORTS, schema.CATALOG, schema.WARNINGS):
            tables[table.name] = table.stack([tables[table.name], full_table(counters, table)])
        tables["catalog"] = tables["catalog"].drop_duplicates("metric", keep="last", ignore_index=True)
    notes = warnings_table(doubts(launches, counters, found, links.in_trace))
    tables["warnings"] = schema.WARNINGS.stack([_still_true(tables, counters.launches["report"].unique()), notes])
    providers = source_providers(counters)
    replays = found["replay"][found["replay"].isin(providers)]
    sources = source_providers(trace) | dict(zip(replays.index, map(providers.__getitem__, replays), strict=True))
    store = MetricStore(lent.metrics, len(lent.holders), lent.holders)
    own_replays = None if is_joined(trace) else counters
    return Record(tables | {"findings": lent.findings}, store, record_of(trace).paths, sources, own_replays)


def _without_reports(profile: Profile, names: Collection[str]) -> Profile:
    if not names:
        return profile
    tables = {
        name: rows[~rows["report"].isin(names)].reset_index(drop=True) if "report" in rows else rows
        for name, rows in editable_tables(profile).items()
    }
    notes = warnings_table(map(problems.TRACE_OF_OTHER_WORK.of, names))
    return with_tables(profile, tables | {"warnings": schema.WARNINGS.stack([_still_true(tables, ()), notes])})


def _with_replays(launches: pd.DataFrame, traced: pd.Series, found: pd.DataFrame, each_ns: pd.Series) -> pd.DataFrame:
    ids = launches["launch"]
    kinds = pd.Series(np.where(found["same_launch"], "launch", "kernel"), found.index, dtype=TEXT)
    # A launch that ncu timed is its own replay.
    earlier = {
        schema.REPLAYED_NS: launches["duration_ns"].mask(traced),
        schema.COUNTERS_FROM: pd.Series("launch", launches.index, dtype=TEXT).mask(traced),
    }
    added = {
        "replay": ids.map(found["replay"]).astype("Int64"),
        schema.REPLAYED_NS: ids.map(each_ns) * launches["invocations"],
        schema.COUNTERS_FROM: ids.map(kinds).astype(TEXT),
    }
    linked = ids.isin(found.index)
    return launches.assign(
        **{
            name: new.where(linked, launches[name] if name in launches else earlier[name])
            for name, new in added.items()
        }
    )


def _still_true(tables: dict[str, pd.DataFrame], lenders: Collection[str]) -> pd.DataFrame:
    """A report that only lends counters can lose no time."""
    warnings, reports = tables["warnings"], tables["reports"]
    one_tool = reports.loc[reports["report"].isin(tables["launches"]["report"].unique()), "tool"].nunique() <= 1
    warnings = warnings[~(one_tool & (warnings["code"] == problems.Code.MIXED_TOOLS.value))]
    lost = warnings["launches_lost"] & ~warnings["report"].isin(lenders)
    return warnings.assign(launches_lost=lost).reset_index(drop=True)
