import math

import pandas as pd
import pytest

import kernelscope as ks
from kernelscope.analysis.roofline import level_bytes, operation_counts
from kernelscope.catalog.roofline_metrics import ROOFLINE_NEEDS, TENSOR_NEEDS
from kernelscope.model.profile import metric_values
from tests.support import made_up

PRODUCT = 2 * 4096**3
TENSOR_BUSY = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"


def instructions(unit="sm", **counts):
    return {f"{unit}__sass_thread_inst_executed_op_{opcode}_pred_on.sum": count for opcode, count in counts.items()}


def tensor(counter, ops, peak=None):
    name = f"sm__ops_path_tensor_{counter}.sum"
    return {name: ops} | ({f"{name}.peak_sustained_elapsed.per_second": peak} if peak else {})


def launch(metrics, duration_ns=1e9, kernel="k", **columns):
    return {"kernel": kernel, "duration_ns": duration_ns, "invocations": 1, "metrics": metrics, **columns}


def fp32(ops, dram_bytes):
    return instructions(fadd=ops, fmul=0, ffma=0) | {"dram__bytes.sum": dram_bytes}


def test_a_4096_cubed_product_counts_each_operation_once_in_every_type(sample):
    points = ks.roofline(sample("gemms"), by="region").points.query("level == 'dram'")
    main = points[points["main"]].set_index("region")
    assert main["precision"].to_dict() == {
        "fp32": "fp32",
        **{name: f"tensor_{name}" for name in ("fp64", "tf32", "fp16", "bf16", "fp8", "int8")},
    }
    assert main["ops"].tolist() == pytest.approx([PRODUCT] * 7, rel=1e-3)
    assert operation_counts(sample("gemms")).sum(axis=1).tolist() == pytest.approx([PRODUCT] * 7, rel=0.005)


def test_a_dense_product_is_held_to_the_roof_of_its_own_instructions(sample):
    points = ks.roofline(sample("gemms"), by="region").points.query("main and level == 'dram'").set_index("region")
    assert points.loc[["bf16", "int8"], "roof"].tolist() == ["Tensor BF16 (HGMMA)", "Tensor INT8 (IMMA)"]


def test_saxpy_does_two_operations_per_element(sample):
    saxpy = sample("tuning_baseline").select(include="saxpy")
    elements = metric_values(saxpy, ["launch__thread_count"]).iloc[0, 0]
    assert ks.roofline(saxpy).points["ops"].tolist() == pytest.approx([2 * elements] * 3, rel=1e-3)
    assert level_bytes(saxpy)["l1"].item() == pytest.approx(12 * elements, rel=0.01)  # x in, y in and out


@pytest.mark.parametrize("by", ["launch", "kernel", "region"])
@pytest.mark.parametrize("stem", ["gemms", "tuning_baseline", "tuning_fast", "causes_baseline", "decoder_fast"])
def test_every_group_is_listed_and_none_is_above_its_roof(sample, stem, by):
    result = ks.roofline(sample(stem), by=by)
    placed, unplaced = set(result.points[by]), set(result.unplaced[by])
    groups = ks.regions(sample(stem)) if by == "region" else sample(stem).launches
    assert placed | unplaced == set(groups[by])
    assert not placed & unplaced
    assert (result.points["ops_per_s"] <= result.points["roof_ops_per_s"]).all()
    assert (len(result.warnings), result.missing) == (0, "")


def test_a_kernel_without_arithmetic_is_listed(sample):
    unplaced = ks.roofline(sample("tuning_baseline")).unplaced.set_index("short_name")
    assert unplaced.loc["copy_columns", "reason"] == "no floating-point work"


def test_constants_loaded_by_half_precision_instructions_do_not_make_a_kernel_fp16(sample):
    points = ks.roofline(sample("tuning_fast")).points
    assert "fp16" in set(points["precision"])
    assert set(points.loc[points["main"], "precision"]) == {"fp32"}


def test_nvprof_throughputs_give_the_time_and_the_l2_traffic():
    metrics = {"flop_count_sp": 6400, "dram__sectors_read.sum": 10, "dram__bytes_read.sum.per_second": 160}
    metrics |= {"dram__sectors_write.sum": 10, "l2_read_transactions": 60, "l2_write_transactions": 40}
    points = ks.roofline(made_up({"kernel": "k", "metrics": metrics}, tool="nvprof")).points
    assert points[["level", "ops_per_s", "ops_per_byte"]].to_numpy().tolist() == [["dram", 3200, 10], ["l2", 3200, 2]]


def test_ceilings_match_the_data_sheet(sample):
    ceilings = ks.roofline(sample("tuning_baseline")).ceilings.set_index("ceiling")
    assert ceilings.loc["DRAM", "bytes_per_s"] == pytest.approx(3.35e12, rel=0.01)
    assert ceilings.loc[["FP32", "FP64"], "ops_per_s"].tolist() == pytest.approx([67e12, 33.5e12], rel=0.02)


def test_a_report_without_peaks_takes_them_from_device_attributes(sample):
    ceilings = ks.roofline(sample("graph")).ceilings.set_index("ceiling")
    assert set(ceilings["source"]) == {"device attributes"}
    assert ceilings.loc["DRAM", "bytes_per_s"] == pytest.approx(3.35e12, rel=0.01)
    assert ceilings.loc["FP32", "ops_per_s"] == pytest.approx(67e12, rel=0.02)


def test_a_group_is_summed_work_over_summed_time_and_bytes():
    profile = made_up(
        launch(fp32(100, 10), 1e9, path=["a"]),
        launch(fp32(0, 50), 3e9, "copy", path=["a"]),
        launch(fp32(10, 20), 4e9, path=["a"], invocations=2),
    )
    point = ks.roofline(profile, by="region").points.iloc[0]
    assert point[["ops", "bytes", "ops_per_s", "ops_per_byte"]].tolist() == pytest.approx([120, 100, 15, 1.2])


def test_a_group_leaves_out_the_time_of_launches_without_counts_and_says_so():
    point = ks.roofline(made_up(launch(fp32(100, 10)), launch({"x": 1})), by="kernel").points.iloc[0]
    assert point["ops_per_s"] == 100
    assert "leaves out launches" in point["note"]


def test_each_device_has_its_own_ceilings_and_points():
    def on(device, peak):
        peaks = {
            "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained": peak,
            "sm__cycles_elapsed.avg.per_second": 10,
            "dram__bytes.sum.peak_sustained_elapsed.per_second": 1e6,
        }
        return launch(fp32(100, 10) | peaks, device_name=device)

    result = ks.roofline(made_up(on("small", 10), on("large", 50)), by="kernel")
    assert result.points.set_index("device")["share_of_roof"].to_dict() == {"small": 0.5, "large": 0.1}
    assert result.ceilings.query("ceiling == 'FP32'")["ops_per_s"].tolist() == [200, 1000]


def test_a_hand_picked_list_is_timed_by_cycles_and_takes_given_ceilings():
    metrics = instructions(dadd=1e9, dmul=1e9, dfma=4e9) | {
        "sm__cycles_elapsed.avg": 2e6,
        "sm__cycles_elapsed.avg.per_second": 1e9,
        "dram__bytes.sum": 1e9,
        "lts__t_bytes.sum": 5e9,
        "l1tex__t_bytes.sum": 20e9,
    }
    profile = made_up({"kernel": "k", "metrics": metrics})
    bare = ks.roofline(profile)
    assert bare.points["ops_per_s"].tolist() == pytest.approx([5e12] * 3)
    assert bare.points["ops_per_byte"].tolist() == pytest.approx([10, 2, 0.5])
    assert bare.points["roof_ops_per_s"].isna().all()
    assert "no ceiling for fp64, dram, l2, l1" in bare.warnings["message"][0]
    given = ks.roofline(profile, ceilings={"fp64": 8e12, "dram": 1e12, "l2": 3e12, "l1": 14e12})
    assert given.points["roof_ops_per_s"].tolist() == pytest.approx([8e12, 6e12, 7e12])
    assert given.points["roof"].tolist() == ["FP64", "L2", "L1"]


@pytest.mark.parametrize("ceilings", [{"fp32": 50, "dram": 1e3}, {"fp32": 50}, {"dram": 5}])
def test_a_point_above_its_roof_gets_a_warning(ceilings):
    result = ks.roofline(made_up(launch(fp32(100, 10))), ceilings=ceilings)
    assert result.warnings["message"][0].startswith("1 launch: above its roof")


@pytest.mark.parametrize("ceilings", [{"hbm": 1}, {"fp32": 0}, {"fp32": math.nan}, {"dram": "fast"}])
def test_a_bad_ceiling_is_refused(ceilings):
    with pytest.raises(ks.ReportError, match="ceiling"):
        ks.roofline(made_up(launch(fp32(1, 1))), ceilings=ceilings)


def test_blackwell_packed_instructions_count_both_lanes():
    metrics = instructions("smsp", fadd=1, fmul=10, ffma=100, fadd2=1e3, fmul2=1e4, ffma2=1e5)
    assert operation_counts(made_up(launch(metrics)))["fp32"].item() == 211 + 2e3 + 2e4 + 4e5


@pytest.mark.parametrize(
    ("marker", "ops"), [({}, 422), ({"derived__smsp__sass_thread_inst_executed_op_hfma_pred_on_x2": 1}, 211)]
)
def test_half_precision_follows_the_section_that_recorded_it(marker, ops):
    assert operation_counts(made_up(launch(instructions(hadd=1, hmul=10, hfma=100) | marker)))["fp16"].item() == ops


@pytest.mark.parametrize(
    ("counters", "expected"),
    [
        ({"src_fp16_bf16_tf32_dst_fp32": 5, "src_fp16_dst_fp16": 2}, {"tensor_fp16": 7}),
        ({"src_int8": 9, "src_int8_sparsity_on": 4, "src_int8_sparsity_off": 5}, {"tensor_int8": 9}),
        ({"src_bf16_dst_fp32": 9, "op_hmma_src_bf16_dst_fp32_sparsity_off": 4}, {"tensor_bf16": 9}),
        ({"src_fp16_dst_fp32": 8, "op_hmma_src_fp16": 8, "src_fp16_dst_fp32_realtime": 8}, {"tensor_fp16": 8}),
        (
            {
                "src_fp4_fp6_fp8_dst_fp32": 6,
                "op_utcqmma_src_fp4_fp6_fp8_dst_fp32_sparsity_off": 6,
                "src_fp4_dst_fp32": 3,
            },
            {"tensor_fp4_fp6_fp8": 6, "tensor_fp4": 3},
        ),
    ],
)
def test_overlapping_tensor_counters_count_once(counters, expected):
    metrics = {name: ops for counter, count in counters.items() for name, ops in tensor(counter, count).items()}
    assert operation_counts(made_up(launch(metrics))).iloc[0].dropna().to_dict() == expected


def test_two_paths_of_one_type_share_the_tensor_cores():
    metrics = tensor("src_int8_sparsity_off", 30, peak=100) | tensor("src_int8_sparsity_on", 40, peak=200)
    point = ks.roofline(made_up(launch(metrics | {"dram__bytes.sum": 1})), ceilings={"dram": 1e6}).points.iloc[0]
    assert point["share_of_roof"] == pytest.approx(30 / 100 + 40 / 200)


@pytest.mark.parametrize(
    ("capability", "precisions", "note"),
    [
        ("7.0", ["fp32", "tensor_fp16"], ""),
        ("8.0", ["fp32"], "tensor work was not"),
        (None, ["fp32", "tensor_untyped"], "assumes Volta"),
    ],
)
def test_tensor_instructions_become_operations_only_where_their_size_is_known(capability, precisions, note):
    metrics = fp32(1, 1) | {"sm__inst_executed_pipe_tensor.sum": 10}
    points = ks.roofline(made_up(launch(metrics, compute_capability=capability))).points
    assert points["precision"].tolist() == precisions
    assert points["ops"].tolist()[1:] == [5120] * (len(precisions) - 1)
    assert points["note"][0].startswith(note) if note else not points["note"][0]


def test_uncounted_tensor_work_is_never_taken_for_no_work():
    result = ks.roofline(made_up(launch(fp32(0, 10) | {TENSOR_BUSY: 80}), launch(fp32(5, 10) | {TENSOR_BUSY: 80})))
    assert result.unplaced["reason"].tolist() == result.points["note"].tolist() == ["tensor work was not counted"]
    assert result.warnings["message"][0].startswith("2 launches: tensor work was not counted")
    assert TENSOR_NEEDS.sections[0] in result.missing


def test_counting_only_some_instructions_gives_a_lower_bound():
    result = ks.roofline(made_up(launch(instructions(ffma=5) | {"dram__bytes.sum": 1})))
    assert result.points["ops"].item() == 10
    assert "lower bounds" in result.warnings["message"][0]


def test_a_kernel_that_moves_no_bytes_is_under_its_compute_roof():
    point = ks.roofline(made_up(launch(fp32(10, 0))), ceilings={"fp32": 40, "dram": 1}).points.iloc[0]
    assert point[["ops_per_byte", "share_of_roof", "roof"]].tolist() == [math.inf, 0.25, "FP32"]


def test_without_counts_it_falls_back_to_utilization_and_names_the_flags(sample):
    profile = sample("two_processes")
    result = ks.roofline(profile)
    assert (result.basis, len(result.points)) == ("utilization", 0)
    assert result.utilization["sm_pct"].tolist() == pytest.approx(
        profile.wide("sm__throughput.avg.pct_of_peak_sustained_elapsed").iloc[:, 0].tolist()
    )
    assert all(section in result.missing for section in (ROOFLINE_NEEDS | TENSOR_NEEDS).sections[1:])


def test_an_empty_selection_keeps_the_columns(sample):
    full, empty = ks.roofline(sample("gemms")), ks.roofline(sample("gemms").select(include="nothing"))
    assert empty.basis == "none"
    for table in ("points", "ceilings", "unplaced", "utilization"):
        pd.testing.assert_frame_equal(getattr(empty, table), getattr(full, table)[:0])


def test_a_details_page_with_roofline_items(shared):
    point = ks.roofline(ks.load(shared / "public/llm-perf-opt/kernel_0001")).points.iloc[0]
    # The figures printed in the file.
    ops_per_s = (158.12 + 1.97) * 2.15e9
    expected = [ops_per_s, ops_per_s / 345.14e9, 43520 * 2.15e9, 128 * 13.72e9]
    columns = ["ops_per_s", "ops_per_byte", "peak_ops_per_s", "peak_bytes_per_s"]
    assert point[columns].tolist() == pytest.approx(expected, rel=1e-3)


def test_a_copy_that_only_loads_constants_is_not_taken_for_half_precision(sample):
    copies = ks.roofline(sample("decoder_baseline").select(include="regex:direct_copy")).points
    assert copies["note"].str.contains("only constants").all()
    assert set(ks.roofline(sample("unseen_fast").select(include="activate")).points["note"]) == {""}
