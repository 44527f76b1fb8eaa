"""Each launch's limiter alone, which unlike `bottlenecks` is quick for a million launches."""

import pandas as pd

from kernelscope.analysis.kernel.limiters import limiters
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.profile import Profile


def launch_limiters(profile: Profile, thresholds: Thresholds | None = None) -> pd.Series:
    """In the order of `profile.launches`."""
    return limiters(launch_measures(profile), with_defaults(thresholds))["limiter"].reset_index(drop=True)
