"""Lists the files below a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from kernelscope.model import problems
from kernelscope.readers.files.cases import FAILED_FOLDER
from kernelscope.readers.files.file_names import LOG_ENDINGS, ending, is_visible, named_like_a_profile, natural_order
from kernelscope.readers.files.limits import MAX_FILES, MAX_FOLDER_DEPTH
from kernelscope.readers.parquet.layout import is_export


class FolderListing(NamedTuple):
    paths: list[Path]
    """Files and Parquet exports, in order."""
    failed_attempts: list[Path]
    """The folders in which `kernelscope record` kept what a failed capture left."""
    errors: list[OSError]
    """Of the folders that could not be listed."""


def list_folder(folder: Path) -> FolderListing:
    listing = FolderListing([], [], [])
    for parent, folders, files in os.walk(folder, onerror=listing.errors.append):
        here = Path(parent)
        if len(here.parts) - len(folder.parts) > MAX_FOLDER_DEPTH:
            raise problems.FOLDERS_TOO_DEEP.refusal(folder, limit=MAX_FOLDER_DEPTH)
        if FAILED_FOLDER in folders:
            listing.failed_attempts.append(here / FAILED_FOLDER)
        folders[:] = sorted(filter(is_visible, folders), key=natural_order)
        if is_export(here):
            listing.paths.append(here)
            continue
        paths = (here / name for name in sorted(filter(is_visible, files), key=natural_order))
        # Pipes and devices would block. A dangling link stays, to be reported.
        listing.paths.extend(path for path in paths if path.is_file() or not path.exists())
        if len(listing.paths) > MAX_FILES:
            raise problems.FOLDER_TOO_FULL.refusal(folder, limit=MAX_FILES)
    return listing


def find_profiles(folder: Path) -> list[Path]:
    """What to offer in a file picker, judged by name alone. Links that lead out of the folder are left out."""
    root = folder.resolve()
    return [
        path
        for path in list_folder(folder).paths
        if (path.is_dir() or named_like_a_profile(path.name) or ending(path.name) in LOG_ENDINGS)
        and path.resolve().is_relative_to(root)
    ]
