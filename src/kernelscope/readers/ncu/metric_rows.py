"""The steps from arrays of metrics to a reader's result, shared by both engines."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.schema import shape_text

NVTX_COLUMNS = ["launch", "domain", "kind", "depth", "range_name"]

_DEVICE = "device__attribute_"
_SHAPES = {shape: [f"launch__{shape}_dim_{axis}" for axis in "xyz"] for shape in ("grid", "block")}
_CAPABILITY = [f"{_DEVICE}compute_capability_major", f"{_DEVICE}compute_capability_minor"]
_NUMBERS = {"device": f"{_DEVICE}device_index", "stream": "launch__stream_id", "context": "launch__context_id"}


def metrics_table(
    counts: Sequence[int],
    codes: NDArray[np.signedinteger],
    values: NDArray[np.float64],
    text_codes: NDArray[np.signedinteger],
    *,
    catalog: pd.DataFrame,
    texts: Sequence[str],
) -> pd.DataFrame:
    """`counts` are the rows per launch, `codes` positions in `catalog`, and `text_codes` positions in `texts` or -1."""
    unit_codes, units = pd.factorize(catalog["unit"])
    # Different bytes can decode to the same text, and categories must differ.
    text_index, distinct_texts = pd.factorize(pd.Index(list(texts), dtype=TEXT))
    if len(distinct_texts) < len(texts):
        text_codes = np.append(text_index, -1)[text_codes]
    columns = {
        "launch": np.repeat(np.arange(len(counts), dtype=np.int32), counts),
        "metric": pd.Categorical.from_codes(codes, pd.Index(catalog["metric"].array), validate=False),
        "value": values,
        "text": pd.Categorical.from_codes(text_codes, distinct_texts, validate=False),
        "unit": pd.Categorical.from_codes(unit_codes.astype(np.int16)[codes], units, validate=False),
    }
    return pd.DataFrame(columns, copy=False)


def add_launch_details(launches: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """Fills the device, shapes, stream and context of each launch from its metrics, where it has none yet."""
    names = [*_SHAPES["grid"], *_SHAPES["block"], *_CAPABILITY, *_NUMBERS.values()]
    matrix = MetricStore(metrics, len(launches)).values(np.arange(len(launches)), names)
    numbers = np.where((matrix >= 0) & (matrix < 2**53), matrix, -1).astype(np.int64).T
    values = dict(zip(names, numbers, strict=True))

    def joined(columns: list[str], text: Callable[..., Any]) -> list[Any] | None:
        if not (values[columns[0]] >= 0).any():
            return None
        rows = zip(*(values[name].tolist() for name in columns), strict=True)
        return [text(*row) if min(row) >= 0 else None for row in rows]

    details = {column: (joined([name], int), "Int64") for column, name in _NUMBERS.items()}
    details.update({shape: (joined(columns, shape_text), TEXT) for shape, columns in _SHAPES.items()})
    details["compute_capability"] = joined(_CAPABILITY, "{}.{}".format), TEXT
    if (named := metrics["metric"] == f"{_DEVICE}display_name").any():
        device_names = dict(zip(metrics["launch"][named], metrics["text"][named], strict=True))
        details["device_name"] = list(map(device_names.get, range(len(launches)))), TEXT
    for column, (found, dtype) in details.items():
        if column not in launches:
            launches[column] = pd.Series(found, launches.index, dtype)
        elif found and launches[column].hasnans:
            fallback = pd.Series(found, launches.index, dtype)
            launches[column] = launches[column].astype(fallback.dtype).fillna(fallback)
    return launches
