"""What a launch is for and who asked for it: its kind of work, operator, useful work, module and call stack."""

import json
from collections.abc import Hashable, Iterator

import pandas as pd

from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.operators import operator_work
from kernelscope.catalog.kernel_titles import OTHER
from kernelscope.model import schema
from kernelscope.model.call_stacks import is_own_code
from kernelscope.model.profile import Profile, full_table
from kernelscope.views import blocks
from kernelscope.views.parameters import GROUP_FILTERS
from kernelscope.views.parts.launch_facts import Record
from kernelscope.views.payloads import Block, Fact, StackFrame
from kernelscope.views.scene import Scene
from kernelscope.views.view import Card


def marked_frames(profile: Profile) -> pd.DataFrame:
    """The frames, and which are the user's `own`. Their folders tell, so a snapshot marks them before it cuts those."""
    frames = full_table(profile, schema.FRAMES)
    if "own" in frames:
        return frames
    return frames.assign(own=frames["file"].isin(list(filter(is_own_code, frames["file"].dropna().unique()))))


def kind_in_words(row: Record) -> str:
    """For a launch that has no cards of its origin. `row` is the launch's."""
    if _has_origin(row):
        return ""
    kind = GROUPINGS["category"].names.get(row["category"], row["category"]) if row["category"] != OTHER else ""
    return " · ".join(text for text in (kind, row["library"]) if pd.notna(text) and text)


def cards(scene: Scene, row: Record) -> Iterator[Card]:
    """They fill whole rows of the page."""
    stack = [] if scene.brief else _stack(scene, row["launch"])
    if not (stack or _has_origin(row)):
        return
    work = scene.run.whole.result(_work_by_launch).get(row["launch"])
    yield Card("origin", "Origin", lambda: _origin(scene, row), span=6 if work else 5 if stack else 12)
    if work:
        yield Card("work", "Useful work", lambda: _work(work), note="derived from shapes, not measured", span=6)
    if stack:
        yield Card("stack", "Call stack", lambda: [blocks.stack(stack)], note="innermost first", span=12 if work else 7)


def _has_origin(row: Record) -> bool:
    return any(pd.notna(row[name]) for name in ("operator", "module", "site"))


def _work_by_launch(profile: Profile) -> dict[Hashable, Record]:
    return operator_work(profile).to_dict("index")


def _work(work: Record) -> Iterator[Block | None]:
    facts = [
        blocks.fact("Dimensions", work["dimensions"]),
        blocks.fact("Useful operations", work["useful_ops"]),
        blocks.fact("Achieved", work["derived_ops_per_s"], "FLOP/s", help="Useful operations over the launch's time"),
        blocks.fact("Counted operations", work["counted_ops"], help="What the hardware's counters saw"),
        blocks.fact("Padding waste", work["padding_waste"], "share", help="Counted operations that were not useful"),
    ]
    yield blocks.facts(fact for fact in facts if fact["value"] and not fact["absent"])
    yield blocks.notice(work["missing"])


def _origin(scene: Scene, row: Record) -> Iterator[Block | None]:
    shown = [_group(scene, row, name) for name in ("category", "library", "operator")]
    shown.append(blocks.fact("Input shapes", _shapes(row["shapes"])) if pd.notna(row["shapes"]) else None)
    shown += [_group(scene, row, name) for name in ("module", "site")]
    yield blocks.facts(fact for fact in shown if fact and fact["value"])
    if (forward := _forward(scene, row["launch"])) is not None:
        text = f"Part of the backward pass. Its module, line and stack are those of the forward launch, {forward}."
        yield blocks.notice(text, "plain")


def _stack(scene: Scene, launch: int) -> list[StackFrame]:
    """Innermost first. For a launch of a backward pass, its forward launch's."""
    frames, forward = scene.run.whole.result(marked_frames), _forward(scene, launch)
    frames = frames[frames["launch"] == (launch if forward is None else forward)]
    return [
        StackFrame(function=row["function"], place=_place(row), own=row["own"])
        for row in frames.sort_values("depth", ascending=False).fillna({"function": "", "file": ""}).to_dict("records")
    ]


def _forward(scene: Scene, launch: int) -> int | None:
    return scene.run.whole.result(_forward_launches).get(launch)


def _forward_launches(profile: Profile) -> dict[int, int]:
    linked = full_table(profile, schema.LAUNCHES).dropna(subset="forward")
    return dict(zip(linked["launch"].tolist(), linked["forward"].tolist(), strict=True))


def _group(scene: Scene, row: Record, name: str) -> Fact | None:
    grouping, value = GROUPINGS[name], row[name]
    if pd.isna(value):
        return None
    go = None if scene.offline else GROUP_FILTERS[name].to(value)
    text = value.replace("/", " / ") if name == "module" else grouping.names.get(value, value)
    return blocks.fact(grouping.label_title, text, go=go)


def _shapes(text: str) -> str:
    """Of the inputs that are tensors. A range's name may have been cut, and is then shown as it is."""
    try:
        return ", ".join(map(_shape, filter(None, json.loads(text))))
    except ValueError:
        return text


def _shape(sizes: object) -> str:
    if not isinstance(sizes, list):
        return str(sizes)
    nested = any(isinstance(size, list) for size in sizes)
    return f"[{', '.join(map(_shape, sizes))}]" if nested else "×".join(map(str, sizes))


def _place(frame: Record) -> str:
    return frame["file"] if pd.isna(frame["line"]) else f"{frame['file']}:{frame['line']}"
