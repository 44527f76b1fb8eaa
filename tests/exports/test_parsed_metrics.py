import json
from importlib.resources import files

import jsonschema
import pytest

import kernelscope as ks
from kernelscope.catalog.limiter_metrics import DRAM, MEMORY, SM, WAVES
from tests.support import SAMPLES, made_up, sample_path

SCHEMA = json.loads(files("kernelscope.exports").joinpath("parsed_metrics.schema.json").read_text(encoding="utf-8"))


@pytest.fixture
def exported(tmp_path):
    """The document, parsed as strictly as other languages would, and checked against the schema."""

    def export(profile, **options):
        text = ks.export.parsed_metrics(profile, tmp_path / "out.json", **options).read_text(encoding="utf-8")
        document = json.loads(text, parse_constant=pytest.fail)
        jsonschema.validate(document, SCHEMA)
        return document

    return export


def test_the_planted_faults_of_a_known_program_are_named(sample, exported):
    document = exported(sample("tuning_baseline"))
    limits = {row["short_name"]: row for row in document["bottlenecks"]}
    assert [limits["square"][key] for key in ("type", "severity")] == ["small_grid", "critical"]
    assert limits["saxpy"]["type"] == "dram"
    assert "uncoalesced" in [flag["flag"] for flag in limits["copy_columns"]["flags"]]
    advice = {(row["short_name"], row["finding"]) for row in document["recommendations"][:6]}
    assert {("square", "small_grid"), ("copy_columns", "uncoalesced"), ("transpose<0>", "bank_conflicts")} <= advice


def test_values_and_units_are_nvidias(sample, exported, ncu_report):
    metrics = exported(sample("int8_ab"))["metrics"]
    context = ncu_report.load_report(str(sample_path("int8_ab")))
    action = context.range_by_idx(0).action_by_idx(0)
    for name in ("gpu__time_duration.sum", SM, "dram__bytes.sum.per_second", "launch__func_cache_config"):
        assert metrics["launches"][0]["values"][name] == action[name].value()
        assert metrics["units"][name] == action[name].unit()


def test_severity_and_missing_values(exported):
    document = exported(
        made_up(
            {"kernel": "busy", "duration_ns": 30.0, "metrics": {SM: 10, DRAM: 65, MEMORY: 65, "odd": float("inf")}},
            {"kernel": "idle", "duration_ns": 10.0, "metrics": {SM: 10, DRAM: 12, MEMORY: 12, WAVES: 50}},
            {"kernel": 'crashed "</script>"'},
        )
    )
    assert [(row["type"], row["utilization"], row["severity"]) for row in document["bottlenecks"]] == [
        ("dram", 65, "info"),
        ("latency", 12, "warning"),
        ("unknown", None, None),
    ]
    summary = document["summary"]
    assert [summary["launches"], summary["failed_launches"], summary["duration_ns"]] == [2, 1, 40]
    assert [kernel["share"] for kernel in summary["kernels"]] == [0.75, 0.25, None]
    busy, idle, crashed = (launch["values"] for launch in document["metrics"]["launches"])
    assert (busy["odd"], "odd" in idle, crashed) == (None, False, {})
    assert "Collect with: ncu" in document["metadata"]["missing"][0]


def test_a_selection_keeps_its_ids_and_metrics_can_be_narrowed(sample, exported):
    metrics = exported(sample("tuning_baseline").select(include="square"), metrics="launch__grid_dim_?")["metrics"]
    grid = {"launch__grid_dim_x": 16, "launch__grid_dim_y": 1, "launch__grid_dim_z": 1}
    assert [(launch["launch"], launch["values"]) for launch in metrics["launches"]] == [(3, grid)]
    assert list(metrics["units"]) == list(grid)


def test_absolute_paths_stay_out_unless_asked_for(exported):
    profile = ks.load(SAMPLES / "six_sections")
    assert str(SAMPLES) not in json.dumps(exported(profile))
    assert exported(profile, keep_paths=True)["metadata"]["reports"][0]["path"].startswith(str(SAMPLES))


def test_an_empty_selection_is_a_valid_document(sample, exported):
    document = exported(sample("graph").select(include="nothing"))
    assert (document["summary"]["duration_ns"], document["bottlenecks"]) == (None, [])
