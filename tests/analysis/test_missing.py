import pandas as pd

import kernelscope as ks
from kernelscope.analysis.missing import missing_by_row, missing_metrics, missing_text
from kernelscope.catalog.needs import Needs
from tests.support import made_up

NEEDS = Needs(sections=("Occupancy",), metrics=("a.sum",))


def test_missing_metrics_are_a_value_before_they_are_words():
    (found,) = missing_metrics("occupancy", "abcdefgha", NEEDS)
    assert (found.code, found.subject, found.launches_lost) == ("missing_metrics", "occupancy", False)
    assert found.facts == {"topic": "occupancy", "metrics": tuple("abcdefgh"), "needs": NEEDS}
    expected = "Missing a, b, c, d, e, f and 2 more. Collect with: ncu --section Occupancy --metrics a.sum"
    assert missing_text([found]) == expected


def test_each_row_names_only_what_it_lacks():
    absent = pd.DataFrame({"a": [True, False, True], "b": [True, False, False]})
    texts = missing_by_row("occupancy", absent, NEEDS)
    assert [text.partition(".")[0] for text in texts] == ["Missing a, b", "", "Missing a"]


def test_a_result_that_lacks_metrics_can_be_stored_by_pandas(tmp_path):
    table = ks.bottlenecks(made_up({"kernel": "k", "duration_ns": 1.0}))
    table.to_parquet(tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet").attrs["missing"].startswith("Missing sm__throughput")
