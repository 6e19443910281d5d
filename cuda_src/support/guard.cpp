// Stops exceptions, exit() and failed asserts at the edge of the library.
//
// The linker sends the library's own calls of exit() and its kin here (--wrap). Outside a call
// from the bridge they go on to the real functions, so a C caller sees no difference.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <exception>
#include <string>

#include "ctypes_bridge/support.h"

namespace ctypes_bridge {
namespace {

thread_local char error_text[4096];
thread_local jmp_buf* escape;

// exit() is declared not to throw, so an exception cannot leave it. Like the real exit(), a jump
// destroys no local objects.
template <class... Values>
void escape_if_guarded(const char* format, Values... values) {
  fail(CB_HOST_FAILED, format, values...);
  stop_if_in_kernel(error_text);
  if (escape) longjmp(*escape, 1);
}

cb_status run_catching(HostCall call, const cb_packet* packet, void* result) {
  try {
    call(packet, result);
    return 0;
  } catch (const std::exception& error) {
    return fail(CB_HOST_FAILED, "threw a C++ exception: %s", error.what());
  } catch (const std::string& text) {
    return fail(CB_HOST_FAILED, "threw a C++ exception: %s", text.c_str());
  } catch (const char* text) {
    return fail(CB_HOST_FAILED, "threw a C++ exception: %s", text);
  } catch (...) {
    return fail(CB_HOST_FAILED, "threw a C++ exception that is no std::exception");
  }
}

}  // namespace

cb_status fail(cb_status status, const char* format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(error_text, sizeof(error_text), format, values);
  va_end(values);
  return status;
}

cb_status run_guarded(HostCall call, const cb_packet* packet, void* result) {
  jmp_buf target;
  jmp_buf* const outer = escape;
  volatile cb_status status = CB_HOST_FAILED;
  escape = &target;
  if (setjmp(target) == 0) status = run_catching(call, packet, result);
  escape = outer;
  fflush(stdout);  // Or printf's output would reach a pipe only when the process ends.
  return status;
}

}  // namespace ctypes_bridge

const char* cb_error_text() { return ctypes_bridge::error_text; }

#define CB_WRAP_EXIT(name)                                            \
  extern "C" void __real_##name(int status);                          \
  extern "C" CB_HIDDEN void __wrap_##name(int status) {               \
    ctypes_bridge::escape_if_guarded("called " #name "(%d)", status); \
    __real_##name(cb_exit_status(status));                            \
  }

CB_WRAP_EXIT(exit)
CB_WRAP_EXIT(_exit)
CB_WRAP_EXIT(_Exit)
CB_WRAP_EXIT(quick_exit)

extern "C" void __real_abort();
extern "C" CB_HIDDEN void __wrap_abort() {
  ctypes_bridge::escape_if_guarded("called abort()");
  __real_abort();
}

extern "C" void __real___assert_fail(const char*, const char*, unsigned, const char*);
extern "C" CB_HIDDEN void __wrap___assert_fail(const char* condition, const char* file,
                                               unsigned line, const char* function) {
  ctypes_bridge::escape_if_guarded("failed assert(%s) at %s:%u", condition, file, line);
  __real___assert_fail(condition, file, line, function);
}
