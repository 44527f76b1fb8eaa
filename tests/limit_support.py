"""Builders for the tests of stalls, limiters, flags and opportunities."""

import functools
import subprocess

import kernelscope as ks
from kernelscope.catalog import limiter_metrics as names
from tests.support import sample_path

_SHORT_NAMES = {
    "sm": names.SM,
    "memory": names.MEMORY,
    "dram": names.DRAM,
    "l2": names.L2,
    "l1": names.L1,
    "shared": names.SHARED,
    "waves": names.WAVES,
    "threads": names.ACTIVE_THREADS,
    "achieved": names.ACHIEVED_OCCUPANCY,
    "theoretical": names.THEORETICAL_OCCUPANCY,
    "sectors": names.SECTORS[0],
    "ideal_sectors": names.IDEAL_SECTORS[0],
    "wavefronts": names.WAVEFRONTS[0],
    "ideal_wavefronts": names.IDEAL_WAVEFRONTS[0],
    "local_loads": names.LOCAL_LOAD_SECTORS,
    "global_loads": names.GLOBAL_LOAD_SECTORS,
    "dram_bytes": names.DRAM_BYTES,
    "issue": "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "fma": "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed",
}


def launch(kernel="k", duration_ns=1e6, invocations=1, path=(), **measures):
    """A launch for `made_up`, with metrics under their short names or in full."""
    metrics = {_SHORT_NAMES.get(name, name): value for name, value in measures.items()}
    return {"kernel": kernel, "duration_ns": duration_ns, "invocations": invocations, "path": path, "metrics": metrics}


def by_stage(table):
    """Indexed by the innermost NVTX range, which in the sample programs names the stage."""
    return table.set_index(table["region"].str.split("/").str[-1].rename("stage"))


@functools.cache
def printed(ncu, stem, *options):
    command = [ncu, "--import", sample_path(stem), *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def load_printed(ncu, folder, stem, *options):
    """A sample as ncu prints it with these options, loaded."""
    path = folder / "printed"
    path.write_text(printed(ncu, stem, *options))
    return ks.load(path)
