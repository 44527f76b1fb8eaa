#!/usr/bin/env bash
# Records groups of sample reports on a GPU machine, into OUTPUT_DIR/reports.tar.xz.
# Usage: capture.sh OUTPUT_DIR cuda|pairs|workloads|torch|long|library|traces|timed|llama|resnet|bert...
set -uo pipefail
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && archive=$(cd "$1" && pwd)/reports.tar.xz && shift || exit
# Line information stores the build folder, so build in one that says nothing about the machine.
build=${BUILD_DIR:-/samples}
mkdir -p "$build" && cd "$build" && cp "$src"/*.cu "$src"/*.cuh "$src"/*.py . || exit
out=$(mktemp -d) && mkdir "$out/models" || exit
# ncu would attach to each of torch.compile's workers, and wait for them at the end.
export TURNS_FILE=$build/turns TORCHINDUCTOR_COMPILE_THREADS=1 XLA_PYTHON_CLIENT_PREALLOCATE=false
limit=${REPORT_SECONDS:-900}

compile() { nvcc -O3 -std=c++17 -lineinfo -arch=native -o "$1" "$1.cu" -ldl; }
record() {
    local name=$1; shift
    timeout -k 5 "$limit" ncu --clock-control none -f -o "$out/$name" "$@" >"$out/$name.log" 2>&1 || echo "FAILED: $name"
    echo "$name done after $SECONDS s"
}
pair() { for side in baseline fast; do record "$1_$side" --nvtx --set full "${@:2}" "./$1" $side; done; }
torch() { record "$1" --nvtx --profile-from-start off --import-sass no "${@:2}"; }
# What `kernelscope record --pytorch` adds to the environment.
marked() { PYTHONPATH=$src/../../src/kernelscope/capture/pytorch_ranges "$@"; }
model() { torch "models/$1" --call-stack-type python "${@:5}" python3 whole_models.py "$2" "$3" "$4"; }
trace() { timeout "$limit" python3 whole_models.py "$1" "$2" trace "$out/models/$1_$2_trace.json" >"$out/models/$1_$2_trace.log" 2>&1; }
timed=(--metrics gpu__time_duration.sum)
log() { ncu --clock-control none --csv "${@:2}" ./markers saxpy >"$out/$1.csv" 2>&1; }

for group; do
    case $group in
    cuda)
        compile tuning && compile markers
        pair tuning --import-source yes
        record tuning_baseline_rerun --nvtx --set full ./tuning baseline
        record nvtx_awkward --nvtx ./markers nvtx
        record graph --nvtx --graph-profiling graph ./markers graph
        record range_replay --nvtx --replay-mode range --nvtx-include stem/ --nvtx-include head/ ./markers range
        record two_processes --target-processes all sh -c './markers saxpy; ./markers saxpy'
        mkdir -p "$out/six_sections" "$out/failed"
        for file in speed_of_light:SpeedOfLight memory_analysis:MemoryWorkloadAnalysis \
            compute_analysis:ComputeWorkloadAnalysis occupancy:Occupancy scheduler_stats:SchedulerStats \
            warp_stats:WarpStateStats; do
            log "six_sections/${file%:*}" --section "${file#*:}"
        done
        log failed/unknown_metrics --metrics flop_count_sp,shared_load_sectors,gpu__time_elapsed.avg,sm__throughput.avg.pct_of_peak_sustained_elapsed
        log failed/no_kernels -k nothing
        ;;
    pairs)
        for program in causes holdout; do compile $program && pair $program; done
        ;;
    workloads)
        for program in workloads unseen; do compile $program && pair $program; done
        ;;
    torch)
        torch gemms --set full python3 models.py gemms
        for layout in ab abt; do torch int8_$layout --set full python3 models.py int8 $layout; done
        for side in baseline fast; do torch decoder_$side --set full python3 models.py decoder $side; done
        ;;
    long)
        torch decoder_long --metrics gpu__time_duration.sum,dram__bytes.sum --cache-control none \
            python3 models.py decoder fast 24 12
        ;;
    # These programs run side by side, and turns.py measures one at a time. Name them after the groups above.
    library)
        for side in baseline fast; do
            torch library_$side --set full --call-stack-type python python3 library.py $side &
            record triton_$side --nvtx --profile-from-start off --set full --import-source yes \
                python3 library.py $side tile_size &
        done
        ;;
    traces)
        for name in llama bert; do for side in baseline fast; do trace $name $side & done; done
        trace resnet graph &
        ;;
    timed)
        for side in baseline fast; do model llama_${side}_plain llama $side plain "${timed[@]}" & done
        model resnet_graph resnet graph plain "${timed[@]}" &
        model bert_native bert fast plain "${timed[@]}" --call-stack-type native &
        torch models/jax --call-stack-type python python3 jax_model.py &
        ;;
    llamafast) marked model llama_fast llama fast plain --set full & ;;
    esac
done
wait
tar -C "$out" -c . | xz -T0 -4 >"$archive"
