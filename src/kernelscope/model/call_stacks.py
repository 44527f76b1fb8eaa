"""Which frame of a call stack is the user's own: the innermost that belongs to no framework."""

import re
from pathlib import PureWindowsPath

import pandas as pd

from kernelscope.model.dtypes import TEXT

# These launch kernels for a model. A library of models, such as transformers, is the model.
_FRAMEWORKS = (
    *("torch", "functorch", "triton", "jax", "jaxlib", "cupy", "cupyx", "numba", "tensorflow", "keras", "cuda"),
    *("einops", "opt_einsum", "flash_attn", "xformers", "flashinfer", "apex", "transformer_engine", "bitsandbytes"),
    "transformers/utils",  # its decorators
)
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/")
_NOT_OWN = re.compile(
    rf"^(?:{'|'.join(_FRAMEWORKS)})/"
    r"|^<(?!ipython-input|stdin)|/lib/python3[\d.]*/|torchinductor_|sitecustomize\.py$"  # generated, or Python's
    r"|/torch/(?:_\w+|nn|autograd|optim|utils|cuda|amp|distributed|csrc)/|/aten/src/|/c10/"  # PyTorch, built in place
    r"|^/usr/include/|/cuda[^/]*/(?:[^/]+/)*include/|tmpxft_|\.stub\.c$|sysdeps/|^(?:\.\./)?csu/",  # CUDA's and libc's
    re.IGNORECASE,
)


def is_own_code(file: str) -> bool:
    return not _NOT_OWN.search(_INSTALLED.sub("", file.replace("\\", "/")))


def sites(frames: pd.DataFrame) -> pd.Series:
    """By launch, `model.py:88`. Python's frames win, since native ones below them are an extension's or Python's."""
    placed = frames.dropna(subset=["file", "line"])
    names = {file: PureWindowsPath(file).name for file in placed["file"].unique() if is_own_code(file)}
    own = placed[placed["file"].isin(list(names))].sort_values(["native", "depth"], ascending=[True, False])
    innermost = own.drop_duplicates("launch").set_index("launch")
    return innermost["file"].map(names).astype(TEXT) + ":" + innermost["line"].astype(TEXT)
