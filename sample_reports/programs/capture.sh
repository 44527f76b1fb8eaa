#!/usr/bin/env bash
# Records groups of sample reports on a GPU machine, into OUTPUT_DIR/reports.tar.xz.
# Usage: capture.sh OUTPUT_DIR cuda|pairs|workloads|torch|long|models|library|jax|llama|resnet|bert|graph...
set -uo pipefail
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && archive=$(cd "$1" && pwd)/reports.tar.xz && shift || exit
# Line information stores the build folder, so build in one that says nothing about the machine.
build=${BUILD_DIR:-/samples}
mkdir -p "$build" && cd "$build" && cp "$src"/*.cu "$src"/*.cuh "$src"/*.py . || exit
out=$(mktemp -d)

# After every report, so that a run cut short keeps what it has.
pack() { tar -C "$out" -c . | xz -T0 -3 >"$archive"; }
compile() { nvcc -O3 -std=c++17 -lineinfo -arch=native -o "$1" "$1.cu" -ldl; }
record() {
    local name=$1; shift
    timeout 280 ncu --clock-control none -f -o "$out/$name" "$@" | tail -n 2 || echo "FAILED: $name"
    echo "$name done after $SECONDS s"
    pack
}
pair() { for side in baseline fast; do record "$1_$side" --nvtx --set full "${@:2}" "./$1" $side; done; }
torch() { record "$1" --nvtx --profile-from-start off --import-sass no "${@:2}"; }
# What `kernelscope record --pytorch` adds to the environment.
marked() { PYTHONPATH=$src/../../src/kernelscope/capture/pytorch_ranges "$@"; }
trace() { python3 whole_models.py "$1" "$2" trace "$out/$1_$2_trace.json"; }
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
    models)
        mkdir -p "$out/models"
        timed=(--metrics gpu__time_duration.sum) stacks=(--call-stack-type python)
        for side in baseline fast; do
            python3 whole_models.py resnet $side trace "$out/models/resnet_${side}_trace.json"
        done
        marked torch models/resnet_baseline "${timed[@]}" "${stacks[@]}" python3 whole_models.py resnet baseline plain
        marked torch models/bert_fast "${timed[@]}" python3 whole_models.py bert fast plain
        torch models/bert_baseline "${timed[@]}" "${stacks[@]}" python3 whole_models.py bert baseline ops
        ;;
    library)
        for side in baseline fast; do
            torch library_$side --set full --call-stack-type python python3 library.py $side
            record triton_$side --nvtx --profile-from-start off --set full --import-source yes \
                python3 library.py $side tile_size
        done
        ;;
    jax)
        XLA_PYTHON_CLIENT_PREALLOCATE=false torch jax --call-stack-type python python3 jax_model.py
        ;;
    llama | resnet | bert)
        for side in baseline fast; do
            trace "$group" $side
            model=(--call-stack-type python python3 whole_models.py "$group" "$side")
            if [ "$group" = llama ]; then
                marked torch "llama_$side" --set full "${model[@]}" plain
            else
                torch "${group}_$side" --set full "${model[@]}" ops
            fi
            torch "${group}_${side}_plain" "${model[@]}" plain
        done
        ;;
    graph)
        trace resnet graph
        torch resnet_graph --call-stack-type python python3 whole_models.py resnet graph plain
        torch bert_native --metrics gpu__time_duration.sum --call-stack-type native --call-stack-type python \
            python3 whole_models.py bert fast plain
        ;;
    esac
    pack
done
