#!/bin/sh
# Puts what the ONNX Runtime tests need in build/deps: the headers, two releases of ONNX Runtime
# and the vendors' providers. What is there already is kept.
#     scripts/fetch_onnxruntime.sh [PYTHON]
set -eu

python=${1:-python3}
scripts=$(dirname "$0")
deps=$scripts/../build/deps

# Installs packages into a folder that appears only when it is whole, and again if they change.
fetch() {
  folder=$deps/$1
  shift
  wanted="$("$python" -V) $*"
  [ -f "$folder/contents" ] && [ "$(cat "$folder/contents")" = "$wanted" ] && return
  rm -rf "$folder" "$folder.partial"
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary=:all: \
    --target "$folder.partial" "$@"
  # Wheels hold no links, and C programs ask for these two names.
  for library in "$folder.partial"/onnxruntime/capi/libonnxruntime.so.1.*; do
    [ -f "$library" ] || continue
    ln -s "${library##*/}" "${library%/*}/libonnxruntime.so.1"
    ln -s "${library##*/}" "${library%/*}/libonnxruntime.so"
  done
  echo "$wanted" >"$folder.partial/contents"
  mv "$folder.partial" "$folder"
}

if ! cmake -P "$scripts/fetch_onnxruntime_headers.cmake"; then
  echo "WARNING: without ONNX Runtime's headers the plugin is not built, and its tests are skipped" >&2
  exit 0
fi
fetch onnx onnx numpy packaging
fetch onnxruntime-oldest --no-deps onnxruntime==1.24.2
fetch onnxruntime-newest --no-deps onnxruntime==1.32.0
if [ "$(uname -m)" = x86_64 ]; then
  fetch onnxruntime-gpu --no-deps onnxruntime-gpu==1.32.0
  fetch tensorrt-rtx onnxruntime-ep-nv-tensorrt-rtx==0.5.0
  fetch onnxruntime-windows --no-deps --platform win_amd64 --python-version 3.12 onnxruntime==1.24.2
  fetch webgpu --no-deps onnxruntime-ep-webgpu==0.4.0
fi
