/* Asks a provider what it makes of each device that ONNX Runtime lists.
 *     explain LIBRARY PROFILE */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <whichgpu/ort.h>

static const OrtApi* api;

static void check(OrtStatus* status) {
  if (status == NULL) return;
  fprintf(stderr, "%s\n", api->GetErrorMessage(status));
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: explain LIBRARY PROFILE\n");
    return 2;
  }
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* env;
  check(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "explain", &env));

  const char* provider;
  check(whichgpu_ort_register(OrtGetApiBase(), env, "gpu", argv[1], argv[2], &provider));

  size_t count;
  check(api->GetNumHardwareDevices(env, &count));
  const OrtHardwareDevice** devices = calloc(count, sizeof(OrtHardwareDevice*));
  check(api->GetHardwareDevices(env, devices, count));
  for (size_t i = 0; i < count; ++i) {
    OrtDeviceEpIncompatibilityDetails* details;
    uint32_t reasons;
    const char* notes;
    check(api->GetHardwareDeviceEpIncompatibilityDetails(env, provider, devices[i], &details));
    check(api->DeviceEpIncompatibilityDetails_GetReasonsBitmask(details, &reasons));
    check(api->DeviceEpIncompatibilityDetails_GetNotes(details, &notes));
    printf("reasons %u: %s\n", (unsigned)reasons, notes);
    api->ReleaseDeviceEpIncompatibilityDetails(details);
  }
  free(devices);
  api->ReleaseEnv(env);
  return 0;
}
