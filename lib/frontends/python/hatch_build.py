# SPDX-License-Identifier: MIT
"""Has make build the wheel's native files: under $ACCEL_BUILD, or else build/wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[2]


def headers_of(package: str) -> str:
    spec = find_spec(package)
    if not spec or not spec.submodule_search_locations:
        raise RuntimeError(f"building accel needs the headers of {package}")
    return os.path.join(spec.submodule_search_locations[0], "include")


class NativeFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Python has cached this very file in the source tree.
        shutil.rmtree(HERE / "__pycache__", ignore_errors=True)
        if version == "editable":
            raise RuntimeError("there is no editable install: `make python`, and set PYTHONPATH")
        build = os.environ.get("ACCEL_BUILD", "build/wheel")
        settings = {
            "O": build,
            "CFLAGS": os.environ.get("CFLAGS", "-O2"),
            "PYTHON": sys.executable,
            "TVM_INCLUDE": headers_of("tvm_ffi"),
            "XLA_INCLUDE": headers_of("jaxlib"),
        }
        command = ["make", f"-j{len(os.sched_getaffinity(0))}", "python"]
        command += [f"{name}={value}" for name, value in settings.items()]
        subprocess.run(command, cwd=TOP, env={**os.environ, "MAKEFLAGS": ""}, check=True)

        build_data["force_include"][str(TOP / build / "python/accel/native")] = "accel/native"
        build_data["force_include"][str(TOP / "LICENSE")] = "accel/LICENSE"
        build_data["pure_python"] = False
        # Nothing in it uses Python's own ABI.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
