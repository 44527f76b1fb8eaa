"""Per launch: the operations on each arithmetic path and the bytes at each memory level, with their peaks."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.counters import Counters, Values, first_known, ratio, sum_known
from kernelscope.analysis.roofline import integrated, nvprof
from kernelscope.catalog import roofline_metrics as catalog
from kernelscope.catalog.limiter_metrics import ELAPSED, MEMORY_PARTS
from kernelscope.model.profile import Profile, once_per_launch

_DERIVED_MULTIPLE = re.compile(r"derived__((sm|smsp)__\w+)_x(\d+)$")
_DRAM_PATTERN = "|".join(
    [
        r"dram__(bytes|sectors)|device__attribute_(memory_clock_rate|global_memory_bus_width)$",
        integrated.PATTERN,
        *(part + ELAPSED for part in MEMORY_PARTS["dram"]),
    ]
)
_PATTERN = "|".join(
    [
        r"(derived__)?sm(sp)?__(sass_thread_inst_executed_op_[dfh](add|mul|fma)|inst_executed_pipe_tensor)",
        r"sm(sp)?__ops_path_tensor\w*\.sum",
        r"device__attribute_(multiprocessor_count|clock_rate)$",
        _DRAM_PATTERN,
        nvprof.PATTERN,
        catalog.TENSOR_ACTIVITY,
        *(f"{counter}\\." for ways in catalog.LEVELS.values() for way in ways for counter in way.counters),
        *(f"{counter}\\." for counter in catalog.SYSTEM_L2.values()),
        *catalog.DERIVED_BYTES,
    ]
)
# Counters come from separate replay passes, and CSVs round them, so a total and its parts differ a little.
_OVERLAP_NOISE = 0.01

REPORTED, NOMINAL, PUBLISHED, GIVEN = "report", "device attributes", "data sheet", "given"


class Flow(NamedTuple):
    """Operations on one path, or bytes at one level."""

    kind: str
    """A precision or a level."""
    label: str
    total: Values
    rate: Values
    peak: Values
    source: str = REPORTED
    """Where the peak comes from."""

    @property
    def measured(self) -> np.ndarray:
        return ~np.isnan(first_known(self.rate, self.total))

    @property
    def active(self) -> np.ndarray:
        return first_known(self.rate, self.total) > 0


def read_counters(profile: Profile) -> Counters:
    counters = Counters(profile, _PATTERN)
    for name in counters.names:
        counter, _, suffix = name.partition(".")
        if counter in catalog.DERIVED_BYTES:
            base, size = catalog.DERIVED_BYTES[counter]
            counters.define(f"{base}.{suffix}", counters.get(name) / size)
        elif found := _DERIVED_MULTIPLE.match(name):
            suffix = "peak_sustained" if found[2] == "sm" else "per_cycle_elapsed"
            counters.define(f"{found[1]}.sum.{suffix}", counters.get(name) / int(found[3]))
        elif counter.endswith(catalog.REALTIME):
            counters.define(f"{counter.removesuffix(catalog.REALTIME)}.{suffix}", counters.get(name))
    nvprof.complete(counters)
    integrated.complete(counters)
    return counters


@once_per_launch
def dram_use(profile: Profile) -> pd.DataFrame:
    """By launch: `bytes` per invocation, and `percent` of peak, which without ncu's own figure follows from them."""
    counters = Counters(profile, _DRAM_PATTERN)
    integrated.complete(counters)
    flow = _traffic_flow(counters, "dram")
    percent = first_known(
        counters.get(*(part + ELAPSED for part in MEMORY_PARTS["dram"])),
        integrated.controller_percent(counters),
        *(100 * np.sum([*map(counters.share_of_peak, way.counters)], axis=0) for way in catalog.LEVELS["dram"]),
        np.minimum(100 * ratio(flow.rate, flow.peak), 100),
    )
    return pd.DataFrame({"bytes": flow.total, "percent": percent}, counters.index)


def with_system_l2(read: Callable[[str], Values]) -> Callable[[str], Values]:
    """Reads a counter of L2 together with its twin for system memory, where the launch holds that."""
    twins = catalog.SYSTEM_L2
    return lambda counter: read(counter) + (np.nan_to_num(read(twins[counter])) if counter in twins else 0)


def operation_counts(profile: Profile) -> pd.DataFrame:
    """Launches × precisions: operations per invocation, each counted once. NaN where they were not collected."""
    counters = read_counters(profile)
    flows = operation_flows(counters)
    totals = {
        kind: sum_known(flow.total for flow in flows if flow.kind == kind)
        for kind in dict.fromkeys(flow.kind for flow in flows)
    }
    return pd.DataFrame(totals, index=counters.index)


def level_bytes(profile: Profile) -> pd.DataFrame:
    """Launches × `dram`, `l2`, `l1`: bytes per invocation, as the roofline counts them. NaN where not collected."""
    counters = read_counters(profile)
    return pd.DataFrame({flow.kind: flow.total for flow in traffic_flows(counters)}, index=counters.index)


def operation_flows(counters: Counters) -> list[Flow]:
    """The three scalar precisions, then the tensor paths that the profile holds. No two share an operation."""
    scalars = [_scalar_flow(counters, precision) for precision in catalog.SCALARS]
    tensors = list(_tensor_flows(counters))
    return scalars + tensors + list(_instruction_tensor_flows(counters, tensors))


def traffic_flows(counters: Counters) -> list[Flow]:
    return [_traffic_flow(counters, level) for level in catalog.LEVELS]


def of_sm_or_smsp(read: Callable[[str], Values], counter: str, prefixes: tuple[str, str] = ("smsp", "sm")) -> Values:
    return first_known(*(read(f"{prefix}__{counter}") for prefix in prefixes))


def compute_capabilities(counters: Counters) -> Values:
    return pd.to_numeric(counters.launches["compute_capability"], errors="coerce").to_numpy(float)


def _peak(counters: Counters, counter: str) -> Values:
    return of_sm_or_smsp(counters.peak, counter, ("sm", "smsp"))


def _scalar_flow(counters: Counters, precision: str) -> Flow:
    scalar = catalog.SCALARS[precision]
    weights = scalar.weights | (catalog.PACKED_FP32 if precision == "fp32" else {})
    lanes = np.where((precision == "fp16") & ~np.isnan(counters.get(catalog.SINGLE_LANE_FP16)), 0.5, 1)

    def weighted(read: Callable[[str], Values]) -> Values:
        return lanes * sum_known(
            weight * of_sm_or_smsp(read, catalog.instruction_counter(opcode)) for opcode, weight in weights.items()
        )

    legacy = counters.get(scalar.nvprof)
    flow = Flow(
        precision,
        catalog.precision_label(precision),
        total=first_known(legacy, weighted(counters.total)),
        rate=first_known(ratio(legacy, counters.seconds), weighted(counters.rate)),
        peak=lanes * weights[scalar.fma] * _peak(counters, catalog.instruction_counter(scalar.fma)),
    )
    per_cycle = counters.launches["compute_capability"].map(catalog.FMA_PER_SM_CYCLE.get(precision, {}))
    clock = first_known(counters.clock("sm"), 1e3 * counters.get("device__attribute_clock_rate"))
    sm_count = counters.get("device__attribute_multiprocessor_count")
    return _or_nominal(flow, 2 * per_cycle.to_numpy(float) * sm_count * clock)


def _or_nominal(flow: Flow, nominal: Values, origin: str = NOMINAL) -> Flow:
    source = origin if np.isnan(flow.peak).all() else REPORTED
    return flow._replace(peak=first_known(flow.peak, np.where(nominal > 0, nominal, np.nan)), source=source)


def _tensor_flows(counters: Counters) -> Iterator[Flow]:
    """The most specific counters come first, and a broader one keeps only what they leave unexplained."""
    paths = dict.fromkeys(filter(None, map(catalog.tensor_path, counters.names)))
    done: dict[catalog.TensorPath, Flow] = {}
    for path in sorted(paths, key=lambda path: (path.precision, -path.detail, path.counter)):
        inside = [flow for other, flow in done.items() if path.overlaps(other)]
        total = _remainder(of_sm_or_smsp(counters.total, path.counter), [flow.total for flow in inside])
        rate = _remainder(of_sm_or_smsp(counters.rate, path.counter), [flow.rate for flow in inside])
        label = f"{path.label}, other paths" if inside else path.label
        done[path] = Flow(path.precision, label, total, rate, _peak(counters, path.counter))
        if not inside or done[path].active.any() or (done[path].measured & ~inside[0].measured).any():
            yield done[path]


def _remainder(whole: Values, parts: list[Values]) -> Values:
    left = whole - np.nansum(parts, axis=0)
    return np.where(left <= _OVERLAP_NOISE * whole, 0, left)


def _instruction_tensor_flows(counters: Counters, counted: list[Flow]) -> Iterator[Flow]:
    """Operations from instruction counts, where nothing better is held.

    After Volta an instruction's size depends on its shape and type, so this is done only where the report's own
    roofline does it, or the GPU is unknown.
    """
    capability = compute_capabilities(counters)
    uncounted = ~np.any([flow.measured for flow in counted], axis=0)
    volta = (capability >= 7) & (capability < 7.5)
    assumed = ~volta & (np.isnan(capability) | ~np.isnan(counters.get(catalog.INSTRUCTION_TENSOR_ROOFLINE)))
    for precision, applies in (("tensor_fp16", volta), (catalog.UNTYPED_TENSOR, assumed)):
        size = np.where(applies & uncounted, catalog.VOLTA_OPS_PER_TENSOR_INSTRUCTION, np.nan)
        flow = Flow(
            precision,
            catalog.precision_label(precision),
            total=size * of_sm_or_smsp(counters.total, catalog.TENSOR_INSTRUCTIONS),
            rate=size * of_sm_or_smsp(counters.rate, catalog.TENSOR_INSTRUCTIONS),
            peak=size * _peak(counters, catalog.TENSOR_INSTRUCTIONS),
        )
        if flow.measured.any():
            yield flow


def _traffic_flow(counters: Counters, level: str) -> Flow:
    """Each launch takes its bytes and its peak from the same counter, since two counters' peaks differ."""
    total = rate = peak = counters.unknown
    for way in catalog.LEVELS[level]:
        usable = np.isnan(first_known(rate, total))
        # Reads and writes share one bus, so either one's peak is the peak of both.
        own_peak = first_known(*map(counters.peak, way.counters))
        if way.peak_clock:
            own_peak = counters.get(f"{way.counters[0]}.sum.peak_sustained") * counters.clock(way.peak_clock)
            usable &= ~np.isnan(own_peak)
        total = np.where(usable, way.size * sum(map(with_system_l2(counters.total), way.counters)), total)
        rate = np.where(usable, way.size * sum(map(with_system_l2(counters.rate), way.counters)), rate)
        peak = np.where(usable, way.size * own_peak, peak)
    flow = Flow(level, catalog.LEVEL_LABELS[level], total, rate, peak)
    if level != "dram":
        return flow
    if not (shares_memory := integrated.is_integrated(counters)).any():
        return _or_nominal(flow, _dram_bandwidth(counters))
    implied = ratio(rate, integrated.controller_percent(counters) / 100)
    flow = flow._replace(peak=first_known(peak, np.where(implied > 0, implied, np.nan)))
    nominal = np.where(shares_memory, integrated.published_bandwidth(counters), _dram_bandwidth(counters))
    return _or_nominal(flow, nominal, PUBLISHED)


def _dram_bandwidth(counters: Counters) -> Values:
    """Two transfers per cycle of a clock given in kHz, on a bus given in bits."""
    clock = 1e3 * counters.get("device__attribute_memory_clock_rate")
    return first_known(
        counters.peak("dram__bytes"), 2 * clock * counters.get("device__attribute_global_memory_bus_width") / 8
    )
