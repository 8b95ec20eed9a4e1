/* A job with none of whichgpu's code: a context, one PTX kernel, a launch and a copy back.
 *
 *   job           Prints "ok", or the call that failed and its code, and then exits with 4.
 *   job pin       Also pins 64 MB of host memory.
 *   job repeat    Prints "running", and launches and checks kernels until its input ends.
 *   job hold MIB  Takes all of the GPU's memory but MIB, prints "held", and waits for its input to
 * end.
 */
#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kernel[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry answer(.param .u64 out) {\n"
    "  .reg .u64 p; .reg .u32 v;\n"
    "  ld.param.u64 p, [out]; cvta.to.global.u64 p, p; mov.u32 v, 42; st.global.u32 [p], v; ret;\n"
    "}\n";

static void* cuda;

static void check(const char* name, int status) {
  if (status == 0) return;
  printf("%s %d\n", name, status);
  exit(4);
}

#define TRY(name, types, ...) ((int(*) types)dlsym(cuda, #name))(__VA_ARGS__)
#define CALL(name, types, ...) check(#name, TRY(name, types, __VA_ARGS__))

static void hold(size_t spare) {
  void* memory;
  size_t free_bytes, total;
  for (size_t piece = (size_t)1 << 36; piece >= 1 << 20;) {
    CALL(cuMemGetInfo_v2, (size_t*, size_t*), &free_bytes, &total);
    if (free_bytes < spare + piece || TRY(cuMemAlloc_v2, (void**, size_t), &memory, piece)) {
      piece /= 2;
    }
  }
  puts("held");
  fflush(stdout);
  getchar();
}

static void launch(void* function, void* memory) {
  void* arguments[] = {&memory};
  int result = 0;
  CALL(cuMemcpyHtoD_v2, (void*, void*, size_t), memory, &result, sizeof result);
  CALL(cuLaunchKernel, (void*, int, int, int, int, int, int, int, void*, void**, void**), function,
       1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
  CALL(cuMemcpyDtoH_v2, (void*, void*, size_t), &result, memory, sizeof result);
  check("result", result != 42);
}

static void repeat(void* function, void* memory) {
  struct pollfd input = {0, POLLIN, 0};
  long launches = 0;
  puts("running");
  fflush(stdout);
  for (; poll(&input, 1, 0) == 0; ++launches) launch(function, memory);
  printf("%ld launches\n", launches);
}

int main(int argc, char** argv) {
  void *context, *module, *function, *memory, *pinned;
  int device;
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  cuda = dlopen("libcuda.so.1", RTLD_NOW);
  check("dlopen", cuda == NULL);
  CALL(cuInit, (unsigned), 0);
  CALL(cuDeviceGet, (int*, int), &device, 0);
  CALL(cuDevicePrimaryCtxRetain, (void**, int), &context, device);
  CALL(cuCtxSetCurrent, (void*), context);
  if (argc == 3) {
    hold(strtoul(argv[2], NULL, 10) << 20);
    return 0;
  }
  CALL(cuModuleLoadData, (void**, const void*), &module, kernel);
  CALL(cuModuleGetFunction, (void**, void*, const char*), &function, module, "answer");
  CALL(cuMemAlloc_v2, (void**, size_t), &memory, sizeof(int));
  launch(function, memory);
  if (argc == 2 && strcmp(argv[1], "repeat") == 0) repeat(function, memory);
  if (argc == 2) CALL(cuMemAllocHost_v2, (void**, size_t), &pinned, 64000000);
  puts("ok");
  return 0;
}
