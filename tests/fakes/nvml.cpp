// A fake libnvidia-ml. A handle points at a GPU or MIG instance of the scenario.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>

#include "machine/probe/nvml_abi.hpp"
#include "scenario.hpp"

using Handle = const fake::Json*;
namespace nvml = whichgpu::nvml_abi;

namespace {

constexpr int invalid_argument = 2;
constexpr int not_supported = 3;
constexpr int corrupt_inforom = 14;
constexpr int wrong_version = 25;

template <typename Value>
int give(Handle gpu, const char* key, Value* value) {
  if (gpu->value(key, fake::Json()).is_null()) return not_supported;
  *value = gpu->at(key).get<Value>();
  return 0;
}

int give_text(Handle gpu, const char* key, char* buffer, unsigned size) {
  std::string text;
  const int status = give(gpu, key, &text);
  fake::copy_text(text, buffer, size);
  return status;
}

int give_mask(Handle gpu, const char* key, unsigned long* mask) {
  std::vector<unsigned> members;
  const int status = give(gpu, key, &members);
  constexpr unsigned bits = 8 * sizeof *mask;
  for (const unsigned member : members) mask[member / bits] |= 1UL << (member % bits);
  return status;
}

void write_address(std::string address, nvml::PciInfo* pci) {
  std::ranges::transform(address, address.begin(), ::toupper);
  address.insert(0, 16 - address.size(), '0');
  fake::copy_text(address, pci->bus_id.data(), pci->bus_id.size());
}

const fake::Json& gpus() { return fake::scenario().at("nvml_gpus"); }

/// The device with what a test has changed since this process began: a file named after its UUID.
fake::Json as_it_is_now(Handle gpu) {
  fake::Json now = *gpu;
  if (!fake::scenario().contains("changes") || !gpu->at("uuid").is_string()) return now;
  const std::string folder = fake::scenario().at("changes");
  if (std::ifstream file(folder + '/' + gpu->at("uuid").get<std::string>()); file) {
    now.update(fake::Json::parse(file));
  }
  return now;
}

}  // namespace

FAKE_EXPORT int nvmlInit_v2() {
  static bool initialised = false;
  if (std::exchange(initialised, true)) std::abort();  // As a real driver has been seen to.
  FAKE_ENTER(fake::scenario());
  return 0;
}

FAKE_EXPORT int nvmlSystemGetDriverVersion(char* buffer, unsigned size) {
  return give_text(&fake::scenario(), "driver", buffer, size);
}

FAKE_EXPORT int nvmlDeviceGetCount_v2(unsigned* count) {
  FAKE_ENTER(fake::scenario());
  *count = static_cast<unsigned>(gpus().size());
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* gpu) {
  FAKE_ENTER(gpus().at(index));
  *gpu = &gpus().at(index);
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetHandleByUUID(const char* uuid, Handle* found) {
  FAKE_ENTER(fake::scenario());
  const auto fits = [&](const fake::Json& device) {
    *found = &device;
    return as_it_is_now(&device).at("uuid") == uuid;
  };
  for (const fake::Json& gpu : gpus()) {
    if (fits(gpu) || std::any_of(gpu.at("mig").begin(), gpu.at("mig").end(), fits)) return 0;
  }
  return 6;
}

FAKE_EXPORT int nvmlDeviceGetUUID(Handle gpu, char* text, unsigned size) {
  const fake::Json now = as_it_is_now(gpu);
  FAKE_ENTER(now);
  return give_text(&now, "uuid", text, size);
}

FAKE_EXPORT int nvmlDeviceGetName(Handle gpu, char* text, unsigned size) {
  FAKE_ENTER(*gpu);
  return give_text(gpu, "name", text, size);
}

#define FAKE_NUMBER(function, key)                        \
  FAKE_EXPORT int function(Handle gpu, unsigned* value) { \
    FAKE_ENTER(*gpu);                                     \
    return give(gpu, key, value);                         \
  }
FAKE_NUMBER(nvmlDeviceGetMinorNumber, "minor")
FAKE_NUMBER(nvmlDeviceGetGpuInstanceId, "gpu_instance")
FAKE_NUMBER(nvmlDeviceGetComputeInstanceId, "compute_instance")
FAKE_NUMBER(nvmlDeviceGetComputeMode, "compute_mode")
FAKE_NUMBER(nvmlDeviceGetVirtualizationMode, "virtualization")
FAKE_NUMBER(nvmlDeviceGetEnforcedPowerLimit, "power_limit_mw")
FAKE_NUMBER(nvmlDeviceGetNumGpuCores, "cores")
FAKE_NUMBER(nvmlDeviceGetMemoryBusWidth, "bus_bits")
FAKE_NUMBER(nvmlDeviceGetUnrepairableMemoryFlag_v1, "unrepairable")
FAKE_NUMBER(nvmlDeviceGetCurrPcieLinkWidth, "pcie_width")
FAKE_NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "pcie_max_width")

FAKE_EXPORT int nvmlDeviceGetPciInfo_v3(Handle gpu, nvml::PciInfo* pci) {
  FAKE_ENTER(*gpu);
  if (gpu->at("address").is_null()) return not_supported;
  write_address(gpu->at("address"), pci);
  pci->product_and_vendor = gpu->at("product_id").get<unsigned>() << 16U | 0x10deU;
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetMemoryInfo(Handle gpu, nvml::Memory* memory) {
  const fake::Json now = as_it_is_now(gpu);
  FAKE_ENTER(now);
  give(&now, "memory", &memory->total);
  if (give(&now, "free_memory", &memory->free) != 0) memory->free = memory->total;
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetCudaComputeCapability(Handle gpu, int* major, int* minor) {
  FAKE_ENTER(*gpu);
  *major = gpu->at("capability")[0];
  *minor = gpu->at("capability")[1];
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetMigMode(Handle gpu, unsigned* current, unsigned* pending) {
  *current = *pending = 1;
  return gpu->at("mig").is_null() ? not_supported : 0;
}

FAKE_EXPORT int nvmlDeviceGetMaxMigDeviceCount(Handle gpu, unsigned* count) {
  FAKE_ENTER(*gpu);
  *count = 7;
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetMigDeviceHandleByIndex(Handle gpu, unsigned slot, Handle* instance) {
  if (slot >= gpu->at("mig").size()) return 6;
  *instance = &gpu->at("mig")[slot];
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetGpuFabricInfo(Handle gpu, nvml::FabricInfo* fabric) {
  FAKE_ENTER(*gpu);
  give(gpu, "fabric_status", &fabric->status);
  return give(gpu, "fabric_state", &fabric->state);
}

FAKE_EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(Handle gpu, unsigned* count,
                                                        nvml::Process* list) {
  const unsigned room = *count;
  give(gpu, "processes", count);
  if (*count > room) return 7;
  const auto total = gpu->at("memory").get<std::uint64_t>();
  std::uint64_t free = total;
  give(gpu, "free_memory", &free);
  for (unsigned i = 0; i < *count; ++i) list[i] = {4242 + i, (total - free) / *count, 0, 0};
  return 0;
}

FAKE_EXPORT int nvmlSystemGetConfComputeState(nvml::ConfidentialState* state) {
  state->enabled = fake::scenario().contains("confidential_ready") ? 1 : 0;
  return 0;
}

FAKE_EXPORT int nvmlSystemGetConfComputeGpusReadyState(unsigned* ready) {
  return give(&fake::scenario(), "confidential_ready", ready);
}

FAKE_EXPORT int nvmlDeviceGetGridLicensableFeatures_v4(Handle gpu, nvml::Licences* licences) {
  licences->supported = 1;
  licences->count = 1;
  licences->features[0].licensed = gpu->at("licensed") == true ? 1 : 0;
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetMaxClockInfo(Handle gpu, unsigned /*clock*/, unsigned* megahertz) {
  return give(gpu, "memory_mhz", megahertz);
}

FAKE_EXPORT int nvmlDeviceGetMemoryAffinity(Handle gpu, unsigned /*words*/, unsigned long* mask,
                                            unsigned /*scope*/) {
  return give_mask(gpu, "nvml_numa_nodes", mask);
}

FAKE_EXPORT int nvmlDeviceGetCpuAffinity(Handle gpu, unsigned /*words*/, unsigned long* mask) {
  return give_mask(gpu, "nvml_cpus", mask);
}

FAKE_EXPORT int nvmlDeviceGetNvLinkState(Handle gpu, unsigned link, unsigned* active) {
  FAKE_ENTER(*gpu);
  const fake::Json& links = gpu->at("nvlinks");
  if (link >= links.size()) return links.empty() ? not_supported : invalid_argument;
  *active = links[link] != "down" && links[link] != "asleep" ? 1 : 0;
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetNvLinkRemotePciInfo_v2(Handle gpu, unsigned link, nvml::PciInfo* pci) {
  const std::string peer = gpu->at("nvlinks")[link];
  write_address(peer == "switch" ? "ffffffff:ff:ff.0" : peer, pci);
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetNvLinkRemoteDeviceType(Handle gpu, unsigned link, unsigned* type) {
  FAKE_ENTER(*gpu);
  *type = gpu->at("nvlinks")[link] == "switch" ? nvml::nvlink_peer_switch : nvml::nvlink_peer_gpu;
  return 0;
}

// As the real one does, it writes only the four bytes of a value that fits them.
FAKE_EXPORT int nvmlDeviceGetFieldValues(Handle gpu, int count, nvml::FieldValue* values) {
  FAKE_ENTER(*gpu);
  for (nvml::FieldValue& field : std::span(values, count)) {
    fake::Json value = gpu->at("fields").value(std::to_string(field.id), fake::Json());
    if (value.is_array()) value = field.scope < value.size() ? value[field.scope] : fake::Json(0);
    if (field.id == nvml::field::nvlink_state && field.scope < gpu->at("nvlinks").size()) {
      const fake::Json& link = gpu->at("nvlinks")[field.scope];
      value = link == "asleep" ? 2 : static_cast<int>(link != "down");
    }
    field.status = value.is_object() ? value["status"].get<int>() : 0;
    if (value.is_null()) field.status = not_supported;
    if (field.status != 0) continue;
    field.value = value.get<unsigned long long>();
    field.type = field.value >> 32U == 0 ? nvml::value_unsigned : 3;
    if (field.type == nvml::value_unsigned) field.value |= 0xdeadULL << 32U;
  }
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetRemappedRows(Handle gpu, unsigned* corrected, unsigned* uncorrected,
                                          unsigned* pending, unsigned* failed) {
  FAKE_ENTER(*gpu);
  std::array<unsigned, 4> rows{};
  const int status = give(gpu, "remapped_rows", &rows);
  std::tie(*corrected, *uncorrected, *pending, *failed) = std::tuple_cat(rows);
  return status;
}

FAKE_EXPORT int nvmlDeviceGetSramEccErrorStatus(Handle gpu, nvml::SramStatus* sram) {
  FAKE_ENTER(*gpu);
  if (sram->version != nvml::sram_status_version) return wrong_version;
  return give(gpu, "sram_exceeded", &sram->threshold_exceeded);
}

FAKE_EXPORT int nvmlDeviceValidateInforom(Handle gpu) {
  FAKE_ENTER(*gpu);
  if (gpu->at("inforom").is_null()) return not_supported;
  return gpu->at("inforom") == "whole" ? 0 : corrupt_inforom;
}

FAKE_EXPORT int nvmlDeviceGetCurrentClocksThrottleReasons(Handle gpu, unsigned long long* reasons) {
  FAKE_ENTER(*gpu);
  const fake::Json& events = gpu->at("clock_events");
  if (!events.is_array()) return give(gpu, "clock_events", reasons);
  static std::size_t readings = 0;
  *reasons = events[std::min(readings++, events.size() - 1)];
  return 0;
}

FAKE_EXPORT int nvmlDeviceGetCurrentClocksEventReasons(Handle gpu, unsigned long long* reasons) {
  FAKE_ENTER(*gpu);
  return nvmlDeviceGetCurrentClocksThrottleReasons(gpu, reasons);
}

FAKE_EXPORT int nvmlDeviceGetGpuFabricInfoV(Handle gpu, nvml::VersionedFabricInfo* fabric) {
  FAKE_ENTER(*gpu);
  if (fabric->version != nvml::fabric_info_version) return wrong_version;
  give(gpu, "fabric_status", &fabric->status);
  give(gpu, "fabric_mask", &fabric->health_mask);
  give(gpu, "fabric_cluster", &fabric->cluster_uuid.back());
  return give(gpu, "fabric_state", &fabric->state);
}
