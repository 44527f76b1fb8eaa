"""Why a warp does not issue: each reason in plain words, and the families of metrics that count it."""

from dataclasses import dataclass

from kernelscope.catalog.needs import Needs
from kernelscope.errors import ReportError

WARP_CYCLES = "smsp__average_warp_latency_per_inst_issued.ratio"
IPC = "sm__inst_executed.avg.per_cycle_active"
ELIGIBLE_WARPS = "smsp__warps_eligible.avg.per_cycle_active"
NO_ELIGIBLE = "smsp__issue_inst0.avg.pct_of_peak_sustained_active"
ISSUE_RATE = "smsp__issue_active.avg.per_cycle_active"
SAMPLE_COUNT = "smsp__pcsamp_sample_count"

STALL_NEEDS = Needs(sections=("WarpStateStats", "SchedulerStats"), metrics=(IPC,))
SAMPLING_NEEDS = Needs(sections=("SourceCounters",))

ISSUING = "selected"


@dataclass(frozen=True)
class Reason:
    label: str
    explanation: str
    remedy: str
    rule_keyword: str = ""
    """A pattern that tells this reason from the others in the message of NVIDIA's stall rule."""
    aliases: tuple[str, ...] = ()
    everywhere: bool = True
    """Whether every GPU and version reports it, so that its absence means an incomplete list."""


REASONS = {
    "long_scoreboard": Reason(
        "Long scoreboard",
        "A load from global, local or texture memory has not come back yet.",
        "Keep more loads in flight (wider loads, several elements per thread, more warps), coalesce them, "
        "and hold reused data in shared memory or registers.",
        "scoreboard dependency on an? L1TEX",
    ),
    "short_scoreboard": Reason(
        "Short scoreboard",
        "A result from shared memory, a shuffle or a special function such as exp or rsqrt is not ready.",
        "Remove bank conflicts, keep hot values in registers, and put independent work between a load and its use.",
        "scoreboard dependency on an? MIO",
    ),
    "lg_throttle": Reason(
        "LG throttle",
        "The queue for local and global memory instructions is full.",
        "Issue fewer and wider accesses, coalesce them, and get rid of spills and run-time-indexed local arrays.",
        "local and global|local/global",
    ),
    "mio_throttle": Reason(
        "MIO throttle",
        "The queue that shared memory, shuffles and special functions go through is full.",
        "Remove bank conflicts, read shared memory 8 or 16 bytes at a time, and reuse values from registers.",
        "MIO .*queue",
    ),
    "tex_throttle": Reason(
        "TEX throttle",
        "The texture queue is full. On GPUs with few FP64 units, double-precision arithmetic also waits here.",
        "Make fewer texture and surface accesses, and look for doubles that should be floats, such as 0.5 for 0.5f.",
        "queue for tex|TEX .*queue",
    ),
    "drain": Reason(
        "Drain",
        "The warp has exited, and keeps its slot until its stores and atomics finish.",
        "Coalesce the final stores, and reduce within the block before an atomic to a shared address.",
        "after EXIT",
    ),
    "math_pipe_throttle": Reason(
        "Math pipe throttle",
        "The arithmetic pipe that the next instruction needs is taken.",
        "Expected near peak. Otherwise do less on that pipe: lower precision, tensor cores, or a different mix.",
        "(?:execution|math) pipe",
    ),
    "wait": Reason(
        "Wait",
        "The fixed delay between an instruction and one that depends on it has not passed.",
        "Break up chains of dependent arithmetic with several accumulators or unrolling, or run more warps.",
        "fixed latency",
    ),
    "gmma": Reason(
        "Warpgroup MMA",
        "The warp waits for its warpgroup, or for their asynchronous matrix multiply.",
        "Expected while tensor cores are busy. Otherwise keep more multiplies in flight before waiting for one.",
        "GMMA|WARPGROUP",
        aliases=("warpgroup_arrive",),
        everywhere=False,
    ),
    "barrier": Reason(
        "Barrier",
        "The warp is at a barrier such as __syncthreads() that other warps of its block have not reached.",
        "Even out the work before the barrier, drop barriers that guard nothing, or use smaller blocks.",
        "sibling warps",
    ),
    "membar": Reason(
        "Memory fence",
        "A fence such as __threadfence() waits for earlier writes to become visible.",
        "Use fewer fences, of the narrowest scope that is correct.",
        "memory barrier",
    ),
    "sleeping": Reason(
        "Sleeping",
        "Every thread of the warp is asleep, blocked or has yielded.",
        "Shorten or remove __nanosleep() calls. Expected of warps that wait for a producer.",
        "sleep",
    ),
    "branch_resolving": Reason(
        "Branch resolving",
        "The target of a branch is still being worked out.",
        "Unroll short loops, inline small functions, and replace short branches with selects.",
        "branch target",
        everywhere=False,
    ),
    "no_instruction": Reason(
        "No instruction",
        "The next instruction has not been fetched. Common in very short kernels and in very large ones.",
        "Give a short kernel more work or fuse it. In a large one, unroll and inline less.",
        "fetch an instruction",
        aliases=("no_instructions",),
    ),
    "imc_miss": Reason(
        "Constant cache miss",
        "A kernel argument or other constant was not in the constant cache, as at the start of every launch.",
        "Give each launch more work, and keep the constants that a kernel reads few and close together.",
        "constant cache",
        everywhere=False,
    ),
    "dispatch_stall": Reason(
        "Dispatch",
        "The dispatcher held the instruction back, for example over a conflict in the register file.",
        "Seldom fixable from source. Look at the other reasons first.",
        "dispatch",
    ),
    "misc": Reason(
        "Miscellaneous",
        "A hardware cause that has no counter of its own.",
        "Look at the other reasons first.",
        "miscellaneous",
    ),
    "not_selected": Reason(
        "Not selected",
        "The warp was ready, and the scheduler issued another one. No issue slot was lost.",
        "There are enough warps. Execute fewer instructions, or trade some occupancy for registers.",
        "select the warp",
    ),
    ISSUING: Reason("Selected (issuing)", "The warp issued an instruction. This is work, not a stall.", ""),
}


@dataclass(frozen=True)
class Family:
    """One way in which ncu names a value per reason. A launch is always read from a single family."""

    template: str
    measure: str
    """`cycles` per issued instruction, a `share` of warp cycles, a `count` of warp cycles, or `samples`."""
    factor: float = 1.0

    def names(self, reason: str) -> list[str]:
        return [self.template.format(name) for name in (reason, *REASONS[reason].aliases)]


PC_SAMPLES = Family("smsp__pcsamp_warps_issue_stalled_{}", "samples")
FAMILIES = {
    "counters": (
        Family("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", "cycles"),
        Family("smsp__average_warps_issue_stalled_{}_per_issue_active.pct", "cycles", 0.01),
        Family("smsp__warp_issue_stalled_{}_per_warp_active.pct", "share", 0.01),
        Family("smsp__warp_issue_stalled_{}_per_warp_active.ratio", "share"),
        Family("smsp__average_warp_latency_issue_stalled_{}.ratio", "count"),
        Family("smsp__average_warp_latency_issue_stalled_{}.pct", "count"),
        Family("smsp__warps_issue_stalled_{}.sum", "count"),
        Family("smsp__warps_issue_stalled_{}.avg", "count"),
    ),
    "sampling": (PC_SAMPLES, Family(f"warpsampling:{PC_SAMPLES.template}", "samples")),
}


def reason_named(name: str) -> str:
    """The key in REASONS for a key, an alias or a label, in any case."""
    wanted = name.strip().lower().replace(" ", "_").removeprefix("stall_")
    for key, reason in REASONS.items():
        if wanted in (key, *reason.aliases, reason.label.lower().replace(" ", "_")):
            return key
    raise ReportError(f"there is no stall reason {name!r}; choose from {', '.join(REASONS)}")
