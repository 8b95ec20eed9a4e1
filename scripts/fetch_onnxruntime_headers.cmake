# Puts ONNX Runtime's headers in DEPS/onnxruntime-headers, unless they are there already.
#     cmake [-D DEPS=FOLDER] -P scripts/fetch_onnxruntime_headers.cmake
# They come from conda-forge if a conda client is on PATH, else from Microsoft's release archive.
# The headers are the same for every system, so the small Linux archive serves all.
cmake_minimum_required(VERSION 3.24)

set(version 1.24.2)
set(archive_sha256 43725474ba5663642e17684717946693850e2005efbd724ac72da278fead25e6)

if(NOT DEPS)
  set(DEPS ${CMAKE_CURRENT_LIST_DIR}/../build/deps)
endif()
cmake_path(ABSOLUTE_PATH DEPS NORMALIZE)
set(destination ${DEPS}/onnxruntime-headers)
if(EXISTS ${destination})
  return()
endif()

set(scratch ${destination}.partial)
file(REMOVE_RECURSE ${scratch})
file(MAKE_DIRECTORY ${scratch}/result)

find_program(conda NAMES micromamba mamba conda)
if(conda)
  execute_process(COMMAND ${conda} create --quiet --yes --no-deps --prefix ${scratch}/conda
    --override-channels --channel conda-forge "onnxruntime-cpp=${version}=*cpu")
endif()
set(headers ${scratch}/conda/include/onnxruntime/core/session)

if(NOT EXISTS ${headers})
  set(name onnxruntime-linux-x64-${version})
  set(url https://github.com/microsoft/onnxruntime/releases/download/v${version}/${name}.tgz)
  file(DOWNLOAD ${url} ${scratch}/${name}.tgz STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
  file(SHA256 ${scratch}/${name}.tgz sha256)
  if(NOT sha256 STREQUAL archive_sha256)
    file(REMOVE_RECURSE ${scratch})
    list(GET status 1 reason)
    message(FATAL_ERROR "Could not get ${url} with the SHA-256 ${archive_sha256} (the download "
      "ended with ${reason}). Put micromamba or conda on PATH, or set WHICHGPU_ONNXRUNTIME_ROOT.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${scratch}/${name}.tgz DESTINATION ${scratch})
  set(headers ${scratch}/${name}/include)
endif()

file(COPY ${headers}/ DESTINATION ${scratch}/result/include)
file(RENAME ${scratch}/result ${destination})
file(REMOVE_RECURSE ${scratch})
