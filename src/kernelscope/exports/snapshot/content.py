"""What a snapshot holds, as `views/static/offline.js` reads it."""

from typing import Literal, TypedDict

from kernelscope.views.payloads import Block, Notice
from kernelscope.views.state import Query

Stored = object
"""A payload as `Store.share` returns it, with references in place of its larger parts."""

EVERY_REGION = "@every"
"""The region of the pages that serve any. No real key reads so, since keys escape a name's @."""

Narrow = Literal["launches", "region", "below", "subtree", "kernels", "zoom", "timeline"]
"""How `views/static/narrowing.js` cuts a block down to the chosen region or span.

- `launches`: a table's rows, or a chart's points, of the launches inside.
- `region`, `below`: the rows whose `within` is that region, or also one inside it.
- `subtree`: a tree's row of that region, and those under it.
- `kernels`: the rows of the kernels that have a launch inside.
- `zoom`: a chart, zoomed to the bar that `by_region` names.
- `timeline`: at the times that `by_region` gives, with the other launches faded.
"""


class ByRegion(TypedDict):
    """Stands for the block of the chosen region, if it has one."""

    kind: Literal["by_region"]
    blocks: dict[str, Block]


class HeldKernel(TypedDict):
    key: str
    title: str
    short_name: str
    launches: list[int]
    """The most telling first. None for a kernel of the other side; of a very long run, those that may have a page."""
    stand_in: int | None
    """The launch that its name alone opens."""


class HeldRegion(TypedDict):
    key: str
    name: str
    parent: str
    extent: str
    members: list[int]
    """Its launches, unless the run has too many to list."""


class HeldTimes(TypedDict):
    """When each timed launch ran, on the timeline's clock."""

    launches: list[int]
    steps: list[int]
    """From the start of the launch before."""
    durations: list[int]


class Side(TypedDict):
    frame: Stored
    """Of the whole run. A region's differs only in its breadcrumb and extent."""
    kernels: list[HeldKernel]
    regions: list[HeldRegion]
    span: str
    """The parameter that holds its selected span."""
    times: HeldTimes | None
    """None where there are too many launches to list."""


class Content(TypedDict):
    start: Query
    fixed: Query
    """What no click or link can change."""
    fields: dict[str, list[str]]
    """For each view, the parameters that tell its pages apart."""
    variants: list[str]
    """The parameters whose default stands in where a page is not held."""
    pages: list[tuple[tuple[str, ...], Stored]]
    """Each page's cards, under its view and the values of that view's `fields`."""
    pairs: dict[str, dict[str, int]]
    """By region and key, the numbers of the whole run's pairs, and of those of which a region has only a part."""
    sides: dict[str, Side]
    """By the value of the parameter `side`."""
    notices: list[Notice]
    omissions: list[str]
