"""The tables of `kernelscope timeline` as people read them."""

from collections.abc import Callable

import pandas as pd

from kernelscope.analysis.timeline.gaps import REASON_LABELS
from kernelscope.analysis.timeline.host_side import main_name
from kernelscope.analysis.timeline.tracks import PARTS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.cli.output import Columns, table_text
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.model.profile import Profile, full_table

_HEADINGS = dict(zip(PARTS, ["Compute", "Communication", "Copies", "Idle"], strict=True))


class Names:
    """What to call the devices and launches of a profile."""

    def __init__(self, profile: Profile, devices: pd.DataFrame) -> None:
        reports = full_table(profile, schema.REPORTS).set_index("report").loc[devices["report"].unique()]
        ranked = reports["rank"].notna().all() and reports["rank"].is_unique
        self._reports = "rank " + reports["rank"].astype(TEXT) if ranked else reports.index.to_series()
        self._named_by_report = len(reports) > 1
        self._origins = devices.groupby("report")["start_ns"].min()
        self.several = len(devices) > 1
        self.titles = profile.launches.set_index("launch")["title"]
        self.has_regions = bool((profile.launches["region"] != "").any())

    def devices(self, rows: pd.DataFrame) -> pd.Series:
        names = ("GPU " + rows["device"].astype(TEXT)).fillna("GPU")
        return rows["report"].replace(self._reports.to_dict()) + ", " + names if self._named_by_report else names

    def times(self, rows: pd.DataFrame) -> pd.Series:
        """Since the first work of each row's report."""
        return rows["start_ns"] - rows["report"].map(self._origins)

    def table(self, rows: pd.DataFrame, columns: Columns, *, always_named: bool = False) -> str:
        named: Columns = {"device_name": ("Device", None)} if self.several or always_named else {}
        return table_text(rows.assign(device_name=self.devices(rows)), {**named, **columns})


def devices(rows: pd.DataFrame, names: Names) -> str:
    return names.table(*_breakdown(rows, {}), always_named=True)


def steps(rows: pd.DataFrame, names: Names) -> str:
    return names.table(*_breakdown(rows, {"step": ("Step", None)}))


def regions(rows: pd.DataFrame, names: Names) -> str:
    indented = ["  " * depth + name for name, depth in zip(rows["name"], rows["depth"], strict=True)]
    return names.table(*_breakdown(rows.assign(name=indented), {"name": ("Region", None), "ranges": ("Ranges", "")}))


def _breakdown(rows: pd.DataFrame, first: Columns) -> tuple[pd.DataFrame, Columns]:
    """Each part with its share of the span. Communication is left out where there is none."""
    communicates = rows["communication_ns"].any()
    parts = [part for part in PARTS if communicates or part != "exposed_communication_ns"]
    cells = {part: list(map(_time_and_share, rows[part], rows["span_ns"])) for part in parts}
    columns: Columns = {
        **first,
        "span_ns": ("Span", "ns"),
        **{part: (_HEADINGS[part], "") for part in parts},
        **({"hidden_share": ("Comm. hidden", "share")} if (rows["hidden_share"] > 0).any() else {}),
        "launches": ("Launches", ""),
    }
    return rows.assign(**cells), columns


def _time_and_share(time_ns: int, whole_ns: int) -> str:
    return f"{format_quantity(time_ns, 'ns')} {format_quantity(time_ns / max(whole_ns, 1), 'share'):>6}"


def reasons(gaps: pd.DataFrame) -> str:
    groups = gaps.groupby("reason")["duration_ns"]
    table = groups.agg(["size", "sum", "max"]).sort_values("sum", ascending=False)
    table = table.assign(
        label=table.index.map(dict(REASON_LABELS)),
        share=table["sum"] / table["sum"].sum(),
        note=[_mostly(gaps[gaps["reason"] == reason]) for reason in table.index],
    )
    columns: Columns = {
        "label": ("Idle because", None),
        "size": ("Gaps", ""),
        "sum": ("Time", "ns"),
        "share": ("Share", "share"),
        "max": ("Longest", "ns"),
    }
    return table_text(table, {**columns, **({"note": ("Mostly", None)} if table["note"].any() else {})})


def _mostly(gaps: pd.DataFrame) -> str:
    call, place = (main_name(gaps[column], gaps["duration_ns"]) for column in ("call", "host_range"))
    return ", ".join(filter(None, [call and f"after {call}", place and f"in {place}"]))


def gaps(rows: pd.DataFrame, names: Names) -> str:
    following = rows["launch"].map(names.titles).astype(TEXT) + " [" + rows["launch"].astype(TEXT) + "]"
    shown = rows.assign(
        at=names.times(rows),
        reason=rows["reason"].map(dict(REASON_LABELS)) + (" (" + rows["call"] + ")").fillna(""),
        following=following.fillna("launch " + rows["launch"].astype(TEXT)).fillna("a copy"),
    )
    columns: Columns = {"at": ("At", "ns"), "duration_ns": ("Idle", "ns"), "reason": ("Reason", None)}
    in_range: Columns = {"host_range": ("Host in", None)} if rows["host_range"].notna().any() else {}
    return names.table(shown, {**columns, **in_range, "following": ("Ended by", None)})


def ranks(rows: pd.DataFrame, names: Names) -> str:
    columns: Columns = {
        "collectives": ("Collectives", ""),
        "duration_ns": ("Time", "ns"),
        "waiting": ("Waiting for others", ""),
        "last_to_arrive": ("Came last", ""),
        "delay_ns": ("Kept waiting", "ns"),
    }
    return names.table(
        rows.assign(waiting=list(map(_time_and_share, rows["waiting_ns"], rows["duration_ns"]))), columns
    )


def collectives(rows: pd.DataFrame, names: Names) -> str:
    shown = rows.assign(
        at=names.times(rows),
        collective=rows["collective"].astype(TEXT),
        waiting=list(map(_time_and_share, rows["waiting_ns"], rows["duration_ns"])),
    )
    columns: Columns = {
        "collective": ("Collective", ""),
        "title": ("Kernel", None),
        "at": ("At", "ns"),
        "duration_ns": ("Time", "ns"),
        "waiting": ("Waiting for others", ""),
    }
    return names.table(shown, columns)


def calls(rows: pd.DataFrame, _: Names) -> str:
    columns: Columns = {
        "name": ("API call", None),
        "calls": ("Calls", ""),
        "duration_ns": ("Host time", "ns"),
        "share": ("Share", "share"),
        "mean_ns": ("Mean", "ns"),
    }
    return table_text(rows, {**columns, **({"max_ns": ("Longest", "ns")} if rows["max_ns"].notna().any() else {})})


def ranges(rows: pd.DataFrame, _: Names) -> str:
    projected: Columns = {"projected_ns": ("On the GPU", "ns")} if rows["projected_ns"].notna().any() else {}
    named = rows.assign(
        name=rows["name"] + (" [" + rows["domain"].mask(rows["domain"] == DEFAULT_DOMAIN) + "]").fillna("")
    )
    return table_text(
        named, {"name": ("Range", None), "ranges": ("Ranges", ""), "duration_ns": ("Host time", "ns"), **projected}
    )


def samples(rows: pd.DataFrame, names: Names) -> str:
    values = {name: list(map(format_quantity, rows[name], rows["unit"].fillna(""))) for name in ("mean", "max")}
    columns: Columns = {"metric": ("Sampled metric", None), "mean": ("Mean", ""), "max": ("Most", "")}
    return names.table(rows.assign(**values), {**columns, "samples": ("Samples", "")})


TABLES: dict[str, Callable[[pd.DataFrame, Names], str]] = {
    **{"devices": devices, "steps": steps, "regions": regions, "gaps": gaps},
    **{"ranks": ranks, "collectives": collectives, "calls": calls, "ranges": ranges, "samples": samples},
}
