import re
import subprocess

import pytest

from kernelscope.catalog.limiter_metrics import FLAG_NEEDS
from kernelscope.catalog.stall_reasons import FAMILIES, REASONS, STALL_NEEDS

NEEDS = FLAG_NEEDS | STALL_NEEDS


def test_the_sections_that_advice_names_exist(nsight_home):
    text = "".join(path.read_text() for path in (nsight_home / "sections").glob("*.section"))
    assert set(NEEDS.sections) <= set(re.findall(r'Identifier: "(\w+)"', text))


@pytest.mark.parametrize("chip", ["tu102", "gh100", "gb202"])
def test_ncu_knows_the_metrics_that_advice_names_and_no_further_stall_reason(ncu, chip):
    listing = subprocess.run([ncu, "--query-metrics", "--chips", chip], capture_output=True, text=True, check=True)
    known = set(re.findall(r"^\w+", listing.stdout, re.MULTILINE))
    assert {metric.split(".")[0] for metric in NEEDS.metrics} <= known
    reasons = set(re.findall(r"^smsp__warps_issue_stalled_(\w+)", listing.stdout, re.MULTILINE))
    parts_of_others = {"long_scoreboard_pipe_l1tex", "mio_throttle_pipe_mio"}
    assert {key for key, reason in REASONS.items() if reason.everywhere} <= reasons - parts_of_others <= set(REASONS)
    assert {family.template.format("wait").split(".")[0] for family in FAMILIES["counters"]} <= known
