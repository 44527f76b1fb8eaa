"""What a kernel's name and caller say: who can change it, its type, and whether it only makes up for a layout."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.catalog.kernel_titles import FUSED, HELPER
from kernelscope.model.profile import Profile, metric_values, once_per_launch, once_per_record
from kernelscope.model.titles import kernel_data_type, kernel_title, kernel_traits

LIBRARY, TRITON, CUDA = "library", "triton", "cuda"
"""A kernel's `origin`. Of a library's kernel, and of a compiler's, users can change only the call."""

PYTORCH = "pytorch"
"""In place of `LIBRARY` when a remedy is chosen, for a program that has PyTorch's calls to change."""

PRODUCTS = ("matmul", "convolution")
VECTOR_BITS = 128

_BITS = {"fp64": 64, "int64": 64, "fp32": 32, "tf32": 32, "fp16": 16, "bf16": 16, "fp8": 8, "int8": 8}
_TENSOR_TYPES = ("tf32", "fp16", "bf16", "fp8", "int8")
_OPERAND_ALIGNMENT = re.compile(r"_aligna?(\d+)(?!\d)")
_VECTOR_LENGTH = re.compile(r"::vectorized_elementwise_kernel<(?:\(int\))?(\d+),")
# PyTorch takes this kernel for contiguous tensors only if it must cast them, or if an address is odd.
_UNVECTORIZED = re.compile(r"^(?!.*WithCast)(?=.*LoadWithoutCast).*::unrolled_elementwise_kernel<")
_STRIDED = re.compile(r"::elementwise_kernel<")
_PADS = re.compile("AddPadding")
_DENSE_PRODUCT = re.compile(r"(?:gemm|conv)(?: input gradient| weight gradient)?$")
_OF_PYTORCH, _OF_OTHER_FRAMEWORKS = {"PyTorch", "Inductor"}, {"XLA", "CuPy"}
_IDENTIFIER = r"[A-Za-z]\w*"


class NameFacts(NamedTuple):
    dtype: str
    bits: float
    alignment: float
    """For a kernel that a library fell back on because of an odd size or address: the elements in one access."""
    pads: bool
    rearranges: bool
    """It only converts a tensor to another layout, or copies a view into a contiguous one."""
    strided: bool
    """PyTorch's general kernel, for operands that are not contiguous or are broadcast."""
    dense_product: bool
    fused: bool
    helper: bool
    operation: str
    of_library: bool


@lru_cache(maxsize=65536)
def name_facts(kernel: str) -> NameFacts:
    (_, category, library), (operation, role) = kernel_title(kernel), kernel_traits(kernel)
    dtype, pads, strided = kernel_data_type(kernel), bool(_PADS.search(kernel)), bool(_STRIDED.search(kernel))
    return NameFacts(
        dtype,
        _BITS.get(dtype, np.nan),
        _narrow_alignment(kernel, dtype) if library else np.nan,
        pads,
        rearranges=(category == "layout" and role != FUSED and not pads) or (strided and operation == "copy"),
        strided=strided,
        dense_product=category in PRODUCTS and role != HELPER and bool(_DENSE_PRODUCT.match(operation)),
        fused=role == FUSED,
        helper=role == HELPER,
        operation=operation,
        of_library=library is not None,
    )


def _narrow_alignment(kernel: str, dtype: str) -> float:
    """FP32 products without tensor cores load single values whatever their sizes, so there `align1` is no sign."""
    if found := _OPERAND_ALIGNMENT.search(kernel):
        # CUTLASS's 8-bit kernels state the alignment of their 32-bit output.
        narrow = dtype in _TENSOR_TYPES and _BITS[dtype] > 8 and int(found[1]) * _BITS[dtype] < VECTOR_BITS
        return int(found[1]) if narrow else np.nan
    if (found := _VECTOR_LENGTH.search(kernel)) and int(found[1]) <= 2 and _BITS.get(dtype, 64) <= 32:
        return int(found[1])
    return 1 if _UNVECTORIZED.search(kernel) or "notaligned" in kernel else np.nan


@once_per_launch
def kernel_facts(profile: Profile) -> pd.DataFrame:
    """Indexed by launch: `NameFacts`, the `origin`, and what the profile knows of the call."""
    launches = profile.launches.set_index("launch")
    codes, kernels = pd.factorize(launches["kernel"])
    named = pd.DataFrame(list(map(name_facts, kernels.tolist())), columns=list(NameFacts._fields))
    named = named.astype(NameFacts.__annotations__).take(codes).set_axis(launches.index)
    origin = np.select([named["of_library"], _is_triton(profile, launches, kernels, codes)], [LIBRARY, TRITON], CUDA)
    called = launches[["category", "library", "operator", "shapes", "site"]]
    return pd.concat([named, called], axis=1).assign(origin=origin)


@once_per_record
def runs_pytorch(tables: Mapping[str, pd.DataFrame]) -> bool:
    """A Python program is taken to, unless it has another framework's kernels."""
    launches = tables["launches"]
    libraries = set(launches["library"].dropna().unique())
    in_python = any("python" in name for name in launches["process_name"].dropna().unique())
    by_profiler = bool((tables["reports"]["tool"] == "pytorch").any())
    return by_profiler or bool(libraries & _OF_PYTORCH) or (in_python and not libraries & _OF_OTHER_FRAMEWORKS)


def _is_triton(profile: Profile, launches: pd.DataFrame, kernels: pd.Index, codes: np.ndarray) -> np.ndarray:
    """Triton leaves names unmangled, runs under Python, and has neither static shared memory nor a 2D block."""
    bare = np.asarray(kernels.str.fullmatch(_IDENTIFIER), bool)[codes]
    unmangled = bare & (launches["mangled"].fillna(launches["kernel"]) == launches["kernel"])
    tools = launches["report"].map(profile.reports.set_index("report")["tool"])
    in_python = (tools == "pytorch") | launches["process_name"].str.contains("python|pt_main", na=False)
    static = metric_values(profile, ["launch__shared_mem_per_block_static"]).iloc[:, 0] > 0
    flat = launches["block"].fillna(", 1, 1)").str.endswith(", 1, 1)")
    return (unmangled & in_python & flat & ~static).to_numpy(bool)
