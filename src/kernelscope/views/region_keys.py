"""How a link names an NVTX region."""

import re
from collections.abc import Sequence

import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP


def region_key(path: Sequence[str], domain: str = DEFAULT_DOMAIN, kind: str = PUSH_POP) -> str:
    """Alike in every run. A slash within a name is escaped, so keys are distinct."""
    text = "/".join(re.sub(r"[\\/@]", r"\\\g<0>", name) for name in path) or "@outside"
    return text if (domain, kind) == (DEFAULT_DOMAIN, PUSH_POP) else f"{text}@{kind}@{domain}"


def region_keys(regions: pd.DataFrame) -> pd.Index:
    return pd.Index(list(map(region_key, regions["path"], regions["domain"], regions["kind"])), dtype=TEXT)
