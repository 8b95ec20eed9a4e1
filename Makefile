# `make run` and `make test` install what is missing (Debian, Ubuntu); `make build` only builds.
# CMAKE_FLAGS goes to CMake, ARGS to the command, and PYTEST_FLAGS to pytest.

export PATH := $(CURDIR)/build/venv/bin:$(PATH)
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)
export CMAKE_EXPORT_COMPILE_COMMANDS := ON
ifneq ($(shell command -v ccache),)
export CMAKE_CXX_COMPILER_LAUNCHER ?= ccache
endif

# $(call compile,FOLDER,OPTIONS). A folder keeps the generator that it was first given.
compile = env CMAKE_GENERATOR="$$(command -v ninja >/dev/null && echo Ninja || echo 'Unix Makefiles')" \
	cmake -S . -B $(1) --log-level=NOTICE $(2) $(CMAKE_FLAGS) && cmake --build $(1)
PYTEST = build/venv/bin/python -m pytest -q $(PYTEST_FLAGS)

.PHONY: build run test test-gpu test-sanitizers bench windows lint clean

build:
	$(call compile,build)

run:
	scripts/setup.sh build
	$(call compile,build)
	build/bin/whichgpu $(ARGS)

windows:
	scripts/setup.sh build windows
	scripts/build_windows.sh -DCMAKE_BUILD_TYPE=Release $(CMAKE_FLAGS)

test:
	scripts/setup.sh build windows test
	$(call compile,build,-DWHICHGPU_BUILD_TESTS=ON)
	scripts/build_windows.sh -DCMAKE_BUILD_TYPE=None -DWHICHGPU_BUILD_TESTS=ON $(CMAKE_FLAGS)
	build/tests/unit_tests --gtest_brief=1
	$(PYTEST) -n auto --dist loadfile --no-loadscope-reorder

# These two need an NVIDIA GPU, and use the active Python, which may hold PyTorch or ONNX Runtime.
# BUILT=1 takes the build folder as it is.
test-gpu bench: PATH := $(subst $(CURDIR)/build/venv/bin:,,$(PATH))
test-gpu:
	$(if $(BUILT),,scripts/setup.sh build gpu && $(call compile,build,-DWHICHGPU_BUILD_TESTS=ON))
	python3 -m pytest -q $(PYTEST_FLAGS) tests/gpu/test_*.py

bench:
	$(if $(BUILT),,scripts/setup.sh build gpu && $(call compile,build))
	python3 bench/harness.py $(ARGS)

test-sanitizers:
	scripts/setup.sh build test
	for sanitizers in address,undefined thread; do \
	  folder=build/sanitize-$${sanitizers%,*}; \
	  ($(call compile,$$folder,-DCMAKE_BUILD_TYPE=None -DWHICHGPU_BUILD_TESTS=ON -DWHICHGPU_SANITIZE=$$sanitizers)) && \
	  $$folder/tests/unit_tests --gtest_brief=1 && \
	  WHICHGPU_BUILD=$$folder WHICHGPU_SANITIZED=1 $(PYTEST) -n auto --dist loadfile || exit; \
	done

lint:
	scripts/lint.sh

clean:
	rm -rf build
