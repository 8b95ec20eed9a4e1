# Fake drivers: real shared libraries, which the production loader finds by their real names.
add_library(fake_scenario STATIC scenario.cpp)
target_include_directories(fake_scenario PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fake_scenario PUBLIC whichgpu_internal)

# Builds `source` as build/tests/drivers/`file_name`, and as drivers-old/ with fewer exports.
function(fake_driver source file_name)
  cmake_path(GET source STEM name)
  add_library(fake_${name}_objects OBJECT ${source})
  target_link_libraries(fake_${name}_objects PUBLIC fake_scenario)
  foreach(variant IN ITEMS "" -old)
    if(WIN32 AND variant)
      continue()
    endif()
    add_library(fake_${name}${variant} SHARED)
    target_link_libraries(fake_${name}${variant} PRIVATE fake_${name}_objects)
    set_target_properties(fake_${name}${variant} PROPERTIES
      PREFIX "" SUFFIX "" OUTPUT_NAME ${file_name}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers${variant}
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers${variant})
  endforeach()
  if(WIN32)
    whichgpu_static_runtime(fake_${name})
  else()
    target_link_options(fake_${name}-old PRIVATE
      -Wl,--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/old_driver.map)
  endif()
endfunction()

if(WIN32)
  fake_driver(nvml.cpp nvml.dll)
  fake_driver(cuda.cpp nvcuda.dll)
else()
  fake_driver(nvml.cpp libnvidia-ml.so.1)
  fake_driver(cuda.cpp libcuda.so.1)
  fake_driver(d3dkmt.cpp libdxcore.so)
endif()
