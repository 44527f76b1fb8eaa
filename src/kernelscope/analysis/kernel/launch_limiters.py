"""Each launch's limiter alone, which unlike `bottlenecks` is quick for a million launches."""

import pandas as pd

from kernelscope.analysis.condensing import condensed, stand_ins
from kernelscope.analysis.kernel.limiters import limiters
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.profile import Profile


def launch_limiters(profile: Profile, thresholds: Thresholds | None = None) -> pd.Series:
    """In the order of `profile.launches`."""
    found = limiters(launch_measures(condensed(profile, "kernel")), with_defaults(thresholds))["limiter"]
    return found.loc[stand_ins(profile, "kernel")].reset_index(drop=True)
