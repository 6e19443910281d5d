// Gives an extension's function a signature of plain data, so that it gets an ordinary entry point.
//
// Numbers travel as they are. Any other argument is the address of a Python object, which Python
// has checked, and keeps alive. Such a result is a new reference.
#pragma once

#include <string_view>
#include <tuple>

#include "../cxx_functions.h"
#include "tensor.h"

// Python's names for what it passes. compiler/wrapper/describe.py reads them from an Object's name.
namespace ctypes_bridge::python {

struct PyObject;
using Handle = PyObject*;

struct Tensor;
struct Number;
struct dtype;
struct device;
struct str;
template <class>
struct Optional;
template <class>
struct list;
template <class...>
struct tuple;

template <class Name>
struct Object {
  Handle handle;
};

}  // namespace ctypes_bridge::python

namespace ctypes_bridge::torch {

using python::Handle;

// Holds the GIL for as long as it lives.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  ~Lock();

 private:
  int state_;
};

// All of these need the GIL. A function that gives a Handle gives a new reference.
void read(Handle from, at::Tensor& to);
void read(Handle from, int64_t& to);
void read(Handle from, double& to);
void read(Handle from, c10::Scalar& to);
void read(Handle from, c10::ScalarType& to);
void read(Handle from, std::string& to);
bool is_none(Handle object);

// The items of a list or a tuple.
class Items {
 public:
  explicit Items(Handle sequence);
  Items(const Items&) = delete;
  ~Items();

  size_t size() const;
  Handle operator[](size_t i) const;

 private:
  const Handle tuple_;
};

Handle write(const at::Tensor& tensor);
Handle write(bool value);
Handle write(int64_t value);
Handle write(uint64_t value);
Handle write(double value);
Handle write(c10::Scalar value);
Handle write(c10::ScalarType type);
Handle write(c10::Device device);
Handle write(std::string_view text);
Handle none();
Handle sequence_of(const std::vector<Handle>& items, bool is_list);  // It takes their references.

// How values of a type cross. `Stored` holds an argument while the function runs.
template <class T, class = void>
struct Crossing {
  static constexpr bool exists = false;
};

template <class Value, class PythonName, class Through = Value>
struct SimpleCrossing {
  static constexpr bool exists = true;
  using Name = PythonName;
  using Stored = Value;

  static Stored from(Handle object) {
    Through value = Through();
    read(object, value);
    return static_cast<Stored>(std::move(value));
  }
  static Handle to(const Value& value) { return write(static_cast<const Through&>(value)); }
};

template <class T>
struct Crossing<T, std::enable_if_t<std::is_arithmetic_v<T>>>
    : SimpleCrossing<T, T, std::conditional_t<std::is_integral_v<T>, int64_t, double>> {
  static Handle to(T value) {
    using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    using Widest = std::conditional_t<std::is_integral_v<T>, Integer, double>;
    return write(std::conditional_t<std::is_same_v<T, bool>, bool, Widest>(value));
  }
};

template <>
struct Crossing<at::Tensor> : SimpleCrossing<at::Tensor, python::Tensor> {};
template <>
struct Crossing<c10::Scalar> : SimpleCrossing<c10::Scalar, python::Number> {};
template <>
struct Crossing<c10::ScalarType> : SimpleCrossing<c10::ScalarType, python::dtype> {};
template <>
struct Crossing<c10::Device> : SimpleCrossing<c10::Device, python::device, std::string> {
  static Handle to(c10::Device device) { return write(device); }
};
template <>
struct Crossing<std::string> : SimpleCrossing<std::string, python::str> {
  static Handle to(std::string_view text) { return write(text); }
};
template <>
struct Crossing<std::string_view> : Crossing<std::string> {};

template <class... Types>
using IfAllCross = std::enable_if_t<(Crossing<Types>::exists && ...)>;

template <class T>
struct Crossing<std::optional<T>, IfAllCross<T>> {
  static constexpr bool exists = true;
  using Name = python::Optional<typename Crossing<T>::Name>;
  using Stored = std::optional<typename Crossing<T>::Stored>;

  static Stored from(Handle object) {
    return is_none(object) ? Stored() : Stored(Crossing<T>::from(object));
  }
  static Handle to(const std::optional<T>& value) {
    return value ? Crossing<T>::to(*value) : none();
  }
};

template <class T>
struct Crossing<std::vector<T>, IfAllCross<T>> {
  static constexpr bool exists = true;
  using Name = python::list<typename Crossing<T>::Name>;
  using Stored = std::vector<T>;

  static Stored from(Handle object) {
    Stored values;
    const Items items(object);
    for (size_t i = 0; i < items.size(); ++i) values.push_back(Crossing<T>::from(items[i]));
    return values;
  }
  template <class Values>
  static Handle to(const Values& values) {
    std::vector<Handle> items;
    for (const T& value : values) items.push_back(Crossing<T>::to(value));
    return sequence_of(items, true);
  }
};

template <class T>
struct Crossing<c10::ArrayRef<T>> : Crossing<std::vector<T>> {};

template <class Tuple, class... Types>
struct TupleCrossing {
  static constexpr bool exists = true;
  using Name = python::tuple<typename Crossing<Types>::Name...>;
  using Stored = Tuple;

  static Stored from(Handle object) {
    return from_each(Items(object), std::index_sequence_for<Types...>());
  }
  template <size_t... Places>
  static Stored from_each(const Items& items, std::index_sequence<Places...>) {
    return Stored{Crossing<Types>::from(items[Places])...};
  }
  static Handle to(const Tuple& tuple) {
    const auto all = [](const Types&... each) {
      return sequence_of({Crossing<Types>::to(each)...}, false);
    };
    return std::apply(all, tuple);
  }
};

template <class... Types>
struct Crossing<std::tuple<Types...>, IfAllCross<std::decay_t<Types>...>>
    : TupleCrossing<std::tuple<Types...>, std::decay_t<Types>...> {};
template <class A, class B>
struct Crossing<std::pair<A, B>, IfAllCross<A, B>> : TupleCrossing<std::pair<A, B>, A, B> {};

template <class T>
inline constexpr bool is_plain = std::is_arithmetic_v<T> || std::is_void_v<T>;

// A parameter or a result: `Wire` is its type in the adapter's signature.
template <class T, bool = is_plain<T>, bool = Crossing<T>::exists>
struct Passing {
  using Wire = Unpassable<T>;
  static constexpr bool works = false;
};

template <class T, bool Crosses>
struct Passing<T, true, Crosses> {
  using Wire = T;
  static constexpr bool works = true;
};

template <class T>
struct Passing<T, false, true> {
  using Wire = python::Object<typename Crossing<T>::Name>;
  static constexpr bool works = true;
};

template <class T>
using Wire = typename Passing<std::decay_t<T>>::Wire;

// A tensor that begins and ends within a Lock, and so needs none of its own to drop its object.
class TensorArgument : public at::Tensor {
 public:
  explicit TensorArgument(Handle object);
  TensorArgument(const TensorArgument&) = delete;
  ~TensorArgument();
};

template <class T>
auto argument(Wire<T> given) {
  if constexpr (is_plain<T>) {
    return given;
  } else if constexpr (std::is_same_v<T, at::Tensor>) {
    return TensorArgument(given.handle);
  } else {
    return Crossing<T>::from(given.handle);
  }
}

// In PyTorch the caller keeps each argument, so its sizes() last even if the function assigns to
// it.
template <class Parameter, class Stored>
auto original([[maybe_unused]] const Stored& stored) {
  if constexpr (std::is_same_v<Parameter, std::decay_t<Parameter>&>) {
    return std::decay_t<Parameter>(stored);
  } else {
    return nullptr;
  }
}

// Lets other threads run for as long as it lives. A simulated kernel needs that for its reports.
class Unlock {
 public:
  Unlock();
  Unlock(const Unlock&) = delete;
  ~Unlock();

 private:
  void* thread_;
};

// Has each tensor that was kept from an earlier call read again, since Python may have changed it.
// Before the first call, it also runs the bodies of PYBIND11_MODULE and TORCH_LIBRARY.
void start_call();

// Rethrows the current exception. If Python has a class for it, the entry point then raises that.
[[noreturn]] void pass_on_exception();

// The GIL is taken once for all arguments, and once more for the result and to drop them.
template <class Result, class... Parameters>
Wire<Result> call_adapted(Result (*function)(Parameters...), Wire<Parameters>... given) {
  const Lock lock;
  try {
    start_call();
    const auto call = [function](auto... stored) -> Wire<Result> {
      const auto run = [&](const auto&...) -> Result {
        const Unlock unlock;
        // A copy leaves the last reference here, so that it is dropped with the GIL held.
        return function(stored...);
      };
      if constexpr (is_plain<std::decay_t<Result>>) {
        return run(original<Parameters>(stored)...);
      } else {
        return {Crossing<std::decay_t<Result>>::to(run(original<Parameters>(stored)...))};
      }
    };
    return call(argument<std::decay_t<Parameters>>(given)...);
  } catch (const std::exception&) {
    pass_on_exception();
  }
}

template <class Result, class... Parameters>
constexpr auto without_noexcept(Result (*function)(Parameters...)) {
  return function;
}

// `Source::get()` gives the function.
template <class Source, class Pointer = decltype(Source::get())>
struct Adapter;

template <class Source, class Result, class... Parameters>
struct Adapter<Source, Result (*)(Parameters...)> {
  static Wire<Result> call([[maybe_unused]] Wire<Parameters>... given) {
    if constexpr ((Passing<std::decay_t<Result>>::works && ... &&
                   Passing<std::decay_t<Parameters>>::works)) {
      return call_adapted(Source::get(), given...);
    } else {
      return Wire<Result>();  // Python sees the Unpassable type, and never calls this.
    }
  }
};

}  // namespace ctypes_bridge::torch

// Defines cb_function_ENTRY for a function, its address, or a lambda that captures nothing.
#define CB_ADAPTED(entry, ...)                                                             \
  struct cb_source_##entry {                                                               \
    static auto get() { return ::ctypes_bridge::torch::without_noexcept(+(__VA_ARGS__)); } \
  };                                                                                       \
  constexpr auto cb_function_##entry = &::ctypes_bridge::torch::Adapter<cb_source_##entry>::call;
