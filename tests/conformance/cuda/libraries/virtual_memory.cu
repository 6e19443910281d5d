// The driver's virtual memory.
#include <cuda.h>

#include "../expect.cuh"

__global__ void number(int* x) { x[threadIdx.x] = threadIdx.x; }
__global__ void add_one(int* x) { x[threadIdx.x] += 1; }

// Addresses for four granules of device 0's memory.
struct Reserved {
  Reserved() {
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    cuMemAddressReserve(&start, 4 * granule, 0, 0, 0);
  }

  CUmemGenericAllocationHandle create() const {
    CUmemGenericAllocationHandle handle = 0;
    cuMemCreate(&handle, granule, &properties, 0);
    return handle;
  }

  CUresult map(int index, CUmemGenericAllocationHandle handle) const {
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const CUresult error = cuMemMap(start + index * granule, granule, 0, handle, 0);
    return error ? error : cuMemSetAccess(start + index * granule, granule, &access, 1);
  }

  int* at(int index) const { return (int*)(start + index * granule); }

  CUmemAllocationProp properties = {};
  size_t granule = 0;
  CUdeviceptr start = 0;
};

static int read(const int* element) {
  int value = -1;
  cuMemcpyDtoH(&value, CUdeviceptr(element), sizeof(value));
  return value;
}

SCENARIO(a_range_grows_and_its_memory_moves) {
  const Reserved range;
  const CUmemGenericAllocationHandle first = range.create(), second = range.create();
  EXPECT_OK(range.map(0, first));
  number<<<1, 4>>>(range.at(0));
  EXPECT_OK(range.map(1, second));
  EXPECT_OK(cuMemRelease(first));
  number<<<1, 8>>>(range.at(1) - 4);
  EXPECT(read(range.at(0) + 3), 3);
  EXPECT(read(range.at(1) + 1), 5);

  EXPECT_OK(cuMemUnmap(range.start + range.granule, range.granule));
  EXPECT_OK(range.map(3, second));
  add_one<<<1, 4>>>(range.at(3));
  EXPECT(read(range.at(3) + 1), 6);
  EXPECT(read(range.at(1) - 1), 3);
  cuMemUnmap(range.start, range.granule);
  cuMemUnmap(range.start + 3 * range.granule, range.granule);
  cuMemRelease(second);
  EXPECT_OK(cuMemAddressFree(range.start, 4 * range.granule));
}

SCENARIO(sizes_are_whole_granules) {
  const Reserved range;
  int is_supported = 0;
  CUmemGenericAllocationHandle handle;
  cuDeviceGetAttribute(&is_supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0);
  EXPECT(is_supported, 1);
  EXPECT(cuMemCreate(&handle, 1000, &range.properties, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(range.map(0, range.create()));
  EXPECT(range.map(0, range.create()), CUDA_ERROR_INVALID_VALUE);
}

SCENARIO(compressible_memory_holds_any_values) {
  Reserved range;
  int is_supported = 0;
  cuDeviceGetAttribute(&is_supported, CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED, 0);
  range.properties.allocFlags.compressionType = is_supported ? CU_MEM_ALLOCATION_COMP_GENERIC : 0;
  const CUmemGenericAllocationHandle handle = range.create();
  CUmemAllocationProp granted = {};
  cuMemGetAllocationPropertiesFromHandle(&granted, handle);
  EXPECT(granted.allocFlags.compressionType, range.properties.allocFlags.compressionType);
  EXPECT_OK(range.map(0, handle));
  number<<<1, 4>>>(range.at(0));
  EXPECT(read(range.at(0) + 3), 3);
}

// Only the simulator runs this. Of the granules, 0 and 1 are mapped, and 0 starts with values.
extern "C" void add_one_in(int index) {
  const Reserved range;
  range.map(0, range.create());
  number<<<1, 4>>>(range.at(0));
  range.map(1, range.create());
  add_one<<<1, 4>>>(range.at(0));
  add_one<<<1, 4>>>(range.at(index) - 2);
}

// A graph fills the end of granule 0 and the start of 1. Then granule 2 is mapped, and this one is
// unmapped. Only the simulator runs this.
extern "C" int fill_after_unmapping(int index) {
  const Reserved range;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  range.map(0, range.create());
  range.map(1, range.create());
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(range.at(1) - 1, 1, 2 * sizeof(int), stream);
  cuMemsetD32Async(CUdeviceptr(range.at(1) - 1), 2, 1, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  range.map(2, range.create());
  cuMemUnmap(CUdeviceptr(range.at(index)), range.granule);
  cudaGraphLaunch(runnable, stream);
  return cudaStreamSynchronize(stream) ? -1 : read(range.at(1) - 1) + read(range.at(1));
}
