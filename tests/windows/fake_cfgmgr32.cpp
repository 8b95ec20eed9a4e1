// A fake Configuration Manager. A device node is a place in the scenario's "pci".
#include <windows.h>
// After <windows.h>, on which it depends.
#include <cfgmgr32.h>

#include <map>

#include "scenario.hpp"

namespace {

const fake::Json& functions() { return fake::scenario().at("pci"); }

/// With its terminator, as the registry keeps it. The scenario's texts are ASCII.
std::wstring registry_text(const fake::Json& fact) {
  const auto text = fact.get<std::string>();
  return std::wstring(text.begin(), text.end()) + L'\0';
}

std::wstring instance_list() {
  std::wstring list;
  for (const fake::Json& function : functions()) list += registry_text(function["instance"]);
  return list + L'\0';
}

CONFIGRET copy_out(const void* value, std::size_t size, void* buffer, ULONG* room) {
  if (size > *room) return CR_BUFFER_SMALL;
  std::memcpy(buffer, value, size);
  *room = static_cast<ULONG>(size);
  return CR_SUCCESS;
}

}  // namespace

extern "C" CONFIGRET WINAPI CM_Get_Device_ID_List_SizeW(PULONG length, PCWSTR /*filter*/,
                                                        ULONG /*flags*/) {
  *length = static_cast<ULONG>(instance_list().size());
  return CR_SUCCESS;
}

extern "C" CONFIGRET WINAPI CM_Get_Device_ID_ListW(PCWSTR /*filter*/, PWCHAR buffer, ULONG length,
                                                   ULONG /*flags*/) {
  FAKE_ENTER(fake::scenario());
  const std::wstring list = instance_list();
  ULONG room = length * 2;
  return copy_out(list.data(), list.size() * 2, buffer, &room);
}

extern "C" CONFIGRET WINAPI CM_Locate_DevNodeW(PDEVINST node, DEVINSTID_W instance,
                                               ULONG /*flags*/) {
  for (*node = 0; *node < functions().size(); ++*node) {
    if (registry_text(functions()[*node]["instance"]) == std::wstring(instance) + L'\0') {
      return CR_SUCCESS;
    }
  }
  return CR_NO_SUCH_DEVNODE;
}

extern "C" CONFIGRET WINAPI CM_Get_DevNode_Status(PULONG status, PULONG problem, DEVINST node,
                                                  ULONG /*flags*/) {
  *problem = functions()[node]["problem"];
  *status = *problem != 0 ? DN_HAS_PROBLEM : DN_STARTED;
  return CR_SUCCESS;
}

extern "C" CONFIGRET WINAPI CM_Get_DevNode_Registry_PropertyW(DEVINST node, ULONG property,
                                                              PULONG /*type*/, PVOID buffer,
                                                              PULONG room, ULONG /*flags*/) {
  const std::map<ULONG, const char*> keys{{CM_DRP_COMPATIBLEIDS, "compatible_ids"},
                                          {CM_DRP_SERVICE, "service"},
                                          {CM_DRP_BUSNUMBER, "bus"},
                                          {CM_DRP_ADDRESS, "address"}};
  const fake::Json& fact = functions()[node].at(keys.at(property));
  if (fact.is_null()) return CR_NO_SUCH_VALUE;
  if (fact.is_number()) {
    const DWORD number = fact;
    return copy_out(&number, sizeof number, buffer, room);
  }
  const std::wstring text = registry_text(fact);
  return copy_out(text.data(), text.size() * 2, buffer, room);
}
