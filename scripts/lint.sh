#!/bin/sh
# Runs every linter, after `make test` has set them up and configured the build.
set -eu
cd "$(dirname "$0")/.."

git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
build/venv/bin/ruff format --check --quiet .
build/venv/bin/ruff check --quiet .
build/venv/bin/mypy
build/venv/bin/python scripts/tidy.py
