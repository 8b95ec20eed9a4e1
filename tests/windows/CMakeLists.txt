if(NOT WIN32)
  return()
endif()

# One file, which the tests install as gdi32.dll, dxcore.dll, dxgi.dll and cfgmgr32.dll.
add_library(fake_windows SHARED ../fakes/d3dkmt.cpp fake_dxgi.cpp fake_cfgmgr32.cpp)
target_link_libraries(fake_windows PRIVATE fake_scenario)
set_target_properties(fake_windows PROPERTIES
  PREFIX "" OUTPUT_NAME windows RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers)
# The C form of COM interfaces, whose tables can be filled in part; and exports, not imports.
target_compile_definitions(fake_windows PRIVATE CINTERFACE _CFGMGR32_)
