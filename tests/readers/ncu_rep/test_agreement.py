"""Every value, unit, name, range and rule result equals what NVIDIA's module reads from the same file."""

import math

import numpy as np
import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.catalog.name_units import unit_from_name
from kernelscope.readers.ncu_rep import native
from tests.support import SAMPLES, SHARED, sample_path

PUBLIC = sorted(path for ending in ("ncu-rep", "nsight-cuprof-report") for path in SHARED.glob(f"public/**/*.{ending}"))
KINDS = {0: "kernel", 1: "range", 3: "graph"}
# NVIDIA's own unit for these differs between reports (thread or inst, sector or byte), so no name can tell it.
UNIT_VARIES = ("_pred_on_x2", "derived__memory_l2_theoretical_sectors_global_excessive")


def check_agreement(path, ncu_report):
    profile = ks.load(path)
    context = ncu_report.load_report(str(path))
    actions = [action for stream in context for action in stream]
    assert len(actions) == len(profile.launches)
    metrics = dict(iter(profile.metrics.groupby("launch")))
    ranges = {launch: rows for launch, rows in profile.nvtx.groupby("launch")}
    findings = {launch: rows for launch, rows in profile.findings.groupby("launch")}
    no_ranges = profile.nvtx[:0]
    for launch, action in zip(profile.launches.itertuples(), actions, strict=True):
        assert (launch.kind, launch.kernel) == (KINDS[action.workload_type()], action.name(action.NameBase_DEMANGLED))
        assert launch.function == action.name(action.NameBase_FUNCTION)
        check_metrics(metrics[launch.launch], action)
        check_ranges(ranges.get(launch.launch, no_ranges), action)
        check_findings(findings.get(launch.launch, pd.DataFrame(columns=["rule", "estimated_speedup"])), action)
    catalog = profile.catalog
    derivable = catalog[~catalog["metric"].str.endswith(UNIT_VARIES)]
    assert derivable["metric"].map(unit_from_name).tolist() == derivable["unit"].tolist()


def check_metrics(rows, action):
    ours = dict(zip(rows["metric"], zip(rows["value"], rows["text"], rows["unit"], strict=True), strict=True))
    assert len(ours) == len(rows)
    assert set(ours) == set(action.metric_names())
    # In the module's own order, as ncu prints: a few of its units depend on which metrics were asked for before.
    for name in action.metric_names():
        value, text, unit = ours[name]
        metric = action.metric_by_name(name)
        expected = metric.value()
        assert unit == metric.unit(), name
        if isinstance(expected, str):
            assert text == expected or (expected == "" and metric.num_instances()), name
        elif math.isnan(value):
            # The module says 0 where there are only per-instance values, or none at all.
            assert expected is None or math.isnan(expected) or (expected == 0 and not metric.has_value()), name
        else:
            assert value == float(expected), name


def check_ranges(rows, action):
    state = action.nvtx_state()
    expected = set()
    for domain in map(state.domain_by_id, state.domains()) if state else ():
        expected |= {(domain.name(), "push_pop", *ranked) for ranked in enumerate(domain.push_pop_ranges())}
        expected |= {(domain.name(), "start_end", 0, name) for name in domain.start_end_ranges()}
    assert set(zip(rows["domain"], rows["kind"], rows["depth"], rows["range_name"], strict=True)) == expected


def check_findings(rows, action):
    rules = [rule for rule in action.rule_results_as_dicts() if "rule_message" in rule]
    expected = [(rule["rule_identifier"], rule.get("speedup_estimation", {}).get("speedup", -1)) for rule in rules]
    assert sorted(zip(rows["rule"], rows["estimated_speedup"].fillna(-1), strict=True)) == sorted(expected)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.ncu-repz")), ids=lambda path: path.stem)
def test_our_samples(path, ncu_report):
    check_agreement(path, ncu_report)


@pytest.mark.parametrize("path", PUBLIC or [None], ids=lambda path: path and f"{path.parent.name}/{path.stem}")
def test_other_peoples_reports(path, shared, ncu_report):
    check_agreement(path, ncu_report)


def test_nvidias_samples_which_name_some_metrics_after_the_launch(nsight_home, ncu_report):
    paths = sorted(nsight_home.glob("extras/samples/*/*.ncu-rep"))
    assert paths
    for path in paths:
        check_agreement(path, ncu_report)


@pytest.mark.parametrize("stem", ["nvtx_awkward", "range_replay", "graph", "int8_ab"])
def test_both_engines_fill_the_same_tables(stem, sample, ncu_report):
    ours, theirs = sample(stem), ks.load(sample_path(stem), engine="ncu_report")
    pd.testing.assert_frame_equal(ours.wide(), theirs.wide(), check_like=True)
    columns = ["launch", "kind", "kernel", "region", "duration_ns", "grid", "block", "device_name", "process"]
    pd.testing.assert_frame_equal(ours.launches[columns], theirs.launches[columns])
    pd.testing.assert_frame_equal(ours.reports, theirs.reports)
    for table in ("nvtx", "findings"):
        left, right = (getattr(profile, table) for profile in (ours, theirs))
        assert sorted(map(str, left.to_numpy().tolist())) == sorted(map(str, right.to_numpy().tolist()))


def test_loading_works_without_nvidias_module(sample, monkeypatch, ncu_report):
    with_module = sample("tuning_fast")
    monkeypatch.setattr(native, "module_folder", lambda: None)
    without = ks.load(sample_path("tuning_fast"))
    assert np.array_equal(without.metrics["value"], with_module.metrics["value"], equal_nan=True)
    assert without.catalog["unit"].tolist() == with_module.catalog["unit"].tolist()
    assert without.warnings.empty
    with pytest.raises(ks.ReportError, match="pip install ncu-report"):
        ks.load(sample_path("tuning_fast"), engine="ncu_report")
