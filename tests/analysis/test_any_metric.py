import pytest

import kernelscope as ks
from kernelscope.analysis.any_metric import histogram, metric_by_launch
from tests.support import made_up


def test_search_finds_names_labels_and_descriptions(sample, ncu_report):
    profile = sample("tuning_fast")
    assert ks.find_metrics(profile, "duration")["metric"][0] == "gpu__time_duration.sum"
    assert ks.find_metrics(profile, "DRAM__BYTES_READ.sum")["metric"][0] == "dram__bytes_read.sum"
    assert "dram__bytes.sum.per_second" in ks.find_metrics(profile, "accessed dram")["metric"].tolist()
    assert ks.find_metrics(profile, "(.*").empty


def test_a_label_with_two_metrics_and_an_absent_metric_are_explained(sample):
    with pytest.raises(ks.ReportError, match=r"label of several metrics.*dram__bytes\.sum\.per_second"):
        metric_by_launch(sample("tuning_fast"), "Memory Throughput")
    with pytest.raises(ks.ReportError, match=r"ncu --metrics lts__t_bytes\.max"):
        metric_by_launch(sample("graph"), "lts__t_bytes.max")


@pytest.mark.parametrize(("values", "counts"), [([0, 1, 1, 9, float("nan")], [3, 0, 1]), ([1e18, 1e18], [2])])
def test_histogram(values, counts):
    profile = made_up(*({"kernel": "k", "metrics": {"m": value}} for value in values))
    assert histogram(metric_by_launch(profile, "m"), bins=3)["launches"].tolist() == counts
