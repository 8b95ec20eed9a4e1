if(NOT WIN32)
  return()
endif()

# One file, which the tests install as each of Windows' own DLLs.
add_library(fake_windows SHARED ../fakes/d3dkmt.cpp fake_dxgi.cpp fake_cfgmgr32.cpp
  ../fakes_vendors/vulkan.cpp fake_windows.def)
find_path(VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
target_include_directories(fake_windows SYSTEM PRIVATE ${VULKAN_HEADERS})
target_link_libraries(fake_windows PRIVATE fake_scenario)
set_target_properties(fake_windows PROPERTIES
  PREFIX "" OUTPUT_NAME windows RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers)
# The C form of COM interfaces, whose tables can be filled in part; and exports, not imports.
target_compile_definitions(fake_windows PRIVATE CINTERFACE _CFGMGR32_ NOMINMAX)

add_executable(windows_host host.c)
target_link_libraries(windows_host PRIVATE whichgpu::whichgpu)
