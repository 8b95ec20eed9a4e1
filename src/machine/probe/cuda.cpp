#include "machine/probe/cuda.hpp"

#include <bit>

#include "base/os/child_process.hpp"
#include "base/os/system.hpp"
#include "base/text/format.hpp"
#include "machine/probe/cuda_abi.hpp"
#include "machine/snapshot/nvidia_codes.hpp"

namespace whichgpu {
namespace {

constexpr const char* cuda_library_name = os::is_windows ? "nvcuda.dll" : "libcuda.so.1";
constexpr int most_cuda_devices = 4096;

/// One device's queries. A failed one is noted under its fact's name, and stops nothing.
class CudaQueries {
 public:
  CudaQueries(const DriverCalls& cuda, int handle, CudaDevice& device)
      : cuda_(cuda), handle_(handle), device_(device) {}

  bool succeeded(const char* fact, std::string_view call, int status) const {
    if (status != 0) {
      device_.unreadable[fact] = formatted("{} gave {}", call, cuda_status_text(status));
    }
    return status == 0;
  }

  template <typename Function, typename... Arguments>
  bool operator()(const char* fact, EntryPoint<Function> entry, Arguments... arguments) const {
    return succeeded(fact, entry.name, cuda_(entry, arguments..., handle_));
  }

  std::optional<int> attribute(const char* fact, int attribute) const {
    int value = 0;
    const bool known = (*this)(fact, cuda_abi::cuDeviceGetAttribute, &value, attribute);
    return known ? std::optional(value) : std::nullopt;
  }

  std::optional<bool> flag(const char* fact, int number) const {
    const auto value = attribute(fact, number);
    return value ? std::optional(*value != 0) : std::nullopt;
  }

 private:
  const DriverCalls& cuda_;
  int handle_;
  CudaDevice& device_;
};

std::optional<PciAddress> ask_cuda_address(const CudaQueries& ask) {
  if (TextBuffer text; ask("pci_address", cuda_abi::cuDeviceGetPCIBusId, text.data(), 32)) {
    return PciAddress::parse(text.text());
  }
  const auto domain = ask.attribute("pci_address", cuda_abi::attribute_pci_domain);
  const auto bus = ask.attribute("pci_address", cuda_abi::attribute_pci_bus);
  const auto slot = ask.attribute("pci_address", cuda_abi::attribute_pci_device);
  if (!domain || !bus || !slot) return std::nullopt;
  return PciAddress::parse(formatted("{:x}:{:x}:{:x}.0", *domain, *bus, *slot));
}

void ask_cuda_device(const DriverCalls& cuda, CudaDevice& device) {
  int handle = 0;
  if (cuda(cuda_abi::cuDeviceGet, &handle, device.ordinal) != 0) return;
  const CudaQueries ask(cuda, handle, device);

  // Only the newer call gives a MIG instance its own UUID.
  if (Uuid uuid; ask.succeeded("uuid", "cuDeviceGetUuid",
                               cuda.either(cuda_abi::cuDeviceGetUuid_v2, cuda_abi::cuDeviceGetUuid,
                                           &uuid.bytes, handle)) &&
                 uuid != Uuid{}) {
    device.uuid = uuid;
  }
  device.address = ask_cuda_address(ask);
  // Elsewhere the LUID is undefined, and under WSL2 it is not the adapter's. TCC cards have none.
  std::array<char, 8> luid{};
  if (unsigned nodes = 0; os::is_windows &&
                          cuda(cuda_abi::cuDeviceGetLuid, luid.data(), &nodes, handle) == 0 &&
                          luid != decltype(luid){}) {
    device.luid = Luid{std::bit_cast<std::uint64_t>(luid)};
  }
  if (TextBuffer name; ask("name", cuda_abi::cuDeviceGetName, name.data(), TextBuffer::capacity)) {
    device.name = name.text();
  }
  if (std::size_t bytes = 0; ask("memory_bytes", cuda_abi::cuDeviceTotalMem_v2, &bytes)) {
    device.memory_bytes = bytes;
  }

  const auto major = ask.attribute("compute_capability", cuda_abi::attribute_capability_major);
  const auto minor = ask.attribute("compute_capability", cuda_abi::attribute_capability_minor);
  if (major && minor) device.compute_capability = ComputeCapability{*major, *minor};
  device.integrated = ask.flag("integrated", cuda_abi::attribute_integrated);
  device.hardware_decompression =
      ask.flag("hardware_decompression", cuda_abi::attribute_decompression_mask);
  device.compute_mode = ask.attribute("compute_mode", cuda_abi::attribute_compute_mode);
  device.multiprocessors = ask.attribute("multiprocessors", cuda_abi::attribute_multiprocessors);
  device.threads_per_multiprocessor =
      ask.attribute("threads", cuda_abi::attribute_threads_per_multiprocessor);
  device.unreadable.erase("threads");  // That map is for the facts of a `Device`.
  device.virtual_memory = ask.flag("virtual_memory", cuda_abi::attribute_virtual_memory);
  unsigned flags = 0;
  int active = 0;
  device.has_context =
      cuda(cuda_abi::cuDevicePrimaryCtxGetState, handle, &flags, &active) == 0 && active != 0;
  device.memory_bandwidth = peak_bandwidth(
      ask.attribute("memory_bandwidth", cuda_abi::attribute_memory_clock_khz).value_or(0),
      ask.attribute("memory_bandwidth", cuda_abi::attribute_memory_bus_bits).value_or(0));
}

/// It needs no context.
void ask_cuda_peers(const DriverCalls& cuda, int count, CudaDevice& device) {
  int handle = 0;
  if (cuda(cuda_abi::cuDeviceGet, &handle, device.ordinal) != 0) return;
  std::vector<int> peers;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (ordinal == device.ordinal) continue;
    int peer = 0;
    int reaches = 0;
    if (cuda(cuda_abi::cuDeviceGet, &peer, ordinal) != 0 ||
        !CudaQueries(cuda, peer, device)("peer_access", cuda_abi::cuDeviceCanAccessPeer, &reaches,
                                         handle)) {
      return;
    }
    if (reaches != 0) peers.push_back(ordinal);
  }
  device.peers = std::move(peers);
}

void ask_cuda_devices(const DriverCalls& cuda, CudaFacts& facts, const Checkpoint& checkpoint) {
  int count = 0;
  if (cuda(cuda_abi::cuDeviceGetCount, &count) != 0 || count > most_cuda_devices) return;
  facts.count = count;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    checkpoint(formatted("the queries of CUDA device {}", ordinal));
    CudaDevice device;
    device.ordinal = ordinal;
    ask_cuda_device(cuda, device);
    facts.devices.push_back(std::move(device));
  }
  if (count < 2 || facts.devices.size() > most_peers) return;
  checkpoint("cuDeviceCanAccessPeer");
  for (CudaDevice& device : facts.devices) ask_cuda_peers(cuda, count, device);
}

DriverCalls describe_cuda_library(const os::SharedLibrary& library, Snapshot& snapshot) {
  CudaLibraryFacts& facts = snapshot.management.libcuda.emplace();
  facts.library = describe_library(library);
  DriverCalls cuda(library, cuda_status::not_found);
  int version = 0;
  if (library) facts.version_status = cuda(cuda_abi::cuDriverGetVersion, &version);
  if (facts.version_status == 0 && version > 0) {
    facts.cuda_version = cuda_version_from_number(version);
  }
  return cuda;
}

/// For a helper, which may load more.
DriverCalls describe_with_compiler(const os::SharedLibrary& library, Snapshot& snapshot) {
  DriverCalls cuda = describe_cuda_library(library, snapshot);
  CudaLibraryFacts& facts = *snapshot.management.libcuda;
  facts.ptx_compiler = find_ptx_compiler(facts.library);
  return cuda;
}

}  // namespace

void ask_cuda_library(const ProbeRequest& /*request*/, Snapshot& snapshot,
                      const Checkpoint& /*checkpoint*/) {
  describe_with_compiler(os::SharedLibrary::load(cuda_library_name), snapshot);
}

void ask_cuda(const ProbeRequest& request, Snapshot& snapshot, const Checkpoint& checkpoint) {
  // A kernel from the disk cache would hide a missing compiler, and we write nothing.
  os::set_environment_variable("CUDA_CACHE_DISABLE", "1");
  const auto library = os::SharedLibrary::load(cuda_library_name);
  const DriverCalls cuda = describe_with_compiler(library, snapshot);
  if (!library) return;
  checkpoint("cuInit");
  const int status = cuda(cuda_abi::cuInit, 0U);
  CudaFacts& facts = snapshot.runtime.cuda.emplace();
  facts.init_status = status;
  if (status != cuda_status::success) return;
  ask_cuda_devices(cuda, facts, checkpoint);
  if (request.depth < Depth::launch) return;
  checkpoint("the wait for NVML's figures");
  launch_kernels(cuda, os::ParentChannel::receive(), snapshot, checkpoint);
}

void ask_callers_cuda(Snapshot& snapshot) {
  const auto library = os::SharedLibrary::already_loaded(cuda_library_name);
  if (!library) return;
  int count = 0;
  const int status =
      DriverCalls(library, cuda_status::not_found)(cuda_abi::cuDeviceGetCount, &count);
  snapshot.caller.forked_after_cuda =
      status == cuda_status::not_initialized && inherited_started_cuda();
  if (status != cuda_status::success) return;

  CudaFacts& facts = snapshot.runtime.cuda.emplace();
  facts.in_caller = true;
  facts.init_status = cuda_status::success;
  ask_cuda_devices(describe_cuda_library(library, snapshot), facts, [](std::string_view) {});
}

const Source cuda_source{.name = "cuda",
                         .least_depth = Depth::runtime,
                         .ask = ask_cuda,
                         .leave_to_launch = devices_free_for_launch};
const Source libcuda_source{"libcuda", Depth::management, ask_cuda_library, nullptr,
                            Depth::management};

}  // namespace whichgpu
