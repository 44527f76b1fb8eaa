// Shared by the before-and-after programs: NVTX scopes, random input and the exit status.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <nvtx3/nvToolsExt.h>
#include <vector>

struct Range {
    explicit Range(const char* name) { nvtxRangePushA(name); }
    ~Range() { nvtxRangePop(); }
};

inline float* random_on_device(int count) {
    std::vector<float> host(count);
    for (float& value : host) value = rand() / float(RAND_MAX);
    float* device;
    cudaMalloc(&device, count * sizeof(float));
    cudaMemcpy(device, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    return device;
}

inline int finish(bool fast) {
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) status = cudaGetLastError();
    printf("%s: %s\n", fast ? "fast" : "baseline", cudaGetErrorString(status));
    return status != cudaSuccess;
}
