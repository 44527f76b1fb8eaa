"""One run as the matching sees it: each launch with its place in the program and its job."""

from functools import lru_cache

import pandas as pd

from kernelscope.analysis.comparison.matching.landmarks import spelled_out_attention
from kernelscope.analysis.comparison.matching.launch_groups import (
    LANDMARKS,
    Groups,
    Job,
    Path,
    group_launches,
    launches_of,
)
from kernelscope.analysis.comparison.matching.regions import common_path
from kernelscope.analysis.kernel.work import launch_work
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, full_table, launch_paths
from kernelscope.model.range_names import COMPILED_GRAPH, OPERATOR
from kernelscope.model.schema import CALLERS, DIMENSION_COLUMNS, LAUNCHES
from kernelscope.model.scopes import scope_names

_BACKWARD_PASS = "autograd::engine"
_INPUTS = {"aten::mm": 2, "aten::bmm": 2, "aten::addmm": 3, "aten::baddbmm": 3}


class RunSide:
    def __init__(self, profile: Profile) -> None:
        launches, callers = full_table(profile, LAUNCHES), full_table(profile, CALLERS)
        launches = launches[~launches["failed"]]
        operators = callers[callers["kind"] == OPERATOR]
        self.is_model = bool(len(launches)) and launches["library"].notna().mean() > 0.5
        self.launches = launches.assign(
            job=pd.Series(_jobs(launches, operators, self.is_model), launches.index, object)
        )
        self.paths: dict[int, Path] = {}
        """The user's ranges and the modules. Operators are left out, since a change of type or layout changes them."""
        self._operator_ranges: dict[int, Path] = {}
        names = {*operators["name"], COMPILED_GRAPH}
        for launch, around in launch_paths(profile).items():
            path = scope_names(around[0])
            first = next((depth for depth, name in enumerate(path) if name in names), len(path))
            self._operator_ranges[launch] = path[first:]
            if first:
                self.paths[launch] = path[:first]
        self._work = launch_work(profile)

    @property
    def fuses_attention(self) -> bool:
        return bool((self.launches["category"] == "attention").any())

    def set_attention_apart(self) -> None:
        """Its products may be the kernel of a linear layer, at the same grid, which the other side still runs."""
        jobs = self.launches["job"].tolist()
        for span in spelled_out_attention(self.launches["category"].tolist()):
            jobs[span] = [job._replace(in_attention=True) for job in jobs[span]]
        self.launches["job"] = pd.Series(jobs, self.launches.index, object)

    def groups(self, *, by_region: bool) -> Groups:
        return group_launches(self.launches, self.paths if by_region else {}, self._work)

    def path_of(self, groups: Groups) -> Path:
        return common_path(self.paths.get(launch, ()) for launch in launches_of(groups))

    def full_paths(self) -> dict[int, Path]:
        """By launch, with the operators' ranges."""
        return {launch: self.paths.get(launch, ()) + inner for launch, inner in self._operator_ranges.items()}

    def operator_ranges_of(self, groups: Groups) -> list[Path]:
        """For each launch, the ranges that lie within its path, or nothing if the launches' paths differ."""
        launches = launches_of(groups)
        same_path = len({self.paths.get(launch, ()) for launch in launches}) <= 1
        return [self._operator_ranges.get(launch, ()) if same_path else () for launch in launches]


def _jobs(launches: pd.DataFrame, operators: pd.DataFrame, is_model: bool) -> list[Job]:
    backward = operators[operators["name"].str.startswith(_BACKWARD_PASS)].drop_duplicates("launch")
    outer = launches["launch"].map(backward.set_index("launch")["name"]).astype(TEXT).fillna("").tolist()
    operator, shapes = (launches[name].fillna("").tolist() for name in ("operator", "shapes"))
    shapes = list(map(_without_result, operator, shapes))
    called = [(caller, name) if name else () for caller, name in zip(outer, operator, strict=True)]
    return list(map(Job, called, shapes, _landmarks_around(launches) if is_model else [()] * len(launches)))


@lru_cache(maxsize=4096)
def _without_result(operator: str, shapes: str) -> str:
    """Compiled code passes a product the tensor to write to, which eager code does not."""
    inputs = _INPUTS.get(operator)
    return "], [".join(shapes.removesuffix("]]").split("], [")[:inputs]) + "]]" if inputs and shapes else shapes


def _landmarks_around(launches: pd.DataFrame) -> list[tuple[int, ...]]:
    """For each launch that is no landmark, a number for the one before it and one for the one after it."""
    is_landmark = launches["category"].isin(LANDMARKS)
    kinds = launches.groupby(["kernel", *DIMENSION_COLUMNS], dropna=False).ngroup().where(is_landmark)
    around = zip(*(near.fillna(-1).astype(int).tolist() for near in (kinds.ffill(), kinds.bfill())), strict=True)
    return [() if itself else both for itself, both in zip(is_landmark.tolist(), around, strict=True)]
