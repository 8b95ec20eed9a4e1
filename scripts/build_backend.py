"""scikit-build-core, with wheels that are tagged for the C library that they were built on.

Its own tag, such as linux_x86_64, lets pip install a wheel under a glibc too old to load it.
"""

from __future__ import annotations

import os
from typing import Any

from packaging import tags
from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403


def name_the_platform() -> None:
    # The newest comes first. It is true of the wheel, which links all but the C library statically.
    exact = [tag for tag in tags.platform_tags() if tag.startswith(("manylinux_", "musllinux_"))]
    if exact:
        os.environ.setdefault("_PYTHON_HOST_PLATFORM", exact[0])


def prepare_metadata_for_build_wheel(*arguments: Any, **options: Any) -> str:
    name_the_platform()
    return build.prepare_metadata_for_build_wheel(*arguments, **options)


def build_wheel(*arguments: Any, **options: Any) -> str:
    name_the_platform()
    return build.build_wheel(*arguments, **options)
