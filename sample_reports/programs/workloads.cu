// Twelve pairs cut from common workloads. The comment on each names its one cause.
// Usage: workloads baseline|fast
#include <mma.h>

#include "harness.cuh"

constexpr int N = 1 << 24;
constexpr int SIDE = 4096;

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// coalescing: a five-point stencil whose threadIdx.x walks down columns, or along rows.
template <bool ALONG_ROWS>
__global__ void laplace(const float* x, float* y) {
    int fast = thread_index(), slow = blockIdx.y * blockDim.y + threadIdx.y;
    int row = ALONG_ROWS ? slow : fast, col = ALONG_ROWS ? fast : slow, at = row * SIDE + col;
    if (row && col && row < SIDE - 1 && col < SIDE - 1)
        y[at] = x[at - 1] + x[at + 1] + x[at - SIDE] + x[at + SIDE] - 4 * x[at];
}

// data_reuse: a point's coordinates are read again for every centroid, or once.
template <bool KEEP>
__global__ void nearest_centroid(const volatile float* x, float* y, int centroids) {
    constexpr int POINTS = N / 16;
    float point[16], best = 1e30f;
    if (KEEP)
        for (int d = 0; d < 16; ++d) point[d] = x[d * POINTS + thread_index()];
    for (int c = 0; c < centroids; ++c) {
        float sum = 0;
        for (int d = 0; d < 16; ++d) {
            float gap = (KEEP ? point[d] : x[d * POINTS + thread_index()]) - 0.03f * c;
            sum += gap * gap;
        }
        best = fminf(best, sum);
    }
    y[thread_index()] = best;
}

// bank_conflicts: A times B transposed through tiles without padding, or with it.
template <int PAD>
__global__ void gram(const float* x, float* y) {
    constexpr int M = 1024;
    __shared__ float left[32][32], right[32][32 + PAD];
    int tx = threadIdx.x, ty = threadIdx.y;
    float sum = 0;
    for (int base = 0; base < M; base += 32) {
        left[ty][tx] = x[(blockIdx.y * 32 + ty) * M + base + tx];
        right[ty][tx] = x[(blockIdx.x * 32 + ty) * M + base + tx];
        __syncthreads();
        for (int k = 0; k < 32; ++k) sum += left[ty][k] * right[tx][k];
        __syncthreads();
    }
    y[(blockIdx.y * 32 + ty) * M + blockIdx.x * 32 + tx] = sum;
}

// local_memory: a sort whose loops stay rolled indexes its window at run time.
template <int UNROLL>
__global__ void median(const float* x, float* y) {
    float window[9];
    for (int k = 0; k < 9; ++k) window[k] = x[thread_index() + k * SIDE];
#pragma unroll UNROLL
    for (int i = 0; i < 5; ++i)
#pragma unroll UNROLL
        for (int j = i + 1; j < 9; ++j) {
            float low = fminf(window[i], window[j]);
            window[j] = fmaxf(window[i], window[j]), window[i] = low;
        }
    y[thread_index()] = window[4];
}

// divergence: four materials mixed within a warp, or sorted.
__global__ void shade(const float* x, float* y, int shift, int bounces) {
    float v = x[thread_index()];
    switch ((thread_index() >> shift) & 3) {
        case 0: for (int k = 0; k < bounces; ++k) v = v * 0.9f + 0.1f; break;
        case 1: for (int k = 0; k < bounces; ++k) v = v * v * 0.5f; break;
        case 2: for (int k = 0; k < bounces; ++k) v = fminf(v + 0.3f, 2.f - v); break;
        default: for (int k = 0; k < bounces; ++k) v = fabsf(v - 0.4f) * 1.1f;
    }
    y[thread_index()] = v;
}

// parallelism: a maximum by 16 blocks, or by 1,056.
__global__ void largest(const float* x, float* y) {
    float best = 0;
    for (int i = thread_index(); i < N; i += gridDim.x * blockDim.x) best = fmaxf(best, x[i]);
    y[thread_index()] = best;
}

// occupancy: a lookup table far larger than what is used of it leaves room for one block per SM.
__global__ void gamma_table(const float* x, float* y) {
    extern __shared__ float table[];
    table[threadIdx.x] = threadIdx.x * 0.004f;
    __syncthreads();
    y[thread_index()] = table[int(x[thread_index()] * 7)];
}

// precision: an option's price in double, or in float.
template <typename Real>
__global__ void price(const float* x, float* y) {
    Real spot = 50 + 100 * x[thread_index()], sum = 0;
    for (int year = 1; year <= 4; ++year) {
        Real spread = Real(0.3) * sqrt(Real(year)), d = log(spot / 100) / spread + spread / 2;
        sum += spot * erfc(-d) - 100 * erfc(spread - d);
    }
    y[thread_index()] = sum;
}

// atomics: a block's dot product through one shared cell, or through shuffles first.
template <bool SHUFFLE>
__global__ void dot(const float* x, float* y) {
    __shared__ float total;
    if (!threadIdx.x) total = 0;
    __syncthreads();
    float v = x[thread_index()] * x[thread_index() + N / 4];
    if (SHUFFLE)
        for (int gap = 16; gap; gap /= 2) v += __shfl_down_sync(~0u, v, gap);
    if (!SHUFFLE || threadIdx.x % 32 == 0) atomicAdd(&total, v);
    __syncthreads();
    if (!threadIdx.x) y[blockIdx.x] = total;
}

// synchronization: a fence after every store, or none.
template <bool FENCE>
__global__ void publish(const float* x, float* y) {
    float v = x[thread_index()];
    for (int k = 0; k < 8; ++k) {
        y[k * (N / 16) + thread_index()] = v * k;
        if (FENCE) __threadfence();
    }
}

// tensor_cores: a float product through shared tiles, or through TF32 fragments.
constexpr int PRODUCT = 1024;
__global__ void project_tiles(const float* a, const float* b, float* c) {
    __shared__ float left[16][16], right[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
    float sum = 0;
    for (int base = 0; base < PRODUCT; base += 16) {
        left[ty][tx] = a[row * PRODUCT + base + tx], right[ty][tx] = b[(base + ty) * PRODUCT + col];
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += left[ty][k] * right[k][tx];
        __syncthreads();
    }
    c[row * PRODUCT + col] = sum;
}
__global__ void project_tf32(const float* a, const float* b, float* c) {
    using namespace nvcuda::wmma;
    int row = (blockIdx.y * 4 + threadIdx.y) * 16, col = blockIdx.x * 16;
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> left;
    fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> right;
    fragment<accumulator, 16, 16, 8, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < PRODUCT; k += 8) {
        load_matrix_sync(left, a + row * PRODUCT + k, PRODUCT);
        load_matrix_sync(right, b + k * PRODUCT + col, PRODUCT);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * PRODUCT + col, sum, PRODUCT, mem_row_major);
}

// instruction_count: powf with an exponent known only at run time, or multiplication.
template <bool MULTIPLY>
__global__ void repel(const float* x, float* y, float exponent) {
    float r = x[thread_index()] + 1, sum = 0;
    for (int k = 0; k < 16; ++k, r += 0.1f) sum += MULTIPLY ? r * r * r : powf(r, exponent);
    y[thread_index()] = sum;
}

int main(int argc, char** argv) {
    bool fast = argc > 1 && !strcmp(argv[1], "fast");
    float *x = random_on_device(N), *y = random_on_device(N);
    constexpr int LARGE_TABLE = 160 << 10;
    cudaFuncSetAttribute(gamma_table, cudaFuncAttributeMaxDynamicSharedMemorySize, LARGE_TABLE);
    { Range r("laplace"); (fast ? laplace<true> : laplace<false>)<<<dim3(SIDE / 32, SIDE / 8), dim3(32, 8)>>>(x, y); }
    { Range r("centroids"); (fast ? nearest_centroid<true> : nearest_centroid<false>)<<<N / 4096, 256>>>(x, y, 16); }
    { Range r("gram"); (fast ? gram<1> : gram<0>)<<<dim3(32, 32), dim3(32, 32)>>>(x, y); }
    { Range r("median"); (fast ? median<9> : median<1>)<<<N / 1024, 256>>>(x, y); }
    { Range r("shade"); shade<<<N / 2048, 256>>>(x, y, fast ? 8 : 0, 256); }
    { Range r("largest"); largest<<<fast ? 1056 : 16, 256>>>(x, y); }
    { Range r("gamma"); gamma_table<<<N / 256, 256, fast ? 1024 : LARGE_TABLE>>>(x, y); }
    { Range r("price"); (fast ? price<float> : price<double>)<<<N / 2048, 256>>>(x, y); }
    { Range r("dot"); (fast ? dot<true> : dot<false>)<<<N / 4096, 256>>>(x, y); }
    { Range r("publish"); (fast ? publish<false> : publish<true>)<<<N / 4096, 256>>>(x, y); }
    {
        Range r("project");
        if (fast) project_tf32<<<dim3(64, 16), dim3(32, 4)>>>(x, x + N / 2, y);
        else project_tiles<<<dim3(64, 64), dim3(16, 16)>>>(x, x + N / 2, y);
    }
    { Range r("repel"); (fast ? repel<true> : repel<false>)<<<N / 1024, 256>>>(x, y, 3.f); }
    return finish(fast);
}
