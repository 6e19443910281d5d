// The plain loop over a block's threads, in place of the checker's.
//
// It is for a kernel of our own that calls the user's code, as cuFFT's does for a callback. Such a
// kernel is compiled once, for both kinds of library.
#include "../include/sim/kernel.h"

void cb_sim::checked::run_threads(void (*run_thread)(const void*), const void* closure,
                                  Block* block) {
  auto thread = [=] { run_thread(closure); };
  const struct Closure {
    decltype(thread) call;
  } own{thread};
  cb_sim::run_threads<Closure>(&own, block);
}
