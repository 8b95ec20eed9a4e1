# Each dependency is the installed copy if there is one, else a pinned release.
include(FetchContent)

FetchContent_Declare(fmt
  GIT_REPOSITORY https://github.com/fmtlib/fmt.git GIT_TAG 10.2.1 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS 9)
FetchContent_Declare(nlohmann_json
  GIT_REPOSITORY https://github.com/nlohmann/json.git GIT_TAG v3.11.3 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS 3.11)
FetchContent_Declare(CLI11
  GIT_REPOSITORY https://github.com/CLIUtils/CLI11.git GIT_TAG v2.4.2 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS 2.1)
set(FMT_INSTALL OFF)
FetchContent_MakeAvailable(fmt nlohmann_json CLI11)

find_package(Threads REQUIRED)

# toml++, as the headers whichgpu_toml. Debian's package for CMake would link its shared library.
find_path(WHICHGPU_TOML_HEADERS toml++/toml.h)
if(NOT WHICHGPU_TOML_HEADERS)
  FetchContent_Declare(tomlplusplus
    GIT_REPOSITORY https://github.com/marzer/tomlplusplus.git GIT_TAG v3.4.0 GIT_SHALLOW ON
    SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(tomlplusplus)
  set(WHICHGPU_TOML_HEADERS ${tomlplusplus_SOURCE_DIR}/include)
endif()
add_library(whichgpu_toml INTERFACE)
target_include_directories(whichgpu_toml SYSTEM INTERFACE ${WHICHGPU_TOML_HEADERS})
target_compile_definitions(whichgpu_toml INTERFACE TOML_ENABLE_FORMATTERS=0)

# zlib, as the static archive whichgpu_zlib. find_package(ZLIB) would not do: its cache entries are
# shared with a parent project, which may want the shared library.
find_library(WHICHGPU_ZLIB_ARCHIVE NAMES libz.a zlibstatic)
find_path(WHICHGPU_ZLIB_HEADERS zlib.h)
add_library(whichgpu_zlib INTERFACE)
if(WHICHGPU_ZLIB_ARCHIVE AND WHICHGPU_ZLIB_HEADERS)
  file(REAL_PATH ${WHICHGPU_ZLIB_ARCHIVE} zlib_archive)
  target_include_directories(whichgpu_zlib SYSTEM INTERFACE ${WHICHGPU_ZLIB_HEADERS})
  target_link_libraries(whichgpu_zlib INTERFACE ${zlib_archive})
else()
  # SOURCE_SUBDIR names no folder, so that zlib is added below, outside `all` and the install.
  FetchContent_Declare(whichgpu_zlib
    GIT_REPOSITORY https://github.com/madler/zlib.git GIT_TAG v1.3.1 GIT_SHALLOW ON
    SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(whichgpu_zlib)
  set(zlib_SOURCE_DIR ${whichgpu_zlib_SOURCE_DIR})
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "Build zlib's examples")
  add_subdirectory(${zlib_SOURCE_DIR} ${whichgpu_zlib_BINARY_DIR} EXCLUDE_FROM_ALL)
  set_target_properties(zlibstatic PROPERTIES UNITY_BUILD OFF COMPILE_OPTIONS "")
  set(zlib_archive $<TARGET_FILE:zlibstatic>)
  target_include_directories(whichgpu_zlib SYSTEM INTERFACE
    ${whichgpu_zlib_BINARY_DIR} ${zlib_SOURCE_DIR})
  target_link_libraries(whichgpu_zlib INTERFACE zlibstatic)
endif()
if(NOT WIN32)
  # No shared library may export zlib. Debian's archive cannot even be linked into one that does.
  target_link_options(whichgpu_zlib INTERFACE LINKER:--exclude-libs,libz.a)
endif()

# zstd, likewise, as whichgpu_zstd. Only its decoder is used.
add_library(whichgpu_zstd INTERFACE)
if(WHICHGPU_ZSTD)
  find_library(WHICHGPU_ZSTD_ARCHIVE NAMES libzstd.a zstd_static)
  find_path(WHICHGPU_ZSTD_HEADERS zstd.h)
  if(WHICHGPU_ZSTD_ARCHIVE AND WHICHGPU_ZSTD_HEADERS)
    file(REAL_PATH ${WHICHGPU_ZSTD_ARCHIVE} zstd_archive)
    target_include_directories(whichgpu_zstd SYSTEM INTERFACE ${WHICHGPU_ZSTD_HEADERS})
    target_link_libraries(whichgpu_zstd INTERFACE ${zstd_archive})
  else()
    FetchContent_Declare(whichgpu_zstd
      GIT_REPOSITORY https://github.com/facebook/zstd.git GIT_TAG v1.5.7 GIT_SHALLOW ON
      SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(whichgpu_zstd)
    set(zstd_SOURCE_DIR ${whichgpu_zstd_SOURCE_DIR})
    file(GLOB zstd_sources ${zstd_SOURCE_DIR}/lib/common/*.c ${zstd_SOURCE_DIR}/lib/decompress/*.c)
    add_library(whichgpu_zstd_decoder STATIC EXCLUDE_FROM_ALL ${zstd_sources})
    set_target_properties(whichgpu_zstd_decoder PROPERTIES
      OUTPUT_NAME zstd UNITY_BUILD OFF COMPILE_OPTIONS "" COMPILE_DEFINITIONS ZSTD_DISABLE_ASM)
    set(zstd_archive $<TARGET_FILE:whichgpu_zstd_decoder>)
    target_include_directories(whichgpu_zstd SYSTEM INTERFACE ${zstd_SOURCE_DIR}/lib)
    target_link_libraries(whichgpu_zstd INTERFACE whichgpu_zstd_decoder)
  endif()
  if(NOT WIN32)
    target_link_options(whichgpu_zstd INTERFACE LINKER:--exclude-libs,libzstd.a)
  endif()
endif()
