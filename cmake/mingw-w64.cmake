# Cross-compiles for 64-bit Windows with MinGW-w64. scripts/build_windows.sh uses it.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

# Debian's default compilers have the win32 thread model, which lacks std::mutex before GCC 13.
find_program(CMAKE_C_COMPILER NAMES x86_64-w64-mingw32-gcc-posix x86_64-w64-mingw32-gcc REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES x86_64-w64-mingw32-g++-posix x86_64-w64-mingw32-g++ REQUIRED)

# Unoptimised unity files have more sections than a plain COFF object can number.
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)

# Nothing that is built may need MinGW's own DLLs.
set(link_flags -static)
# Binutils 2.40's ld and ar take half a minute over such objects. LLVM's take under a second.
find_program(WHICHGPU_LLD ld.lld)
if(WHICHGPU_LLD)
  string(APPEND link_flags
    " -fno-use-linker-plugin \"-specs=${CMAKE_CURRENT_LIST_DIR}/mingw-w64-lld.specs\"")
endif()
find_program(CMAKE_AR NAMES llvm-ar x86_64-w64-mingw32-ar)
find_program(CMAKE_RANLIB NAMES llvm-ranlib x86_64-w64-mingw32-ranlib)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT ${link_flags})
endforeach()

# The host's headers and libraries are not Windows'.
list(APPEND CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
