// The runtime API that few programs call. cuda_runtime_api.h includes this among its functions.
#pragma once

// Hand-built graphs
cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original);
cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* found, cudaGraphNode_t original,
                                     cudaGraph_t clone);
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* edges,
                                     size_t count);
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t runnable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info);

#define CB_ADD_NODE(name, ...)                                             \
  cudaError_t cudaGraphAdd##name(cudaGraphNode_t* node, cudaGraph_t graph, \
                                 const cudaGraphNode_t* dependencies, size_t count, __VA_ARGS__);
#define CB_NODE(kind, suffix, ...)                                                       \
  CB_ADD_NODE(kind##Node##suffix, __VA_ARGS__)                                           \
  cudaError_t cudaGraph##kind##NodeSetParams##suffix(cudaGraphNode_t node, __VA_ARGS__); \
  cudaError_t cudaGraphExec##kind##NodeSetParams##suffix(cudaGraphExec_t runnable,       \
                                                         cudaGraphNode_t node, __VA_ARGS__);
CB_NODE(Kernel, , const struct cudaKernelNodeParams* given)
CB_NODE(Memcpy, , const struct cudaMemcpy3DParms* given)
CB_NODE(Memset, , const struct cudaMemsetParams* given)
CB_NODE(Host, , const struct cudaHostNodeParams* given)
CB_NODE(Memcpy, 1D, void* to, const void* from, size_t size, enum cudaMemcpyKind kind)
CB_ADD_NODE(ChildGraphNode, cudaGraph_t child)
CB_ADD_NODE(MemAllocNode, struct cudaMemAllocNodeParams* given)
CB_ADD_NODE(MemFreeNode, void* pointer)
#undef CB_NODE
#undef CB_ADD_NODE
cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* dependencies, size_t count);
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph,
                             const cudaGraphNode_t* dependencies, const cudaGraphEdgeData* edges,
                             size_t count, struct cudaGraphNodeParams* given);
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial CB_DEFAULT(0),
                                             unsigned flags CB_DEFAULT(0));

// Captures that mix with hand-built nodes
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData* edges, size_t count,
                                          enum cudaStreamCaptureMode mode);
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* edges, size_t count,
                                                unsigned flags CB_DEFAULT(0));

// The memory of graphs' allocations
cudaError_t cudaDeviceGetGraphMemAttribute(int device, enum cudaGraphMemAttributeType name,
                                           void* value);
cudaError_t cudaDeviceSetGraphMemAttribute(int device, enum cudaGraphMemAttributeType name,
                                           void* value);
cudaError_t cudaDeviceGraphMemTrim(int device);

// Batched copies
cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* sizes,
                                 size_t count, struct cudaMemcpyAttributes* attributes,
                                 size_t* firsts, size_t attribute_count, cudaStream_t stream);
cudaError_t cudaMemcpy3DBatchAsync(size_t count, struct cudaMemcpy3DBatchOp* copies,
                                   unsigned long long flags, cudaStream_t stream);

// Hints about managed memory
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, struct cudaMemLocation to,
                                 unsigned flags, cudaStream_t stream CB_DEFAULT(0));
cudaError_t cudaMemAdvise(const void* pointer, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location);
cudaError_t cudaMemRangeGetAttribute(void* answer, size_t room, enum cudaMemRangeAttribute name,
                                     const void* pointer, size_t size);
cudaError_t cudaMemRangeGetAttributes(void** answers, size_t* rooms,
                                      enum cudaMemRangeAttribute* names, size_t count,
                                      const void* pointer, size_t size);

// Facts about a stream
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id);
cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID name,
                                   cudaStreamAttrValue* value);
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID name,
                                   const cudaStreamAttrValue* value);
cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from);
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus* status,
                                     unsigned long long* id CB_DEFAULT(0),
                                     cudaGraph_t* graph CB_DEFAULT(0),
                                     const cudaGraphNode_t** dependencies CB_DEFAULT(0),
                                     const cudaGraphEdgeData** edges CB_DEFAULT(0),
                                     size_t* count CB_DEFAULT(0));
