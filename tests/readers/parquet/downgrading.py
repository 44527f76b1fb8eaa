"""Makes a version-1 export out of one of today's, whose warnings have the same words."""

import json

import pyarrow.parquet as pq

from kernelscope.model.schema import DIMENSION_COLUMNS

ADDED_SINCE = {
    "launches": ["start_ns", "correlation", "replay", *DIMENSION_COLUMNS],
    "transfers": ["start_ns", "device", "stream", "correlation"],
    "warnings": ["code", "launches_lost"],
}


def as_version_1(folder):
    (folder / "passed_over.parquet").unlink(missing_ok=True)
    for path in folder.iterdir():
        table = pq.read_table(path).drop_columns(ADDED_SINCE.get(path.stem, []))
        stamp = {**json.loads(table.schema.metadata[b"kernelscope"]), "version": 1}
        pq.write_table(table.replace_schema_metadata({b"kernelscope": json.dumps(stamp)}), path)
    return folder
