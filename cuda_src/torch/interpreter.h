// The running Python and PyTorch, as binding/extensions/operations.py hands them to a library.
#pragma once

#include <stddef.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "../support/host_call.h"
#include "ctypes_bridge/torch/adapter.h"
#include "ctypes_bridge/torch/cuda.h"
#include "ctypes_bridge/torch/dispatch.h"

// The functions of CPython's stable ABI that are called here.
#define CB_PYTHON_FUNCTIONS(X)                                           \
  X(int, Py_IsInitialized, ())                                           \
  X(void, Py_IncRef, (Handle))                                           \
  X(void, Py_DecRef, (Handle))                                           \
  X(int, PyGILState_Ensure, ())                                          \
  X(void, PyGILState_Release, (int))                                     \
  X(void*, PyEval_SaveThread, ())                                        \
  X(void, PyEval_RestoreThread, (void*))                                 \
  X(Handle, PyErr_Occurred, ())                                          \
  X(void, PyErr_Clear, ())                                               \
  X(void, PyErr_Fetch, (Handle*, Handle*, Handle*))                      \
  X(void, PyErr_NormalizeException, (Handle*, Handle*, Handle*))         \
  X(void, PyErr_SetObject, (Handle, Handle))                             \
  X(Handle, PyImport_ImportModule, (const char*))                        \
  X(Handle, PyObject_Type, (Handle))                                     \
  X(Handle, PyObject_Str, (Handle))                                      \
  X(Handle, PyUnicode_InternFromString, (const char*))                   \
  X(Handle, PyObject_GetAttr, (Handle, Handle))                          \
  X(Handle, PyObject_CallObject, (Handle, Handle))                       \
  X(Handle, PyBool_FromLong, (long))                                     \
  X(Handle, PyLong_FromLongLong, (long long))                            \
  X(Handle, PyLong_FromUnsignedLongLong, (unsigned long long))           \
  X(unsigned long long, PyLong_AsUnsignedLongLongMask, (Handle))         \
  X(Handle, PyFloat_FromDouble, (double))                                \
  X(double, PyFloat_AsDouble, (Handle))                                  \
  X(Handle, PyUnicode_DecodeUTF8, (const char*, ptrdiff_t, const char*)) \
  X(const char*, PyUnicode_AsUTF8AndSize, (Handle, ptrdiff_t*))          \
  X(int, PyIndex_Check, (Handle))                                        \
  X(ptrdiff_t, PySequence_Index, (Handle, Handle))                       \
  X(Handle, PySequence_Tuple, (Handle))                                  \
  X(Handle, PyList_New, (ptrdiff_t))                                     \
  X(int, PyList_SetItem, (Handle, ptrdiff_t, Handle))                    \
  X(Handle, PyTuple_New, (ptrdiff_t))                                    \
  X(int, PyTuple_SetItem, (Handle, ptrdiff_t, Handle))                   \
  X(Handle, PyTuple_GetItem, (Handle, ptrdiff_t))                        \
  X(ptrdiff_t, PyTuple_Size, (Handle))

namespace ctypes_bridge::torch {

// DLPack's DLTensor.
struct Described {
  static constexpr int32_t cpu = 1, cuda = 2;

  char* data;
  int32_t device_type, device, axes;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
};

// What is marked as a shortcut may be null. One of `operations` then does its work.
struct Connection {
  void* (*find_function)(const char* name);
  Handle operations;
  Handle dtypes;  // A tuple, by ScalarType.
  Handle none;
  bool is_simulated;          // A tensor's methods are then called through `operations`.
  Handle empty_strided_cuda;  // A shortcut.
  int (*describe)(Handle tensor, Described* described);                // A shortcut.
  int (*current_stream)(int32_t type, int32_t device, void** stream);  // A shortcut.
  // With `describe`: where a tensor has its TensorImpl, and where that has its storage offset.
  size_t implementation_offset, skipped_offset;
};

struct Interpreter : Connection {
#define CB_ROW(Result, name, parameters) Result(*name) parameters;
  CB_PYTHON_FUNCTIONS(CB_ROW)
#undef CB_ROW
};

extern Interpreter interpreter;

// A Python exception, on its way through C++ code.
struct PythonError : c10::Error {
  PythonError();
  void restore() const;  // Makes the call of the entry point raise it.

  std::shared_ptr<python::PyObject> exception;
};

// Owns a new reference, and throws PythonError if that is null. It lives within a Lock.
class Owned {
 public:
  explicit Owned(Handle object) : object_(object) {
    if (!object) throw PythonError();
  }
  Owned(const Owned&) = delete;
  ~Owned() { interpreter.Py_DecRef(object_); }

  operator Handle() const { return object_; }

 private:
  const Handle object_;
};

inline Handle shared(Handle object) { return interpreter.Py_IncRef(object), object; }

// Drops a reference, with or without the GIL, and even as the process ends.
void drop(Handle object);

Handle write(c10::IntArrayRef sizes);
Handle tuple_of(std::initializer_list<Handle> items);

template <class T>
Handle write(const std::optional<T>& value) {
  return value ? write(*value) : none();
}

// These need the GIL. The first takes the reference to its tuple of `arguments`.
Owned call(Handle object, const char* method, Handle arguments);

template <class... Arguments>
Owned operate(const char* name, const Arguments&... arguments) {
  return call(interpreter.operations, name, tuple_of({write(arguments)...}));
}

// Has each tensor read again at its next use, since Python may have changed its sizes or memory.
void forget_layouts();

// A tensor's sizes, and then its strides. Those of the usual tensor need no allocation.
class Axes {
 public:
  void assign(const int64_t* sizes, const int64_t* strides, size_t count) {
    if (count > usual_count) many_.resize(2 * count);
    int64_t* const numbers = count > usual_count ? many_.data() : few_;
    for (size_t i = 0; i < count; ++i) numbers[i] = sizes[i], numbers[count + i] = strides[i];
    count_ = count;
  }

  c10::IntArrayRef sizes() const { return {count_ > usual_count ? many_.data() : few_, count_}; }
  c10::IntArrayRef strides() const { return {sizes().end(), count_}; }

 private:
  static constexpr size_t usual_count = 5;

  size_t count_ = 0;
  int64_t few_[2 * usual_count];
  std::vector<int64_t> many_;
};

// A Python tensor, and what was read from it.
struct TensorState {
  TensorState(Handle tensor, const TensorState* source);  // It may be a view of `source`.
  TensorState(const TensorState&) = delete;
  ~TensorState();

  void read_again();

  std::atomic<size_t> users{1};
  Handle object;
  Handle hold = nullptr;  // On the simulator, this keeps the tensor on its device.
  std::atomic<uint64_t> read_in_epoch;
  char* data = nullptr;
  c10::ScalarType dtype = c10::kByte;
  c10::Device device = c10::kCPU;
  Axes axes;
  int64_t count = 1;  // Of elements.
  size_t extent = 0;  // The bytes from its first element to the end of its last.
  at::Tensor base;    // As in PyTorch, a view keeps its base, whose sizes() may be in use.
  Slice reach{};      // What a kernel may touch through its pointer. A view has that of its base.

 private:
  bool read_by_dlpack(Handle tensor);
  void read_by_python(Handle tensor);
};

inline at::Tensor tensor_of(Handle object, const TensorState* source = nullptr) {
  return at::Tensor(*new TensorState(object, source));
}

// Calls a method of a Python tensor, with `Result` as the C++ type of what it gives.
template <class Result = at::Tensor, class... Arguments>
Result call_method(const at::Tensor& tensor, const char* name, const Arguments&... arguments) {
  const Handle object = tensor.state().object;
  const Lock lock;
  const Owned result = interpreter.is_simulated
                           ? operate("call_method", tensor, std::string_view(name), arguments...)
                           : call(object, name, tuple_of({write(arguments)...}));
  if constexpr (std::is_same_v<Result, at::Tensor>) {
    return tensor_of(result, &tensor.state());
  } else if constexpr (!std::is_void_v<Result>) {
    return Crossing<Result>::from(result);
  }
}

// The real dtype with this DLPack code and width. DLPack does not say whether a complex tensor's
// conjugation is lazy.
std::optional<c10::ScalarType> real_dtype_of(const Described& tensor);

}  // namespace ctypes_bridge::torch

// As PyTorch's own errors, these have no place in the source.
#define CB_REQUIRE(condition, ...) \
  if (!(condition)) throw c10::Error(c10::str(__VA_ARGS__))
