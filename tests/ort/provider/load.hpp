#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

/// A function of a library that is loaded if need be; null if either is missing.
template <typename Function>
Function* load_function(const char* library, const char* name) {
#ifdef _WIN32
  const HMODULE module = ::LoadLibraryA(library);
  void* symbol = module ? reinterpret_cast<void*>(::GetProcAddress(module, name)) : nullptr;
#else
  void* module = ::dlopen(library, RTLD_NOW);
  void* symbol = module != nullptr ? ::dlsym(module, name) : nullptr;
#endif
  return reinterpret_cast<Function*>(symbol);
}
