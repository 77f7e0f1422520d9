# SPDX-License-Identifier: MIT
"""The module under the real TVM-FFI, and the library's hooks under the real Python."""

import ctypes
import gc
import re
import shutil
import weakref

import numpy as np
import pytest
import tvm_ffi
from support import BUILD, CLI, PROBE, TOP, eventually, examples, is_running, press_ctrl_c, run

PATH = str(BUILD / "lib" / "libaccel_tvm.so")
FUNCTIONS = re.findall(r"`(\w+)\(", (TOP / "docs/tvm-ffi.md").read_text())


@pytest.fixture(scope="module")
def m():
    return tvm_ffi.load_module(PATH)


@pytest.fixture
def device(m):
    device = m.device_open("soft:memory=discrete")
    yield device
    m.device_close(device)


def raises_status(name, part):
    def has_kind(error):
        return error.__tvm_ffi_error__.kind == f"accel.{name}"

    return pytest.raises(RuntimeError, match=part, check=has_kind)


def close_gate(m, device, queue):
    """Gives the state of a running gate, whose first element opens it."""
    buffer = m.buffer_create(device, 16)
    state = np.from_dlpack(m.buffer_view(buffer, "s64[2]"))
    state[:] = 0
    m.submit(
        queue, m.thunk_create(device, m.module_load(device, PROBE), "gate", [], ["s64[2]"]), buffer
    )
    eventually(lambda: state[1])
    return state


def test_the_example(tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    (example,) = examples("docs/tvm-ffi.md")
    run(example, cwd=tmp_path)


def test_the_page_lists_every_function():
    sources = "".join(path.read_text() for path in (TOP / "lib/frontends/tvm").glob("*.c"))
    assert sorted(re.findall(r"^FUNCTION\((\w+)", sources, re.M)) == sorted(FUNCTIONS)


@pytest.mark.parametrize("scope", [None, "global.ddr", "global.vtcm", "host"])
def test_copies_take_strides_and_offsets(m, device, scope):
    queue = m.queue_create(device)
    a, b = m.buffer_create(device, 104, scope), m.buffer_create(device, 104, "device")
    source = np.arange(48, dtype=np.int32).reshape(6, 8)[::-1, ::2]
    got = np.zeros((4, 6), np.int32).T
    m.write(queue, a, source, 8)
    m.copy(queue, b, a)
    m.wait(m.read(queue, got, b, 8))
    assert (got == source).all()
    with raises_status("OUT_OF_RANGE", "destination"):
        m.write(queue, a, source, 9)


def test_a_program_under_the_profiler(m, device, tmp_path):
    text = "HloModule m\nENTRY e { x = f32[2,3]{0,1} parameter(0)\n ROOT y = f32[2,3] add(x, x) }"
    program = m.program_load(device, text)
    assert list(m.program_parameters(program)) == ["f32[2,3]{0,1}"]
    assert list(m.program_results(program)) == ["f32[2,3]"]
    queue, x, y = m.queue_create(device), m.buffer_create(device, 24), m.buffer_create(device, 24)
    np.from_dlpack(m.buffer_view(x, "f32[6]"))[:] = range(6)

    profiler = m.profiler_start()
    began = m.range_begin()
    m.wait(m.submit_program(queue, program, x, y))
    m.range_end(began, b"odd \xff")
    with raises_status("FAILED_PRECONDITION", "still running"):
        m.profiler_events(profiler)
    assert m.profiler_stop(profiler) == 0
    spans = {
        (kind, name): (begin, end) for kind, name, begin, end, *_ in m.profiler_events(profiler)
    }
    outer, inner = spans["range", "odd ?"], spans["kernel", "add"]
    assert outer[0] <= inner[0] <= inner[1] <= outer[1]
    assert np.from_dlpack(m.buffer_view(y, "f32[2,3]")).tolist() == [[0, 4, 8], [2, 6, 10]]
    m.trace_write(profiler, str(tmp_path / "t.json"))
    assert '"add"' in (tmp_path / "t.json").read_text()


def test_each_argument_is_checked(m, device, tmp_path):
    queue, buffer = m.queue_create(device), m.buffer_create(device, 16)
    module, profiler = m.module_load(device), m.profiler_start()
    thunk = m.thunk_create(device, None, "copy", ["f32[4]"])
    program = m.program_load(device, "HloModule m\nENTRY e { ROOT x = f32[4] parameter(0) }")
    fence, tensor = m.submit(queue, thunk, buffer, buffer), np.zeros(4, np.float32)
    path = str(tmp_path / "t.json")
    m.profiler_stop(profiler)
    good = {
        "version": (),
        "device_open": ("soft",),
        "device_close": (m.device_open(),),
        "device_info": (device,),
        "device_restart": (m.device_open(),),
        "queue_create": (device,),
        "queue_clear": (queue,),
        "buffer_create": (device, 1, "host"),
        "buffer_view": (buffer, "u8[1]", 1),
        "write": (queue, buffer, tensor, 0),
        "read": (queue, tensor, buffer, 0),
        "copy": (queue, buffer, buffer),
        "module_load": (device, PROBE),
        "module_targets": (module,),
        "thunk_create": (device, module, "copy", ["f32[4]"], ["f32[4]"], "{}", 4),
        "thunk_results": (thunk,),
        "submit": (queue, thunk, buffer, buffer),
        "program_load": (device, "HloModule m\nENTRY e { ROOT x = f32[] parameter(0) }", module),
        "program_parameters": (program,),
        "program_results": (program,),
        "submit_program": (queue, program, buffer, m.buffer_create(device, 16)),
        "wait": (fence, 10**10),
        "done": (fence,),
        "cancel": (fence,),
        "profiler_start": (10,),
        "profiler_stop": (profiler,),
        "profiler_events": (profiler,),
        "trace_write": (profiler, path),
        "trace_check_path": (path,),
        "range_begin": (),
        "range_end": (0, "name"),
    }
    assert sorted(good) == sorted(FUNCTIONS)
    pointer = ctypes.c_void_p(device.__chandle__())
    strangers = [1.5, True, 2**70, pointer, object(), {1: 2}, [1], len, tvm_ffi.dtype("int8")]
    for name, args in good.items():
        m[name](*args)
        with pytest.raises(TypeError, match=f"{name} takes"):
            m[name](*args, *[buffer] * 300)
        for i, arg in enumerate(args):
            for wrong in [*strangers, thunk if arg is fence else fence]:
                with pytest.raises(TypeError, match=name):
                    m[name](*args[:i], wrong, *args[i + 1 :])
    with pytest.raises(TypeError, match="copy takes 3 arguments, not 2"):
        m.copy(queue, buffer)
    with pytest.raises(TypeError, match="queue must be an accel.Queue, not None"):
        m.submit(None, thunk)
    with pytest.raises(ValueError, match="size is negative"):
        m.buffer_create(device, -1)
    with pytest.raises(ValueError, match="path holds a NUL"):
        m.module_load(device, PROBE.encode() + b"\0")


def test_a_handle_of_another_copy_is_refused(m, device, tmp_path):
    other = tvm_ffi.load_module(shutil.copy(PATH, tmp_path / "other.so"))
    with pytest.raises(TypeError, match="accel.Device"):
        other.queue_create(device)


def test_handles_go_in_any_order(m):
    device = m.device_open()
    pid = m.device_info(device)["pid"]
    view = np.from_dlpack(m.buffer_view(m.buffer_create(device, 4), "s32[]"))
    del device
    assert is_running(pid)
    del view
    assert not is_running(pid)

    device = m.device_open()
    view = np.from_dlpack(m.buffer_view(m.buffer_create(device, 4), "s32[]"))
    view[...] = 7
    m.device_close(device)
    m.device_close(device)
    with raises_status("FAILED_PRECONDITION", "closed"):
        m.queue_create(device)
    assert view == 7


@pytest.mark.parametrize("keeps_fence", [False, True])
def test_a_transfer_keeps_its_tensor(m, device, keeps_fence):
    queue, buffer = m.queue_create(device), m.buffer_create(device, 1 << 20, "device")
    gate = close_gate(m, device, queue)
    source = np.full(1 << 20, 7, np.uint8)
    alive = weakref.ref(source)
    fence = m.write(queue, buffer, source)
    with raises_status("DEADLINE_EXCEEDED", "goes on"):
        m.wait(fence, 1000)
    del source
    fence = fence if keeps_fence else None
    gc.collect()
    assert alive() is not None

    gate[0] = 1
    if fence:
        m.wait(fence)
    eventually(lambda: m.version() and alive() is None)
    got = np.zeros(1 << 20, np.uint8)
    m.wait(m.read(queue, got, buffer))
    assert (got == 7).all()


def test_exit_while_a_dropped_transfer_ends():
    run(f"""
        import numpy as np, tvm_ffi
        m = tvm_ffi.load_module({PATH!r})
        device = m.device_open()
        queue, buffer = m.queue_create(device), m.buffer_create(device, 16)
        gate = m.thunk_create(device, m.module_load(device, PROBE), "gate", [], ["s64[2]"])
        state = np.from_dlpack(m.buffer_view(buffer, "s64[2]"))
        m.submit(queue, gate, buffer)
        m.write(queue, m.buffer_create(device, 16, "device"), np.zeros(4, np.float32))
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        # The transfer ends while this thread has the GIL, which it next gives up as it finalises.
        sys.slow_exit = SlowExit()
        sys.setswitchinterval(100)
        state[0], until = 1, time.monotonic() + 0.3
        while time.monotonic() < until:
            pass
    """)


def test_a_message_that_is_not_utf8_still_arrives(m, device):
    thunk = m.thunk_create(device, m.module_load(device, CLI), "complain", [], 0)
    with raises_status("INTERNAL", r"the kernel ran.*\?"):
        m.wait(m.submit(m.queue_create(device), thunk))


def test_ctrl_c_with_only_the_module():
    assert press_ctrl_c(f"""
        import tvm_ffi
        m = tvm_ffi.load_module({PATH!r})
        device = m.device_open()
        gate = m.thunk_create(device, m.module_load(device, PROBE), "gate", [], ["s64[2]"])
        fence = m.submit(m.queue_create(device), gate, m.buffer_create(device, 16))
        wait = m.wait
        for wait.release_gil in True, False:
            try:
                print("stuck", flush=True)
                wait(fence)
            except KeyboardInterrupt:
                print(m.done(fence))
        m.cancel(fence)
    """) == ["False", "False"]


def test_pythons_own_functions_as_hooks(monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "lib"))
    example = examples("docs/man/accel_env_register.3.scd", "")[-1]
    waiting = """
        class Fence(ctypes.Structure):
            _fields_ = [("queue", ctypes.c_void_p), ("seq", ctypes.c_uint64)]

        device, event = ctypes.c_void_p(), ctypes.c_void_p()
        assert lib.accel_device_open(None, None, ctypes.byref(device)) == 0
        assert lib.accel_event_create(device, ctypes.byref(event)) == 0
        lib.accel_event_fence.restype = Fence
        args = lib.accel_event_fence(event), ctypes.c_uint64(-1)
        threading.Thread(target=lib.accel_wait, args=args, daemon=True).start()
        try:
            print("stuck", flush=True)
            # This kind of library holds the GIL, and raises what the call leaves pending.
            ctypes.PyDLL("libaccel.so.0").accel_wait(*args)
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert press_ctrl_c(example, waiting) == ["interrupted"]
