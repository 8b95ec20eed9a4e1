// A fake libdxcore. A handle is an adapter's place in the scenario, plus one.
#include "probe/d3dkmt_abi.hpp"
#include "scenario.hpp"

namespace kmt = whichgpu::d3dkmt_abi;

namespace {

constexpr int invalid_parameter = static_cast<int>(0xc000000dU);

int enumerate(std::uint32_t& count, kmt::AdapterRecord* records) {
  const fake::Json& adapters = fake::scenario().at("adapters");
  count = static_cast<std::uint32_t>(adapters.size());
  for (std::uint32_t i = 0; records != nullptr && i < count; ++i) {
    const auto luid = adapters[i]["luid"].get<std::uint64_t>();
    records[i] = {i + 1, static_cast<std::uint32_t>(luid), static_cast<std::uint32_t>(luid >> 32U)};
  }
  return 0;
}

template <typename Information>
int answer(kmt::Query* query, const Information& information) {
  if (query->size != sizeof information) return invalid_parameter;
  std::memcpy(query->answer, &information, sizeof information);
  return 0;
}

}  // namespace

FAKE_EXPORT int D3DKMTEnumAdapters2(kmt::Enumeration2* enumeration) {
  FAKE_ENTER(fake::scenario());
  return enumerate(enumeration->count, enumeration->adapters);
}

FAKE_EXPORT int D3DKMTEnumAdapters3(kmt::Enumeration3* enumeration) {
  FAKE_ENTER(fake::scenario());
  return enumerate(enumeration->count, enumeration->adapters);
}

FAKE_EXPORT int D3DKMTQueryAdapterInfo(kmt::Query* query) {
  const fake::Json& adapter = fake::scenario().at("adapters").at(query->handle - 1);
  switch (query->type) {
    case kmt::SegmentSizes::type: return answer(query, kmt::SegmentSizes{adapter["memory"]});
    case kmt::AdapterType::type: return answer(query, kmt::AdapterType{adapter["flags"]});
    case kmt::DeviceIds::type:
      return answer(query, kmt::DeviceIds{0, adapter["vendor_id"], adapter["product_id"]});
    case kmt::Address::type:
      if (adapter["bus"].is_null()) return invalid_parameter;
      return answer(query, kmt::Address{adapter["bus"], adapter["slot"], 0});
    default: return invalid_parameter;
  }
}

FAKE_EXPORT int D3DKMTCloseAdapter(const std::uint32_t* /*handle*/) {
  FAKE_ENTER(fake::scenario());
  return 0;
}
