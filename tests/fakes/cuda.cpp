// A fake libcuda. It reads the visibility variables with its own code, once, as the real one does.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sstream>
#include <vector>

#include "scenario.hpp"

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace {

using Gpus = std::vector<const fake::Json*>;

Gpus visible;
int initialised_in = 0;  // A process id: a forked child finds its parent's here.

std::mutex contexts_lock;
std::vector<int> with_context;
thread_local int current_device = -1;

bool ready() { return initialised_in == getpid(); }

const fake::Json* named(const std::string& entry, bool by_uuid, const Gpus& all) {
  if (!by_uuid) {
    char* end = nullptr;
    const unsigned long index = std::strtoul(entry.c_str(), &end, 10);
    return end != entry.c_str() && index < all.size() ? all[index] : nullptr;
  }
  const auto fits = [&](const fake::Json& device) {
    return entry.size() > 4 && device["uuid"].get<std::string>().starts_with(entry);
  };
  for (const fake::Json* gpu : all) {
    if (fits(*gpu)) return gpu;
    for (const fake::Json& instance : gpu->at("mig")) {
      if (fits(instance)) return &instance;
    }
  }
  return nullptr;
}

int apply_mask(const char* mask, Gpus& gpus) {
  const Gpus all = std::exchange(gpus, {});
  const bool by_uuid = mask[0] == 'G' || mask[0] == 'M';
  std::istringstream entries(mask);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const fake::Json* gpu = named(entry, by_uuid, all);
    if (gpu == nullptr) break;
    if (std::ranges::count(gpus, gpu) != 0) return 101;
    gpus.push_back(gpu);
  }
  return 0;
}

/// As drivers before R570: the first MIG instance is all that a process sees.
void apply_mig(Gpus& gpus) {
  for (const fake::Json* gpu : Gpus(gpus)) {
    const bool is_instance = !gpu->contains("mig");
    if (!is_instance && gpu->at("mig").is_null()) continue;
    if (is_instance || !gpu->at("mig").empty()) {
      gpus = {is_instance ? gpu : &gpu->at("mig")[0]};
      return;
    }
    std::erase(gpus, gpu);
  }
}

void write_uuid(std::string digits, unsigned char* bytes) {
  digits.erase(0, 4);
  std::erase(digits, '-');
  for (std::size_t i = 0; i < 16; ++i) {
    bytes[i] = static_cast<unsigned char>(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
  }
}

std::string address_of(int device) {
  const fake::Json& address = visible[device]->at("address");
  return address.is_null() ? "0000:00:00.0" : address.get<std::string>();
}

}  // namespace

#define FAKE_DEVICE_CALL(device)                                         \
  if (!ready()) return 3;                                                \
  if ((device) < 0 || std::size_t(device) >= visible.size()) return 101; \
  FAKE_ENTER(*visible[device])

FAKE_EXPORT int cuDriverGetVersion(int* version) {
  FAKE_ENTER(fake::scenario());
  *version = fake::scenario().at("cuda_version");
  return 0;
}

FAKE_EXPORT int cuInit(unsigned /*flags*/) {
  FAKE_ENTER(fake::scenario());
  if (initialised_in != 0) return ready() ? 0 : 3;
  const char* order_text = std::getenv("CUDA_DEVICE_ORDER");
  const std::string order = order_text != nullptr ? order_text : "FASTEST_FIRST";
  if (order != "FASTEST_FIRST" && order != "PCI_BUS_ID") return 101;

  Gpus gpus;
  for (const fake::Json& gpu : fake::scenario().at("cuda_gpus")) gpus.push_back(&gpu);
  std::ranges::stable_sort(gpus, {}, [&](const fake::Json* gpu) {
    return std::pair(order == "PCI_BUS_ID" ? 0 : -gpu->value("speed", 0), gpu->at("address"));
  });
  const char* mask = std::getenv("CUDA_VISIBLE_DEVICES");
  if (const int status = mask != nullptr ? apply_mask(mask, gpus) : 0) return status;
  apply_mig(gpus);
  if (gpus.empty()) return 100;

  // The real library keeps this node open, and a forked child inherits it.
  static std::FILE* const uvm = std::fopen(fake::scenario().value("uvm_node", "").c_str(), "r");
  static_cast<void>(uvm);
  visible = gpus;
  initialised_in = getpid();
  return 0;
}

FAKE_EXPORT int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible.size());
  return ready() ? 0 : 3;
}

FAKE_EXPORT int cuDeviceGet(int* device, int ordinal) {
  FAKE_DEVICE_CALL(ordinal);
  *device = ordinal;
  return 0;
}

FAKE_EXPORT int cuDeviceGetName(char* name, int size, int device) {
  FAKE_DEVICE_CALL(device);
  fake::copy_text(visible[device]->at("name"), name, size);
  return 0;
}

FAKE_EXPORT int cuDeviceGetUuid(unsigned char* bytes, int device) {
  FAKE_DEVICE_CALL(device);
  write_uuid(visible[device]->value("parent", visible[device]->at("uuid").get<std::string>()),
             bytes);
  return 0;
}

FAKE_EXPORT int cuDeviceGetUuid_v2(unsigned char* bytes, int device) {
  FAKE_DEVICE_CALL(device);
  write_uuid(visible[device]->at("uuid"), bytes);
  return 0;
}

FAKE_EXPORT int cuDeviceGetLuid(char* bytes, unsigned* /*nodes*/, int device) {
  FAKE_DEVICE_CALL(device);
  if (visible[device]->value("luid", fake::Json()).is_null()) return 801;
  const auto luid = visible[device]->at("luid").get<std::uint64_t>();
  std::memcpy(bytes, &luid, sizeof luid);
  return 0;
}

FAKE_EXPORT int cuDeviceGetPCIBusId(char* text, int size, int device) {
  FAKE_DEVICE_CALL(device);
  std::string address = address_of(device);
  std::ranges::transform(address, address.begin(), ::toupper);
  fake::copy_text(address, text, size);
  return 0;
}

FAKE_EXPORT int cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  FAKE_DEVICE_CALL(device);
  *bytes = visible[device]->at("memory");
  return 0;
}

FAKE_EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  FAKE_DEVICE_CALL(device);
  const fake::Json& gpu = *visible[device];
  const std::string address = address_of(device);
  const auto hex = [&](std::size_t from_end) {
    return std::stoi(address.substr(address.size() - from_end), nullptr, 16);
  };
  switch (attribute) {
    case 16: *value = gpu.value("multiprocessors", 0); break;
    case 39: *value = gpu.at("capability")[1] == 0 ? 2048 : 1536; break;
    case 18: *value = gpu.at("integrated") == true ? 1 : 0; break;
    case 20: *value = gpu.at("compute_mode"); break;
    case 33: *value = hex(7); break;
    case 34: *value = hex(4); break;
    case 36: *value = gpu.at("memory_mhz").get<int>() * 1000; break;
    case 37: *value = gpu.at("bus_bits"); break;
    case 50: *value = hex(address.size()); break;
    case 75: *value = gpu.at("capability")[0]; break;
    case 76: *value = gpu.at("capability")[1]; break;
    case 102: *value = gpu.value("virtual_memory", true) ? 1 : 0; break;
    case 136:
      *value = gpu.at("decompression");
      return fake::scenario().at("cuda_version") >= 12080 ? 0 : 1;
    default: return 1;
  }
  return 0;
}

FAKE_EXPORT int cuDeviceCanAccessPeer(int* can, int device, int peer) {
  FAKE_DEVICE_CALL(device);
  const fake::Json peers = visible[device]->value("peers", fake::Json::array());
  *can = static_cast<int>(std::count(peers.begin(), peers.end(), visible.at(peer)->at("address")));
  return 0;
}

FAKE_EXPORT int cuDevicePrimaryCtxGetState(int device, unsigned* /*flags*/, int* active) {
  const std::scoped_lock held(contexts_lock);
  *active = static_cast<int>(std::ranges::count(with_context, device));
  return 0;
}

/// A context is a pointer to its device's place in `visible`.
FAKE_EXPORT int cuDevicePrimaryCtxRetain(const fake::Json*** context, int device) {
  FAKE_DEVICE_CALL(device);
  const std::scoped_lock held(contexts_lock);
  with_context.push_back(device);
  *context = &visible[device];
  return 0;
}

FAKE_EXPORT int cuCtxSetCurrent(const fake::Json** context) {
  current_device = static_cast<int>(context - visible.data());
  return 0;
}

FAKE_EXPORT int cuMemAlloc_v2(std::uint32_t** address, std::size_t /*size*/) {
  FAKE_DEVICE_CALL(current_device);
  thread_local std::uint32_t memory = 0;
  *address = &memory;
  return 0;
}

/// As the real one, it takes a kernel from the disk cache without asking for the compiler.
FAKE_EXPORT int cuModuleLoadData(const char** module, const char* text) {
  const char* uncached = std::getenv("CUDA_CACHE_DISABLE");
  if (uncached != nullptr && *uncached == '1') {
    FAKE_DEVICE_CALL(current_device);
  }
  const char* disabled = std::getenv("CUDA_DISABLE_PTX_JIT");
  if (disabled != nullptr && *disabled == '1') return 223;
  *module = "module";
  return std::strstr(text, ".entry complement") != nullptr ? 0 : 218;
}

FAKE_EXPORT int cuModuleGetFunction(const char** function, void* /*module*/, const char* name) {
  *function = name;
  return 0;
}

FAKE_EXPORT int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                               unsigned, void*, void** arguments, void**) {
  FAKE_DEVICE_CALL(current_device);
  if (visible[current_device]->value("miscomputes", false)) return 0;
  **static_cast<std::uint32_t**>(arguments[0]) = ~*static_cast<std::uint32_t*>(arguments[1]);
  return 0;
}

FAKE_EXPORT int cuMemcpyDtoH_v2(void* host, const void* address, std::size_t size) {
  FAKE_DEVICE_CALL(current_device);
  std::memcpy(host, address, size);
  return 0;
}
