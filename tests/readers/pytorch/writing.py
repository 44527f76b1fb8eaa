"""Writes small traces and tables as PyTorch's profiler does. Times are in microseconds."""

import json

TITLES = ["Self CPU %", "Self CPU", "CPU total %", "CPU total", "CPU time avg"]
TITLES += ["Self CUDA", "Self CUDA %", "CUDA total", "CUDA time avg", "# of Calls"]


def event(category, name, start, duration, thread=1, **args):
    args = {key.replace("_", " "): value for key, value in args.items()}
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 9,
        "tid": thread,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def launched(name, at, thread=1):
    """A call at `at`, and its kernel of 2.5 µs long after."""
    kernel = event(
        "kernel", name, at + 1000, 2.5, 7, correlation=at, device=0, stream=7, grid=[4, 2, 1], block=[64, 1, 1]
    )
    return [event("cuda_runtime", "cudaLaunchKernel", at, 1, thread, correlation=at), kernel]


def document(events, **header):
    devices = [{"id": 0, "name": "Tesla V100", "computeMajor": 7, "computeMinor": 0}]
    return json.dumps({"schemaVersion": 1, "deviceProperties": devices, **header, "traceEvents": events})


def table(*rows, total):
    """Of rows with a name, CPU time, own GPU time and calls."""

    def time(value):
        return f"{value / 1000:.3f}ms" if value >= 1000 else f"{value:.3f}us"

    def line(name, *cells):
        return f"{name if len(name) <= 55 else name[:52] + '...':>55}  " + "".join(f"{cell:>12}  " for cell in cells)

    def timed(name, cpu, gpu, calls):
        on_cpu = ["1.00%" if cpu else "0.00%", time(cpu)] * 2 + [time(cpu / calls)]
        return line(name, *on_cpu, time(gpu), f"{gpu / total:.2%}", time(gpu), time(gpu / calls), calls)

    rule = line("-" * 55, *["-" * 12] * len(TITLES))
    footer = [f"Self CPU time total: {time(sum(row[1] for row in rows))}", f"Self CUDA time total: {time(total)}"]
    return "\n".join([rule, line("Name", *TITLES), rule, *(timed(*row) for row in rows), rule, *footer, ""])
