// Ten more pairs in the style of textbook kernels, each with one known cause.
// Usage: holdout baseline|fast
#include "harness.cuh"

constexpr int N = 1 << 24;
constexpr int SIDE = 4096;

__device__ __forceinline__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// coalescing: a thread per row over a row-major matrix, or over a column-major one.
template <bool COLUMN_MAJOR>
__global__ void matvec(const float* a, const float* v, float* out) {
    constexpr int ROWS = N / 64;
    int row = thread_index();
    float sum = 0;
    for (int k = 0; k < 64; ++k) sum += a[COLUMN_MAJOR ? k * ROWS + row : row * 64 + k] * v[k];
    out[row] = sum;
}

// atomics: a histogram in global memory, or one copy of it per block.
__global__ void histogram_global(const float* x, unsigned* bins) {
    for (int i = thread_index(); i < N / 4; i += gridDim.x * blockDim.x) atomicAdd(bins + int(x[i] * 255), 1);
}
__global__ void histogram_private(const float* x, unsigned* bins) {
    __shared__ unsigned local[256];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_index(); i < N / 4; i += gridDim.x * blockDim.x) atomicAdd(local + int(x[i] * 255), 1);
    __syncthreads();
    atomicAdd(bins + threadIdx.x, local[threadIdx.x]);
}

// precision: double literals promote a float expression.
template <typename Literal>
__global__ void decay(const float* x, float* y) {
    float v = x[thread_index()];
    for (int k = 0; k < 32; ++k) v = v * Literal(0.97) + Literal(0.013);
    y[thread_index()] = v;
}

// data_reuse: each thread reads every body, for one target or for eight.
template <int TARGETS>
__global__ void correlate(const float* x, float* y) {
    int first = blockIdx.y * TARGETS, col = thread_index();
    float sum[TARGETS] = {};
    for (int k = 0; k < 512; ++k) {
        float v = x[k * SIDE + col];
        for (int t = 0; t < TARGETS; ++t) sum[t] = sum[t] * (0.001f * (first + t)) + v;
    }
    for (int t = 0; t < TARGETS; ++t) y[(first + t) * SIDE + col] = sum[t];
}

// parallelism: column sums by one thread each, or split 64 ways.
__global__ void column_sums(const float* x, float* y) {
    int col = thread_index(), rows = SIDE / gridDim.y;
    float sum = 0;
    for (int row = blockIdx.y * rows; row < (blockIdx.y + 1) * rows; ++row) sum += x[row * SIDE + col];
    y[blockIdx.y * SIDE + col] = sum;
}

// divergence: trip counts that vary within a warp, or between warps.
__global__ void iterate(const float* x, float* y, int shift) {
    int i = thread_index(), trips = ((i >> shift) & 7) == 0 ? 1024 : 16;
    float v = x[i];
    for (int k = 0; k < trips; ++k) v = v * v * 0.5f + 0.25f;
    y[i] = v;
}

// bank_conflicts: per-thread scratch laid out by thread, or by slot.
template <bool BY_SLOT>
__global__ void scratch(const float* x, float* y, int slots) {
    __shared__ float cells[256 * 8];
    auto cell = [&](int k) -> volatile float& { return cells[BY_SLOT ? k * 256 + threadIdx.x : threadIdx.x * 8 + k]; };
    float v = x[thread_index()];
    for (int k = 0; k < slots; ++k) cell(k) = v + k;
    for (int round = 0; round < 8; ++round)
        for (int k = 0; k < slots; ++k) v += cell(k);
    y[thread_index()] = v;
}

// instruction_count: division by a run-time value, or by a constant power of two.
template <bool CONSTANT>
__global__ void digits(float* y, unsigned base) {
    unsigned long long value = thread_index() * 0x9e3779b97f4a7c15ull, sum = 0;
    for (int k = 0; k < 8; ++k) sum += value % (CONSTANT ? 16 : base), value /= CONSTANT ? 16 : base;
    y[thread_index()] = sum;
}

// fusion: two passes through memory, or one.
__global__ void subtract(const float* x, float* y) { y[thread_index()] -= x[thread_index()]; }
__global__ void magnitude(float* y) { y[thread_index()] = fabsf(y[thread_index()]); }
__global__ void distance(const float* x, float* y) { y[thread_index()] = fabsf(y[thread_index()] - x[thread_index()]); }

// local_memory: counters indexed by data live in local memory; compared one by one they stay in registers.
template <bool INDEXED>
__global__ void tally(const float* x, float* y) {
    float counts[8] = {}, v = x[thread_index()], sum = 0;
    for (int k = 0; k < 32; ++k) {
        int bin = (__float_as_int(v) >> (k % 20)) & 7;
        if (INDEXED) counts[bin] += v;
        else for (int b = 0; b < 8; ++b) counts[b] += b == bin ? v : 0.f;
    }
    for (int b = 0; b < 8; ++b) sum += counts[b] * counts[b];
    y[thread_index()] = sum;
}

int main(int argc, char** argv) {
    bool fast = argc > 1 && !strcmp(argv[1], "fast");
    float *x = random_on_device(N), *y = random_on_device(N);
    { Range r("matvec"); (fast ? matvec<true> : matvec<false>)<<<N / 64 / 256, 256>>>(x, x, y); }
    { Range r("histogram"); (fast ? histogram_private : histogram_global)<<<1056, 256>>>(x, (unsigned*)y); }
    { Range r("literals"); (fast ? decay<float> : decay<double>)<<<N / 1024, 256>>>(x, y); }
    { Range r("correlate"); (fast ? correlate<8> : correlate<1>)<<<dim3(SIDE / 256, fast ? 64 : 512), 256>>>(x, y); }
    { Range r("columns"); column_sums<<<dim3(SIDE / 256, fast ? 64 : 1), 256>>>(x, y); }
    { Range r("trips"); iterate<<<N / 1024, 256>>>(x, y, fast ? 8 : 0); }
    { Range r("scratch"); (fast ? scratch<true> : scratch<false>)<<<N / 1024, 256>>>(x, y, 8); }
    { Range r("division"); (fast ? digits<true> : digits<false>)<<<N / 1024, 256>>>(y, 16); }
    {
        Range r("distance");
        if (fast) {
            distance<<<N / 256, 256>>>(x, y);
        } else {
            subtract<<<N / 256, 256>>>(x, y);
            magnitude<<<N / 256, 256>>>(y);
        }
    }
    { Range r("tally"); (fast ? tally<false> : tally<true>)<<<N / 1024, 256>>>(x, y); }
    return finish(fast);
}
