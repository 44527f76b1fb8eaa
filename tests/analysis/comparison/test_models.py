"""Matching whole models. The decoder's NVTX ranges say what belongs together, also where they are hidden."""

import pytest

import kernelscope as ks
from tests.analysis.comparison.builders import launch, run, without_nvtx
from tests.support import SAMPLES

GEMM = "ampere_sgemm_128x64_tn"
CONV = "sm80_xmma_fprop_implicit_gemm_f32f32_f32f32_f32_nchw_tilesize{}x64x8"
TO_NHWC = "void cudnn::nchwToNhwcKernel<float>(int)"


def elementwise(operation):
    return f"void vectorized_elementwise_kernel<4, {operation}_kernel_cuda(It &)::[lambda(float) (instance 1)]>(int)"


def operator(name, sizes):
    return (f"aten::{name}, op_id = 1, sizes = {sizes}",)


def titles(result):
    return result.pairs[["title", "verdict"]].to_numpy().tolist()


def test_phases_stay_apart_without_nvtx(sample):
    sides = {"baseline": sample("decoder_baseline"), "candidate": sample("decoder_fast")}
    members = ks.compare(*map(without_nvtx, sides.values())).launches
    regions = [sides[row.side].launches["region"][row.launch].split("/") for row in members.itertuples()]
    members = members.assign(phase=[path[0] for path in regions], in_norm=[path[-1] == "norm" for path in regions])
    assert members.groupby("pair")[["phase", "in_norm"]].nunique().max().tolist() == [1, 1]
    unmatched = members.groupby("pair").filter(lambda pair: pair["side"].nunique() == 1)
    assert set(unmatched["title"]) == {"copy fp32 strided"}  # fused attention needs no contiguous copy


def test_a_convolution_goes_with_its_operator_and_its_conversions_are_removed():
    first, second = operator("conv2d", [[8, 3, 9, 9]]), operator("conv2d", [[8, 64, 9, 9]])
    before = run(launch(TO_NHWC, 300, first), launch(CONV.format(32), 900, first), launch(CONV.format(64), 500, second))
    after = run(launch(CONV.format(64), 400, first), launch(CONV.format(128), 500, second))
    result = ks.compare(before, after)
    assert titles(result) == [
        ["NCHW → NHWC fp32", "removed"],
        ["conv fp32 32×64×8 → conv fp32 64×64×8", "faster"],
        ["conv fp32 64×64×8 → conv fp32 128×64×8", "unchanged"],
    ]
    bars = result.waterfall("category")
    assert bars[["title", "end_ns"]].to_numpy().tolist() == [
        ["baseline", 1700],
        ["Convolutions", 1200],
        ["Layout conversions", 900],
        ["candidate", 900],
    ]


def eager_layer(number):
    def inside(module, name):
        return ("nn.Module: Net", f"nn.Module: layer{number}", f"nn.Module: {module}", *operator(name, [[len(module)]]))

    return [
        launch(GEMM, 1000, inside("up", "mm")),
        launch(elementwise("silu"), 100, inside("act", "silu")),
        launch(elementwise("tanh"), 100, inside("act", "tanh")),
        launch(GEMM, 1000, inside("down", "mm"), grid=2),
    ]


COMPILED_LAYER = [
    launch(GEMM, 1000, ("nn.Module: Net", *operator("mm", [[2]]))),
    launch("triton_poi_fused_silu_tanh_0", 50, ("nn.Module: Net", "triton_poi_fused_silu_tanh_0, op_id = 2")),
    launch(GEMM, 1000, ("nn.Module: Net", *operator("mm", [[4]])), grid=2),
]


def test_eager_against_compiled():
    result = ks.compare(run(*eager_layer(0), *eager_layer(1)), run(*COMPILED_LAYER * 2))
    assert titles(result) == [
        ["GEMM fp32 TN 128×64", "unchanged"],
        ["silu fp32 + tanh fp32 → fused silu tanh #0", "faster"],
        ["GEMM fp32 TN 128×64", "unchanged"],
    ]
    assert result.causes["cause"].iloc[0] == "fusion"
    changes = {by: result.waterfall(by).query("delta_ns != 0") for by in ("module", "operator")}
    assert changes["module"].set_index("step")["delta_ns"].to_dict() == {"Net/layer0/act": -150, "Net/layer1/act": -150}
    assert changes["operator"].set_index("step")["delta_ns"].to_dict() == {"aten::silu": -150, "aten::tanh": -150}


@pytest.mark.parametrize("by", ["category", "library", "operator", "module", "site", "report"])
def test_every_waterfall_ends_at_the_candidates_total(compared, by):
    result = compared("decoder_baseline", "decoder_fast")
    assert result.waterfall(by, top=2)["end_ns"].iloc[-2] == pytest.approx(result.total["candidate_ns"])


def test_runs_of_different_lengths_compare_per_step():
    before, after = run(*["load", "solve"] * 2), run(*["load", "solve", "check"] * 6)
    assert "ran 2 iterations and the candidate 6" in " ".join(ks.compare(before, after).warnings["message"])
    total = ks.compare(before, after, per_launch=True).total
    assert (total["baseline_ns"], total["candidate_ns"]) == (4000, pytest.approx(6000))


def test_unrelated_runs_get_no_invented_pairs_or_causes(sample):
    decoder = sample("decoder_baseline")
    phases = ks.compare(decoder.select(nvtx="prefill"), decoder.select(nvtx="decode"))
    assert phases.causes.empty
    assert "unrelated" in phases.warnings["kind"].tolist()
    assert {path.removeprefix("region+") for path in phases.pairs["matched_by"]} <= {"name", "function", "none"}
    assert set(ks.compare(decoder, sample("tuning_fast")).pairs["verdict"]) == {"added", "removed"}


@pytest.mark.parametrize("deleted", range(6))
def test_a_kernel_that_no_longer_runs_is_removed(shared, deleted):
    base, changed = (ks.load(shared / f"public/clima/spill_{name}.csv") for name in ("base", "mod"))
    result = ks.compare(base, changed.select(launches=set(range(6)) - {deleted}))
    removed = result.launches[result.launches["pair"].isin(result.pairs.query("verdict == 'removed'")["pair"])]
    assert removed["launch"].tolist() == [deleted]


def test_two_windows_of_one_training_run_show_no_false_change(shared):
    result = ks.compare(*(shared / f"public/nsys-ai/mfu_2gpu_{name}.sqlite" for name in ("before", "after")))
    assert result.pairs["per_launch_speedup"].dropna().between(0.5, 2).all()


def recorded(name):
    return ks.load(SAMPLES / "models" / name)


def replaced_by(result, word):
    """The baseline's launches in the pairs whose candidate has a kernel with this word in its title."""
    before, after = (result.launches[result.launches["side"] == side] for side in ("baseline", "candidate"))
    launches = result.candidate.launches
    pairs = after["pair"][after["launch"].isin(launches["launch"][launches["title"].str.contains(word)])]
    return result.baseline.select(launches=before["launch"][before["pair"].isin(pairs)]).launches


@pytest.mark.parametrize(("ending", "steps"), [("trace.json.gz", 3), ("plain.ncu-repz", 1)])
def test_a_recorded_llamas_attention_is_fused_and_its_linear_layers_are_unchanged(ending, steps):
    eager = recorded(f"llama_baseline_{ending}")
    result = ks.compare(eager, recorded(f"llama_fast_{ending}"))

    attention = replaced_by(result, "flash attention")
    # In each of two layers: QKᵀ, scale, mask, cast, softmax, cast, and the product with V.
    kinds = ["matmul", "elementwise", "elementwise", "copy", "softmax", "copy", "matmul"]
    assert attention["category"].tolist() == kinds * 2 * steps
    products = result.pairs[result.pairs["title"].str.fullmatch(r"GEMM bf16 \S+ \S+")]
    assert products["baseline_launches"].sum() == products["candidate_launches"].sum() == (2 * 7 + 1) * steps
    assert not result.pairs["region"].str.contains("##").any()


def test_a_recorded_optimiser_and_backward_attention_are_each_one_pair():
    plain = recorded("bert_baseline_trace.json.gz")
    result = ks.compare(plain, recorded("bert_fast_trace.json.gz"))

    left_over = result.pairs.query("verdict in ('added', 'removed')")["title"]
    assert not left_over.str.contains("for-each|attention").any()
    assert set(replaced_by(result, "fused Adam")["category"]) == {"optimizer"}
