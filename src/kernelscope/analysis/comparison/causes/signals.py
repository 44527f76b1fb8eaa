"""What a report says about one side of a pair, as the few dozen numbers that causes are reasoned from."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.work import arithmetic
from kernelscope.analysis.counters import Counters, Values, first_known, ratio, sum_known
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.analysis.kernel.stall_shares import BASES, stall_shares
from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog import limiter_metrics as limiters
from kernelscope.catalog.memory_metrics import SECTOR_BYTES
from kernelscope.model.profile import Profile, metric_values

_SCHEDULERS = 4
_ARITHMETIC = ("tensor", "fp64", "fp16", "fma", "alu", "xu")
_STALLS = {
    "memory_stalls": ["long_scoreboard", "lg_throttle", "tex_throttle", "drain"],
    "shared_stalls": ["short_scoreboard", "mio_throttle"],
    "barrier_stalls": ["barrier", "membar"],
    "execution_stalls": [
        *("selected", "not_selected", "wait", "math_pipe_throttle", "gmma"),
        *("dispatch_stall", "branch_resolving", "no_instruction"),
    ],
}
# The tensor pipe as a whole also runs ordinary FP16 instructions on some GPUs. These count only matrix ones.
_MATRIX_PIPE = re.compile(rf"sm__pipe_tensor_(op|type|subpipe)_\w*mma\w*_cycles_active{limiters.ELAPSED}")
_SOURCE_COUNTERS = "derived__smsp__inst_executed_op_branch_pct"
_IPC = ("sm__inst_executed.avg.per_cycle_active", "sm__inst_issued.avg.per_cycle_active")
_CYCLES = ("sm__cycles_active.avg", "gpc__cycles_elapsed.max", "sm__cycles_elapsed.avg")
_READ = (
    *(*names.INSTRUCTIONS, *names.WORKING_THREADS, *names.DRAM_READ, *names.FP16_BUSY, *names.ATOMIC_SECTORS),
    *(
        *names.LSU_BUSY,
        *names.SHARED_PER_BLOCK,
        *_IPC,
        _SOURCE_COUNTERS,
        *_CYCLES,
        limiters.GLOBAL_STORE_SECTORS,
        names.WARP_CYCLES,
    ),
    *(names.LOAD_REQUESTS, names.STORE_REQUESTS, names.SHARED_ATOMIC_WAVEFRONTS, names.TMA_BYTES),
    *(names.BUSIEST_ATOMIC_UNIT, names.ATOMIC_UNITS, names.SPILL_REQUESTS, names.EXCESS_SECTORS),
    *(
        names.EXCESS_WAVEFRONTS,
        "launch__thread_count",
        names.L2_SECTORS,
        names.L1_MISSED_SECTORS,
        names.L2_INBOUND,
        names.L2_OUTBOUND,
        names.UNIFORM_BRANCHES,
    ),
)


@dataclass(frozen=True)
class Signals:
    """One pass through a side's kernels. NaN is unknown, and so fails every comparison."""

    device: str
    launch_times: tuple[float, ...]
    """Each kind of launch's time, longest first."""
    kernels: int
    # Counts
    launches: float
    time_ns: float
    blocks: float
    threads: float
    instructions: float
    thread_instructions: float
    operations: float
    tensor_operations: float
    operation_bits: float
    requests: float
    global_sectors: float
    excess_sectors: float
    stored_sectors: float
    tma_sectors: float
    l1_missed_sectors: float
    local_sectors: float
    atomic_sectors: float
    shared_wavefronts: float
    excess_wavefronts: float
    shared_atomics: float
    dram_bytes: float
    dram_read: float
    # How busy each resource is, from 0 to 1 of the whole GPU's peak
    dram: float
    l2: float
    l1: float
    lsu: float
    l2_sectors: float
    l2_inbound: float
    l2_outbound: float
    atomic: float
    sm: float
    execution: float
    issue: float
    tensor: float
    fp64: float
    fp16: float
    xu: float
    # Shares of the warps' time
    memory_stalls: float
    shared_stalls: float
    barrier_stalls: float
    execution_stalls: float
    # Other rates and settings
    warp_cycles: float
    sector_waste: float
    divergent_branches: float
    local_in_rules: float
    """Above 0 if one of NVIDIA's rules remarks on local loads or stores."""
    sm_active: float
    coverage: float
    """The share of SM time that the grid's blocks can use, if all take equally long."""
    waves: float
    theoretical: float
    achieved: float
    shared_bytes: float
    sm_count: float
    sm_clock: float
    dram_clock: float
    dram_peak: float


def signal_tables(side: SideAverages) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts and the rates among the signals, by pair."""
    counts, rates = _launch_signals(side.profile)
    return side.total(counts), side.mean(rates)


def _launch_signals(profile: Profile) -> tuple[pd.DataFrame, pd.DataFrame]:
    source = _Source(profile)
    rates = source.utilisation() | source.concurrency() | source.hardware() | _stall_groups(profile)
    counts = source.instructions(rates) | source.traffic() | _operations(profile)
    return pd.DataFrame(counts, index=source.index), pd.DataFrame(rates, index=source.index)


class _Source:
    """Reads signals per launch, each from the best form that the report holds."""

    def __init__(self, profile: Profile) -> None:
        self._measures = {str(name): column.to_numpy(float) for name, column in launch_measures(profile).items()}
        matrix = [name for name in profile.catalog["metric"] if _MATRIX_PIPE.fullmatch(name)]
        self._matrix = matrix or [names.TENSOR_BUSY[0]]
        self._values = metric_values(profile, [*_READ, *self._matrix])
        self._counters = Counters(profile, r"dram__bytes\.")
        self._launches, self._findings = profile.launches, profile.findings
        self.index = self._values.index
        self._active = np.minimum(ratio(self._get(_CYCLES[0]), self._get(*_CYCLES[1:])), 1)
        # A details page shows excess sectors and wavefronts only in rules, which stay silent where there are none.
        judged = self.index.isin(self._findings["launch"]) & ~np.isnan(self._get(_SOURCE_COUNTERS))
        self._no_complaint = np.where(judged, 0.0, np.nan)
        self._blocks = first_known(self._measures["blocks"], self._size("grid"))

    def utilisation(self) -> dict[str, Values]:
        busy = {unit: self._measures[f"{unit}_pct"] / 100 for unit in ("dram", "l2", "l1", "sm", "issue")}
        pipes = {pipe: self._measures[f"{pipe}_pipe_pct"] / 100 for pipe in _ARITHMETIC}
        issue = first_known(busy["issue"], self._get(*_IPC) * np.nan_to_num(self._active, nan=1) / _SCHEDULERS)
        uniform = self._get(names.UNIFORM_BRANCHES)  # 0 for a kernel without branches
        return busy | {
            "issue": issue,
            "execution": np.where(np.isnan(issue), np.nan, np.fmax.reduce([issue, *pipes.values()])),
            "lsu": self._get(*names.LSU_BUSY) / 100,
            "l2_sectors": self._get(names.L2_SECTORS) / 100,
            "l2_inbound": self._get(names.L2_INBOUND) / 100,
            "l2_outbound": self._get(names.L2_OUTBOUND) / 100,
            "divergent_branches": np.where(uniform > 0, 1 - uniform / 100, uniform),
            "atomic": self._get(names.BUSIEST_ATOMIC_UNIT, names.ATOMIC_UNITS) / 100,
            "fp16": np.fmax(pipes["fp16"], self._get(names.FP16_BUSY[-1]) / 100),
            "tensor": first_known(np.fmax.reduce([self._get(name) for name in self._matrix]) / 100, pipes["tensor"]),
            "fp64": first_known(pipes["fp64"], self._quoted_fp64()),
            "xu": pipes["xu"],
            "local_in_rules": self._remarked_on(r"pattern for local (?:loads|stores)"),
            "sector_waste": first_known(self._measures["wasted_sector_share"], self._no_complaint),
        }

    def concurrency(self) -> dict[str, Values]:
        per_sm = ratio(self._blocks, self._measures["sm_count"])
        # Text formats round waves to two places, which turns a tiny grid into 0.
        waves = np.where(self._measures["waves"] == 0, 0.004, self._measures["waves"])
        return {
            "sm_active": self._active,
            "coverage": np.fmin(ratio(per_sm, np.ceil(per_sm)), np.where(waves > 1, waves / np.ceil(waves), np.nan)),
            "waves": waves,
            "theoretical": self._measures["theoretical_occupancy_pct"] / 100,
            "achieved": self._measures["achieved_occupancy_pct"] / 100,
            "shared_bytes": sum_known(map(self._get, names.SHARED_PER_BLOCK)),
            "warp_cycles": self._get(names.WARP_CYCLES),
        }

    def hardware(self) -> dict[str, Values]:
        implied = ratio(self._measures["dram_bytes"] / self._counters.seconds, self._measures["dram_pct"] / 100)
        return {
            "sm_count": self._measures["sm_count"],
            "sm_clock": first_known(self._counters.clock("sm"), ratio(self._get(_CYCLES[1]), self._counters.seconds)),
            "dram_clock": self._counters.clock("dram"),
            "dram_peak": first_known(self._counters.peak("dram__bytes"), implied),
        }

    def instructions(self, rates: dict[str, Values]) -> dict[str, Values]:
        slots = _SCHEDULERS * rates["sm_count"] * rates["sm_clock"] * self._counters.seconds
        instructions = first_known(self._get(*names.INSTRUCTIONS), rates["issue"] * slots)
        return {
            "launches": np.ones(len(self.index)),
            "time_ns": self._measures["each_ns"],
            "blocks": self._blocks,
            "threads": first_known(self._get("launch__thread_count"), self._blocks * self._size("block")),
            "instructions": instructions,
            "thread_instructions": instructions * self._get(*names.WORKING_THREADS),
        }

    def traffic(self) -> dict[str, Values]:
        measures = self._measures
        sectors, wavefronts = measures["global_sectors"], measures["shared_wavefronts"]
        return {
            "l1_missed_sectors": self._get(names.L1_MISSED_SECTORS),
            "requests": self._get(names.LOAD_REQUESTS) + self._get(names.STORE_REQUESTS),
            "global_sectors": sectors,
            "excess_sectors": first_known(
                sectors * measures["wasted_sector_share"], self._get(names.EXCESS_SECTORS), self._no_complaint
            ),
            "stored_sectors": self._get(limiters.GLOBAL_STORE_SECTORS),
            "tma_sectors": np.nan_to_num(self._get(names.TMA_BYTES)) / SECTOR_BYTES,  # most GPUs have no such unit
            "local_sectors": first_known(measures["local_sectors"], 4 * self._get(names.SPILL_REQUESTS)),
            "atomic_sectors": sum_known(map(self._get, names.ATOMIC_SECTORS)),
            "shared_wavefronts": wavefronts,
            "excess_wavefronts": first_known(
                wavefronts * measures["excess_wavefront_share"], self._get(names.EXCESS_WAVEFRONTS), self._no_complaint
            ),
            "shared_atomics": self._get(names.SHARED_ATOMIC_WAVEFRONTS),
            "dram_bytes": measures["dram_bytes"],
            "dram_read": first_known(self._get(*names.DRAM_READ), measures["dram_bytes"]),
        }

    def _remarked_on(self, pattern: str) -> Values:
        remarks = self._findings[self._findings["message"].str.contains(pattern, na=False)]
        return self.index.isin(remarks["launch"]).astype(float)

    def _quoted_fp64(self) -> Values:
        """A details page holds no pipe's use, but the roofline rule's message gives the share of the FP64 peak."""
        said = self._findings[self._findings["rule"] == "SOLFPRoofline"].drop_duplicates("launch").set_index("launch")
        percent = said["message"].str.extract(r"(?i)(\d+)% of its fp64 peak", expand=False).astype(float)
        return percent.reindex(self.index).to_numpy() / 100

    def _get(self, *metrics: str) -> Values:
        return first_known(*(self._values[metric].to_numpy() for metric in metrics))

    def _size(self, column: str) -> Values:
        shapes = self._launches[column]
        sizes = {shape: np.prod(list(map(float, re.findall(r"\d+", shape)))) for shape in shapes.dropna().unique()}
        return shapes.map(sizes).to_numpy(float)


def _operations(profile: Profile) -> dict[str, Values]:
    counts = arithmetic(profile)
    widths = [float(found.group()) if (found := re.search(r"\d+", name)) else 16.0 for name in counts.columns]
    tensors = counts.loc[:, [name.startswith("tensor") for name in counts.columns]]
    return {
        "operations": counts.sum(axis=1, min_count=1).to_numpy(float),
        "tensor_operations": tensors.sum(axis=1, min_count=1).to_numpy(float),
        "operation_bits": (counts * widths).sum(axis=1, min_count=1).to_numpy(float),
    }


def _stall_groups(profile: Profile) -> dict[str, Values]:
    """From the first basis that a launch has. A rule's message names only the large stalls; the rest count as none."""
    choices: dict[str, list[Values]] = {group: [] for group in _STALLS}
    for basis in BASES:
        found = stall_shares(profile, basis)
        usable = ((found.held > 0) & ~found.totals["relative"].astype(bool)).to_numpy()
        for group, reasons in _STALLS.items():
            shares = sum_known(found.shares[reasons].to_numpy(float).T)
            choices[group].append(np.where(usable, np.nan_to_num(shares) if basis == "rule" else shares, np.nan))
        if usable.all():
            break
    return {group: first_known(*values) for group, values in choices.items()}
