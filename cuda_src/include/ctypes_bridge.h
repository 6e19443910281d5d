// Optional annotations that tell ctypes_bridge what a C signature cannot say about a pointer.
//
//   extern "C" void scale(CB_ELEMENTS(rows * cols) float* x, int rows, int cols);
//
//   CB_DEVICE            the pointer is device memory
//   CB_ELEMENTS(n)       device memory that holds at least n elements
//   CB_HOST_ELEMENTS(n)  host memory that holds at least n elements
//
// A count is made of integer parameters, integer literals, + - * / % and parentheses.
// The compiler never sees an annotation, so annotated files build anywhere.
#pragma once

// In a kernel, the statement `CB_ALLOW_RACES;` turns the simulator's search for races off.
#ifdef CB_CHECKED
#define CB_ALLOW_RACES CB_NOTE(allows_races)
#else
#define CB_ALLOW_RACES static_cast<void>(0)
#endif

#ifdef CB_SCANNING
#define CB_DEVICE __attribute__((cb_device))
#define CB_ELEMENTS(count) __attribute__((cb_device(count)))
#define CB_HOST_ELEMENTS(count) __attribute__((cb_host(count)))
#else
#define CB_DEVICE
#define CB_ELEMENTS(count)
#define CB_HOST_ELEMENTS(count)
#endif
