if(WIN32)
  return()
endif()

add_executable(fuzz_binaries fuzz_binaries.cpp)
target_link_libraries(fuzz_binaries PRIVATE whichgpu_core)
