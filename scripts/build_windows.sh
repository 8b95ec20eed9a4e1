#!/bin/sh
# Cross-compiles for Windows into build/windows. The arguments go to CMake:
#   scripts/build_windows.sh -DCMAKE_BUILD_TYPE=None -DWHICHGPU_BUILD_TESTS=ON
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
build=${WHICHGPU_BUILD:-$source/build}/windows
mkdir -p "$build"
build=$(cd "$build" && pwd)
packages=$build/host-packages
mkdir -p "$packages/include"

# Links one folder of the host's portable headers. The host's own packages would put /usr/include,
# and so glibc's headers, on MinGW's path.
borrow() {
  [ -d "/usr/include/$1" ] && ln -sfn "/usr/include/$1" "$packages/include/$1"
}

# Makes a package of a header-only library. CMake downloads one that is not installed.
offer() {
  package=$1 folder=$2 target=$3 definitions=${4:-}
  borrow "$folder" || return 0
  mkdir -p "$packages/share/$package"
  version_file=$packages/share/$package/${package}ConfigVersion.cmake
  [ -f "$version_file" ] && return 0
  cat >"$packages/share/$package/${package}Config.cmake" <<END
add_library($target INTERFACE IMPORTED)
target_include_directories($target INTERFACE "\${CMAKE_CURRENT_LIST_DIR}/../../include")
target_compile_definitions($target INTERFACE $definitions)
END
  echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >"$version_file"
}
offer fmt fmt fmt::fmt-header-only FMT_HEADER_ONLY=1
offer nlohmann_json nlohmann nlohmann_json::nlohmann_json
offer CLI11 CLI CLI11::CLI11
borrow toml++ || true
# For the tests' fake Vulkan.
borrow vulkan || true
borrow vk_video || true

# Debian has no zstd for MinGW. -DWHICHGPU_ZSTD=ON clones it.
cmake -S "$source" -B "$build" -G Ninja --toolchain "$source/cmake/mingw-w64.cmake" \
  -DCMAKE_FIND_ROOT_PATH="$packages" -DCMAKE_PREFIX_PATH="$packages" -DWHICHGPU_ZSTD=OFF "$@"
cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
