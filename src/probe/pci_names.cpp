#include "probe/pci_names.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <map>
#include <utility>

#include "model/vendors.hpp"
#include "text/format.hpp"

namespace whichgpu {
namespace {

/// Moves just past `text`. It goes by blocks, as there are tens of thousands of lines to pass.
bool skip_past(std::istream& file, const std::string& text) {
  const std::boyer_moore_horspool_searcher searcher(text.begin(), text.end());
  std::array<char, 32768> block;
  for (std::streamoff start = 0; file.seekg(start); start += std::ssize(block) - std::ssize(text)) {
    file.read(block.data(), block.size());
    const auto [first, last] = searcher(block.data(), block.data() + file.gcount());
    if (first == last) continue;
    file.clear();
    return file.seekg(start + (last - block.data())).good();
  }
  return false;
}

/// A vendor's line is followed by its products, indented, and by comments.
std::optional<std::string> search_pci_ids(std::istream& file, std::uint16_t vendor,
                                          std::uint16_t product) {
  std::string line;
  if (!skip_past(file, formatted("\n{:04x}  ", vendor)) || !std::getline(file, line)) return {};
  const std::string wanted = formatted("\t{:04x}  ", product);
  while (std::getline(file, line) && (line.starts_with('\t') || line.starts_with('#'))) {
    if (line.starts_with(wanted)) return line.substr(wanted.size());
  }
  return std::nullopt;
}

class PciNames {
 public:
  /// `GH100 [H100 SXM5 80GB]`.
  std::optional<std::string> find(std::optional<std::uint16_t> vendor,
                                  std::optional<std::uint16_t> product) {
    if (!vendor || !product || !makes_accelerators(*vendor)) return std::nullopt;
    const auto [entry, is_new] = known_.try_emplace({*vendor, *product});
    if (!is_new) return entry->second;
    std::ifstream file("/usr/share/misc/pci.ids", std::ios::binary);
    if (!file) file.open("/usr/share/hwdata/pci.ids", std::ios::binary);
    return entry->second = search_pci_ids(file, *vendor, *product);
  }

 private:
  std::map<std::pair<std::uint16_t, std::uint16_t>, std::optional<std::string>> known_;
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
