"""Column types that mean the same on every supported pandas."""

from typing import Any

import numpy as np
import pandas as pd

_NAMES_NAN_TEXT = not pd.__version__.startswith("2.2.")

TEXT: Any = pd.StringDtype(na_value=np.nan) if _NAMES_NAN_TEXT else pd.api.types.pandas_dtype("string[pyarrow_numpy]")
"""pandas 3's `str`. Before version 3, asking for "str" turns a missing value into the word "nan"."""
