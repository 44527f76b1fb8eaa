"""Turns estimates into a ranking in which no consequence stands above its cause."""

from collections.abc import Callable
from dataclasses import dataclass

from kernelscope.analysis.comparison.causes import compute_rules, memory_rules, schedule_rules, setting_rules
from kernelscope.analysis.comparison.causes.contrast import Contrast, Estimate
from kernelscope.catalog.causes import CAUSES

_RULES: tuple[Callable[[Contrast], Estimate], ...] = (
    setting_rules.launch_count,
    setting_rules.problem_size,
    setting_rules.hardware,
    setting_rules.clock,
    setting_rules.fusion,
    compute_rules.tensor_cores,
    compute_rules.precision,
    memory_rules.atomics,
    memory_rules.local_memory,
    compute_rules.divergence,
    memory_rules.coalescing,
    memory_rules.bank_conflicts,
    memory_rules.data_reuse,
    memory_rules.vectorization,
    schedule_rules.parallelism,
    schedule_rules.occupancy,
    schedule_rules.load_imbalance,
    schedule_rules.synchronization,
    memory_rules.shared_traffic,
    compute_rules.instruction_count,
    schedule_rules.latency_hiding,
)
"""Each is named after its cause, and comes after every cause that it can follow from."""

_WORTH_LISTING = 0.1
_EXPLAINED = 0.3
# A cause takes the credit for a consequence only if it accounts for this much of it on its own.
_DRIVES = 0.4


@dataclass
class Finding:
    cause: str
    share: float
    """Of the change in time, from 0 to 1. Causes overlap, so shares need not add up to 1."""
    strength: float
    """The share before it is capped, which breaks ties."""
    resource: str = ""
    inferred: bool = False
    consequence_of: str = ""
    delta_ns: float = 0.0
    """The part of the candidate's time, less the baseline's, that it accounts for."""


def rank(contrast: Contrast) -> list[Finding]:
    findings = []
    for rule in _RULES:
        estimate = rule(contrast)
        strength = estimate.saving / contrast.gap
        findings.append(Finding(rule.__name__, min(strength, 1), strength, estimate.resource, estimate.inferred))
    findings = [finding for finding in findings if finding.share >= _WORTH_LISTING]
    _credit_causes(findings)
    _leave_the_rest_to_general_causes(findings)
    ranked = [finding for finding in findings if finding.share >= _WORTH_LISTING]
    ranked.sort(key=lambda finding: (-finding.share, -finding.strength))
    if (left := 1 - sum(finding.share for finding in ranked if not finding.consequence_of)) > 1 - _EXPLAINED:
        ranked.insert(0, Finding("unexplained", left, left, contrast.limiter))
    return ranked


def _credit_causes(findings: list[Finding]) -> None:
    """A cause accounts for what its consequences do. Sorting is stable, so it then stays ahead of them."""
    own = {finding.cause: finding.share for finding in findings}
    for position in reversed(range(len(findings))):
        finding = findings[position]
        sources = (*CAUSES[finding.cause].follows_from, "problem_size")
        drivers = [
            other
            for other in findings[:position]
            if other.cause in sources and own[other.cause] >= _DRIVES * own[finding.cause]
        ]
        if drivers:
            driver = max(drivers, key=lambda other: (own[other.cause], other.strength))
            finding.consequence_of = driver.cause
            driver.share, driver.strength = max(driver.share, finding.share), max(driver.strength, finding.strength)


def _leave_the_rest_to_general_causes(findings: list[Finding]) -> None:
    taken = max((finding.share for finding in findings if not CAUSES[finding.cause].general), default=0)
    for finding in findings:
        if CAUSES[finding.cause].general and not finding.consequence_of:
            finding.share = min(finding.share, 1 - taken)
