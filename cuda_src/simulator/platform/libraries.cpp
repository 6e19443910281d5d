// How a library is loaded, and where it then lies in memory, on each system.
#include "platform.h"

#ifdef _WIN32
#include "win32.h"
#else
#include <dlfcn.h>
#endif
#if defined(__APPLE__)
#include <mach-o/getsect.h>
#elif defined(__ELF__)
#include <link.h>
#endif

namespace cb_sim::platform {

#ifdef _WIN32

CodeRange library_containing(const void* code) {
  MEMORY_BASIC_INFORMATION region = {};
  VirtualQuery(code, &region, sizeof(region));
  return {static_cast<char*>(region.AllocationBase),
          static_cast<char*>(region.BaseAddress) + region.RegionSize};
}

CodeRange image_containing(const void* code) {
  const char* const start = library_containing(code).start;
  const auto offset = reinterpret_cast<const IMAGE_DOS_HEADER*>(start)->e_lfanew;
  return {
      start,
      start +
          reinterpret_cast<const IMAGE_NT_HEADERS*>(start + offset)->OptionalHeader.SizeOfImage};
}

void* function_in(const char* library, const char* name) {
  wchar_t path[4096];
  if (!MultiByteToWideChar(CP_UTF8, 0, library, -1, path, ARRAYSIZE(path))) return nullptr;
  const HMODULE loaded = LoadLibraryExW(path, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return loaded ? reinterpret_cast<void*>(GetProcAddress(loaded, name)) : nullptr;
}

#else

void* function_in(const char* library, const char* name) {
  void* const loaded = *library ? dlopen(library, RTLD_LAZY | RTLD_LOCAL) : nullptr;
  return loaded ? dlsym(loaded, name) : nullptr;
}

#ifdef __APPLE__

CodeRange library_containing(const void* code) {
  Dl_info library;
  if (!dladdr(code, &library)) return {};
  unsigned long size = 0;
  getsegmentdata(static_cast<const mach_header_64*>(library.dli_fbase), "__TEXT", &size);
  return {static_cast<char*>(library.dli_fbase), static_cast<char*>(library.dli_fbase) + size};
}

CodeRange image_containing(const void* code) {
  const char* const start = library_containing(code).start;
  unsigned long size = 0;
  const auto* last =
      getsegmentdata(reinterpret_cast<const mach_header_64*>(start), "__LINKEDIT", &size);
  return {start, reinterpret_cast<const char*>(last)};
}

#else

CodeRange library_containing(const void* code) {
  CodeRange range{static_cast<const char*>(code), nullptr};
  const auto search = [](dl_phdr_info* library, size_t, void* data) {
    CodeRange& range = *static_cast<CodeRange*>(data);
    for (int i = 0; i < library->dlpi_phnum; ++i) {
      const auto& segment = library->dlpi_phdr[i];
      const char* start = reinterpret_cast<const char*>(library->dlpi_addr + segment.p_vaddr);
      if (segment.p_type == PT_LOAD && start <= range.start &&
          range.start < start + segment.p_memsz) {
        range = {start, start + segment.p_memsz};
        return 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(search, &range);
  return range;
}

CodeRange image_containing(const void* code) {
  Dl_info library;
  if (!dladdr(code, &library)) return {};
  const auto& header = *static_cast<const ElfW(Ehdr)*>(library.dli_fbase);
  const char* const start = reinterpret_cast<const char*>(&header);
  const auto* const segments = reinterpret_cast<const ElfW(Phdr)*>(start + header.e_phoff);
  size_t size = 0;
  for (int i = 0; i < header.e_phnum; ++i)
    if (segments[i].p_type == PT_LOAD) size = segments[i].p_vaddr + segments[i].p_memsz;
  return {start, start + size};
}

#endif

#endif

}  // namespace cb_sim::platform
