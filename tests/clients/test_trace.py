# SPDX-License-Identifier: MIT
"""Traces, as JAX and xprof read them. `make test-clients` sets the variables."""

import ctypes
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from jax.profiler import ProfileData

ACCELCTL = os.path.abspath(os.environ["ACCELCTL"])
LIBRARY = os.path.abspath(Path(os.environ["ACCEL_BUILD"]) / "lib" / "libaccel.so")
DOCS = Path(__file__).resolve().parents[2] / "docs"
HOST = "/device:CUSTOM:libaccel host"
DEVICE = "/device:CUSTOM:libaccel device 1"

NAMES = [
    b'"},{"ph":\\',
    b"a\nb\t\x01\x1b[2J\x7f",
    b"bad\xff\xc3",
    "é€😀".encode(),
    b"name#k=v,step_name=x#",
    b"step_name",
    b"flow",
    b"MemoryAllocation",
    b"MemoryDeallocation",
    b"PrefetchProduce",
    b"ParallelInterleaveInitializeInput",
    b"ThreadpoolListener::StartRegion",
    b"ThreadpoolListener::StopRegion",
    b"SessionRun",
    b"TraceContext",
    b"ProcessBatch",
    b"OrbaxServing::ProcessBatch",
    b"BatchingSessionRun",
    b"Iterator::Prefetch",
    b"model/dense:MatMul",
]

# xprof and jaxlib each hold a copy of XLA, so the converter gets a process of its own.
CONVERT = """
import sys
from xprof.convert import raw_to_tool_data
data, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], sys.argv[2], {})
open("viewed.json", "wb").write(data if isinstance(data, bytes) else data.encode())
"""

# JAX cannot unregister a plug-in, so this too.
UNDER_JAX = """
import ctypes as c, sys, time
import jax
from jaxlib import _profiler

lib = c.CDLL(sys.argv[1])
lib.accel_profiler_plugin_api.restype = c.c_void_p
extension = (c.c_uint64 * 5)(40, 1, 0, lib.accel_profiler_plugin_api(), 0)
api = (c.c_uint64 * 5)(40, c.addressof(extension))
capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
name = b"pjrt_c_api"
_profiler.register_plugin_profiler(capsule(("PyCapsule_New", c.pythonapi))(api, name, None))

work = c.CDLL(sys.argv[2])
with jax.profiler.trace("logs"):
    for _ in range(3):
        time.sleep(0.02)
        with jax.profiler.TraceAnnotation("cause"):
            time.sleep(0.001)
            assert work.work() == 0
            time.sleep(0.001)
"""

WORK = """
#include <accel/accel.h>

int work(void)
{
    static accel_device *device;
    static accel_queue *queue;
    static accel_thunk *thunk;
    accel_fence fence;

    if (!device && (accel_device_open(NULL, NULL, &device) ||
            accel_queue_create(device, NULL, &queue) ||
            accel_thunk_create(device, ACCEL_DESC(accel_thunk_desc, .target = "noop"),
                &thunk)))
        return 1;
    return accel_submit(queue, thunk, NULL, 0, &fence) || accel_wait(fence, ACCEL_FOREVER);
}
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, **options):
    return subprocess.run(command, check=True, timeout=120, **options)


def events_of(path, plane_name):
    plane = ProfileData.from_file(str(path)).find_plane_with_name(plane_name)
    return [event for line in plane.lines for event in line.events]


def viewed(tool):
    run(sys.executable, "-c", CONVERT, os.path.abspath("t.xplane.pb"), tool)
    return json.loads(Path("viewed.json").read_text())["traceEvents"]


def slices(events, process):
    """Those that a viewer draws under the process whose name holds this."""
    names = [e for e in events if e.get("name") == "process_name" and e["ph"] == "M"]
    (pid,) = [e["pid"] for e in names if process in e["args"]["name"]]
    return [e for e in events if e.get("ph") == "X" and e["pid"] == pid]


def trace_ranges(names, *paths, max_events=0):
    lib = ctypes.CDLL(LIBRARY)
    lib.accel_range_begin.restype = ctypes.c_uint64
    profiler = ctypes.c_void_p()
    desc = (ctypes.c_uint64 * 2)(16, max_events)
    assert lib.accel_profiler_start(desc, ctypes.byref(profiler)) == 0
    for name in names:
        lib.accel_range_end(ctypes.c_uint64(lib.accel_range_begin()), name)
    assert lib.accel_profiler_stop(profiler) == 0
    for path in paths:
        assert lib.accel_trace_write(profiler, path.encode()) == 0
    lib.accel_profiler_destroy(profiler)


def trace_softmax():
    np.save("x.npy", np.ones((64, 64), np.float32))
    command = [ACCELCTL, "run", "softmax", "x.npy", "--repeat", "9", "--summary", "--json"]
    done = run(*command, "--trace", "t.xplane.pb", capture_output=True)
    return json.loads(done.stdout)["summary"]["kernels"][0]


def test_profile_data_finds_each_kernel_between_its_submit_and_the_end_of_its_wait():
    summary = trace_softmax()
    kernels = events_of("t.xplane.pb", DEVICE)
    host = {
        (dict(e.stats)["kind"], dict(e.stats)["submit_id"]): e
        for e in events_of("t.xplane.pb", HOST)
    }
    assert [e.name for e in kernels] == ["softmax"] * 10
    assert sum(e.duration_ns for e in kernels) == summary["total_ns"]
    for kernel in kernels:
        key = dict(kernel.stats)["submit_id"]
        assert 0 <= host["submit", key].start_ns <= kernel.start_ns
        assert kernel.end_ns <= host["wait", key].end_ns < 120e9


@pytest.mark.parametrize("tool", ["trace_viewer", "trace_viewer@"])
def test_xprof_draws_the_host_and_the_device(tool):
    summary = trace_softmax()
    events = viewed(tool)
    kernels = slices(events, DEVICE)
    assert [e["name"] for e in kernels] == ["softmax"] * 10
    assert sum(e["dur"] for e in kernels) * 1000 == pytest.approx(summary["total_ns"], abs=10)
    assert len(slices(events, HOST)) == 20


@pytest.mark.parametrize("tool", ["trace_viewer", "trace_viewer@"])
def test_any_name_stays_text(tool):
    trace_ranges(NAMES, "t.xplane.pb", "t.json")
    want = [name.decode(errors="replace") for name in NAMES]
    ours = json.loads(Path("t.json").read_text())["traceEvents"]
    assert [e["name"] for e in slices(ours, "host")] == want
    assert [e["name"] for e in slices(viewed(tool), HOST)] == want
    events = events_of("t.xplane.pb", HOST)
    assert [e.name.removesuffix(" ") for e in events] == want
    assert all(dict(e.stats) == {"kind": "range"} for e in events)


def test_dropped_events_are_counted():
    trace_ranges([b"r"] * 10, "t.xplane.pb", max_events=3)
    plane = ProfileData.from_file("t.xplane.pb").find_plane_with_name(HOST)
    assert dict(plane.stats) == {"dropped_events": 7}


def test_jax_shows_device_events_inside_the_span_that_caused_them():
    source = DOCS.parent
    includes = [f"-I{source}/lib/include", f"-I{source}/uapi"]
    link = [LIBRARY, f"-Wl,-rpath,{os.path.dirname(LIBRARY)}"]
    command = ["cc", "-shared", "-fPIC", *includes, "-o", "work.so", "-xc", "-", "-xnone", *link]
    run(*command, input=WORK, text=True)
    run(sys.executable, "-c", UNDER_JAX, LIBRARY, "./work.so")

    (space,) = Path("logs").rglob("*.xplane.pb")
    causes = [e for e in events_of(space, "/host:CPU") if e.name == "cause"]
    kernels = events_of(space, DEVICE)
    assert [e.name for e in kernels] == ["noop"] * 3
    for cause, kernel in zip(causes, kernels, strict=True):
        assert cause.start_ns < kernel.start_ns <= kernel.end_ns < cause.end_ns

    (drawn,) = Path("logs").rglob("*.trace.json.gz")
    events = json.loads(gzip.decompress(drawn.read_bytes()))["traceEvents"]
    assert [e["name"] for e in slices(events, DEVICE)] == ["noop"] * 3
    assert sum(e["args"]["kind"] == "submit" for e in slices(events, HOST)) == 3


def test_the_manuals_picture_can_be_drawn_again():
    np.save("x.npy", np.eye(384, dtype=np.float32))
    program = DOCS / "examples" / "overlap.hlo"
    run(ACCELCTL, "run", program, "x.npy", "x.npy", "--repeat", "2", "--trace", "t.json")
    done = run(sys.executable, DOCS.parent / "tools" / "draw-trace", "t.json", capture_output=True)
    shapes = ElementTree.fromstring(done.stdout)
    assert sum(shape.get("fill") == "#8fc1ea" for shape in shapes) == 6  # kernels
    assert "libaccel device 1" in [shape.text for shape in shapes]
