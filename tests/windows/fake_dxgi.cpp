// A fake DXGI. The scenario's "dxgi" gives its adapters in the default order.
#include <dxgi1_6.h>

#include "scenario.hpp"

namespace {

struct DxgiAdapter {
  IDXGIAdapter1Vtbl* functions;
  const fake::Json* facts;
};

HRESULT WINAPI describe(IDXGIAdapter1* self, DXGI_ADAPTER_DESC1* description) {
  const fake::Json& facts = *reinterpret_cast<DxgiAdapter*>(self)->facts;
  FAKE_ENTER(facts);
  *description = {};
  MultiByteToWideChar(CP_UTF8, 0, facts["name"].get<std::string>().c_str(), -1,
                      description->Description, 128);
  description->VendorId = facts["vendor_id"];
  description->DeviceId = facts["product_id"];
  description->DedicatedVideoMemory = facts["memory"];
  description->Flags = facts["flags"];
  const auto luid = facts["luid"].get<std::uint64_t>();
  description->AdapterLuid = {static_cast<DWORD>(luid), static_cast<LONG>(luid >> 32U)};
  return S_OK;
}

ULONG WINAPI release_adapter(IDXGIAdapter1* self) {
  delete reinterpret_cast<DxgiAdapter*>(self);
  return 0;
}

IDXGIAdapter1* new_adapter(const fake::Json& facts) {
  static IDXGIAdapter1Vtbl functions{.Release = release_adapter, .GetDesc1 = describe};
  return reinterpret_cast<IDXGIAdapter1*>(new DxgiAdapter{&functions, &facts});
}

HRESULT WINAPI EnumAdapters1(IDXGIFactory6* /*self*/, UINT index, IDXGIAdapter1** adapter) {
  FAKE_ENTER(fake::scenario());
  const fake::Json& adapters = fake::scenario().at("dxgi");
  if (index >= adapters.size()) return DXGI_ERROR_NOT_FOUND;
  *adapter = new_adapter(adapters[index]);
  return S_OK;
}

HRESULT WINAPI EnumAdapterByGpuPreference(IDXGIFactory6* /*self*/, UINT index,
                                          DXGI_GPU_PREFERENCE preference, REFIID /*id*/,
                                          void** adapter) {
  FAKE_ENTER(fake::scenario());
  if (preference != DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE) return E_INVALIDARG;
  for (const fake::Json& facts : fake::scenario().at("dxgi")) {
    if (facts["rank"] != index) continue;
    *adapter = new_adapter(facts);
    return S_OK;
  }
  return DXGI_ERROR_NOT_FOUND;
}

HRESULT WINAPI QueryInterface(IDXGIFactory6* self, REFIID /*id*/, void** newer) {
  FAKE_ENTER(fake::scenario());
  *newer = self;
  return S_OK;
}

ULONG WINAPI release_factory(IDXGIFactory6* /*self*/) { return 1; }

}  // namespace

extern "C" HRESULT WINAPI CreateDXGIFactory1(REFIID /*id*/, void** created) {
  FAKE_ENTER(fake::scenario());
  if (fake::scenario().value("dxgi_access_violation", false)) {
    RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, nullptr);
  }
  static IDXGIFactory6Vtbl functions{.QueryInterface = QueryInterface,
                                     .Release = release_factory,
                                     .EnumAdapters1 = EnumAdapters1,
                                     .EnumAdapterByGpuPreference = EnumAdapterByGpuPreference};
  static IDXGIFactory6 factory{&functions};
  *created = &factory;
  return S_OK;
}
