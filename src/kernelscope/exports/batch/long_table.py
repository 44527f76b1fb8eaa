"""all_metrics_long.csv. It has millions of rows, so each distinct text is escaped once and Arrow joins them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelscope.exports.cells import csv_cell
from kernelscope.model.atomic import whole_file
from kernelscope.model.profile import Profile

_HEADER = b"kernel_id,section,metric_name,value,unit\n"
_ROWS_AT_ONCE = 200_000


def write_long_table(profile: Profile, path: Path, chosen: list[str] | None) -> None:
    metrics = profile.metrics
    if chosen:
        metrics = metrics[metrics["metric"].isin(chosen)]
    categories = {name: metrics[name].cat.categories for name in ("metric", "text", "unit")}
    cells = {name: _cells(texts) for name, texts in categories.items()}
    sections = _cells(profile.catalog.set_index("metric")["section"].reindex(categories["metric"]).fillna(""))
    with whole_file(path) as draft, draft.open("wb") as stream:
        stream.write(_HEADER)
        for start in range(0, len(metrics), _ROWS_AT_ONCE):
            stream.write(_lines(metrics.iloc[start : start + _ROWS_AT_ONCE], cells, sections))


def _cells(texts: pd.Index | pd.Series) -> pa.Array:
    return pa.array([csv_cell(text) for text in texts], pa.string())


def _lines(rows: pd.DataFrame, cells: dict[str, pa.Array], sections: pa.Array) -> pa.Buffer:
    def looked_up(texts: pa.Array, column: str) -> pa.Array:
        codes = rows[column].cat.codes.to_numpy()
        return texts.take(pa.array(codes, mask=codes < 0))

    values = rows["value"].to_numpy()
    numbers = pa.array(values, mask=np.isnan(values)).cast(pa.string())
    columns = [
        pa.array(rows["launch"].to_numpy()).cast(pa.string()),
        looked_up(sections, "metric"),
        looked_up(cells["metric"], "metric"),
        pc.coalesce(numbers, looked_up(cells["text"], "text")),
        looked_up(cells["unit"], "unit"),
    ]
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    ended = pc.binary_join_element_wise(lines, "\n", "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "")[0].as_buffer()
