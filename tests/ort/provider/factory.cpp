// TEST_PROVIDER_NUMBERING picks how devices get their ordinals, after the real providers:
//   count           0, 1, 2 for the NVIDIA devices as they come (the CUDA provider)
//   count-accepted  the same, but skipping those below capability 8 (early TensorRT-RTX)
//   look-up         by bus id, and only capability 8 or more (later TensorRT-RTX)
//   zero            always 0, which no wrapper can put right
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "provider.hpp"

namespace test_provider {
namespace {

constexpr std::uint32_t nvidia = 0x10de;
enum Attribute { pci_bus = 33, capability_major = 75 };

struct Factory : OrtEpFactory {
  std::string name;
  std::string numbering;
  OrtCustomOpDomain* domain;
  std::map<int, OrtMemoryInfo*> memory;
  OrtDataTransferImpl transfer;
};

Factory& self_of(const OrtEpFactory* self) {
  return *static_cast<Factory*>(const_cast<OrtEpFactory*>(self));
}

int attribute(Attribute which, int ordinal) {
  int value = -1;
  cuda("cuDeviceGetAttribute", &value, which, cuda_device(ordinal));
  return value;
}

int device_count() {
  int count = 0;
  return cuda("cuInit", 0U) && cuda("cuDeviceGetCount", &count) ? count : 0;
}

std::optional<int> accepted_ordinal(const OrtHardwareDevice* hardware) {
  const char* address = api->GetKeyValue(api->HardwareDevice_Metadata(hardware), "pci_bus_id");
  if (address == nullptr) return std::nullopt;
  const long bus = std::strtol(std::strchr(address, ':') + 1, nullptr, 16);
  for (int i = 0; i < device_count(); ++i) {
    if (attribute(pci_bus, i) == bus && attribute(capability_major, i) >= 8) return i;
  }
  return std::nullopt;
}

OrtEpDevice* create_device(Factory& factory, const OrtHardwareDevice* hardware, int ordinal,
                           std::size_t offered) {
  OrtKeyValuePairs* options = nullptr;
  OrtKeyValuePairs* metadata = nullptr;
  api->CreateKeyValuePairs(&options);
  api->CreateKeyValuePairs(&metadata);
  api->AddKeyValuePair(options, "device_id", std::to_string(ordinal).c_str());
  api->AddKeyValuePair(metadata, "devices_offered", std::to_string(offered).c_str());
  OrtEpDevice* device = nullptr;
  check(ep_api->CreateEpDevice(&factory, hardware, metadata, options, &device));
  api->ReleaseKeyValuePairs(options);
  api->ReleaseKeyValuePairs(metadata);
  OrtMemoryInfo*& memory = factory.memory[ordinal];
  if (memory == nullptr) {
    check(api->CreateMemoryInfo_V2("TestGpu", OrtMemoryInfoDeviceType_GPU, nvidia, ordinal,
                                   OrtDeviceMemoryType_DEFAULT, 0, OrtDeviceAllocator, &memory));
  }
  check(ep_api->EpDevice_AddAllocatorInfo(device, memory));
  return device;
}

OrtStatus* get_supported_devices(OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                                 std::size_t offered, OrtEpDevice** devices, std::size_t room,
                                 std::size_t* count) noexcept {
  Factory& factory = self_of(self);
  *count = 0;
  room = std::min<std::size_t>(room, device_count());
  for (std::size_t i = 0; i < offered && *count < room; ++i) {
    if (api->HardwareDevice_VendorId(hardware[i]) != nvidia) continue;
    const auto real = accepted_ordinal(hardware[i]);
    if (!real && factory.numbering != "count") continue;
    int ordinal = static_cast<int>(*count);
    if (factory.numbering == "look-up") ordinal = *real;
    if (factory.numbering == "zero") ordinal = 0;
    devices[(*count)++] = create_device(factory, hardware[i], ordinal, offered);
  }
  return nullptr;
}

/// Like TensorRT-RTX, it rejects any option that it does not know.
OrtStatus* create_session(OrtEpFactory* self, const OrtHardwareDevice* const* /*hardware*/,
                          const OrtKeyValuePairs* const* /*metadata*/, std::size_t /*count*/,
                          const OrtSessionOptions* options, const OrtLogger* /*logger*/,
                          OrtEp** ep) noexcept {
  std::string prefix = "ep." + self_of(self).name + ".";
  for (char& c : prefix) c = static_cast<char>(std::tolower(c));
  OrtKeyValuePairs* entries = nullptr;
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  std::size_t count = 0;
  check(api->GetSessionOptionsConfigEntries(options, &entries));
  api->GetKeyValuePairs(entries, &keys, &values, &count);
  std::string unknown;
  int ordinal = -1;
  for (std::size_t i = 0; i < count; ++i) {
    if (keys[i] == prefix + "device_id") {
      ordinal = static_cast<int>(std::strtol(values[i], nullptr, 10));
    } else if (std::string_view(keys[i]).starts_with(prefix)) {
      unknown = std::string("unknown option ") + keys[i];
    }
  }
  api->ReleaseKeyValuePairs(entries);
  if (!unknown.empty()) return api->CreateStatus(ORT_INVALID_ARGUMENT, unknown.c_str());
  *ep = create_ep(self_of(self).name, ordinal);
  return nullptr;
}

struct Allocator : OrtAllocator {
  const OrtMemoryInfo* memory;
};

OrtStatus* create_allocator(OrtEpFactory* /*self*/, const OrtMemoryInfo* memory,
                            const OrtKeyValuePairs* /*options*/, OrtAllocator** out) noexcept {
  auto allocator = std::make_unique<Allocator>(Allocator{{}, memory});
  allocator->version = 1;
  allocator->Alloc = [](auto*, std::size_t size) { return std::malloc(size); };
  allocator->Free = [](auto*, void* block) { std::free(block); };
  allocator->Info = [](const OrtAllocator* self) {
    return static_cast<const Allocator*>(self)->memory;
  };
  *out = allocator.release();
  return nullptr;
}

OrtStatus* copy_tensors(OrtDataTransferImpl* /*self*/, const OrtValue** from, OrtValue** to,
                        OrtSyncStream** /*streams*/, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    const void* source = nullptr;
    void* destination = nullptr;
    std::size_t bytes = 0;
    check(api->GetTensorData(from[i], &source));
    check(api->GetTensorMutableData(to[i], &destination));
    check(api->GetTensorSizeInBytes(from[i], &bytes));
    std::memcpy(destination, source, bytes);
  }
  return nullptr;
}

/// Proves that a hook was reached, and with the right `this`.
OrtStatus* reached(const OrtEpFactory* self) {
  return api->CreateStatus(ORT_EP_FAIL, ("reached " + self_of(self).name).c_str());
}

void connect_hooks(Factory& factory) {
  factory.ValidateCompiledModelCompatibilityInfo = [](auto* self, auto...) noexcept {
    return reached(self);
  };
  factory.CreateExternalResourceImporterForDevice = [](auto* self, auto...) noexcept {
    return reached(self);
  };
  factory.GetHardwareDeviceIncompatibilityDetails = [](auto*, auto*, auto* details) noexcept {
    return ep_api->DeviceEpIncompatibilityDetails_SetDetails(details, 2, 0, "needs capability 8");
  };
  factory.GetNumCustomOpDomains = [](auto* self, std::size_t* count) noexcept -> OrtStatus* {
    // Two providers cannot both bring the domain.
    *count = self_of(self).name == "TestProvider" ? 1 : 0;
    return nullptr;
  };
  factory.GetCustomOpDomains = [](auto* self, auto** domains, auto count) noexcept -> OrtStatus* {
    std::fill_n(domains, count, self_of(self).domain);
    return nullptr;
  };
}

Factory* create_factory(const char* name) {
  const char* numbering = std::getenv("TEST_PROVIDER_NUMBERING");
  auto* factory = new Factory{
      {}, name, numbering != nullptr ? numbering : "count", create_operator_domain(name)};
  if (std::getenv("TEST_PROVIDER_GARBAGE") != nullptr) {
    // As some releases of the CUDA provider leave every slot that they do not set.
    std::memset(static_cast<OrtEpFactory*>(factory), 0xa5, sizeof(OrtEpFactory));
  } else {
    factory->ort_version_supported = 24;
    connect_hooks(*factory);
  }
  factory->GetName = [](auto* self) noexcept { return self_of(self).name.c_str(); };
  factory->GetVendor = [](auto*) noexcept { return "NVIDIA"; };
  factory->GetVendorId = [](auto*) noexcept { return nvidia; };
  factory->GetVersion = [](auto*) noexcept { return "1.2.3"; };
  factory->GetSupportedDevices = get_supported_devices;
  factory->CreateEp = create_session;
  factory->ReleaseEp = [](auto*, OrtEp* ep) noexcept { release_ep(ep); };
  factory->CreateAllocator = create_allocator;
  factory->ReleaseAllocator = [](auto*, OrtAllocator* allocator) noexcept {
    delete static_cast<Allocator*>(allocator);
  };
  factory->IsStreamAware = [](auto*) noexcept { return false; };
  factory->CreateSyncStreamForDevice = [](auto* self, auto...) noexcept { return reached(self); };
  factory->transfer = {24, [](auto*) noexcept {}, [](auto...) noexcept { return true; },
                       copy_tensors};
  factory->CreateDataTransfer = [](auto* self, auto** transfer) noexcept -> OrtStatus* {
    *transfer = &self_of(self).transfer;
    return nullptr;
  };
  return factory;
}

}  // namespace
}  // namespace test_provider

extern "C" {
#pragma GCC visibility push(default)

OrtStatus* CreateEpFactories(const char* name, const OrtApiBase* base, const OrtLogger* /*logger*/,
                             OrtEpFactory** factories, size_t /*room*/, size_t* count) {
  using namespace test_provider;
  api = base->GetApi(24);
  ep_api = api->GetEpApi();
  if (const char* refusal = std::getenv("TEST_PROVIDER_REFUSAL")) {
    return api->CreateStatus(ORT_FAIL, refusal);
  }
  factories[0] = create_factory(name);
  *count = 1;
  return nullptr;
}

OrtStatus* ReleaseEpFactory(OrtEpFactory* self) {
  using namespace test_provider;
  Factory* factory = &self_of(self);
  for (const auto& entry : factory->memory) api->ReleaseMemoryInfo(entry.second);
  api->ReleaseCustomOpDomain(factory->domain);
  delete factory;
  return nullptr;
}

#pragma GCC visibility pop
}
