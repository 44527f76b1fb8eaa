"""A file that gave no report, and whether launches were lost with it."""

from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import PurePath, PurePosixPath

from kernelscope.model import schema
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.problems import Code
from kernelscope.readers.files.file_names import ending, named_like_a_profile
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.parquet.layout import file_name

_NO_PROFILE = {Code.EMPTY_FILE, Code.NOT_A_PROFILE, Code.OTHER_DATA}
# These refusals do not show what the file should have held, so its name has to.
_UNTELLING = {*_NO_PROFILE, Code.UNREADABLE, Code.LFS_POINTER, Code.OVER_LIMIT, Code.LOG_ONLY}


@dataclass(frozen=True)
class SkippedFile:
    name: str
    """What `warnings` calls it."""
    refusal: Diagnostic
    passed_over: bool = False
    """Whether it is just another file in a folder, which calls for no warning."""

    @property
    def is_no_profile(self) -> bool:
        return self.refusal.code in _NO_PROFILE

    @property
    def warning(self) -> Diagnostic:
        return replace(self.refusal, subject=self.name, skipped=True)

    def without_loss(self) -> "SkippedFile":
        return replace(self, refusal=replace(self.refusal, launches_lost=False))


def skip(file: InputFile, refusal: Diagnostic, *, named_by_user: bool, others: Container[str] = ()) -> SkippedFile:
    """`others` are the names of the other files of the load."""
    # The refusal may be about one file of an export's folder.
    refused = PurePath(refusal.subject)
    name = str(PurePosixPath(file.name, refused.name)) if refused.parent == PurePath(file.path) else file.name
    skipped = SkippedFile(name, refusal)
    if loses_launches(file.name, refusal.code, others) or (named_by_user and refusal.code in _UNTELLING):
        return skipped
    return replace(skipped.without_loss(), passed_over=skipped.is_no_profile)


def loses_launches(name: str, code: str, others: Container[str]) -> bool:
    """Whether a file of a folder that was refused with this code should have given launches."""
    path = PurePosixPath(name)
    if code == Code.NEEDS_NSYS:
        return str(path.parent / f"{path.stem}.sqlite") not in others
    # A link that leads nowhere may have stood for a folder.
    maybe_a_folder = code == Code.UNREADABLE and not ending(name)
    expected = named_like_a_profile(name) or maybe_a_folder or path.name == file_name(schema.LAUNCHES)
    return expected or code not in _UNTELLING
