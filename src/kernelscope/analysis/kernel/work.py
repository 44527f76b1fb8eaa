"""What each launch gets done, as opposed to how: the evidence that two kernels do the same job."""

import pandas as pd

from kernelscope.analysis.condensing import condensed, stand_ins
from kernelscope.analysis.counters import Counters, first_known
from kernelscope.analysis.roofline import operation_counts
from kernelscope.model.profile import Profile, metric_values, once_per_profile

_CONSTANTS_PER_THREAD = 16


def launch_work(profile: Profile) -> pd.DataFrame:
    """`operations` of any precision and DRAM `bytes_read`, by launch. NaN where they were not collected."""
    counters = Counters(profile, "dram__bytes")
    read = first_known(*(counters.total(name) for name in ("dram__bytes_read", "dram__bytes_op_read", "dram__bytes")))
    operations = arithmetic(profile).sum(axis=1, min_count=1)
    return pd.DataFrame({"operations": operations, "bytes_read": read}, index=counters.index)


@once_per_profile
def arithmetic(profile: Profile) -> pd.DataFrame:
    """Operations by launch and precision, less the few FP16 instructions with which the compiler loads constants."""
    merged = condensed(profile, "kernel")
    counts = operation_counts(merged)
    threads = metric_values(merged, ["launch__thread_count"]).iloc[:, 0]
    counts["fp16"] = counts["fp16"].mask(counts["fp16"] <= _CONSTANTS_PER_THREAD * threads, 0)
    return counts.loc[stand_ins(profile, "kernel")].set_axis(pd.Index(profile.launches["launch"]))
