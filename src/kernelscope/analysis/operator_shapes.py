"""The dimensions and useful operations of one call of a PyTorch operator. A multiply-add is two operations."""

import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from kernelscope.model.operator_calls import CONVOLUTION_BACKWARD

Shape = Sequence[int]


class Call(NamedTuple):
    name: str
    shapes: Sequence[Shape]
    arguments: Sequence[str]
    """As the PyTorch profiler prints them. NVTX ranges have none."""
    kernel: str
    transposed: bool
    """Whether an operator around the launch is a transposed convolution."""
    output: Shape | None
    """A convolution's, as another operator received it."""

    def shape(self, position: int) -> Shape:
        return self.shapes[position] if position < len(self.shapes) else ()

    def argument(self, position: int) -> str:
        return self.arguments[position] if position < len(self.arguments) else ""

    def flag(self, position: int) -> bool | None:
        return {"True": True, "False": False}.get(self.argument(position))

    def numbers(self, position: int, count: int) -> list[int]:
        """An argument that has a number for each of `count` axes, or one for all."""
        numbers = [int(number) for number in re.findall(r"\d{1,9}", self.argument(position))]
        return numbers * count if len(numbers) == 1 else numbers if len(numbers) == count else []


class Work(NamedTuple):
    dimensions: str | None = None
    operations: int | None = None
    missing: str = ""


class _Attention(NamedTuple):
    """Positions among the operator's inputs. Key and value follow the query, which follows a gradient."""

    query: int
    causal: int
    heads_axis: int = 1
    window: tuple[int, ...] = ()


_UNFIT = Work(missing="The shapes are not those of a dense product, convolution or attention.")
_USE_PROFILER = "NVTX ranges do not hold it; the PyTorch profiler records it with record_shapes=True."

# The position of the first factor.
_PRODUCTS = {
    **dict.fromkeys(("aten::mm", "aten::bmm", "aten::mv", "aten::_scaled_mm", "aten::_int_mm"), 0),
    **dict.fromkeys(("aten::matmul", "aten::linear"), 0),
    **dict.fromkeys(("aten::addmm", "aten::addmm_", "aten::_addmm_activation", "aten::addmv", "aten::addmv_"), 1),
    **dict.fromkeys(("aten::baddbmm", "aten::baddbmm_"), 1),
}
CONVOLUTIONS = ("aten::convolution", "aten::_convolution")
_ATTENTION = {
    "aten::scaled_dot_product_attention": _Attention(0, 5),
    "aten::_scaled_dot_product_flash_attention": _Attention(0, 4),
    "aten::_scaled_dot_product_efficient_attention": _Attention(0, 6),
    "aten::_scaled_dot_product_cudnn_attention": _Attention(0, 6),
    "aten::_scaled_dot_product_flash_attention_backward": _Attention(1, 11),
    "aten::_scaled_dot_product_efficient_attention_backward": _Attention(1, 11),
    "aten::_scaled_dot_product_cudnn_attention_backward": _Attention(1, 14),
    "aten::_flash_attention_forward": _Attention(0, 8, 2, (11, 12)),
    "aten::_flash_attention_backward": _Attention(1, 11, 2, (15, 16)),
    "flash_attn::_flash_attn_forward": _Attention(0, 5, 2, (6, 7)),
    "flash_attn::_flash_attn_backward": _Attention(1, 11, 2, (12, 13)),
}
KNOWN_OPERATORS = (*_PRODUCTS, *CONVOLUTIONS, CONVOLUTION_BACKWARD, *_ATTENTION)

# After its traits, FlashAttention 2 has the parameters: dropout (not when it splits the keys), causal, windowed.
_FLAG = r", ?(?:\(bool\))?(true|false|0|1)"
_FLASH_MASK = re.compile(
    rf"flash_(?:fwd_splitkv_kernel<.*> ?|(?:fwd|bwd_dq_dk_dv\w+)_kernel<.*> ?{_FLAG}){_FLAG}{_FLAG}"
)


def work_of(call: Call) -> Work:
    """For a backward convolution, the work of one gradient."""
    if call.name in _PRODUCTS:
        return _product(call)
    if call.name in _ATTENTION:
        return _attention(call, _ATTENTION[call.name])
    return _convolution(call) if call.name in CONVOLUTIONS else _convolution_gradient(call)


def _product(call: Call) -> Work:
    left, right = (call.shape(_PRODUCTS[call.name] + offset) for offset in (0, 1))
    if not left or not right:
        return _UNFIT
    right = (*right, 1) if len(right) == 1 else right[::-1] if call.name == "aten::linear" else right
    left = (prod(left[:-1]), left[-1]) if len(right) == 2 or len(left) == 1 else left
    (*left_batch, m, k), (*right_batch, inner, n) = left, right
    if k != inner:
        return _UNFIT
    axes = max(len(left_batch), len(right_batch))
    batch = prod(map(max, *([1] * (axes - len(own)) + own for own in (left_batch, right_batch))))
    return Work(f"{m}×{n}×{k}" + (f", batch {batch}" if axes else ""), 2 * batch * m * n * k)


def _convolution(call: Call) -> Work:
    image, weight = call.shape(0), call.shape(1)
    if not _is_convolution(image, weight):
        return _UNFIT
    if call.transposed or call.flag(6):
        return Work(_convolution_text(image, weight, transposed=True), 2 * prod(image) * prod(weight[1:]))
    dimensions = _convolution_text(image, weight, transposed=False)
    strides, paddings, dilations = (call.numbers(position, len(image) - 2) for position in (3, 4, 5))
    if strides and paddings and dilations and all(strides):
        axes = zip(image[2:], weight[2:], strides, paddings, dilations, strict=True)
        places = prod((size + 2 * pad - gap * (taps - 1) - 1) // step + 1 for size, taps, step, pad, gap in axes)
    elif call.output and tuple(call.output[:2]) == (image[0], weight[0]):
        places = prod(call.output[2:])
    else:
        return Work(dimensions, missing=f"The convolution's stride is unknown. {_USE_PROFILER}")
    return Work(dimensions, 2 * image[0] * places * prod(weight))


def _convolution_gradient(call: Call) -> Work:
    output, image, weight = call.shape(0), call.shape(1), call.shape(2)
    if not _is_convolution(image, weight) or len(output) != len(image):
        return _UNFIT
    transposed = call.flag(7)
    if transposed is None:
        transposed = output[1] != weight[0]
        if output[1] == image[1] and prod(output) > prod(image):  # transposed, or widely padded
            return Work(missing=f"Whether the convolution is transposed is unknown. {_USE_PROFILER}")
    operations = 2 * prod(image if transposed else output) * prod(weight[1:])
    return Work(_convolution_text(image, weight, transposed=transposed), operations)


def _is_convolution(image: Shape, weight: Shape) -> bool:
    return 3 <= len(image) == len(weight) <= 5 and all(weight)


def _convolution_text(image: Shape, weight: Shape, *, transposed: bool) -> str:
    """In cuDNN's letters. A transposed convolution's weight does not tell its output channels from its groups."""
    axes, groups = len(image) - 2, image[1] // weight[1]
    channels = ("K/groups", weight[1]) if transposed else ("K", weight[0])
    sizes = [*zip("DHW"[-axes:], image[2:], strict=True), *zip("TRS"[-axes:], weight[2:], strict=True)]
    text = " ".join(f"{letter}={size}" for letter, size in [("N", image[0]), ("C", image[1]), channels, *sizes])
    return text + (", transposed" if transposed else f", {groups} groups" if groups > 1 else "")


def _attention(call: Call, positions: _Attention) -> Work:
    query, key, value = (call.shape(positions.query + offset) for offset in range(3))
    if not len(query) == len(key) == len(value) == 4:
        return _UNFIT
    batch, heads, depth = query[0], query[positions.heads_axis], query[3]
    queries, keys = query[3 - positions.heads_axis], key[3 - positions.heads_axis]
    causal, windowed = call.flag(positions.causal), any(call.argument(at).isdecimal() for at in positions.window)
    if causal is None and (mask := _FLASH_MASK.search(call.kernel)):
        causal, windowed = (flag in ("true", "1") for flag in mask.groups()[1:])
    dimensions = f"B={batch} H={heads} Sq={queries} Sk={keys} D={depth}" + (", causal" if causal else "")
    if windowed or (causal and queries != keys):
        return Work(dimensions, missing="Which keys the mask leaves to each query is unknown.")
    if causal is None and queries > 1:
        return Work(dimensions, missing=f"Whether the attention is causal is unknown. {_USE_PROFILER}")
    pairs = queries * (queries + 1) // 2 if causal else queries * keys
    # Backward, the scores are computed again, and each of the two products has two gradients.
    per_pair = 3 * depth + 2 * value[3] if positions.query else depth + value[3]
    return Work(dimensions, 2 * batch * heads * pairs * per_pair)
