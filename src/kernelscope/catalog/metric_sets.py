"""Named metric sets. Each is the union of what its analyses declare, so the two cannot drift apart."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from kernelscope.catalog.comparison_metrics import COMPARE_NEEDS
from kernelscope.catalog.limiter_metrics import DIVERGENCE_NEEDS, FLAG_NEEDS, LIMITER_NEEDS, SOURCE_NEEDS
from kernelscope.catalog.memory_metrics import MEMORY_NEEDS
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.occupancy_metrics import OCCUPANCY_NEEDS
from kernelscope.catalog.roofline_metrics import ROOFLINE_NEEDS, TENSOR_NEEDS
from kernelscope.catalog.stall_reasons import STALL_NEEDS

DEFAULT_SET = "overview"


@dataclass(frozen=True)
class MetricSet:
    description: str
    needs: Needs
    ncu_full: bool = False
    """Whether it holds ncu's own full set, whose sections differ from version to version."""

    def __or__(self, other: "MetricSet") -> "MetricSet":
        return MetricSet(self.description, self.needs | other.needs, self.ncu_full or other.ncu_full)

    @property
    def arguments(self) -> list[str]:
        if not self.ncu_full:
            return self.needs.arguments
        beyond = tuple(section for section in self.needs.sections if section not in _EVERYTHING.sections)
        return ["--set", "full", *Needs(beyond, self.needs.metrics).arguments]


TIMING = Needs(metrics=("gpu__time_duration.sum",))
"""Part of every set, since every analysis weighs launches by their time."""

_ANALYSES = {
    "overview": ("Time by kernel and region, and what limits each", LIMITER_NEEDS),
    "roofline": ("FP64, FP32 and FP16 rooflines at DRAM, L2 and L1", ROOFLINE_NEEDS),
    "stalls": ("Why warps wait, and how busy the schedulers are", STALL_NEEDS),
    "memory": ("Traffic, hit rates, coalescing and bank conflicts", MEMORY_NEEDS),
    "occupancy": ("Achieved and theoretical occupancy, and what caps it", OCCUPANCY_NEEDS),
    "tensor": ("The rooflines, with the tensor cores' too", ROOFLINE_NEEDS | TENSOR_NEEDS),
    "divergence": ("Active threads per warp, and the lines that diverge", DIVERGENCE_NEEDS | SOURCE_NEEDS),
    "compare": ("The evidence for why one run is faster than another", COMPARE_NEEDS),
}
# ncu's full set has their single metrics too, and unlike --metrics it adapts to the GPU.
_EVERYTHING = Needs(sections=reduce(or_, (needs for _, needs in _ANALYSES.values()), FLAG_NEEDS).sections)

BUILT_IN_SETS = {
    **{name: MetricSet(description, TIMING | needs) for name, (description, needs) in _ANALYSES.items()},
    "full": MetricSet("Every analysis, and the rest of ncu's full set", TIMING | _EVERYTHING, ncu_full=True),
}
