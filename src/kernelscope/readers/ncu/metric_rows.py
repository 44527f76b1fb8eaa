"""The steps from arrays of metrics to a reader's result, shared by both engines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.schema import DIMENSIONS

_DEVICE = "device__attribute_"
_CAPABILITY = [f"{_DEVICE}compute_capability_major", f"{_DEVICE}compute_capability_minor"]
_INTEGERS = {
    "device": f"{_DEVICE}device_index",
    "stream": "launch__stream_id",
    "context": "launch__context_id",
    **{
        column: f"launch__{shape}_dim_{axis}"
        for shape in DIMENSIONS
        for column, axis in zip(DIMENSIONS[shape], "xyz", strict=True)
    },
}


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
    unit_codes, units = pd.factorize(catalog["unit"].astype(TEXT))
    # Different bytes can decode to the same text, and categories must differ.
    text_index, distinct_texts = pd.factorize(pd.Index(list(texts), dtype=TEXT))
    if len(distinct_texts) < len(texts):
        text_codes = np.append(text_index, -1)[text_codes]
    columns = {
        "launch": np.repeat(np.arange(len(counts), dtype=np.int32), counts),
        "metric": pd.Categorical.from_codes(codes, pd.Index(catalog["metric"].array, dtype=TEXT), validate=False),
        "value": values,
        "text": pd.Categorical.from_codes(text_codes, distinct_texts, validate=False),
        "unit": pd.Categorical.from_codes(unit_codes.astype(np.int16)[codes], units, validate=False),
    }
    return pd.DataFrame(columns, copy=False)


def add_launch_details(launches: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """Fills the device, shapes, stream and context of each launch from its metrics, where it has none yet."""
    matrix = MetricStore(metrics, len(launches)).values(np.arange(len(launches)), [*_CAPABILITY, *_INTEGERS.values()])
    major, minor, *integers = np.where((matrix >= 0) & (matrix < 2**53), matrix, -1).astype(np.int64).T
    details: dict[str, Any] = {
        column: pd.arrays.IntegerArray(values, values < 0)
        for column, values in zip(_INTEGERS, integers, strict=True)
        if (values >= 0).any()
    }
    if (major >= 0).any():
        versions = zip(major.tolist(), minor.tolist(), strict=True)
        details["compute_capability"] = pd.array([f"{a}.{b}" if min(a, b) >= 0 else None for a, b in versions], TEXT)
    if (named := metrics["metric"] == f"{_DEVICE}display_name").any():
        device_names = dict(zip(metrics["launch"][named], metrics["text"][named], strict=True))
        details["device_name"] = pd.array(list(map(device_names.get, range(len(launches)))), TEXT)
    for column, values in details.items():
        if column not in launches:
            launches[column] = values
        elif launches[column].hasnans:
            launches[column] = launches[column].astype(values.dtype).fillna(pd.Series(values, launches.index))
    return launches
