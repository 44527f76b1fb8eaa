"""Invented runs for the comparison's tests."""

from dataclasses import replace

from kernelscope.model.profile import Profile
from kernelscope.model.schema import DIMENSION_COLUMNS
from tests.support import made_up


def launch(kernel, time=1000.0, path=(), grid=1, **metrics):
    shape = dict(zip(DIMENSION_COLUMNS, (grid, 1, 1, 256, 1, 1), strict=True))
    return {"kernel": kernel, "duration_ns": time, "path": path, **shape, **metrics}


def run(*launches, **info):
    """Each launch is a kernel's name or a `launch(...)`."""
    return made_up(*(launch(row) if isinstance(row, str) else row for row in launches), **info)


def work(operations, bytes_read):
    return {"smsp__sass_thread_inst_executed_op_fadd_pred_on.sum": operations, "dram__bytes_read.sum": bytes_read} | {
        f"smsp__sass_thread_inst_executed_op_{opcode}_pred_on.sum": 0 for opcode in ("fmul", "ffma")
    }


def without_nvtx(profile):
    return Profile(replace(profile._record, paths={}), profile.launches.assign(region=""))


def first_causes(comparison):
    """By the innermost NVTX range, or the label if there is none."""
    rows = comparison.causes.query("priority == 1").merge(comparison.pairs, on="pair", suffixes=("_of_metric", ""))
    return {row.path[-1] if row.path else row.label: row.cause for row in rows.itertuples()}


def layers(*kernels, count=2):
    """Each is a name, a time, and a range within the layer."""
    return run(*(launch(name, time, [f"layer{at}", part]) for at in range(count) for name, time, part in kernels))


def eager():
    return layers(("square", 10, "norm"), ("mean", 20, "norm"), ("copy", 5, "mlp"), ("gemm<1>", 100, "mlp"))


def fused():
    return layers(("square_mean", 8, "norm"), ("gemm<2>", 40, "mlp"), ("pad", 3, "tail"))
