"""A selection takes what is known of its launches from the run. It must get what it would have worked out itself."""

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.advice.opportunities import ranked_findings
from kernelscope.model.profile import take_launches, with_launches

ANALYSES = (ranked_findings, ks.bottlenecks, ks.flags, ks.memory)


@pytest.mark.parametrize("stem", ["tuning_baseline", "decoder_baseline", "nvtx_awkward"])
def test_a_selection_of_an_analysed_run_has_the_results_of_a_fresh_one(sample, stem):
    whole = sample(stem)
    ranked_findings(whole)
    launches = whole.launches["launch"]
    for chosen in (launches[3:4], launches[1::3]):
        selection = take_launches(whole, chosen)
        fresh = with_launches(whole, selection.launches)
        for analysis in ANALYSES:
            pd.testing.assert_frame_equal(analysis(selection), analysis(fresh))
            assert analysis(selection).attrs["missing"] == analysis(fresh).attrs["missing"]


def test_other_thresholds_share_nothing(sample):
    whole = sample("tuning_baseline")
    assert "high_sm" in set(ks.flags(whole)["flag"])
    assert "high_sm" not in set(ks.flags(whole.select(exclude="saxpy"), thresholds={"high_sm": 100})["flag"])
