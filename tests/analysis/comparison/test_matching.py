import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernelscope as ks
from tests.analysis.comparison.builders import launch, run, without_nvtx, work

STAGES = [
    "saxpy",
    "copy_columns → copy_rows",
    "transpose<0> → transpose<1>",
    "square",
    "sgemm_naive → sgemm_tiled",
    "polynomial<double> → polynomial<float>",
    "smooth<0> → smooth<1>",
    "scale + add_bias + relu → scale_bias_relu",
]


def labels(old, new, **options):
    pairs = ks.compare(old, new, **options).pairs
    marks = {"added": "+", "removed": "-"}
    return [marks.get(row.verdict, "") + row.label for row in pairs.itertuples()]


@pytest.mark.parametrize("stripped", [(), (0,), (1,), (0, 1)])
def test_every_tuning_stage_is_matched_with_or_without_nvtx(sample, stripped):
    sides = [sample("tuning_baseline"), sample("tuning_fast")]
    assert labels(*(without_nvtx(side) if at in stripped else side for at, side in enumerate(sides))) == STAGES


def test_each_pair_says_how_it_was_matched(compared):
    matched_by = compared("tuning_baseline", "tuning_fast").pairs["matched_by"].tolist()
    assert matched_by[:3] == ["region+name", "region+similar_name", "region+function"]


def test_another_cublas_algorithm_in_another_range(compared):
    pairs = compared("int8_ab", "int8_abt").pairs
    assert pairs[["region", "baseline_launches", "candidate_launches"]].to_numpy().tolist() == [["AB → ABT_view", 3, 3]]


def test_decoder_products_find_their_partners_by_their_work(compared):
    pairs = compared("decoder_baseline", "decoder_fast").pairs
    mlp = pairs[pairs["region"] == "prefill/layer_0/mlp"]
    assert [("gemm" in row.label, "nvjet" in row.label) for row in mlp.itertuples()] == [
        (True, True),
        (False, False),
    ] * 2
    norm = pairs[pairs["region"] == "prefill/layer_0/mlp/norm"]
    assert norm[["baseline_launches", "candidate_launches"]].to_numpy().tolist() == [[5, 1]]
    # Fused attention writes its output in the order that the next product reads, so the copy is gone.
    assert all("direct_copy" in label for label in pairs.loc[pairs["matched_by"] == "none", "label"])


def test_more_layers_and_steps_are_more_launches_of_the_same_pairs(compared):
    pairs = compared("decoder_fast", "decoder_long").pairs
    prefill = pairs[pairs["region"].str.startswith("prefill/layer_*")]
    assert len(prefill) == 10
    assert set(zip(prefill["baseline_launches"], prefill["candidate_launches"], strict=True)) == {(2, 24)}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a b c", "a c d", ["a", "-b", "c", "+d"]),
        ("first old last", "first other last", ["first", "old → other", "last"]),
        ("gemm", "pack gemm", ["+pack", "gemm"]),
        ("sort_a scan_a", "scan_b sort_b", ["sort_a → sort_b", "scan_a → scan_b"]),
        ("blur_v1", "histogram blur_v2", ["+histogram", "blur_v1 → blur_v2"]),
        ("first k1 k2 k3 last", "first z last", ["first", "k1 + k2 + k3 → z", "last"]),
        ("k1 k2 k3", "z", ["k1 + k2 + k3 → z"]),
        ("tile_a", "tile_b tile_c", ["tile_a → tile_b", "+tile_c"]),
        ("x y x y x y", "x z x z", ["x", "y → z"]),
    ],
)
def test_names_and_order(old, new, expected):
    assert labels(run(*old.split()), run(*new.split())) == expected


def test_kernels_with_unrelated_work_are_not_paired_by_their_place():
    small, large = launch("sort", metrics=work(1e5, 1e6)), launch("gemm", metrics=work(1e10, 1e8))
    assert labels(run("first", small), run("first", large)) == ["first", "+gemm", "-sort"]
    assert labels(run(small), run(large)) == ["sort → gemm"]


@pytest.mark.parametrize("prepare", [lambda profile: profile, without_nvtx])
@pytest.mark.parametrize("other", ["sgemm_tiled", "polynomial"])
def test_different_stages_are_not_forced_into_a_pair(sample, prepare, other):
    old, new = sample("tuning_baseline").select(include=["saxpy", "copy_columns"]), sample("tuning_fast")
    pairs = ks.compare(prepare(old), prepare(new.select(include=["saxpy", other]))).pairs
    assert pairs["verdict"].tolist() == ["unchanged", "added", "removed"]


def test_several_kernels_with_nothing_in_common_are_no_fusion():
    assert labels(run(launch("a", grid=1), launch("b", grid=2)), run(launch("z", grid=3))) == ["+z", "-a", "-b"]


def test_a_kernel_fused_into_one_that_kept_its_name_is_found_by_its_operations():
    old = run(launch("gemm<0>", metrics=work(1e9, 1e7)), launch("bias", metrics=work(1e6, 4e6)))
    assert labels(old, run(launch("gemm<1>", metrics=work(1e9 + 1e6, 1e7)))) == ["gemm<0> + bias → gemm<1>"]
    assert labels(old, run(launch("gemm<1>", metrics=work(1e9, 1e7)))) == ["gemm<0> → gemm<1>", "-bias"]


def test_one_kernel_at_two_shapes_is_two_jobs():
    old, new = (run(launch("gemm", time, grid=8), launch("gemm", 500, grid=2)) for time in (900, 300))
    assert ks.compare(old, new).pairs["speedup"].tolist() == [3, 1]


def test_a_growing_grid_is_one_job():
    old, new = (run(*(launch("append", grid=step) for step in range(1, steps))) for steps in (20, 31))
    assert ks.compare(old, new).pairs[["baseline_launches", "candidate_launches"]].to_numpy().tolist() == [[19, 30]]


def test_regions_under_a_renamed_parent_correspond():
    old, new = (run(*(launch(f"{stage}{root}", path=(root, stage)) for stage in "pq")) for root in ("v1", "v2"))
    assert ks.compare(old, new).pairs["region"].tolist() == ["v1 → v2/p", "v1 → v2/q"]


def test_a_kernel_that_moved_to_another_region_is_still_matched():
    old = run(launch("a", path=["x"]), launch("moved", path=["x"]), launch("b", path=["y"]))
    new = run(launch("a", path=["x"]), launch("b", path=["y"]), launch("moved", path=["y"]))
    assert ks.compare(old, new).pairs.set_index("label").loc["moved", "region"] == "x → y"


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ({"a": "b", "b": "a"}, ["a → b", "b → a", "c"]),
        ([(["a", "b"], "c")], ["+a", "+b", "a + b → c", "-c"]),
        ([("a", "c"), ("b", "c")], ["+a", "+b", "a + b → c", "-c"]),
        ([("regex:^c", None)], ["a", "b", "+c", "-c"]),
        ([(0, "launch:1"), (1, 0)], ["a → b", "b → a", "c"]),
    ],
)
def test_overrides(matches, expected):
    assert labels(run("a", "b", "c"), run("a", "b", "c"), matches=matches) == expected


def test_an_override_by_region(sample):
    pairs = ks.compare(sample("tuning_baseline"), sample("tuning_fast"), matches={"nvtx:memory": "nvtx:memory"}).pairs
    assert pairs.loc[0, ["region", "matched_by", "baseline_launches"]].tolist() == ["pipeline/memory", "override", 4]


@pytest.mark.parametrize("matches", [{"nope": "a"}, {"a": 7}, ["a"], {"a": "nvtx:"}, {"a": 1.5}])
def test_a_bad_override_is_an_error(matches):
    with pytest.raises(ks.ReportError, match="match"):
        ks.compare(run("a"), run("a"), matches=matches)


def test_ten_thousand_renamed_launches():
    def side(version):
        return run(*(launch(f"op{at % 500}<{version}>", path=[f"block {at % 100}"]) for at in range(10_000)))

    pairs = ks.compare(side(1), side(2)).pairs
    assert sorted(pairs["label"]) == sorted(f"op{at}<1> → op{at}<2>" for at in range(500))


LAUNCHES = st.builds(
    launch,
    st.sampled_from(["add", "add_relu", "relu", "gemm<1>", "gemm<2>", "k"]),
    st.integers(1, 9999).map(float),
    st.lists(st.sampled_from(["a", "b", "step 1", "step 2", "x/y"]), max_size=2),
    st.integers(1, 3),
)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(LAUNCHES, min_size=1, max_size=9), st.lists(LAUNCHES, min_size=1, max_size=9))
def test_no_launch_is_dropped_or_counted_twice(old, new):
    result = ks.compare(run(*old), run(*new))
    members = result.launches.groupby("side")["launch"].agg(sorted)
    assert members.tolist() == [list(range(len(old))), list(range(len(new)))]
    change = sum(row["duration_ns"] for row in new) - sum(row["duration_ns"] for row in old)
    assert result.regions["self_delta_ns"].sum() == result.kernels["delta_ns"].sum() == change
