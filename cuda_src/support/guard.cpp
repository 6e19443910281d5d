// Stops exceptions, exit() and failed asserts at the edge of the library.
//
// The library's own calls of exit() and its kin come here, by the linker's --wrap or redirect.h.
// Outside a call from the bridge they go on to the real functions, so a C caller sees no change.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#ifndef _WIN32
#include <unistd.h>
#endif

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
  CB_DECLARE_REAL(name)                                               \
  extern "C" CB_HIDDEN void __wrap_##name(int status) {               \
    ctypes_bridge::escape_if_guarded("called " #name "(%d)", status); \
    CB_REAL(name)(cb_exit_status(status));                            \
  }

CB_WRAP_EXIT(exit)
CB_WRAP_EXIT(_exit)

CB_DECLARE_REAL(abort)
extern "C" CB_HIDDEN void __wrap_abort() {
  ctypes_bridge::escape_if_guarded("called abort()");
  CB_REAL(abort)();
}

#ifdef __ELF__

CB_WRAP_EXIT(_Exit)
CB_WRAP_EXIT(quick_exit)

extern "C" void __real___assert_fail(const char*, const char*, unsigned, const char*);
extern "C" CB_HIDDEN void __wrap___assert_fail(const char* condition, const char* file,
                                               unsigned line, const char* function) {
  ctypes_bridge::escape_if_guarded("failed assert(%s) at %s:%u", condition, file, line);
  __real___assert_fail(condition, file, line, function);
}

#else

template <class Letter>
static void assert_failed(const char* format, const Letter* condition, const Letter* file,
                          unsigned line) {
  ctypes_bridge::escape_if_guarded(format, condition, file, line);
  fprintf(stderr, "%s\n", cb_error_text());
  abort();
}

extern "C" CB_HIDDEN void cb_assert_failed(const char* condition, const char* file, unsigned line) {
  assert_failed("failed assert(%s) at %s:%u", condition, file, line);
}

extern "C" CB_HIDDEN void cb_wide_assert_failed(const wchar_t* condition, const wchar_t* file,
                                                unsigned line) {
  assert_failed("failed assert(%ls) at %ls:%u", condition, file, line);
}

#endif
