"""Triton kernels whose launch options make the two sides of a pair."""

import triton
import triton.language as tl
from pairing import rand


@triton.jit
def product(
    a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, GROUP: tl.constexpr, SPLIT: tl.constexpr
):
    tile, across = tl.program_id(0), tl.cdiv(N, BN)
    band = tile // (GROUP * across)
    row = band * GROUP + tile % GROUP
    column = tile % (GROUP * across) // GROUP
    m, n = row * BM + tl.arange(0, BM), column * BN + tl.arange(0, BN)
    k = tl.program_id(1) * (K // SPLIT) + tl.arange(0, BK)
    k = tl.max_contiguous(tl.multiple_of(k, BK), BK)
    left, right = a + m[:, None] * K + k[None, :], b + k[:, None] * N + n[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(K // SPLIT // BK):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += BK
        right += BK * N
    tl.store(c + tl.program_id(1) * M * N + m[:, None] * N + n[None, :], total.to(c.dtype.element_ty))


def matmul(m, n, k, bm=128, bn=128, bk=64, group=1, split=1, stages=3, warps=8):
    a, b, c = rand(m, k), rand(k, n), rand(split, m, n)
    grid = (m // bm * (n // bn), split)
    return lambda: product[grid](a, b, c, m, n, k, bm, bn, bk, group, split, num_stages=stages, num_warps=warps)
