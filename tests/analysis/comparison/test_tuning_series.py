import pytest

import kernelscope as ks
from tests.analysis.comparison.builders import launch, run


def test_a_job_is_followed_through_renames_and_a_fusion():
    result = ks.series(
        run(launch("gemm_a", 900.0), launch("bias", 50.0), launch("relu", 50.0)),
        run(launch("gemm_b", 300.0), launch("bias", 50.0), launch("relu", 50.0)),
        run(launch("pack", 20.0), launch("gemm_c", 300.0), launch("bias_relu", 60.0)),
        names=["a", "b", "c"],
    )
    assert result.wide().fillna(0).T.to_dict("list") == {
        "gemm_c": [900, 300, 300],
        "bias_relu": [100, 100, 60],
        "pack": [0, 0, 20],
    }
    assert result.steps["speedup"].tolist() == [1, 1000 / 400, 1000 / 380]
    assert result.kernels.query("step == 2")["verdict"].tolist() == ["unchanged", "faster", "added"]
    assert "bias_relu" in result._repr_html_()


def test_steps_are_named_after_their_files_and_carry_causes(sample):
    stems = ["tuning_baseline", "tuning_baseline_rerun", "tuning_fast"]
    result = ks.series(*map(sample, stems))
    assert result.steps["name"].tolist() == stems
    assert result.kernels.query("label == 'copy_rows'")["cause"].tolist() == ["", "", "coalescing"]


def test_selections_are_named_after_their_regions(sample):
    result = ks.series(*(sample("gemms").select(nvtx=name) for name in ("fp32", "tf32", "fp16")))
    assert result.steps["name"].tolist() == ["fp32", "tf32", "fp16"]
    assert result.kernels["cause"].tolist() == ["", "tensor_cores", "precision"]


def test_a_change_of_gpu_is_warned_of_at_its_step():
    result = ks.series(*(run("k", device=device) for device in ("A100", "A100", "H100")))
    assert result.warnings[["step", "kind"]].to_numpy().tolist() == [[2, "device"]]
    assert result.steps["name"].is_unique


def test_per_launch_leaves_out_the_number_of_iterations():
    result = ks.series(*(run(*["k"] * count) for count in (1, 3, 2)), per_launch=True)
    assert result.wide().to_numpy().tolist() == [[1000] * 3]


@pytest.mark.parametrize(("count", "names"), [(1, None), (2, ["only"])])
def test_bad_arguments(count, names):
    with pytest.raises(ks.ReportError):
        ks.series(*[run("k")] * count, names=names)
