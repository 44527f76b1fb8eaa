// Twelve before-and-after pairs, each in an NVTX range and each with one known cause.
// Usage: causes baseline|fast
#include <cuda_fp16.h>
#include <mma.h>

#include "harness.cuh"

constexpr int N = 1 << 24;
constexpr int GEMM = 1024;

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// divergence: the path is picked per thread, or per warp.
template <int SHIFT>
__global__ void branchy(const float* x, float* y) {
    int i = thread_index(), path = (threadIdx.x >> SHIFT) & 3;
    float v = x[i];
    if (path == 0) for (int k = 0; k < 96; ++k) v = v * v + 0.1f;
    else if (path == 1) for (int k = 0; k < 96; ++k) v = v * 0.9f + 0.2f;
    else if (path == 2) for (int k = 0; k < 96; ++k) v = 0.3f - v * v;
    else for (int k = 0; k < 96; ++k) v = v * -0.7f + v * v;
    y[i] = v;
}

// atomics: every thread adds to one address, or one thread per block does.
__global__ void sum_each(const float* x, float* total) { atomicAdd(total, x[thread_index()]); }
__global__ void sum_blocks(const float* x, float* total) {
    __shared__ float partial[8];
    float v = x[thread_index()];
    for (int offset = 16; offset; offset /= 2) v += __shfl_down_sync(~0u, v, offset);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
    __syncthreads();
    if (threadIdx.x) return;
    for (int warp = 1; warp < 8; ++warp) v += partial[warp];
    atomicAdd(total, v);
}

// occupancy: launched with or without dynamic shared memory that it never needs.
__global__ void offset_values(const float* x, float* y) { y[thread_index()] = x[thread_index()] + 1.f; }

// occupancy: a path that never runs sets the register count.
template <int LIVE>
__global__ void rare_path(const float* x, float* y, int rounds) {
    int i = thread_index();
    float v = x[i];
    if (rounds) {
        float state[LIVE];
#pragma unroll
        for (int k = 0; k < LIVE; ++k) state[k] = x[i + k];
#pragma unroll 1
        for (int round = 0; round < rounds; ++round)
#pragma unroll
            for (int k = 0; k < LIVE; ++k) state[k] = state[k] * state[(k + 1) % LIVE] + v;
#pragma unroll
        for (int k = 0; k < LIVE; ++k) v += state[k];
    }
    y[i] = 2.f * v;
}

// synchronization: warps take turns at a long step, with or without a needless barrier.
template <bool BARRIER>
__global__ void take_turns(const float* x, float* y) {
    int i = thread_index(), warp = threadIdx.x / 32;
    float v = x[i];
#pragma unroll 1
    for (int step = 0; step < 32; ++step) {
        if (step == warp)
#pragma unroll
            for (int k = 0; k < 512; ++k) v = v * 0.999f + 0.001f;
        if (BARRIER) __syncthreads();
    }
    y[i] = v;
}

// tensor_cores: the same half-precision product on the FMA pipe, or through WMMA.
__global__ void product_fma(const half* a, const half* b, float* c) {
    __shared__ float sa[64][17], sb[16][64];
    int t = threadIdx.y * 16 + threadIdx.x, row0 = blockIdx.y * 64, col0 = blockIdx.x * 64;
    float sum[4][4] = {};
    for (int k0 = 0; k0 < GEMM; k0 += 16) {
        for (int i = t; i < 1024; i += 256) {
            sa[i / 16][i % 16] = a[(row0 + i / 16) * GEMM + k0 + i % 16];
            sb[i / 64][i % 64] = b[(k0 + i / 64) * GEMM + col0 + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < 16; ++k)
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j) sum[i][j] += sa[threadIdx.y + 16 * i][k] * sb[k][threadIdx.x + 16 * j];
        __syncthreads();
    }
    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) c[(row0 + threadIdx.y + 16 * i) * GEMM + col0 + threadIdx.x + 16 * j] = sum[i][j];
}
__global__ void product_wmma(const half* a, const half* b, float* c) {
    using namespace nvcuda::wmma;
    int warp = threadIdx.x / 32, row = blockIdx.y * 64 + warp / 2 * 32, col = blockIdx.x * 64 + warp % 2 * 32;
    fragment<matrix_a, 16, 16, 16, half, row_major> left[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> right[2];
    fragment<accumulator, 16, 16, 16, float> sum[2][2];
    for (int i = 0; i < 4; ++i) fill_fragment(sum[i / 2][i % 2], 0.f);
    for (int k = 0; k < GEMM; k += 16) {
        for (int i = 0; i < 2; ++i) {
            load_matrix_sync(left[i], a + (row + 16 * i) * GEMM + k, GEMM);
            load_matrix_sync(right[i], b + k * GEMM + col + 16 * i, GEMM);
        }
        for (int i = 0; i < 4; ++i) mma_sync(sum[i / 2][i % 2], left[i / 2], right[i % 2], sum[i / 2][i % 2]);
    }
    for (int i = 0; i < 4; ++i)
        store_matrix_sync(c + (row + i / 2 * 16) * GEMM + col + i % 2 * 16, sum[i / 2][i % 2], GEMM, mem_row_major);
}

// coalescing: one field of an array of structs, or of a struct of arrays.
struct Particle { float x, y, z, vx, vy, vz, mass, charge; };
__global__ void drift_structs(Particle* p) { p[thread_index()].x += p[thread_index()].vx; }
__global__ void drift_arrays(float* x, const float* vx) { x[thread_index()] += vx[thread_index()]; }

// instruction_count: the same bytes in narrow or in 16-byte accesses.
template <typename Word>
__global__ void move_words(const Word* in, Word* out) { out[thread_index()] = in[thread_index()]; }

// launch_count: a pass that is idempotent runs six times, or twice.
__global__ void clamp_values(float* y) { y[thread_index()] = fminf(y[thread_index()], 0.9f); }

// instruction_count: library functions, or their intrinsics.
template <bool INTRINSIC>
__global__ void waves(const float* x, float* y) {
    float v = x[thread_index()];
    for (int k = 0; k < 8; ++k) v = INTRINSIC ? __sinf(v) + __logf(v + 2.f) : sinf(v) + logf(v + 2.f);
    y[thread_index()] = v;
}

// local_memory: launch bounds that force spills, or that leave room.
template <int BLOCKS>
__global__ void __launch_bounds__(256, BLOCKS) mix_state(const float* x, float* y, int rounds) {
    int i = thread_index();
    float state[56], sum = 0;
#pragma unroll
    for (int k = 0; k < 56; ++k) state[k] = x[i] + k;
#pragma unroll 1
    for (int round = 0; round < rounds; ++round)
#pragma unroll
        for (int k = 0; k < 56; ++k) state[k] = state[k] * 0.5f + state[(k + 7) % 56];
#pragma unroll
    for (int k = 0; k < 56; ++k) sum += state[k];
    y[i] = sum;
}

// bank_conflicts: a table in shared memory read with a stride of 16 words, or of 17.
__global__ void look_up(const float* x, float* y, int stride) {
    __shared__ float table[1024];
    for (int k = threadIdx.x; k < 1024; k += 256) table[k] = x[k];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 64; ++k) sum += table[threadIdx.x % 32 * stride + k];
    y[thread_index()] = sum;
}

int main(int argc, char** argv) {
    bool fast = argc > 1 && !strcmp(argv[1], "fast");
    float *x = random_on_device(2 * N), *y = random_on_device(2 * N);
    half* halves;
    cudaMalloc(&halves, 2 * GEMM * GEMM * sizeof(half));
    cudaMemset(halves, 0x2c, 2 * GEMM * GEMM * sizeof(half));
    cudaFuncSetAttribute(offset_values, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10);
    { Range r("branches"); (fast ? branchy<5> : branchy<0>)<<<N / 1024, 256>>>(x, y); }
    { Range r("sum"); (fast ? sum_blocks : sum_each)<<<N / 4096, 256>>>(x, y); }
    { Range r("shared_cap"); offset_values<<<N / 256, 256, fast ? 0 : 100 << 10>>>(x, y); }
    { Range r("register_cap"); (fast ? rare_path<4> : rare_path<160>)<<<N / 256, 256>>>(x, y, 0); }
    { Range r("barriers"); (fast ? take_turns<false> : take_turns<true>)<<<1056, 1024>>>(x, y); }
    {
        Range r("product");
        dim3 grid(GEMM / 64, GEMM / 64);
        if (fast) product_wmma<<<grid, 128>>>(halves, halves + GEMM * GEMM, y);
        else product_fma<<<grid, dim3(16, 16)>>>(halves, halves + GEMM * GEMM, y);
    }
    {
        Range r("particles");
        if (fast) drift_arrays<<<N / 1024, 256>>>(y, y + N / 4);
        else drift_structs<<<N / 1024, 256>>>((Particle*)y);
    }
    {
        Range r("vectorised");
        if (fast) move_words<<<N / 1024, 256>>>((const uint4*)x, (uint4*)y);
        else move_words<<<N / 128, 256>>>((const short*)x, (short*)y);
    }
    { Range r("repeats"); for (int i = 0; i < (fast ? 2 : 6); ++i) clamp_values<<<N / 1024, 256>>>(y); }
    { Range r("intrinsics"); (fast ? waves<true> : waves<false>)<<<N / 1024, 256>>>(x, y); }
    { Range r("spills"); (fast ? mix_state<2> : mix_state<8>)<<<N / 4096, 256>>>(x, y, 16); }
    { Range r("table"); look_up<<<N / 1024, 256>>>(x, y, fast ? 17 : 16); }
    return finish(fast);
}
