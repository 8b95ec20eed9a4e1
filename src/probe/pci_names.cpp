#include "probe/pci_names.hpp"

#include <algorithm>

#include "model/vendors.hpp"
#include "os/files.hpp"
#include "text/format.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu {
namespace {

class PciNames {
 public:
  /// `GH100 [H100 SXM5 80GB]`.
  std::optional<std::string> find(std::optional<std::uint16_t> vendor,
                                  std::optional<std::uint16_t> product) {
    if (!vendor || !product || !makes_accelerators(*vendor)) return std::nullopt;
    const std::string_view text = database();
    const std::string wanted = formatted("\n\t{:04x}  ", *product);
    // A vendor's line is followed by its products, indented, and by comments.
    auto line = text.find(formatted("\n{:04x}  ", *vendor));
    while (line != std::string_view::npos) {
      line = text.find('\n', line + 1);
      const std::string_view rest = text.substr(std::min(line, text.size()));
      if (rest.starts_with(wanted)) {
        return std::string(rest.substr(wanted.size(), rest.find('\n', 1) - wanted.size()));
      }
      if (!rest.starts_with("\n\t") && !rest.starts_with("\n#")) break;
    }
    return std::nullopt;
  }

 private:
  const std::string& database() {
    for (const char* path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"}) {
      try {
        if (!text_) text_ = os::read_file(path, 64 << 20);
      } catch (const Error&) {
        continue;
      }
    }
    return text_ ? *text_ : text_.emplace();
  }

  std::optional<std::string> text_;
};

bool named_by_nvidia(const Snapshot& snapshot, const std::optional<PciAddress>& address) {
  const auto names_it = [&](const auto& record) {
    return record.address == address && record.name;
  };
  const auto& nvml = snapshot.management.nvml;
  return std::ranges::any_of(snapshot.files.nvidia.gpus, names_it) ||
         (nvml && std::ranges::any_of(nvml->devices, names_it));
}

}  // namespace

void name_unnamed_adapters(Snapshot& snapshot) {
  PciNames names;
  const auto name = [&](auto& adapter) {
    if (!adapter.name && !named_by_nvidia(snapshot, adapter.address)) {
      adapter.name = names.find(adapter.vendor_id, adapter.product_id);
    }
  };
  if (snapshot.files.pci) {
    for (PciFunction& function : *snapshot.files.pci) {
      if (function.pci_class != pci_class_other_bridge) name(function);
    }
  }
  if (snapshot.management.d3dkmt) std::ranges::for_each(snapshot.management.d3dkmt->adapters, name);
}

}  // namespace whichgpu
