"""Which of the kernels that one call of an operator launches do its arithmetic, and how much of it each does."""

import re

import pandas as pd

ARITHMETIC = ("matmul", "convolution", "attention")
INPUT_GRADIENT, WEIGHT_GRADIENT = "input gradient", "weight gradient"
CONVOLUTION_BACKWARD = "aten::convolution_backward"

# These prepare operands, or put partial results together.
_HELPER = re.compile(
    r"split_?k_?reduce|reduce_?split_?k|split_k_kernel|epilogue::impl|globalKernel|scal_kernel|reduce_1Block|^Cijk_[A-Z]+_"
    r"|fft[123]d_|regular_fft|vector_fft|flip_filter|region_transform|(?:im|vol)(?:[23]d)?2col|col2(?:im|vol)"
    r"|winograd(?:Forward|Wgrad)|generateWinogradTiles|OffsetsKernel|compute\w*_indices|gemm_pointers|_workspace"
    r"|splitkv_combine|FwdCombine|dot_do_o|flash_bwd_(?:clear|convert)|Bwd(?:Pre|Post)process|convert_dq"
    r"|lean_reduction|fmha_reduce|prepare_varlen",
    re.IGNORECASE,
)
_GRADIENTS = {
    WEIGHT_GRADIENT: re.compile(r"wgrad|grad_weight|stridedB_splitK|_wrw|bwd_weight", re.IGNORECASE),
    INPUT_GRADIENT: re.compile(r"dgrad|stridedB|depthwise\w+backward", re.IGNORECASE),
}


def gradient_of(kernel: str) -> str | None:
    """Which gradient a kernel of a backward convolution computes, if its name tells."""
    return next((gradient for gradient, pattern in _GRADIENTS.items() if pattern.search(kernel)), None)


def is_main(launches: pd.DataFrame) -> pd.Series:
    """Whether each launch does the arithmetic of a product, a convolution or attention."""
    candidates = launches.loc[launches["category"].isin(ARITHMETIC), "kernel"].unique()
    main = launches["kernel"].isin([kernel for kernel in candidates if not _HELPER.search(kernel)])
    return main & launches["category"].isin(ARITHMETIC)


def call_shares(operators: pd.DataFrame, launches: pd.DataFrame) -> pd.Series:
    """For the rows of `callers` that are main kernels: their share, by time, of their call's work.

    Each gradient of a convolution is a whole. This is worked out on loading, since a selection may hold part of a call.
    """
    main = launches[is_main(launches)].set_index("launch")[["report", "process", "kernel", "duration_ns"]]
    rows = operators.join(main, on="launch", how="inner")
    call = rows.groupby(["report", "process", "name", "shapes", "sequence", "call"], dropna=False).ngroup()
    backward = rows["name"] == CONVOLUTION_BACKWARD
    jobs = {kernel: gradient_of(kernel) or kernel for kernel in rows.loc[backward, "kernel"].unique()}
    job = rows["kernel"].map(jobs).astype(object).where(backward, "")
    time = rows["duration_ns"].where(rows["duration_ns"] > 0, 1.0)
    share = time / time.groupby([call, job]).transform("sum")
    # A kernel that names no gradient, and runs twice, may have done one or both.
    told_apart = (share == 1) | (rows["call"].notna() & job.isin(["", *_GRADIENTS]))
    return share.where(told_apart & (job.groupby(call).transform("nunique") <= len(_GRADIENTS)))
