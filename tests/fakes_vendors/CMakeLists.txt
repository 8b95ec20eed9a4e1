# Fakes of Vulkan, of Intel's OpenCL driver and of the kernel's DRM drivers. They are written with
# the real headers, so they also check the types that the product declares for itself.
if(WIN32)
  return()
endif()

find_path(VULKAN_HEADERS vulkan/vulkan_core.h REQUIRED)
find_path(DRM_HEADERS amdgpu_drm.h PATH_SUFFIXES libdrm drm REQUIRED)
include_directories(SYSTEM ${VULKAN_HEADERS} ${DRM_HEADERS})

# One library plays all three parts: each test links it under the name that it needs.
add_library(fake_vendors SHARED vulkan.cpp intel_opencl.cpp drm_ioctl.cpp abi_check.cpp)
target_link_libraries(fake_vendors PRIVATE fake_scenario)
set_target_properties(fake_vendors PROPERTIES
  NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/drivers)
