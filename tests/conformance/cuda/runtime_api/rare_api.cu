// Hand-built graphs, batched copies, and the queries about streams and pools.
#include <initializer_list>

#include "../expect.cuh"

struct Stream {
  Stream() { cudaStreamCreate(&handle); }
  ~Stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }

  cudaStream_t handle;
};

__global__ void append(int* number, int digit) { *number = 10 * *number + digit; }

// The arguments of one launch of `append`.
struct Append {
  Append(int* number, int digit) : number(number), digit(digit) {}
  operator const cudaKernelNodeParams*() { return &params; }

  int* number;
  int digit;
  void* arguments[2] = {&number, &digit};
  cudaKernelNodeParams params = {(void*)append, 1, 1, 0, arguments};
};

static int after_launch(cudaGraphExec_t runnable, const Buffer<int>& number) {
  cudaMemset(number.data, 0, sizeof(int));
  cudaGraphLaunch(runnable, 0);
  return number.read();
}

SCENARIO(nodes_run_after_their_dependencies) {
  Buffer<int> number;
  cudaGraph_t graph, clone, parent;
  cudaGraphNode_t first, second, between, last, twin, found[5];
  cudaGraphExec_t runnable, cloned;
  EXPECT_OK(cudaGraphCreate(&graph, 0));
  EXPECT_OK(cudaGraphAddKernelNode(&second, graph, nullptr, 0, Append(number.data, 2)));
  cudaGraphAddKernelNode(&first, graph, nullptr, 0, Append(number.data, 1));
  EXPECT_OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  EXPECT_OK(cudaGraphAddEmptyNode(&between, graph, &second, 1));
  cudaGraphAddKernelNode(&last, graph, &between, 1, Append(number.data, 3));
  EXPECT_ERROR(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1), cudaErrorInvalidValue);
  size_t count = 5;
  EXPECT_OK(cudaGraphGetNodes(graph, found, &count));
  EXPECT(count == 4 && found[3] && !found[4], true);
  cudaGraphInstantiate(&runnable, graph);
  EXPECT(after_launch(runnable, number), 123);

  EXPECT_OK(cudaGraphClone(&clone, graph));
  EXPECT_OK(cudaGraphNodeFindInClone(&twin, last, clone));
  EXPECT_OK(cudaGraphKernelNodeSetParams(twin, Append(number.data, 4)));
  EXPECT_OK(cudaGraphExecKernelNodeSetParams(runnable, first, Append(number.data, 5)));
  cudaGraphCreate(&parent, 0);
  EXPECT_OK(cudaGraphAddChildGraphNode(&twin, parent, nullptr, 0, clone));
  cudaGraphAddChildGraphNode(&last, parent, &twin, 1, graph);
  cudaGraphInstantiate(&cloned, parent);
  EXPECT(after_launch(cloned, number), 124123);
  EXPECT(after_launch(runnable, number), 523);
  for (cudaGraph_t each : {graph, clone, parent}) cudaGraphDestroy(each);
  for (cudaGraphExec_t each : {runnable, cloned}) cudaGraphExecDestroy(each);
}

SCENARIO(nodes_that_allocate_fill_copy_and_call_the_host) {
  unsigned* host;
  cudaMallocHost(&host, 16);
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNode_t nodes[6];
  cudaMemAllocNodeParams memory = {{cudaMemAllocationTypePinned}};
  memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 12;
  EXPECT_OK(cudaGraphAddMemAllocNode(nodes, graph, nullptr, 0, &memory));
  const cudaMemsetParams words = {memory.dptr, 0, 0x01020304, 4, 3, 1};
  const cudaMemsetParams halves = {memory.dptr, 8, 0x0506, 2, 1, 2};
  EXPECT_OK(cudaGraphAddMemsetNode(nodes + 1, graph, nodes, 1, &words));
  cudaGraphAddMemsetNode(nodes + 2, graph, nodes + 1, 1, &halves);
  EXPECT_OK(cudaGraphAddMemcpyNode1D(nodes + 3, graph, nodes + 2, 1, host, memory.dptr, 12,
                                     cudaMemcpyDeviceToHost));
  const cudaHostNodeParams call = {[](void* data) { ((unsigned*)data)[3] = *(unsigned*)data + 1; },
                                   host};
  EXPECT_OK(cudaGraphAddHostNode(nodes + 4, graph, nodes + 3, 1, &call));
  EXPECT_OK(cudaGraphAddMemFreeNode(nodes + 5, graph, nodes + 3, 1, memory.dptr));
  cudaGraphExec_t runnable;
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, 0);
  cudaDeviceSynchronize();
  EXPECT(host[1] == 0x01020304 && host[2] == 0x01020506 && host[3] == 0x01020507, true);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaFreeHost(host);
}

static size_t graph_memory(cudaGraphMemAttributeType name) {
  size_t bytes = 1;
  cudaDeviceGetGraphMemAttribute(0, name, &bytes);
  return bytes;
}

// Launches a graph that allocates, and returns the memory, unless the graph frees it too.
static void* run_allocation(size_t size, bool frees) {
  Stream stream;
  void* memory;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&memory, size, stream);
  if (frees) cudaFreeAsync(memory, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  return frees ? nullptr : memory;
}

SCENARIO(graphs_share_their_memory_until_it_is_trimmed) {
  const size_t size = 64 << 20;  // A GPU reserves in large steps.
  size_t zero = 0;
  EXPECT_OK(cudaDeviceGraphMemTrim(0));
  EXPECT_OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrReservedMemHigh, &zero));
  const size_t before = graph_memory(cudaGraphMemAttrReservedMemCurrent);
  run_allocation(size, true);
  void* const kept = run_allocation(size, false);
  EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent) - before, size);
  run_allocation(size, true);
  EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent) - before, 2 * size);
  cudaDeviceGraphMemTrim(0);
  EXPECT(graph_memory(cudaGraphMemAttrUsedMemCurrent) - before, size);
  cudaFree(kept);
  cudaDeviceGraphMemTrim(0);
  EXPECT(graph_memory(cudaGraphMemAttrReservedMemCurrent), before);
  EXPECT(graph_memory(cudaGraphMemAttrReservedMemHigh) - before, 2 * size);
  EXPECT_ERROR(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &zero),
               cudaErrorInvalidValue);
}

SCENARIO(each_launch_allocates_again_what_was_freed_outside_its_graph) {
  Stream stream;
  int* number;
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&number, sizeof(int), stream);
  cudaMemsetAsync(number, 0, sizeof(int), stream);
  append<<<1, 1, 0, stream>>>(number, 7);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t runnable;
  cudaGraphInstantiate(&runnable, graph);
  cudaGraphDestroy(graph);
  for (int launch = 0; launch < 3; ++launch) {
    int value = 0;
    cudaGraphLaunch(runnable, stream);
    if (launch == 2) cudaGraphExecDestroy(runnable);
    cudaMemcpy(&value, number, sizeof(int), cudaMemcpyDeviceToHost);
    EXPECT(value, 7);
    EXPECT_OK(launch ? cudaFreeAsync(number, stream) : cudaFree(number));
  }
}

SCENARIO(a_capture_updates_a_graph_of_its_shape) {
  Buffer<int> number;
  Stream stream;
  cudaStreamCaptureStatus status;
  unsigned long long ids[3];
  cudaGraph_t graphs[3];
  for (int i = 0; i < 3; ++i) {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int digit = i + 1; digit <= i + 2 + i / 2; ++digit)
      append<<<1, 1, 0, stream>>>(number.data, digit);
    EXPECT_OK(cudaStreamGetCaptureInfo(stream, &status, ids + i));
    cudaStreamEndCapture(stream, graphs + i);
  }
  EXPECT(status == cudaStreamCaptureStatusActive && ids[0] != ids[1], true);
  cudaGraphExec_t runnable;
  cudaGraphInstantiate(&runnable, graphs[0]);
  cudaGraphExecUpdateResultInfo info;
  EXPECT_OK(cudaGraphExecUpdate(runnable, graphs[1], &info));
  EXPECT(after_launch(runnable, number), 23);
  EXPECT_ERROR(cudaGraphExecUpdate(runnable, graphs[2], &info), cudaErrorGraphExecUpdateFailure);
  EXPECT(info.result, cudaGraphExecUpdateErrorTopologyChanged);
  for (cudaGraph_t each : graphs) cudaGraphDestroy(each);
  cudaGraphExecDestroy(runnable);
}

SCENARIO(batched_copies) {
  Buffer<int> first(6), second(6);
  Stream stream;
  const int values[] = {1, 2, 3, 4, 5, 6};
  int* const to[] = {first.data + 4, first.data};
  const int* const from[] = {values, values + 2};
  const size_t sizes[] = {8, 16};
  cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderDuringApiCall};
  EXPECT_OK(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, stream));
  EXPECT_ERROR(cudaMemcpyBatchAsync(to, from, sizes, 2, attributes, 0), cudaErrorInvalidValue);
  cudaMemcpy3DBatchOp columns = {{cudaMemcpyOperandTypePointer, {{first.data, 12}}},
                                 {cudaMemcpyOperandTypePointer, {{second.data}}},
                                 {8, 2, 1},
                                 cudaMemcpySrcAccessOrderStream};
  EXPECT_OK(cudaMemcpy3DBatchAsync(1, &columns, 0, stream));
  EXPECT(second.read(1) == 4 && second.read(2) == 6 && second.read(3) == 1, true);
}

SCENARIO(a_stream_keeps_its_attributes) {
  Buffer<int> memory(64);
  Stream first, second;
  cudaStreamAttrValue value = {};
  value.accessPolicyWindow = {memory.data, 256, 0.5f, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  EXPECT_OK(cudaStreamSetAttribute(first, cudaStreamAttributeAccessPolicyWindow, &value));
  EXPECT_OK(cudaStreamCopyAttributes(second, first));
  value = {};
  EXPECT_OK(cudaStreamGetAttribute(second, cudaStreamAttributeAccessPolicyWindow, &value));
  EXPECT(value.accessPolicyWindow.base_ptr, memory.data);
  unsigned long long ids[2];
  EXPECT(!cudaStreamGetId(first, ids) && !cudaStreamGetId(second, ids + 1) && ids[0] != ids[1],
         true);
}

static unsigned long long counter(cudaMemPool_t pool, cudaMemPoolAttr name) {
  unsigned long long value = 1;
  cudaDeviceSynchronize();
  cudaMemPoolGetAttribute(pool, name, &value);
  return value;
}

SCENARIO(a_pool_counts_its_bytes) {
  cudaMemPool_t pool;
  cudaDeviceGetMemPool(&pool, 0);
  const unsigned long long before = counter(pool, cudaMemPoolAttrUsedMemCurrent);
  unsigned long long zero = 0;
  EXPECT_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
  EXPECT_ERROR(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &zero),
               cudaErrorInvalidValue);
  void *small, *large;
  cudaMallocAsync(&small, 1024, 0);
  cudaMallocFromPoolAsync(&large, 4096, pool, 0);
  cudaFreeAsync(large, 0);
  EXPECT(counter(pool, cudaMemPoolAttrUsedMemCurrent) - before, 1024);
  EXPECT(counter(pool, cudaMemPoolAttrUsedMemHigh) - before, 5120);
  EXPECT(counter(pool, cudaMemPoolAttrReservedMemCurrent) >= 1024, true);
  cudaFreeAsync(small, 0);
  EXPECT(counter(pool, cudaMemPoolAttrUsedMemCurrent), before);
}
