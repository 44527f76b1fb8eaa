"""Each metric set holds what its analyses need, by ncu's own account of what the set's flags collect."""

import functools
import re
import subprocess

import pytest

import kernelscope as ks
from kernelscope.capture.coverage import coverage, lacking
from kernelscope.capture.metric_index import base_name
from kernelscope.catalog.metric_sets import BUILT_IN_SETS
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.section_signs import SECTION_SIGNS
from kernelscope.model.assemble import Report, assemble
from tests.support import made_up

HOPPER = 90
ALWAYS_RECORDED = ("device__", "launch__")


def stalls(load):
    return ks.stalls(load("tuning_baseline"), basis="counters").query("reason == 'long_scoreboard'")["share"].tolist()


def rooflines(stem):
    return lambda load: ks.roofline(load(stem)).points[["launch", "precision", "level", "ops", "bytes"]].values.tolist()


def memory(load):
    return ks.memory(load("tuning_baseline"))[["launch", "path", "bytes", "hit_rate", "bank_conflicts"]].to_csv()


def causes(load):
    pair = ks.compare(load("tuning_baseline"), load("tuning_fast"))
    return pair.causes[["pair", "cause", "confidence", "missing"]].to_csv()


# What each set is for. It must come out as it does from the full report.
ANALYSES = {
    "overview": lambda load: ks.bottlenecks(load("tuning_baseline"))[["bound", "limiter", "missing"]].to_csv(),
    "roofline": rooflines("tuning_baseline"),
    "stalls": stalls,
    "memory": memory,
    "occupancy": lambda load: ks.occupancy(load("tuning_baseline")).to_csv(),
    "tensor": rooflines("int8_ab"),
    "divergence": lambda load: ks.flags(load("causes_baseline")).query("flag == 'divergence'")["value"].tolist(),
    "compare": causes,
}


@functools.cache
def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def collected(ncu, arguments, profile):
    """The names that ncu would collect on an H100. A report lists the members of each group and breakdown."""
    names = set(ALWAYS_RECORDED)
    for line in ask(ncu, "--list-metrics", *arguments).splitlines():
        low, high, name = re.fullmatch(r"[ -]*(?:arch:(\d+):(\d+):)?(.*)", line).groups()
        if low is None or int(low) <= HOPPER <= int(high):
            names.add(name)
    lists = profile.metrics[profile.metrics["metric"].isin(names)].dropna(subset="text")
    return names.union(*(members.split(",") for members in lists["text"].unique()))


def cut_down(profile, names):
    metrics = profile.metrics
    kept = metrics["metric"].isin(names) | metrics["metric"].str.startswith(ALWAYS_RECORDED)
    launches = profile.launches.drop(columns=["launch", "report", "short_name", "region"])
    return assemble(
        [Report(info={"report": "cut", "tool": "ncu"}, launches=launches, metrics=metrics[kept], nvtx=profile.nvtx)]
    )


@pytest.mark.parametrize("name", ANALYSES)
def test_a_set_satisfies_its_analyses(ncu, sample, name):
    chosen = BUILT_IN_SETS[name]

    def load_with_set(stem):
        profile = cut_down(sample(stem), collected(ncu, chosen.arguments, sample(stem)))
        assert len(profile.catalog) < len(sample(stem).catalog)
        assert lacking(coverage(profile, chosen.needs)) == Needs()
        return profile

    assert ANALYSES[name](sample)
    assert ANALYSES[name](load_with_set) == ANALYSES[name](sample)


@pytest.mark.parametrize("name", BUILT_IN_SETS)
def test_ncus_full_set_holds_every_set(sample, name):
    assert lacking(coverage(sample("int8_ab"), BUILT_IN_SETS[name].needs)) == Needs()


@pytest.mark.parametrize("chip", ["tu104", "ga100", "ga10b", "ad102", "gh100", "gb100", "gb202"])
def test_every_named_metric_exists(ncu, chip):
    """ncu only warns of a section's metric that a GPU lacks, but fails on one given with --metrics."""
    listed = ask(ncu, "--query-metrics", "--csv", "--chips", chip)
    named = {base_name(metric) for chosen in BUILT_IN_SETS.values() for metric in chosen.needs.metrics}

    assert [metric for metric in named if f'"{metric}"' not in listed] == []


@pytest.mark.parametrize("section", SECTION_SIGNS)
def test_a_section_is_recognised(ncu, sample, section):
    names = collected(ncu, ["--section", section], sample("int8_ab"))
    if section == "PmSampling":  # the sampler adds its own statistics
        names |= set(sample("int8_ab").catalog["metric"])

    assert all(any(re.match(sign, name) for name in names) for sign in SECTION_SIGNS[section])


def test_a_default_report_holds_just_the_sections_of_ncus_basic_set(sample):
    table = coverage(sample("nvtx_awkward"), Needs(sections=tuple(SECTION_SIGNS)))

    held = table.loc[table["status"] == "held", "name"]
    assert set(held) == {"LaunchStats", "Occupancy", "SpeedOfLight", "WorkloadDistribution"}


def test_coverage_counts_launches_and_admits_what_it_cannot_tell():
    profile = made_up(
        {"kernel": "a", "metrics": {"x__a.sum": 0, "x__b.sum": 1}}, {"kernel": "b", "metrics": {"x__a.sum": 2}}
    )

    table = coverage(profile, Needs(("Homemade",), ("x__a", "x__b.sum", "x__a.avg", "regex:__a", "group:g")))

    assert table["status"].tolist() == ["cannot tell", "held", "in some launches", "lacking", "held", "cannot tell"]
    assert lacking(table) == Needs(metrics=("x__b.sum", "x__a.avg"))
