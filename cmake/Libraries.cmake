# The libraries that users link: whichgpu::whichgpu, and whichgpu::static.
add_library(whichgpu SHARED ${objects})
add_library(whichgpu::whichgpu ALIAS whichgpu)
target_link_libraries(whichgpu PRIVATE whichgpu_internal)
set_target_properties(whichgpu PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(whichgpu_static STATIC ${objects})
add_library(whichgpu::static ALIAS whichgpu_static)
target_compile_definitions(whichgpu_static INTERFACE WHICHGPU_STATIC)
# Its users need no zlib or zstd of their own: copies of the archives are installed with it.
set(installed_archives libwhichgpu_z${CMAKE_STATIC_LIBRARY_SUFFIX})
if(WHICHGPU_ZSTD)
  list(APPEND installed_archives libwhichgpu_zstd${CMAKE_STATIC_LIBRARY_SUFFIX})
endif()
set(installed_archives ${installed_archives} PARENT_SCOPE)
target_link_libraries(whichgpu_static INTERFACE Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:whichgpu_zlib> $<BUILD_INTERFACE:whichgpu_zstd>)
foreach(archive IN LISTS installed_archives)
  target_link_libraries(whichgpu_static INTERFACE
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${archive}>)
endforeach()
set_target_properties(whichgpu_static PROPERTIES EXPORT_NAME static)

foreach(library whichgpu whichgpu_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${library} INTERFACE cxx_std_20)
  # It runs the helper, which a parent project would otherwise not build.
  add_dependencies(${library} whichgpu-probe)
endforeach()

# As the installed package's whichgpu_HELPER, for a parent project.
set(whichgpu_HELPER $<TARGET_FILE:whichgpu-probe> CACHE INTERNAL "")

if(WIN32)
  # The import library's prefix keeps it apart from the one that MSVC writes for whichgpu.exe.
  set_target_properties(whichgpu PROPERTIES PREFIX "" IMPORT_PREFIX lib)
  whichgpu_static_runtime(whichgpu)
  return()
endif()

if(SKBUILD)
  # A wheel holds no links, and serves only C callers, in a Python whose C++ runtime may be older.
  set(cxx_node "")
  whichgpu_static_runtime(whichgpu)
else()
  # C++ structures grow between releases. With the release in the node's name, a program built for
  # another one fails to start, and does not misread memory. The patterns are mangled because
  # `whichgpu::*` would also match the standard library's templates that return one of our types.
  set(cxx_node "WHICHGPU_CXX_${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} {
  global: _ZN8whichgpu*; _ZNK8whichgpu*; _ZT[ISV]N8whichgpu*;\n};")
  set_target_properties(whichgpu PROPERTIES VERSION ${PROJECT_VERSION})
endif()
set_target_properties(whichgpu_static PROPERTIES OUTPUT_NAME whichgpu)
foreach(archive IN LISTS installed_archives)
  target_link_options(whichgpu_static INTERFACE
    $<INSTALL_INTERFACE:LINKER:--exclude-libs,${archive}>)
endforeach()

set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
configure_file(${CMAKE_CURRENT_LIST_DIR}/exports.map.in ${exports} @ONLY)
set_target_properties(whichgpu PROPERTIES LINK_DEPENDS ${exports})
target_link_options(whichgpu PRIVATE "LINKER:--version-script=${exports}")
if(NOT WHICHGPU_SANITIZE)  # Clang leaves a sanitizer's runtime to the program.
  target_link_options(whichgpu PRIVATE LINKER:--no-undefined)
endif()
