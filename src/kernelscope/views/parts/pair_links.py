"""How a link names a pair. Its number changes with the filters and the matches, so the link also says what it holds."""

from hashlib import blake2b

import pandas as pd

from kernelscope.analysis.comparison import Comparison
from kernelscope.errors import ReportError
from kernelscope.model.names import kernel_key
from kernelscope.views.parameters import KERNEL, PAIR, PAIR_KEY, SIDES
from kernelscope.views.scene import Scene

_KEY_BYTES = 5


def pair_keys(result: Comparison) -> pd.Series:
    """By pair. A key follows from each side's first launch, so it outlasts a filter, a region and a swap."""
    firsts = result.launches.drop_duplicates(["pair", "side"])
    held: dict[int, list[str]] = {}
    for pair, launch, kernel in firsts[["pair", "launch", "kernel"]].to_numpy().tolist():
        held.setdefault(pair, []).append(f"{launch} {kernel}")
    keys = {pair: blake2b("\n".join(sorted(own)).encode(), digest_size=_KEY_BYTES) for pair, own in held.items()}
    return pd.Series({pair: key.hexdigest() for pair, key in keys.items()}, dtype=object).sort_index()


def linked_pair(scene: Scene, result: Comparison) -> tuple[int, str]:
    """The number of the pair that the state stands for, and any doubt about that."""
    number, pairs = scene.state[PAIR], result.pairs
    key, kernel = ("", "") if scene.offline else (scene.state[PAIR_KEY], scene.state[KERNEL])
    if key:
        keys = pair_keys(result)
        if number is not None and keys.get(number) == key:
            return number, ""
        if len(found := keys.index[keys == key]):
            return int(found[0]), f"The link's pair has the number {found[0]} here, not {scene.state.text(PAIR)}."
        raise ReportError("The link's pair is not among these runs, filters and matches. Choose one under Comparison.")
    if number is None or number >= len(pairs):
        raise ReportError(f"This comparison has no pair {scene.state.text(PAIR)}. Choose one under Comparison.")
    holding = _holding(scene, pairs, kernel) if kernel else [number]
    if number in holding:
        return number, ""
    if len(holding) == 1:
        return holding[0], f"The link's kernel is in pair {holding[0]} here, not in pair {number}."
    raise ReportError(f"Pair {number} is of other kernels here than the link names. Choose one under Comparison.")


def _holding(scene: Scene, pairs: pd.DataFrame, kernel: str) -> list[int]:
    """The pairs with this kernel, or with its namesake, to which a change of the side that is shown turns it."""
    names = {kernel, *(run.kernels[kernel].short_name for run in scene.compared if kernel in run.kernels)}
    return [
        row["pair"]
        for row in pairs.to_dict("records")
        if any(names & {*map(kernel_key, row[f"{side}_kernels"]), *row[f"{side}_short_names"]} for side in SIDES)
    ]
