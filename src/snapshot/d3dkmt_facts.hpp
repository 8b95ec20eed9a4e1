// Windows' adapters as its display kernel lists them, natively or through WSL2's libdxcore.
#pragma once

#include "snapshot/kernel_facts.hpp"

namespace whichgpu {

struct D3dkmtAdapter {
  Luid luid;
  std::optional<PciAddress> address;  ///< Windows does not give the domain; it is 0 here.
  std::optional<std::uint16_t> vendor_id;
  std::optional<std::uint16_t> product_id;
  std::optional<std::string> name;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<bool> integrated;  ///< Only hybrid systems say.
  bool software = false;
  WHICHGPU_FIELDS(luid, address, vendor_id, product_id, name, memory_bytes, integrated, software)
};

struct D3dkmtFacts {
  LibraryFacts library;
  std::vector<D3dkmtAdapter> adapters;
  WHICHGPU_FIELDS(library, adapters)
};

}  // namespace whichgpu
