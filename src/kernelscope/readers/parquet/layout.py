"""What the writer and the reader of an export agree on, and how to recognise one."""

from pathlib import Path
from typing import TYPE_CHECKING

from kernelscope.model import schema

if TYPE_CHECKING:
    import pyarrow.parquet as pq

VERSION = 2
STAMP_KEY = b"kernelscope"
"""In each file's metadata: JSON with `version`, `table`, the `export` that it belongs to, and its `json_columns`."""


def file_name(table: schema.Table) -> str:
    """A private table has a file only if it has rows."""
    return f"{table.name}.parquet"


def file_names() -> list[str]:
    return list(map(file_name, schema.TABLES.values()))


def is_export(path: Path) -> bool:
    """True for an export's folder, even a damaged one, and for each of its files, which stands for the folder."""
    if not path.is_dir() and path.name not in file_names():
        return False
    return any(_is_stamped(export_folder(path) / name) for name in file_names())


def export_folder(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def open_table(path: Path) -> "pq.ParquetFile":
    import pyarrow.parquet as pq  # Every load asks `is_export`, and few need this.

    return pq.ParquetFile(path, page_checksum_verification=True)


def _is_stamped(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with open_table(path) as file:
            return STAMP_KEY in (file.metadata.metadata or {})
    except (OSError, ValueError):
        return False
