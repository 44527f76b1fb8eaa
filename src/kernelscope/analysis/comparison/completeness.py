"""Whether a side lacks launches that it should have. Such a side looks faster than it was."""

from pathlib import PurePosixPath, PureWindowsPath

from kernelscope.model import schema
from kernelscope.model.diagnostics import Diagnostic, Problem, stored_diagnostics
from kernelscope.model.profile import Profile, full_table

INCOMPLETE = Problem("incomplete", "The {side} is incomplete: {file}: {cause}.", loses_launches=True)
NO_PROFILE_IN_NAMESAKE = Problem(
    "incomplete",
    "The {side} is incomplete: {file} gave no profile, but the {other}'s file of that name did.",
    loses_launches=True,
)
UNSHARED_REPORTS = Problem("reports", "Only the {side} has {files:list}, so the totals cover different work.")
MORE_REPORTS = Problem(
    "reports", "The {side} has more reports than the {other}, so the totals may cover different work: {files:list}."
)

_COMPRESSED_ENDINGS = (".gz", ".zst", ".xz", ".bz2")


def losses(baseline: Profile, candidate: Profile) -> list[Diagnostic]:
    return [
        *_losses(baseline, "baseline", candidate, "candidate"),
        *_losses(candidate, "candidate", baseline, "baseline"),
    ]


def unshared_reports(baseline: Profile, candidate: Profile) -> list[Diagnostic]:
    """Sides that share no name are simply named differently, and then only the number of their reports can tell."""
    runs = {"baseline": _reports_in_use(baseline), "candidate": _reports_in_use(candidate)}
    files = {"baseline": _files(baseline), "candidate": _files(candidate)}
    depth = _telling_depth(*runs.values())
    found = []
    for side, other in (("baseline", "candidate"), ("candidate", "baseline")):
        theirs = {_without_ending(_tail(name, depth)) for name in files[other]}
        own = [_shown(name) for name in runs[side] if _without_ending(_tail(name, depth)) not in theirs]
        if 0 < len(own) < len(runs[side]):
            found.append(UNSHARED_REPORTS.of(side, side=side, files=own))
        elif len(own) > len(runs[other]) > 0:
            found.append(MORE_REPORTS.of(side, side=side, other=other, files=own))
    return found


def _losses(profile: Profile, side: str, other_profile: Profile, other: str) -> list[Diagnostic]:
    warnings = full_table(profile, schema.WARNINGS)
    lost = stored_diagnostics(warnings[warnings["launches_lost"]])
    found = [INCOMPLETE.of(loss.subject, side=side, file=_shown(loss.subject), cause=loss) for loss in lost]
    # Console text goes by the same endings as a program's log, so only the other side shows that a file was a report.
    accounted_for = {*profile.reports["report"], *(loss.subject for loss in lost)}
    unread = dict.fromkeys([*full_table(profile, schema.PASSED_OVER)["report"], *warnings["report"]])
    own, theirs = _reports_in_use(profile), _reports_in_use(other_profile)
    depth = _telling_depth(own, theirs)
    lacking = {_tail(name, depth) for name in theirs} - {_tail(name, depth) for name in profile.reports["report"]}
    namesakes = [name for name in unread if name not in accounted_for and _tail(name, depth) in lacking]
    return [*found, *(NO_PROFILE_IN_NAMESAKE.of(name, side=side, file=_shown(name), other=other) for name in namesakes)]


def _reports_in_use(profile: Profile) -> list[str]:
    return profile.launches["report"].unique().tolist()


def _files(profile: Profile) -> set[str]:
    """The reports, and those that were lost, which have a warning already."""
    warnings = full_table(profile, schema.WARNINGS)
    return {*profile.reports["report"], *warnings.loc[warnings["launches_lost"], "report"]}


def _telling_depth(*sides: list[str]) -> int:
    """How many trailing parts of their names tell each side's reports apart. Folders above those may differ."""
    depth = 1
    while any(len({_tail(name, depth) for name in names}) < len(set(map(PurePosixPath, names))) for names in sides):
        depth += 1
    return depth


def _tail(name: str, depth: int) -> PurePosixPath:
    return PurePosixPath(*PurePosixPath(name).parts[-depth:])


def _without_ending(path: PurePosixPath) -> PurePosixPath:
    bare = path.parent / path.stem
    return _without_ending(bare) if path.suffix in _COMPRESSED_ENDINGS else bare


def _shown(name: str) -> str:
    """Comparisons are posted and shared, so an absolute path is cut to its file's name."""
    path = PureWindowsPath(name)
    return path.name if path.root else name
