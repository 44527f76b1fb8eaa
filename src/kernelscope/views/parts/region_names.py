"""How the region trees name their rows."""

import pandas as pd

from kernelscope.model.nvtx import DEFAULT_DOMAIN

NO_RANGES = "No NVTX ranges. To group kernels by region, record with: ncu --nvtx"


def named_by_domain(regions: pd.DataFrame) -> pd.DataFrame:
    """Adds the domain, unless it is the default, to the `name` of outermost regions and to every region's `title`."""
    domains = (" [" + regions["domain"] + "]").where(regions["domain"] != DEFAULT_DOMAIN, "")
    return regions.assign(
        name=regions["name"] + domains.where(regions["depth"] == 0, ""), title=regions["region"] + domains
    )
