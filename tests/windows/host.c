/* A program that uses whichgpu.dll, and prints the machine or the error. Its arguments are
 * whichgpu_discover's options; a first one of `start-cuda` makes it start CUDA itself. */
#include <windows.h>

#include <stdio.h>
#include <string.h>

#include "whichgpu/whichgpu.h"

static int start_cuda(void) {
  const HMODULE cuda = LoadLibraryA("nvcuda.dll");
  int (*init)(unsigned) = (int (*)(unsigned))(void (*)(void))GetProcAddress(cuda, "cuInit");
  const int status = init(0);
  /* From here on, only this process's own CUDA still sees a GPU. */
  SetEnvironmentVariableA("CUDA_VISIBLE_DEVICES", "-1");
  return status;
}

int main(int argc, char** argv) {
  const int starts_cuda = argc > 1 && strcmp(argv[1], "start-cuda") == 0;
  if (starts_cuda && start_cuda() != 0) return 3;
  whichgpu_machine* machine = NULL;
  char* json = NULL;
  if (whichgpu_discover((const char* const*)argv + 1 + starts_cuda, &machine) != WHICHGPU_OK ||
      whichgpu_machine_json(machine, &json) != WHICHGPU_OK) {
    fputs(whichgpu_error_message(), stderr);
    return 2;
  }
  fputs(json, stdout);
  whichgpu_text_free(json);
  whichgpu_machine_free(machine);
  const int holds_a_driver = GetModuleHandleA("nvml.dll") != NULL ||
                             GetModuleHandleA("dxgi.dll") != NULL ||
                             (!starts_cuda && GetModuleHandleA("nvcuda.dll") != NULL);
  return holds_a_driver ? 4 : 0;
}
