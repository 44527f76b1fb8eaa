"""Everything that passes between Python and the page, as JSON. `static/` draws it, and always as text."""

import json
from typing import Literal, NamedTuple, NotRequired, TypedDict

from bokeh.document.json import DocJson

from kernelscope.plots.activity_layout import ActivityLayout
from kernelscope.plots.memory_layout import MemoryLayout
from kernelscope.views.state import Query, Subject

Tone = Literal["good", "warn", "bad"]
NoticeTone = Literal["", "plain", "warn", "bad"]
TextStyle = Literal["name", "path", "long", "code", "wrap"]

# Controls, which static/controls.js draws. `field` is a parameter's name, and `go` is what a click changes.


class Choice(TypedDict):
    kind: Literal["choice"]
    field: str
    value: str
    options: list[tuple[str, str]]
    label: str
    menu: bool
    buttons: int
    """If not 0, only so many options are buttons, and a menu beside them has the rest."""
    more: str
    """What that menu says while none of its options is chosen."""
    reset: Query | None


class Entry(TypedDict):
    kind: Literal["entry"]
    field: str
    value: str
    label: str
    suggestions: list[tuple[str, str]]
    placeholder: str
    width: str
    help: str | None
    append: bool
    prefix: str


class Action(TypedDict):
    kind: Literal["action"]
    label: str
    go: Query
    help: str | None


Control = Choice | Entry | Action

# Blocks, which static/card.js draws.


class Notice(TypedDict):
    kind: Literal["notice"]
    text: str
    tone: NoticeTone
    advice: NotRequired[str]
    """What leads to the `command`. A page shows the two only where that command first comes up."""
    command: NotRequired[str]
    details: NotRequired[list[str]]
    """Shown on demand."""


class Stat(TypedDict):
    label: str
    value: str
    detail: str
    tone: Tone | None
    colour: str | None
    help: str | None
    go: Query | None


class Stats(TypedDict):
    kind: Literal["stats"]
    items: list[Stat]


class Fact(TypedDict):
    label: str
    value: str
    absent: bool
    help: str | None
    fraction: float | None
    colour: str | None
    go: Query | None


class Facts(TypedDict):
    kind: Literal["facts"]
    items: list[Fact]


class Remark(TypedDict):
    title: str
    text: str
    badge: str
    tone: Tone | None
    subject: str | None
    help: str | None
    go: Query | None


class Remarks(TypedDict):
    kind: Literal["remarks"]
    items: list[Remark]
    height: str


class Legend(TypedDict):
    kind: Literal["legend"]
    items: list[tuple[str, str]]


class Name(TypedDict):
    kind: Literal["name"]
    title: str
    text: str


class Share(TypedDict):
    label: str
    colour: str
    fraction: float
    value: str
    help: str
    go: Query | None


class Shares(TypedDict):
    kind: Literal["shares"]
    text: str
    items: list[Share]


class StackFrame(TypedDict):
    function: str
    place: str
    own: bool


class Stack(TypedDict):
    kind: Literal["stack"]
    items: list[StackFrame]


class Buttons(TypedDict):
    kind: Literal["buttons"]
    items: list[Control]
    form: bool


class Texts(TypedDict):
    """Each row's position among the distinct texts, or -1."""

    codes: list[int]
    levels: list[str]


Vector = list[float | str | None] | Texts


class ValueColumn(TypedDict):
    key: str
    title: str
    unit: str | None
    style: TextStyle | None
    help: str | None
    values: Vector
    bar: float | None
    saved: tuple[str, Vector] | None
    tips_key: str | None
    tips: Vector | None
    tones: Vector | None
    units: Vector | None
    arrows: Vector | None
    colours: Vector | None


class MixPart(TypedDict):
    label: str
    colour: str
    values: Vector


class MixColumn(TypedDict):
    title: str
    parts: list[MixPart]


class Paged(TypedDict):
    """Of a table that holds only some of its rows."""

    table: int
    """Its place among its card's tables."""
    total: int
    matching: int
    """How many pass the search."""


class Table(TypedDict):
    kind: Literal["table"]
    rows: int
    columns: list[ValueColumn | MixColumn]
    links: dict[str, Vector]
    go: Query | None
    chosen_by: str | None
    chosen_among: Vector | None
    height: str
    download: str
    warnings: NotRequired[str]
    """For the last field of every row of a download, which is passed on without the page around it."""
    depths: list[int] | None
    within: NotRequired[Vector]
    """In a snapshot's table of all regions, the key of each row's."""
    paged: NotRequired[Paged]


class ListedSide(TypedDict):
    """The vectors have a value for each row, and none where only the other side has a line."""

    title: str
    note: str
    colour: str
    places: Vector
    files: Vector
    """Where a line is not in the kernel's own."""
    texts: Vector
    executed: Vector
    shares: Vector
    colours: Vector
    """Of each line's top stall."""
    tips: Vector


class Listing(TypedDict):
    kind: Literal["listing"]
    changes: Vector
    """For each row: `same`, `changed`, `added` or `removed`."""
    sides: list[ListedSide]
    is_sass: bool
    """Then long stretches without samples are folded. In source, what differs within a line is marked."""


class Chart(TypedDict):
    kind: Literal["chart"]
    document: DocJson
    height: int
    annotation_colour: str
    column: str | None
    targets: dict[str, Query]
    go: Query | None
    chosen_by: str | None
    keep: NotRequired[list[int]]
    """The launches whose points stay."""
    zoom: NotRequired[int | str]
    """The value in `column` of the bar that fills the chart's width."""


class Diagram(MemoryLayout):
    kind: Literal["diagram"]


class Activity(ActivityLayout):
    kind: Literal["activity"]


class Lane(TypedDict):
    kind: str
    label: str
    help: str
    row: int
    rows: int


class LaneGroup(TypedDict):
    title: str
    lanes: list[Lane]


class BarStyle(TypedDict):
    section: str
    label: str
    colour: str
    faded: bool


class BarKinds(TypedDict):
    """What bars that differ only in their times have in common."""

    title: Vector
    name: Vector
    note: Vector
    kernel: Vector
    style: list[int]


class Bars(TypedDict):
    """Those that touch `window`, row after row and by their start. A list that would say nothing is empty."""

    window: tuple[int, int]
    resolution: int
    """No bar this long was merged. 0 if none was."""
    lengths: list[int]
    """How many bars each row has."""
    steps: list[int]
    """From the start of the bar before, which is shorter to write than the start itself."""
    duration: list[int]
    kind: list[int]
    merged: list[int]
    """How many it stands for, or 0 if it is one as it ran."""
    busy: list[int]
    """The summed time of those."""
    launch: list[int]
    call: list[int]
    """The same for a host call and the work that it asked for."""
    kinds: BarKinds


class TimelineRun(TypedDict):
    """Times are nanoseconds since its first GPU work."""

    name: str
    side: str
    colour: str
    field: str
    """The parameter that holds its selected span."""
    span: tuple[int, int] | None
    go: Query
    """What a click on one of its launches changes, besides the kernel and the launch."""
    extent: tuple[int, int]
    work: tuple[int, int]
    groups: list[LaneGroup]
    styles: list[BarStyle]
    bars: Bars


class Timeline(TypedDict):
    kind: Literal["timeline"]
    runs: list[TimelineRun]
    focus: tuple[int, int]
    """Where the launches that pass the filters lie."""


Figure = Chart | Diagram | Activity | Timeline
Block = Notice | Stats | Facts | Remarks | Legend | Name | Shares | Stack | Buttons | Table | Listing | Figure

# The page, which static/shell.js draws.


class CardPayload(TypedDict):
    id: str
    title: str
    note: str
    span: int
    controls: list[Control]
    blocks: list[Block] | None
    """None for a slow card, whose blocks the page then asks for."""


class Navigation(TypedDict):
    """What the shell's own controls change, so that it needs no list of parameters or views."""

    filters: list[str]
    ties: dict[str, Subject]
    settings: list[str]
    """Those that come back when their subject does."""
    numbered: list[str]
    """Those that mean something else for another subject, so that a click on a page that is being left drops them."""
    after_pick: Query
    after_swap: Query
    place: list[str]
    """These tell pages apart, each of which has its own scroll and focus."""
    parents: dict[str, str]
    """For a view that is reached by a click, the list that it came from."""
    needs: dict[str, str]
    """For such a view, the parameter without which it leads back to that list."""


class Chip(NamedTuple):
    words: str
    remove: Query | None
    """None in a snapshot, which cannot do without it."""


class Frame(TypedDict):
    title: str
    runs: list[str]
    colours: dict[str, str]
    tabs: list[tuple[str, str]]
    questions: list[tuple[str, list[str]]]
    """What people ask, and the views that answer it."""
    navigation: Navigation
    filters: list[Control]
    tree: Table | None
    footnote: str
    crumbs: list[tuple[str, Query]]
    chips: list[Chip]
    extent: str
    notices: list[Notice]
    warnings: list[str]
    omissions: list[str]


class Page(TypedDict):
    state: Query
    kernel_title: str
    frame: Frame
    cards: list[CardPayload]


# Requests from static/live.js, and their answers.


class PageRequest(TypedDict):
    kind: Literal["page"]
    state: Query


class CardRequest(TypedDict):
    kind: Literal["card"]
    state: Query
    card: str


class RowQuery(TypedDict):
    sort: str
    """A column's title."""
    descending: bool
    search: str
    start: int
    count: int


class RowsRequest(TypedDict):
    kind: Literal["rows"]
    state: Query
    card: str
    table: int
    query: RowQuery


class ResumeRequest(TypedDict):
    """Its answer names what this browser has uploaded."""

    kind: Literal["resume"]
    token: str


class UploadRequest(TypedDict):
    kind: Literal["upload"]
    name: str
    offset: int
    data: str
    """In base 64."""


class UploadedRequest(TypedDict):
    kind: Literal["uploaded"]


class SnapshotRequest(TypedDict):
    kind: Literal["snapshot"]
    state: Query
    source: bool


class BarsRequest(TypedDict):
    kind: Literal["bars"]
    state: Query
    side: str
    window: tuple[int, int]


class PerfettoRequest(TypedDict):
    kind: Literal["perfetto"]
    state: Query
    side: str


class ShownRequest(TypedDict):
    """What an embedded dashboard has on show. The answer tells it that Python is there."""

    kind: Literal["shown"]
    state: Query


Request = (
    ShownRequest
    | PageRequest
    | CardRequest
    | RowsRequest
    | BarsRequest
    | PerfettoRequest
    | ResumeRequest
    | UploadRequest
    | UploadedRequest
    | SnapshotRequest
)


class Message(TypedDict):
    id: str
    request: Request


class Download(TypedDict):
    name: str
    html: str


class File(TypedDict):
    name: str
    data: str
    """In base 64."""


Result = Page | list[Block] | Table | Bars | Download | File | list[str] | str | None


class Answer(TypedDict):
    """Any number with `progress`, then one with a `result` or an `error`."""

    id: str
    progress: NotRequired[tuple[str, float]]
    result: NotRequired[Result]
    error: NotRequired[str]


def to_json(value: object) -> str:
    """Without a literal `<`, since `</script>` in a name would end the script that carries it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
