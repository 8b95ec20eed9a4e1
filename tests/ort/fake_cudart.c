/* Enough of the CUDA 13 runtime for real providers to list their devices. It asks the driver, which
 * in the tests is a fake too. stubs.py adds every other function that a provider imports. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags);
int cuDeviceGetCount(int* count);
int cuDeviceGet(int* device, int ordinal);
int cuDeviceGetAttribute(int* value, int attribute, int device);

enum { pci_bus = 33, capability_major = 75, capability_minor = 76, invalid_device = 101 };

int cudaGetDeviceCount(int* count) {
  *count = 0;
  const int error = cuInit(0);
  return error != 0 ? error : cuDeviceGetCount(count);
}

int cudaDeviceGetAttribute(int* value, int attribute, int ordinal) {
  int device = 0;
  const int error = cuDeviceGet(&device, ordinal);
  return error != 0 ? error : cuDeviceGetAttribute(value, attribute, device);
}

int cudaDeviceGetByPCIBusId(int* ordinal, const char* address) {
  int count = 0;
  cudaGetDeviceCount(&count);
  for (*ordinal = 0; *ordinal < count; ++*ordinal) {
    int bus = -1;
    cudaDeviceGetAttribute(&bus, pci_bus, *ordinal);
    if (bus == strtol(strchr(address, ':') + 1, NULL, 16)) return 0;
  }
  return invalid_device;
}

/* The start of cudaDeviceProp. */
struct Properties {
  char earlier_fields[360];
  int major;
  int minor;
};

int cudaGetDeviceProperties(struct Properties* properties, int ordinal) {
  memset(properties, 0, sizeof *properties);
  cudaDeviceGetAttribute(&properties->major, capability_major, ordinal);
  return cudaDeviceGetAttribute(&properties->minor, capability_minor, ordinal);
}

const char* cudaGetErrorString(int error) { return error == 0 ? "no error" : "a fake's error"; }
const char* cudaGetErrorName(int error) { return cudaGetErrorString(error); }

static int current;

int cudaGetDevice(int* ordinal) {
  *ordinal = current;
  return 0;
}

/* The tests read which GPU a provider turned to. */
int cudaSetDevice(int ordinal) {
  fprintf(stderr, "cudaSetDevice(%d)\n", ordinal);
  current = ordinal;
  return 0;
}
