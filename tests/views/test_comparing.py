"""The screens of a comparison under filters, matches, a swap and a series."""

import json

import pytest

import kernelscope as ks
from kernelscope.views.parameters import MATCHES
from kernelscope.views.parts.comparing import compared_launches
from kernelscope.views.runs import LoadedRuns, Run
from kernelscope.views.scene import Scene
from tests.analysis.comparison.builders import eager, fused, launch, run
from tests.support import made_up
from tests.views.looking import column, listed, notices, opened, shown


@pytest.fixture(scope="module")
def runs():
    return LoadedRuns([eager(), fused()], ["old", "new"])


def link_to(runs, region, **state):
    (pairs,) = shown(runs, "pairs", **state)
    row = column([pairs], "region").index(region)
    return pairs["go"] | {name: str(listed(values)[row]) for name, values in pairs["links"].items()}


def figures(blocks):
    return {
        stat["label"]: (stat["value"], stat["detail"])
        for block in blocks
        for stat in block.get("items", [])
        if "value" in stat
    }


def test_filters_narrow_the_pairs_of_the_whole_runs(runs):
    assert column(shown(runs, "pairs", include="square_mean"), "baseline_ns") == [30, 30]
    assert column(shown(runs, "pairs", include="square_mean", region="layer1"), "region") == ["layer1/norm"]
    assert "square" not in "".join(column(shown(runs, "pairs", exclude="square_mean"), "label"))
    sides = compared_launches(Scene(runs, runs.start().but({"include": "square_mean"})))
    assert [side.total_ns for side in sides] == [60, 16]


def test_a_link_finds_its_pair_under_another_number_or_says_that_it_is_gone(runs):
    link = link_to(runs, "layer1/norm")
    for change in ({"region": "layer1"}, {"exclude": "gemm"}, {"baseline": "new", "candidate": "old"}):
        heading = opened(runs, **link, **change)["cards"]["pair"]["blocks"]
        assert "in layer1/norm" in next(block["text"] for block in heading if block["kind"] == "name")
    assert "not among" in notices(opened(runs, **link, region="layer0")["cards"]["problem"]["blocks"])


def test_an_older_link_is_checked_by_its_kernel(runs):
    link = {"view": "pair", "pair": "0", "region": "layer0"}
    assert not notices(shown(runs, "pair", **link, kernel="mean"))
    assert "not in pair 0" in notices(shown(runs, "pair", **link, kernel="pad"))


def test_the_menu_offers_the_regions_own_kernels_first(runs):
    menu = shown(runs, "match", **link_to(runs, "layer0/norm"))[0]["items"][0]
    titles = ["keep as it is", "no partner", "square_mean", "gemm<2> (another region)", "pad (another region)"]
    assert [title for _, title in menu["options"]] == titles


def test_matches_follow_a_swap_and_a_series_and_leave_with_their_kernels():
    runs = LoadedRuns([run("a", "keep"), run("keep", "z"), run("keep")], ["one", "two", "three"])
    state = {"candidate": "two", "matches": json.dumps([["a", "z"]])}
    swap = opened(runs, view="compare", **state)["frame"]["navigation"]["after_swap"]
    assert MATCHES.parse(swap["matches"]) == (("z", "a"),)
    for now in (state, {"baseline": "two", "candidate": "one", "matches": swap["matches"]}):
        cards = opened(runs, view="series", **now)["cards"]
        assert column(cards["tracks"]["blocks"], "label") == ["z", "keep"]
        assert next(block["go"] for block in cards["steps"]["blocks"] if "go" in block)["matches"] == state["matches"]
    assert "matches" not in opened(runs, **state | {"steps": "", "candidate": "three"})["state"]


def test_a_slower_run_says_where_its_time_went():
    stats = figures(shown(LoadedRuns([run("k"), run("k", "other")]), "speedup"))
    assert stats["Kernel time"][0] == "2.00× slower"
    assert stats["Most time went to"][0] == "New kernels"
    assert "Regressions" not in stats


def test_a_pair_and_its_downloads_carry_the_serious_warnings():
    runs = LoadedRuns(
        [
            run(launch("k", metrics={"bytes.sum": 1})),
            run(launch("k", 500.0, metrics={"bytes.sum": 2}), tool="nsys"),
        ]
    )
    cards = opened(runs, view="pair", pair="0")["cards"]
    assert figures(cards["pair"]["blocks"])["Time"] == ("2.00× faster?", "but timed by different tools")
    assert "ncu against nsys" in notices(cards["pair"]["blocks"])
    for (table,) in (cards["diff"]["blocks"], shown(runs, "pairs")):
        assert "ncu against nsys" in table["warnings"]


def test_unchanged_says_by_what_floor():
    runs = LoadedRuns([run("k"), run(launch("k", 1420.0))])
    assert figures(shown(runs, "pair", view="pair", pair="0", noise="90"))["Time"] == (
        "Unchanged",
        "+420 ns, within the noise floor 90%",
    )


@pytest.mark.parametrize(("time", "verdict"), [(900.0, "1.11× faster?"), (100.0, "10.00× faster")])
def test_a_clock_puts_in_doubt_only_what_it_can_account_for(time, verdict):
    def at(hertz, time):
        return run(launch("k", time, metrics={"sm__cycles_elapsed.avg.per_second": hertz}))

    value, detail = figures(shown(LoadedRuns([at(1.0e9, 1000.0), at(1.1e9, time)]), "speedup"))["Kernel time"]
    assert (value, detail.endswith("at different clocks")) == (verdict, True)


def test_a_region_has_its_own_time_though_a_pair_spans_it():
    def run(name, times):
        paths = [("a",), ("b",), (), ("a",)]
        rows = zip(["k", "k", "k", "other"], times, paths, strict=True)
        launches = [{"kernel": kernel, "duration_ns": time, "path": path} for kernel, time, path in rows]
        return made_up(*launches, {"kernel": "k", "duration_ns": 1, "path": (name,)}, report=name)

    regions = ks.compare(run("old", (1, 2, 4, 8)), run("new", (16, 32, 64, 128))).regions.set_index("region")
    assert regions.loc[["a", "b"], ["baseline_ns", "candidate_ns"]].to_numpy().tolist() == [[9, 144], [2, 32]]


@pytest.mark.parametrize("stem", ["nvtx_awkward", "decoder_baseline"])
def test_the_card_of_regions_has_the_trees_keys_and_times(stem, sample):
    runs = LoadedRuns([sample(stem), sample(stem)])
    card, tree = shown(runs, "region-changes"), runs.open(runs.names()[0]).whole.region_tree()
    keys = listed(card[0]["links"]["region"])
    assert column(card, "baseline_ns") == pytest.approx(tree["duration_ns"][keys].tolist())


def test_regions_of_other_peoples_traces_agree_with_their_trees(shared):
    sides = [ks.load(shared / "public" / "nsys-ai" / f"mfu_2gpu_{side}.sqlite") for side in ("before", "after")]
    card = shown(LoadedRuns(sides), "region-changes")
    keys = listed(card[0]["links"]["region"])
    assert "aten::mul" in keys
    for name, side in zip(("baseline_ns", "candidate_ns"), sides, strict=True):
        tree = Run(side).whole.region_tree()["duration_ns"]
        both = {key: time for key, time in zip(keys, column(card, name), strict=True) if key in tree}
        assert both == pytest.approx(tree[list(both)].to_dict())
