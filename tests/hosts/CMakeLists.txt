if(WIN32)
  return()
endif()

add_executable(library_host library_host.cpp)
target_link_libraries(library_host PRIVATE whichgpu::whichgpu Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(library_host PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
