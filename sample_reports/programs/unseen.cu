// Twelve pairs that no rule was tuned on. The comment on each names its one cause.
// Usage: unseen baseline|fast
#include <cuda_fp16.h>

#include "harness.cuh"

constexpr int N = 1 << 24;

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// coalescing: each thread owns a run of 32 elements, or strides by the size of the grid.
template <bool STRIDED>
__global__ void relu(const float* x, float* y, int each) {
    for (int k = 0; k < each; ++k) {
        int at = STRIDED ? k * (N / 32) + thread_index() : thread_index() * each + k;
        y[at] = fmaxf(x[at], 0.5f);
    }
}

// coalescing: an embedding's row is gathered by one thread, or by a warp.
template <bool BY_WARP>
__global__ void embed(const float* x, float* y, int width) {
    int warp = thread_index() / 32, lane = threadIdx.x % 32;
    for (int k = 0; k < width; ++k) {
        unsigned token = warp * 32 + (BY_WARP ? k : lane), col = BY_WARP ? lane : k;
        y[token * 32 + col] = x[token * 2654435761u % (N / 32) * 32 + col];
    }
}

// data_reuse: a 32-tap filter makes one output per thread, or eight from the same loads.
template <int OUTPUTS>
__global__ void moving_average(const float* x, float* y) {
    constexpr int WIDTH = 4096;
    float sum[OUTPUTS] = {};
    int col = thread_index(), row = blockIdx.y * OUTPUTS;
#pragma unroll
    for (int k = 0; k < 31 + OUTPUTS; ++k) {
        float v = x[(row + k) * WIDTH + col];
#pragma unroll
        for (int o = 0; o < OUTPUTS; ++o)
            if (k >= o && k - o < 32) sum[o] += v * (k - o + 1);
    }
    for (int o = 0; o < OUTPUTS; ++o) y[(row + o) * WIDTH + col] = sum[o];
}

// bank_conflicts: each thread scans its own row of a tile, 32 or 33 words long.
template <int PITCH>
__global__ void row_scans(const float* x, float* y, int width) {
    __shared__ float tile[128 * PITCH];
    for (int k = threadIdx.x; k < 4096; k += 128) tile[k / 32 * PITCH + k % 32] = x[blockIdx.x * 4096 + k];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < width; ++k) tile[threadIdx.x * PITCH + k] = sum += tile[threadIdx.x * PITCH + k];
    __syncthreads();
    for (int k = threadIdx.x; k < 4096; k += 128) y[blockIdx.x * 4096 + k] = tile[k / 32 * PITCH + k % 32];
}

// local_memory: a ring buffer with a moving head, or one that shifts through registers.
template <bool SHIFT>
__global__ void recurrence(const float* x, float* y, int steps) {
    float past[16];
    for (int k = 0; k < 16; ++k) past[k] = x[thread_index()] + k;
    for (int step = 0; step < steps; step += SHIFT ? 16 : 1)
        if (SHIFT)
            for (int k = 0; k < 16; ++k) past[k] = 0.5f * past[k] + 0.4f * past[(k + 5) & 15];
        else
            past[step & 15] = 0.5f * past[step & 15] + 0.4f * past[(step + 5) & 15];
    float sum = 0;
    for (int k = 0; k < 16; ++k) sum += past[k];
    y[thread_index()] = sum;
}

// divergence: one lane in eight does the work, or all lanes of one warp in eight.
__global__ void hash_some(float* y, int shift, int rounds) {
    if ((thread_index() >> shift) & 7) return;
    unsigned h = thread_index();
    for (int k = 0; k < rounds; ++k) h = (h ^ h >> 15) * 0x2c1b3c6du;
    y[thread_index()] = h;
}

// parallelism: a Monte Carlo estimate by 32 blocks with long loops, or by 2,048 with short ones.
__global__ void darts(float* y, int throws) {
    unsigned seed = thread_index() * 747796405u + 1, hits = 0;
    for (int k = 0; k < throws; ++k) {
        float a = (seed = seed * 1664525u + 1013904223u) * 0x1p-32f, b = (seed = seed * 1664525u + 1013904223u) * 0x1p-32f;
        hits += a * a + b * b < 1;
    }
    y[thread_index()] = hits;
}

// occupancy: blocks of one warp reach the limit on blocks per SM at half the warps.
__global__ void chase(const float* x, float* y, int hops) {
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x / 32 * 32;
    float v = 0;
    for (int k = 0; k < hops; ++k) {
        v = x[at + threadIdx.x % 32];
        at = (at * 2654435761u + 32 * (v > 2)) % (N / 8) / 32 * 32;
    }
    y[thread_index()] = v;
}

// precision: two series in float, or packed in half2.
template <bool HALF>
__global__ void activate(const float* x, float* y, int terms) {
    float a = x[thread_index()], b = 1 - a, p = 1, q = 1;
    __half2 both = __floats2half2_rn(a, b), packed = __float2half2_rn(1), step = __float2half2_rn(0.1f);
#pragma unroll 32
    for (int k = 0; k < terms; ++k)
        if (HALF) packed = __hfma2(packed, both, step);
        else p = p * a + 0.1f, q = q * b + 0.1f;
    y[thread_index()] = HALF ? __low2float(packed) + __high2float(packed) : p + q;
}

// atomics: particles deposit onto one small grid, or onto 256 copies of it.
__global__ void deposit(const float* x, float* y, int copies) {
    atomicAdd(y + blockIdx.x % copies * 64 + int(x[thread_index()] * 63), 1.f);
}

// fusion: an optimiser step in three passes, or in one.
__global__ void momentum(const float* grad, float* m) { m[thread_index()] = 0.9f * m[thread_index()] + grad[thread_index()]; }
__global__ void shrink(float* w) { w[thread_index()] *= 0.999f; }
__global__ void descend(const float* m, float* w) { w[thread_index()] -= 0.01f * m[thread_index()]; }
__global__ void optimiser_step(const float* grad, float* m, float* w) {
    float v = m[thread_index()] = 0.9f * m[thread_index()] + grad[thread_index()];
    w[thread_index()] = 0.999f * w[thread_index()] - 0.01f * v;
}

// synchronization: lanes exchange within their warp behind a block barrier, or behind a warp barrier.
template <bool BLOCK>
__global__ void diffuse(const float* x, float* y, int steps) {
    __shared__ float cells[1024];
    float v = x[thread_index()];
    for (int k = 0; k < steps; ++k) {
        cells[threadIdx.x] = v;
        BLOCK ? __syncthreads() : __syncwarp();
        v = 0.5f * (v + cells[threadIdx.x ^ 1]);
        BLOCK ? __syncthreads() : __syncwarp();
    }
    y[thread_index()] = v;
}

int main(int argc, char** argv) {
    bool fast = argc > 1 && !strcmp(argv[1], "fast");
    float *x = random_on_device(N), *y = random_on_device(N);
    { Range r("relu"); (fast ? relu<true> : relu<false>)<<<N / 32 / 256, 256>>>(x, y, 32); }
    { Range r("embed"); (fast ? embed<true> : embed<false>)<<<N / 32 / 256, 256>>>(x, y, 32); }
    { Range r("filter"); (fast ? moving_average<8> : moving_average<1>)<<<dim3(16, fast ? 256 : 2048), 256>>>(x, y); }
    { Range r("scans"); (fast ? row_scans<33> : row_scans<32>)<<<N / 4096, 128>>>(x, y, 32); }
    { Range r("ring"); (fast ? recurrence<true> : recurrence<false>)<<<N / 4096, 256>>>(x, y, 128); }
    { Range r("hash"); hash_some<<<N / 2048, 256>>>(y, fast ? 8 : 0, 512); }
    { Range r("darts"); darts<<<fast ? 2048 : 32, 256>>>(y, fast ? 128 : 8192); }
    { Range r("chase"); chase<<<fast ? N / 4096 : N / 512, fast ? 256 : 32>>>(x, y, 64); }
    { Range r("activate"); (fast ? activate<true> : activate<false>)<<<N / 2048, 256>>>(x, y, 1024); }
    { Range r("deposit"); deposit<<<N / 4096, 256>>>(x, y, fast ? 256 : 1); }
    {
        Range r("optimiser");
        if (fast) {
            optimiser_step<<<N / 512, 256>>>(x, y, y + N / 2);
        } else {
            momentum<<<N / 512, 256>>>(x, y);
            shrink<<<N / 512, 256>>>(y + N / 2);
            descend<<<N / 512, 256>>>(y, y + N / 2);
        }
    }
    { Range r("diffuse"); (fast ? diffuse<false> : diffuse<true>)<<<132, 1024>>>(x, y, 2048); }
    return finish(fast);
}
