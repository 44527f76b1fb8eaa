"""Finds what is wrong with a run's messages. To sweep many reports: python -m tests.views.messages PATH…"""

import re
import shlex
import sys

import kernelscope as ks
from kernelscope.analysis.collecting import recordings
from kernelscope.analysis.condensing import holds_counters
from kernelscope.catalog.metric_sets import BUILT_IN_SETS
from kernelscope.model.profile import metric_values
from kernelscope.views.runs import LoadedRuns
from tests.views.looking import opened

VIEWS = ("overview", "kernels", "regions", "findings", "roofline", "stalls", "memory", "occupancy", "kernel")
_METRIC_NAME = re.compile(r"\b[a-z0-9]+__\w+")
_ALL_IS_WELL = ("Nothing stands out", "No flag is raised")
_LONGEST_LINE = 220


def faults(profile, views=VIEWS):
    runs = LoadedRuns([profile])
    longest = int(profile.launches.sort_values("duration_ns", ascending=False)["launch"].iloc[0])
    for view in views:
        shown = profile.select(launches=[longest]) if view == "kernel" else profile
        for card in opened(runs, view=view, launch=str(longest))["cards"].values():
            yield from (f"{view}, {card['id']}: {fault}" for fault in _of_card(card["blocks"], shown))


def _of_card(blocks, profile):
    mixes = sum("parts" in column for block in blocks for column in block.get("columns", ()))
    if mixes > sum(block["kind"] == "legend" for block in blocks):
        yield "bars without a legend"
    for notice in (block for block in blocks if block["kind"] == "notice"):
        text, command = notice["text"], notice.get("command", "")
        if _METRIC_NAME.search(text) or (command and not 0 < len(text) <= _LONGEST_LINE):
            yield f"no short line: {text}"
        if "ncu --set" in text or "ncu --section" in text:
            yield f"a command inside the text: {text}"
        if text.startswith(_ALL_IS_WELL) and not holds_counters(profile):
            yield f"nothing was checked: {text}"
        if command.startswith("ncu"):
            yield from (f"advises {held}, which it holds: {text}" for held in _held(shlex.split(command), profile))


def _held(words, profile):
    def given(flag):
        return [name for at, word in enumerate(words) if word == flag for name in words[at + 1].split(",")]

    def holds(section):
        return all(one.holds_section(section) for one in recordings(profile))

    yield from filter(holds, given("--section"))
    values = metric_values(profile, given("--metrics"))
    yield from values.columns[values.notna().all()]
    if given("--set") and all(map(holds, BUILT_IN_SETS["full"].needs.sections)):
        yield "the full set"


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(path, *faults(ks.load(path)), sep="\n  ", flush=True)
