// The sources of facts on Linux and WSL2.
#include "probe/cuda.hpp"
#include "probe/d3dkmt.hpp"
#include "probe/nvml.hpp"
#include "probe/source.hpp"

namespace whichgpu {

FileSource read_pci_bus;
FileSource read_host;
FileSource read_drm;
FileSource read_platform_gpus;
FileSource read_device_nodes;
FileSource read_nvidia_module;
FileSource read_topology_files;
FileSource read_caller;

AskDriver open_device_nodes;
AskDriver ask_unversioned_libcuda;

std::span<FileSource* const> file_sources() {
  // Later ones may use what earlier ones found.
  static constexpr std::array sources{
      read_pci_bus,       read_host,           read_drm,    read_platform_gpus, read_device_nodes,
      read_nvidia_module, read_topology_files, read_caller,
  };
  return sources;
}

std::span<const DriverSource> driver_sources() {
  constexpr auto under_wsl = [](const Snapshot& snapshot) { return snapshot.is_wsl(); };
  constexpr auto has_nodes = [](const Snapshot& snapshot) {
    return snapshot.files.nodes && !snapshot.files.nodes->present.empty();
  };
  // The slowest start first.
  static constexpr auto sources = std::to_array<DriverSource>({
      {"cuda", Depth::runtime, ask_cuda},
      {"nvml", Depth::management, ask_nvml},
      {"libcuda", Depth::management, ask_cuda_library, nullptr, Depth::management},
      {"device-nodes", Depth::management, open_device_nodes, has_nodes},
      {"d3dkmt", Depth::management, ask_d3dkmt, under_wsl},
      {"libcuda-link", Depth::management, ask_unversioned_libcuda, under_wsl},
  });
  return sources;
}

}  // namespace whichgpu
