"""Tells an export or a copy of a run from another run of the same program."""

import math

from kernelscope.linking.ncu_files import Fingerprint, NcuFile


def repeats(file: NcuFile, other: NcuFile) -> bool:
    """Whether `file` holds the very measurements of `other`."""
    return other.has_launches_of(file) and all(
        _same_measurement(own, other.fingerprints[key]) for key, own in file.fingerprints.items()
    )


def both_were_asked_for(file: NcuFile, other: NcuFile) -> bool:
    """Two files that the user named are both kept, unless they add to each other."""
    return file.named_by_user and other.named_by_user and file.measures_much_like(other)


def _same_measurement(one: Fingerprint, other: Fingerprint) -> bool:
    if one.process and other.process and one.process != other.process:
        return False
    if one.cycles and other.cycles:
        return abs(one.cycles - other.cycles) < 1
    if one.duration_ns and other.duration_ns:
        # ncu prints two decimals of the unit that suits the value.
        unit = 1000 ** (math.log10(min(max(one.duration_ns, 1), 1e12)) // 3)
        return abs(one.duration_ns - other.duration_ns) <= 0.00501 * unit
    return one.process is not None and one.process == other.process
