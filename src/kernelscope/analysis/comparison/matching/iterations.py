"""How often a run repeats itself."""

from collections.abc import Hashable, Sequence

from kernelscope.model.profile import Profile


def period(sequence: Sequence[Hashable]) -> int:
    """The length of the shortest start that makes up the whole sequence when it is repeated."""
    length = len(sequence)
    return next(
        (size for size in range(1, length) if not length % size and sequence[size:] == sequence[:-size]), length
    )


def iterations(profile: Profile) -> int:
    """Kernels alone decide, since the grids of a step may follow its data."""
    launches = profile.launches
    if launches.empty or (launches["invocations"] > 1).any():  # a summary does not say in what order they ran
        return 1
    size = period(launches["kernel"].tolist())
    return len(launches) // size if size > 1 else 1  # one kernel's repeats may as well be parts of one job
