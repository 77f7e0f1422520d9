# SPDX-License-Identifier: MIT
"""<accel/dlpack.h> against NumPy's own DLPack, through ctypes. $ACCEL_BUILD names the build."""

import ctypes as c
import os
import types

import numpy as np
import pytest

SHARED, DEVICE = 0, 1
PATIENCE = c.c_uint64(30_000_000_000)
CAPSULE_NAME = b"dltensor"
TYPES = {
    "pred": "b1", "s8": "i1", "s16": "i2", "s32": "i4", "s64": "i8", "u8": "u1", "u16": "u2",
    "u32": "u4", "u64": "u8", "f16": "f2", "f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16",
}  # fmt: skip
VIEWS = {
    "whole": lambda a: a,
    "transposed": lambda a: a.transpose(2, 0, 1),
    "reversed": lambda a: a[::-1, 3:, ::-2],
    "new axes": lambda a: a[:, None, 7, :, None],
    "scalar": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:, :0],
}


class Slice(c.Structure):
    _fields_ = (("buffer", c.c_void_p), ("offset", c.c_uint64), ("size", c.c_uint64))


class Fence(c.Structure):
    _fields_ = (("queue", c.c_void_p), ("seq", c.c_uint64))


class BufferDesc(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("size", c.c_uint64),
        ("shape", c.c_void_p),
        ("scope", c.c_uint32),
        ("flags", c.c_uint32),
        ("alignment", c.c_uint64),
    )


lib = c.CDLL(os.path.join(os.environ["ACCEL_BUILD"], "lib", "libaccel.so"))
lib.accel_error_message.restype = c.c_char_p
lib.accel_queue_fence.restype = Fence
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)
open_capsule = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)


def check(status):
    assert status == 0, lib.accel_error_message()


def made(function, *args):
    handle = c.c_void_p()
    check(function(*args, c.byref(handle)))
    return handle


class Device:
    def __init__(self):
        self.handle = made(lib.accel_device_open, b"soft:memory=discrete", None)
        self.queue = made(lib.accel_queue_create, self.handle, None)
        self.buffers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for buffer in self.buffers:
            check(lib.accel_buffer_destroy(buffer))
        lib.accel_queue_destroy(self.queue)
        lib.accel_device_close(self.handle)

    def slice(self, size, scope):
        desc = BufferDesc(c.sizeof(BufferDesc), 32 + size, scope=scope)
        self.buffers.append(made(lib.accel_buffer_create, self.handle, c.byref(desc)))
        return Slice(self.buffers[-1], 32, size)

    def finish(self, status):
        check(status)
        check(lib.accel_wait(lib.accel_queue_fence(self.queue), PATIENCE))

    def write(self, to, array):
        capsule = array.__dlpack__()
        tensor = c.c_void_p(open_capsule(capsule, CAPSULE_NAME))
        self.finish(lib.accel_submit_write_tensor(self.queue, to, tensor, None))

    def read(self, array, source):
        capsule = array.__dlpack__()
        tensor = c.c_void_p(open_capsule(capsule, CAPSULE_NAME))
        self.finish(lib.accel_submit_read_tensor(self.queue, tensor, source, None))


def exported(source, text):
    shape = (c.c_int64 * 33)()
    check(lib.accel_shape_parse(text.encode(), shape))
    capsule = new_capsule(made(lib.accel_dlpack_export, source, shape), CAPSULE_NAME, None)
    producer = types.SimpleNamespace(__dlpack__=lambda **_: capsule)
    return np.from_dlpack(producer)


def is_mapped(address):
    with open("/proc/self/maps", encoding="utf-8") as maps:
        ranges = [line.split()[0].split("-") for line in maps if "memfd:" in line]
    return any(int(start, 16) <= address < int(end, 16) for start, end in ranges)


@pytest.mark.parametrize("shape", [(2, 3, 4), (), (1, 0, 5)])
@pytest.mark.parametrize("name", TYPES)
def test_numpy_sees_an_export(name, shape):
    want = np.random.default_rng(1).integers(0, 3, shape).astype(TYPES[name])
    with Device() as device:
        where = device.slice(want.nbytes, SHARED)
        got = exported(where, f"{name}{list(shape)}")
        # Written after the export, so a copy would miss it.
        device.write(where, want)
        np.testing.assert_array_equal(got, want, strict=True)


def test_an_export_lasts_as_long_as_numpy_holds_it():
    with Device() as device:
        where = device.slice(4000, SHARED)
        device.write(where, np.arange(1000, dtype="f4"))
        tail = exported(where, "f32[10,100]")[9]
    address = tail.ctypes.data
    assert tail.tolist() == list(range(900, 1000))
    assert is_mapped(address)
    del tail
    assert not is_mapped(address)


@pytest.mark.parametrize("code", ["u1", "f2", "f4", "c16"])
@pytest.mark.parametrize("name", VIEWS)
def test_numpy_s_views_go_in_and_out(name, code):
    base = np.random.default_rng(1).integers(1, 200, (5, 301, 400)).astype(code)
    view = VIEWS[name](base)
    dense = np.zeros(view.shape, code)
    got, want = np.zeros_like(base), np.zeros_like(base)
    VIEWS[name](want)[...] = view
    with Device() as device:
        where = device.slice(view.nbytes, DEVICE)
        device.write(where, view)
        device.finish(lib.accel_submit_read(device.queue, dense.ctypes, where, None))
        device.read(VIEWS[name](got), where)
    np.testing.assert_array_equal(dense, view)
    np.testing.assert_array_equal(got, want)
