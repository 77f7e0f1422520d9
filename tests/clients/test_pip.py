# SPDX-License-Identifier: MIT
"""The commands of docs/python.md, each into a fresh venv that is then used somewhere else."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import BUILD, TOP

PAGE = (TOP / "docs/python.md").read_text()
FROM_GIT, FROM_WHEEL = re.findall(r"^    .*(pip install .*)", PAGE, re.M)

USE = """
import os, sys, accel, numpy as np
device = accel.Device()
x = np.eye(3, dtype=np.float32)
assert (device.kernel("matmul")(x, 2 * x).numpy() == 2 * x).all()
for pid in os.getpid(), device.info().pid:
    files = {line.split()[-1] for line in open(f"/proc/{pid}/maps") if "memfd" not in line}
    ours = [name for name in files if "accel" in name.replace(sys.prefix, "")]
    assert ours and all(name.startswith(sys.prefix) for name in ours), ours
assert hasattr(accel.native, "xla_handler")
for name in "py.typed", "native/accel/xla.so", "native/include/accel/kernel.h":
    assert os.path.exists(os.path.join(os.path.dirname(accel.__file__), name))
"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in "PYTHONPATH", "ACCEL_BUILD":
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONSTRAINT", str(TOP / "tests/clients/requirements.txt"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip takes this for the value of --compile
    return tmp_path / "checkout"


def install_and_use(command, checkout):
    venv = checkout.parent / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    python = venv / "bin/python"
    pip = f"'{sys.executable}' -m pip --quiet --disable-pip-version-check --python '{python}'"
    subprocess.run(command.replace("pip", pip, 1), shell=True, check=True, cwd=checkout)
    shutil.rmtree(checkout)
    subprocess.run([python, "-c", USE], check=True, cwd="/")


def test_the_wheel(checkout):
    shutil.copytree(BUILD / "dist", checkout / "build/dist")
    install_and_use(FROM_WHEEL, checkout)
    left = os.listdir(TOP / "lib/frontends/python")
    assert sorted(left) == ["accel", "hatch_build.py", "pyproject.toml"]


def test_the_git_url(checkout, monkeypatch):
    shutil.copytree(TOP, checkout, ignore=shutil.ignore_patterns(".git", "build", BUILD.name))
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in "init -q", "add -A", "commit -q --no-gpg-sign --no-verify -m test":
        subprocess.run([*git, *words.split()], check=True)
    monkeypatch.setenv("CFLAGS", "-O0")  # only to be quick
    install_and_use(FROM_GIT, checkout)
