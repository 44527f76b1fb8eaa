"""Makes charts show as the value of a notebook's cell, with no set-up and no network."""

import sys

import holoviews as hv


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def prepare_notebook() -> None:
    """Inline, since the default fetches Bokeh and Panel from a CDN. A user's own `hv.extension` call is respected."""
    if in_notebook() and not hv.extension._loaded:
        hv.extension("bokeh", inline=True, logo=False)
