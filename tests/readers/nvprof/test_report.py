"""nvprof's CSVs, and its metric names."""

import subprocess

from kernelscope.catalog.legacy import LEGACY_METRICS
from kernelscope.model.profile import full_table
from kernelscope.model.schema import LAUNCHES
from tests.readers.writing import DRAM_BYTES, cells, read, values, warned


def test_a_summary_has_a_unit_per_column_and_rows_that_are_no_kernels():
    profile = read("""\
==31== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,ms,,us,us,ms,
"GPU activities",75.000000,1.500000,30,50.000000,40.000000,0.090000,"flux(int, float*)"
"GPU activities",25.000000,0.500000,2,250.000000,200.000000,0.300000,"[CUDA memcpy DtoD]"
"API calls",100.000000,9.000000,30,300.000000,5.000000,1.000000,"cudaLaunch"

==31== Unified Memory profiling result:
"Device","Count","Avg Size","Min Size","Max Size","Total Size","Total Time",""
"TITAN V (0)",2,4.000000KB,4.000000KB,4.000000KB,8.000000KB,0.000000,"Host To Device"
""")
    assert cells(profile.launches, "kernel", "invocations", "duration_ns", "process") == [
        ["flux(int, float*)", 30, 1_500_000, 31]
    ]
    assert cells(profile.transfers, "direction", "duration_ns") == [["device_to_device", 500_000]]
    assert "unified memory is not read" in warned(profile)


def test_units_inside_the_cells():
    profile = read("Time(%),Time,Calls,Avg,Name\n80.00%,2.50ms,2,1.25ms,flux\n20.00%,625.00us,1,625.00us,step\n")
    assert (profile.launches["duration_ns"].tolist(), warned(profile)) == ([2_500_000, 625_000], "")


def test_a_trace_counts_in_powers_of_1024():
    profile = read("""\
"Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z","Static SMem","Size","Throughput","Name"
s,ms,,,,,,,KB,MB,GB/s,
1.500000,0.976562,,,,,,,,2.000000,2.000000,"[CUDA memcpy HtoD]"
1.600000,0.250000,4,2,1,32,1,1,1.500000,,,"flux(int)"
""")
    assert cells(profile.launches, "duration_ns", "grid") == [[250_000, "(4, 2, 1)"]]
    assert values(profile)["launch__shared_mem_per_block_static"] == 1536
    assert cells(profile.transfers, "bytes", "bytes_per_s") == [[2 * 2**20, 2 * 2**30]]


def test_metrics_take_todays_names_and_scales():
    printed = {
        "achieved_occupancy": "0.500000",
        "warp_execution_efficiency": "50.000000%",
        "dram_read_bytes": "4096",
        "dram_read_throughput": "1.500000GB/s",
        "flop_count_sp": "900",
        "flop_count_hp_fma": "7",
        "dram_utilization": '"Low (2)"',
    }
    header = '"Device","Kernel","Invocations","Metric Name","Metric Description","Min","Max","Avg"\n'
    profile = read(header + "".join(f'"T4 (0)","k(int)",3,"{name}","",0,0,{cell}\n' for name, cell in printed.items()))
    assert profile.launches["invocations"].tolist() == [3]
    assert values(profile) == {
        "sm__warps_active.avg.pct_of_peak_sustained_active": 50,
        "smsp__thread_inst_executed_per_inst_executed.ratio": 16,
        DRAM_BYTES: 4096,
        f"{DRAM_BYTES}.per_second": 1.5 * 2**30,
        "flop_count_sp": 900,
        "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum": 7,
    }
    assert profile.metrics["text"].dropna().tolist() == ["Low (2)"]


def test_metrics_by_launch():
    profile = read("""\
"Device","Context","Stream","Kernel","Correlation_ID","dram_read_bytes","gld_throughput"
,,,,,,MB/s
"T4 (0)","1","7","k(int)",43,64,0.500000
"T4 (0)","1","7","k(int)",44,N/A,2.000000
""")
    assert [sorted(values(profile, launch).values()) for launch in (0, 1)] == [[64, 2**19], [2**21]]


def test_ncu_knows_every_equivalent(ncu):
    command = [ncu, "--query-metrics", "--chip", "ga100"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    counters = {name.partition(".")[0] for equivalent in LEGACY_METRICS.values() for name in equivalent.metrics}
    assert counters - set(listing.split()) == set()


def test_a_trace_keeps_its_start_times_and_correlation_ids():
    profile = read('"Start","Duration","Grid X","Name","Correlation_ID"\ns,ms,,,\n14.682003,0.009167,1,"k",135\n')
    assert cells(full_table(profile, LAUNCHES), "start_ns", "correlation") == [[14_682_003_000, 135]]
