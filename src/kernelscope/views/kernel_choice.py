"""Which kernel and launch a link stands for in the run that is shown.

A launch id means something only in the run that the link was made on, so the kernel decides where the two disagree.
"""

import re

from kernelscope.analysis.joining.join import id_after_join
from kernelscope.errors import ReportError
from kernelscope.model.names import kernel_key
from kernelscope.views.parameters import KERNEL, LAUNCH
from kernelscope.views.parts import comparing
from kernelscope.views.runs import Kernel
from kernelscope.views.scene import Scene
from kernelscope.views.state import Query, cleared

_KEY = re.compile(r"\w*~[0-9a-f]+")


def find_kernel(scene: Scene, name: str) -> Kernel | None:
    """By key or short name. A kernel of the other side stands for its namesake, whose parameters may differ."""
    kernels = scene.run.kernels
    if name not in kernels and scene.comparing and name in scene.other_run.kernels:
        name = scene.other_run.kernels[name].short_name
    return kernels.get(name)


def kernel_title(scene: Scene) -> str:
    name = scene.state[KERNEL]
    found = (run.kernels[name].title for run in (scene.run, *scene.compared) if name and name in run.kernels)
    return next(found, name)


def agreed_kernel(scene: Scene) -> tuple[Query, str]:
    """The change after which the kernel is a key and the launch is one of its own, and what to tell the reader.

    The launch passes the filters, if any of that kernel's does.
    """
    changes, doubt = _owned_launch(scene)
    launch = scene.state.but(changes)[LAUNCH]
    kernel = scene.run.kernel_of(launch)
    if kernel is None or launch in scene.filtered.launches.index or kernel.name not in scene.filtered.longest_launches:
        return changes, doubt
    inside = int(scene.filtered.longest_launches[kernel.name])
    moved = f"Launch {launch} lies outside the region or filters. This is launch {inside}, the kernel's longest inside."
    return changes | LAUNCH.to(inside), f"{doubt} {moved}".strip()


def _owned_launch(scene: Scene) -> tuple[Query, str]:
    name, launch = scene.state[KERNEL], scene.state[LAUNCH]
    if launch is not None and (heir := id_after_join(scene.run.whole.profile, launch)) != launch:
        return LAUNCH.to(heir) | KERNEL.to(kernel_key(scene.run.whole.launches["kernel"][heir])), ""
    named, owner = find_kernel(scene, name) if name else None, scene.run.kernel_of(launch)
    if owner is None:
        return cleared(LAUNCH) | (KERNEL.to(named.key) if named else {}), ""
    if not name or named == owner:
        return KERNEL.to(owner.key), ""
    if named or _KEY.fullmatch(name):
        doubt = f"The link's launch {launch} is of another kernel in this run: {owner.title}."
        return cleared(LAUNCH) | KERNEL.to(named.key if named else name), doubt
    # A short name changes with the kernels around it, so the launch is all that is left of such a link.
    return KERNEL.to(owner.key), f"This run has no kernel called {name}. This is the link's launch, {launch}."


def chosen_launch(scene: Scene) -> int:
    """The state's launch, or else the longest launch of its kernel, from the filtered ones if any is."""
    if (launch := scene.state[LAUNCH]) is not None:
        return launch
    if not (name := scene.state[KERNEL]):
        raise ReportError("Choose a kernel under Kernels.")
    if (launch := stand_in(scene, name)) is not None:
        return launch
    raise ReportError(f"The {scene.side} has no kernel called {kernel_title(scene)}. Choose one under Kernels.")


def stand_in(scene: Scene, name: str) -> int | None:
    """The launch that stands for a kernel. For one that only the other side has, that is its longest partner."""
    if kernel := find_kernel(scene, name):
        among = scene.filtered if kernel.name in scene.filtered.longest_launches else scene.run.whole
        return int(among.longest_launches[kernel.name])
    if scene.comparing and (other := scene.other_run.kernels.get(name)):
        return _partners(scene).get(other.key)
    return None


def _partners(scene: Scene) -> dict[str, int]:
    result = comparing.comparison(scene)

    def longest_partners() -> dict[str, int]:
        launches = result.launches.sort_values("duration_ns", ascending=False, kind="stable")
        shown = launches["side"] == scene.side
        longest = launches[shown].drop_duplicates("pair")[["pair", "launch"]]
        partners = launches.loc[~shown, ["pair", "kernel"]].merge(longest).drop_duplicates("kernel")
        return dict(zip(map(kernel_key, partners["kernel"]), partners["launch"].tolist(), strict=True))

    return scene.cache.get((_partners, result, scene.side), longest_partners)
