"""The launches that a page is about, as a Profile."""

from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile, record_of, take_launches
from kernelscope.views.parameters import LAUNCH, SIDES, VIEW_NAME
from kernelscope.views.parts import comparing
from kernelscope.views.parts.pair_links import linked_pair
from kernelscope.views.scene import Scene


def shown_launches(scene: Scene) -> Profile:
    """Of the side that is shown. A page that has only an error to show, as for a mistyped filter, has none."""
    try:
        return _shown(scene)
    except ReportError:
        return take_launches(scene.run.whole.profile, ())


def same_launches(one: Profile, other: Profile) -> bool:
    return record_of(one) is record_of(other) and one.launches["launch"].equals(other.launches["launch"])


def _shown(scene: Scene) -> Profile:
    view, side = scene.state[VIEW_NAME], SIDES.index(scene.side)
    if view == "compare":
        return comparing.compared_launches(scene)[side].profile
    if view == "pair":
        result = comparing.comparison(scene)
        return result.profiles(linked_pair(scene, result)[0])[side]
    if view == "kernel" and (kernel := scene.run.kernel_of(scene.state[LAUNCH])):
        among = scene.filtered if kernel.name in scene.filtered.longest_launches else scene.run.whole
        return take_launches(among.profile, among.launches["launch"][among.launches["kernel"] == kernel.name])
    return scene.filtered.profile
