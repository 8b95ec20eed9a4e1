#include <algorithm>

#include "model/vendors.hpp"
#include "probe/linux/system_files.hpp"
#include "text/format.hpp"

namespace whichgpu {
namespace {

std::optional<bool> is_module_loaded(const SystemFiles& files, const std::string& name) {
  if (files.exists("/sys/module/" + name)) return true;
  const auto table = files.bytes("/proc/modules", 1 << 20);
  if (table) return contains('\n' + *table, '\n' + name + ' ');
  return files.exists("/sys/module") ? std::optional(false) : std::nullopt;
}

/// The open and proprietary modules word this line differently; the first dotted number serves
/// both.
std::optional<Version> module_version(std::string_view banner) {
  for (const std::string_view word : words(banner.substr(0, banner.find('\n')))) {
    if (const auto version = Version::parse(word); version && contains(word, ".")) return version;
  }
  return std::nullopt;
}

ProcfsGpu read_procfs_gpu(const SystemFiles& files, const PciAddress& address, bool may_wake) {
  ProcfsGpu gpu;
  gpu.address = address;
  if (!may_wake) return gpu;
  const std::string text =
      files.text(formatted("/proc/driver/nvidia/gpus/{}/information", address.to_string()))
          .value_or("");
  // A GPU that was never initialised has no UUID line, or question marks, and the model "Unknown".
  gpu.uuid = Uuid::parse(field_of(text, "GPU UUID", ':').value_or(""));
  if (auto model = field_of(text, "Model", ':'); model != "Unknown" && model != "")
    gpu.name = model;
  gpu.minor = number_after(field_of(text, "Device Minor", ':').value_or(""), "");
  gpu.excluded = field_of(text, "GPU Excluded", ':') == "Yes";
  gpu.has_mig_instances =
      gpu.minor &&
      !files.list(formatted("/proc/driver/nvidia/capabilities/gpu{}/mig", *gpu.minor)).empty();
  return gpu;
}

std::optional<bool> has_nvidia_module(const SystemFiles& files, const std::string& kernel) {
  const auto modules = files.text(formatted("/lib/modules/{}/modules.dep", kernel));
  if (!modules) return std::nullopt;
  return contains(*modules, "/nvidia.ko") || contains(*modules, "/nvidia-current");  // Debian's
}

ModuleInstallation read_installation(const SystemFiles& files, const std::string& kernel) {
  ModuleInstallation installation;
  installation.built_for_this_kernel = has_nvidia_module(files, kernel);
  for (const std::string& other : files.list("/lib/modules")) {
    if (other != kernel && has_nvidia_module(files, other) == true) {
      installation.built_for_other_kernel = other;
    }
  }
  installation.headers_installed = files.exists(formatted("/lib/modules/{}/build", kernel));
  // Four bytes of attributes come before the variable's value.
  const auto variable =
      files.bytes("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", 5);
  installation.secure_boot = variable && variable->size() == 5 && variable->back() == 1;
  return installation;
}

}  // namespace

void read_nvidia_module(const ProbeRequest& request, Snapshot& snapshot) {
  const SystemFiles files(request);
  NvidiaModule& facts = snapshot.files.nvidia;
  if (const auto banner = files.text("/proc/driver/nvidia/version")) {
    facts.version = module_version(*banner);
    if (facts.version) facts.open = contains(*banner, "Open Kernel Module");
  }
  if (!facts.version)
    facts.version = Version::parse(files.text("/sys/module/nvidia/version").value_or(""));
  facts.loaded = facts.version ? true : is_module_loaded(files, "nvidia");
  facts.uvm_loaded = is_module_loaded(files, "nvidia_uvm");

  for (const std::string& name : files.list("/proc/driver/nvidia/gpus")) {
    const auto address = PciAddress::parse(name);
    if (!address) continue;
    // The driver powers a GPU up to answer for its `information`.
    const PciFunction* function = snapshot.pci_function(address);
    const bool asleep = function != nullptr && function->asleep;
    facts.gpus.push_back(read_procfs_gpu(files, *address, !asleep || request.captured));
  }

  const auto from_nvidia = [](const PciFunction& function) {
    return function.vendor_id == vendor_nvidia;
  };
  if (facts.loaded != true && snapshot.files.pci &&
      std::ranges::any_of(*snapshot.files.pci, from_nvidia)) {
    facts.installation = read_installation(files, snapshot.host.kernel.value_or(""));
  }
}

}  // namespace whichgpu
