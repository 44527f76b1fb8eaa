"""What a snapshot holds, as `views/static/offline.js` reads it."""

from typing import TypedDict

from kernelscope.views.payloads import Notice
from kernelscope.views.state import Query

Stored = object
"""A payload as `Store.share` returns it, with references in place of its larger parts."""


class HeldKernel(TypedDict):
    key: str
    title: str
    short_name: str
    launches: list[int]
    """Empty for a kernel that only the other side has. Of a very long run, only those that may have a page."""
    stand_in: int | None
    """The launch that its name alone opens."""


class HeldRegion(TypedDict):
    key: str
    frame: Stored
    members: list[int]
    """Its launches, unless the run has too many to list. Nor are those of the whole run, whose key is empty."""


class HeldTimes(TypedDict):
    """When each timed launch ran, on the timeline's clock."""

    launches: list[int]
    steps: list[int]
    """From the start of the launch before."""
    durations: list[int]


class Side(TypedDict):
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
    narrowing: list[str]
    """The views whose page by launch serves any region."""
    pages: list[tuple[tuple[str, ...], Stored]]
    """Each page's cards, under its view and the values of that view's `fields`."""
    sides: dict[str, Side]
    """By the value of the parameter `side`."""
    notices: list[Notice]
    omissions: list[str]
