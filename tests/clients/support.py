# SPDX-License-Identifier: MIT
"""What the tests of the Python clients share. `make test-clients` sets the variables."""

import os
import re
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ACCEL_BUILD"])
PROBE, HOSTILE, CLI, LEGACY = (
    str(BUILD / "tests" / f"{name}.so") for name in ("probe", "hostile", "cli", "legacy")
)
PATIENCE = 30


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (TOP / page).read_text(), re.M | re.S)


def script(*parts):
    """The command for a Python that knows the test modules' paths, and has a terminal's SIGINT."""
    prelude = f"""
        import os, signal, sys, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        PROBE, HOSTILE, CLI = {PROBE!r}, {HOSTILE!r}, {CLI!r}
    """
    return [sys.executable, "-B", "-c", "\n".join(map(textwrap.dedent, (prelude, *parts)))]


def run(*parts, status=0, **options):
    """Runs a script, which must say nothing on standard error, and gives its output."""
    done = subprocess.run(script(*parts), capture_output=True, text=True, timeout=60, **options)
    assert (done.returncode, done.stderr) == (status, ""), done.stderr
    return done.stdout


def press_ctrl_c(*parts):
    """Whenever the script prints "stuck", sends SIGINT as a terminal does, to its whole group."""
    with subprocess.Popen(script(*parts), stdout=subprocess.PIPE, text=True, process_group=0) as p:
        watchdog = threading.Timer(2 * PATIENCE, p.kill)
        watchdog.start()
        lines = []
        for line in p.stdout:
            if line == "stuck\n":
                time.sleep(0.1)
                os.killpg(p.pid, signal.SIGINT)
            else:
                lines.append(line.strip())
    watchdog.cancel()
    assert p.returncode == 0, (p.returncode, lines)
    return lines
