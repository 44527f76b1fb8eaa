"""The figures that a page shows, and those that `ks.*` gives for the same state. Both are {what it is of: value}."""

import json
from functools import cached_property

import pytest

import kernelscope as ks
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model.names import kernel_key

_OF_A_GROUP = ("duration_ns", "launches", "share", "limiter", "sm_pct", "ipc", "achieved_pct", "bytes")
_OF_A_PAIR = ("baseline_ns", "candidate_ns", "speedup", "verdict")


def shown_figures(state, cards):
    """Yields (what, value) for each figure in the tables and headlines of a page."""
    for card in cards:
        for block in card["blocks"]:
            if block["kind"] == "table" and card["id"] != "points":
                yield from _in_table(state, block)
            if block["kind"] == "stats":
                yield from _in_headline(card["id"], block)


def _in_table(state, table):
    links = {name: _values(vector) for name, vector in table["links"].items()}
    columns = {column["key"]: _values(column["values"]) for column in table["columns"] if "key" in column}
    if "pair" in links:
        kind, keys, wanted = (
            "pair",
            zip(columns["label"], columns.get("region", [""] * table["rows"]), strict=True),
            _OF_A_PAIR,
        )
    elif "region" in links:
        kind, keys = ("compared region" if state["view"] == "compare" else "region"), links["region"]
        wanted = ("duration_ns", "launches", "share", *_OF_A_PAIR)
    elif "kernel" in links:
        kind = table["chosen_by"]
        keys, wanted = links[kind], _OF_A_GROUP
    else:
        return
    for row, key in enumerate(keys):
        yield from (((kind, key, name), columns[name][row]) for name in wanted if name in columns)


def _in_headline(card, stats):
    names = {"headline": ["Kernel time"], "speedup": ["Baseline", "Candidate"]}.get(card, [])
    return ((("headline", item["label"]), item["value"]) for item in stats["items"] if item["label"] in names)


def _values(vector):
    return vector if isinstance(vector, list) else [vector["levels"][at] if at >= 0 else None for at in vector["codes"]]


class Expected:
    """`runs` are Profiles by the names that links have."""

    def __init__(self, runs, state):
        self.state, self.sides = state, [runs[state[side]] for side in ("baseline", "candidate")]
        self.names = {name: state.get(name) for name in ("include", "exclude")}
        self.region = tuple(state["region"].split("/")) if state.get("region") else None
        self.named = self.sides[state.get("side") == "candidate"].select(**self.names)
        self.chosen = self.named.select(nvtx=self.region)

    @cached_property
    def comparison(self):
        full = {kernel_key(name): name for side in self.sides for name in side.launches["kernel"]} | {None: None}
        matches = [(full[old], full[new]) for old, new in json.loads(self.state.get("matches", "[]"))]
        whole = ks.compare(*self.sides, matches=matches, per_launch="per_launch" in self.state)
        return whole.select(**self.names), whole.select(**self.names, nvtx=self.region)

    @cached_property
    def of_the_comparison(self):
        (named, chosen), found = self.comparison, {}
        for row in chosen.pairs.to_dict("records"):
            found |= {("pair", (row["title"], row["region"]), name): row[name] for name in _OF_A_PAIR}
        # Wherever a region is shown, it has its whole time.
        for row in named.regions.to_dict("records"):
            found |= {("compared region", _key(row["path"]), name): row[name] for name in _OF_A_PAIR}
        totals = {side.title(): chosen.total[f"{side}_ns"] for side in ("baseline", "candidate")}
        return found | {("headline", side): format_quantity(time, "ns") for side, time in totals.items()}

    @cached_property
    def of_the_run(self):
        named, chosen = self.named, self.chosen
        total = chosen.launches["duration_ns"].sum()
        found = {("headline", "Kernel time"): format_quantity(total, "ns")}
        for row in ks.regions(named).to_dict("records") if total else ():
            figures = {**row, "share": row["duration_ns"] / total}
            found |= {
                ("region", _key(row["path"]), name): figures[name] for name in ("duration_ns", "launches", "share")
            }
        for by in ("kernel", "launch") if total else ():
            traffic = ks.memory(chosen, by=by).query("path == 'dram'")
            for rows in (ks.bottlenecks(chosen, by=by), ks.stalls(chosen, by=by), ks.occupancy(chosen, by=by), traffic):
                for row in rows.assign(share=rows["duration_ns"] / total).to_dict("records"):
                    key = kernel_key(row[by]) if by == "kernel" else row[by]
                    found |= {(by, key, name): row[name] for name in _OF_A_GROUP if name in row}
        return found

    def check(self, cards, view):
        """Returns the kinds of figure that the page has."""
        expected = self.of_the_comparison if view == "compare" else self.of_the_run
        shown = list(shown_figures({**self.state, "view": view}, cards))
        wrong = {what: (value, expected.get(what)) for what, value in shown if not _same(value, expected, what)}
        assert not wrong, f"{view} of {self.state}: (shown, expected) {wrong}"
        # A snapshot may say that it lists a region's pairs only in part.
        if any("reach beyond" in block.get("text", "") for card in cards for block in card["blocks"]):
            return set()
        for kind in (
            {what[0] for what, _ in shown} & {"pair", "kernel", "launch"} if view in ("compare", "kernels") else ()
        ):
            listed, wanted = ({what[1] for what in found if what[0] == kind} for found in (dict(shown), expected))
            assert listed == wanted, f"{view} of {self.state}"
        return {what[0] for what, _ in shown}


def _same(value, expected, what):
    if what not in expected:
        return False
    wanted = expected[what]
    if isinstance(wanted, str):
        return value == (LIMITER_LABELS[wanted] if what[-1] == "limiter" else wanted)
    return value is None if wanted != wanted else value == pytest.approx(wanted, rel=1e-9)


def _key(path):
    return "/".join(path) or "@outside"
