# SPDX-License-Identifier: MIT
"""accelctl against NumPy itself. $ACCELCTL names the binary."""

import io
import os
import socket
import subprocess

import numpy as np
import pytest

ACCELCTL = os.path.abspath(os.environ["ACCELCTL"])
CODES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def accelctl(*args, **options):
    command = [ACCELCTL, *args]
    return subprocess.run(command, capture_output=True, timeout=60, check=False, **options)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def canonical(array):
    """What numpy.save writes for the same values in C order and the host's byte order."""
    file = io.BytesIO()
    np.save(file, array.astype(array.dtype.newbyteorder("="), order="C"))
    return file.getvalue()


def copied(content):
    """The file after a trip through the device, which a file and a pipe must agree on."""
    with open("in.npy", "wb") as file:
        file.write(content)
    from_file = accelctl("run", "copy", "in.npy", "-o", "out.npy")
    from_pipe = accelctl("run", "copy", "/dev/stdin", "-o", "/dev/stdout", input=content)
    assert (from_file.returncode, from_file.stderr) == (0, b"")
    assert (from_pipe.returncode, from_pipe.stderr) == (0, b"")
    with open("out.npy", "rb") as file:
        assert file.read() == from_pipe.stdout
    return from_pipe.stdout


def random_array(rng, dtype, shape):
    dtype = np.dtype(dtype)
    size = int(np.prod(shape)) * dtype.itemsize
    bits = rng.integers(0, 2 if dtype.kind == "b" else 256, size, dtype=np.uint8)
    return bits.view(dtype).reshape(shape)


def run(target, *arrays, options=()):
    content = b"".join(map(saved, arrays))
    done = accelctl("run", target, *"-" * len(arrays), "-o", "out.npy", *options, input=content)
    assert (done.returncode, done.stderr) == (0, b"")
    return np.load("out.npy")


@pytest.mark.parametrize("layout", "CF")
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", CODES)
def test_every_dtype_keeps_its_bits(rng, code, order, layout):
    array = random_array(rng, order + code, (37, 5, 41)).copy(order=layout)
    assert copied(saved(array)) == canonical(array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 0, 2), (1, 7, 1), (2,) * 12, (1,) * 32])
def test_every_version_and_odd_shapes(rng, shape, version):
    array = random_array(rng, "f4", shape).copy(order="F")
    assert copied(saved(array, version)) == canonical(array)


def test_header_padding_at_every_length():
    for extra in range(66):
        array = np.empty((0, 10 ** (extra % 3)) + (1,) * (8 + extra // 3), np.uint8)
        assert copied(saved(array)) == canonical(array)


@pytest.mark.parametrize("shape", [(2500, 2100), (4_300_000, 2), (3, 1_500_000), (150, 160, 190)])
def test_large_fortran_arrays(rng, shape):
    array = np.asfortranarray(random_array(rng, ">u4", shape))
    assert copied(saved(array)) == canonical(array)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_a_file_from_python_2():
    text = b"{'descr': '<i2', 'fortran_order': True, 'shape': (2L, 3L), }".ljust(69) + b"\n"
    content = b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text + bytes(range(12))
    assert copied(content) == canonical(np.load(io.BytesIO(content)))


def test_a_memmap_shaped_by_numpy_integers():
    array = np.lib.format.open_memmap("map.npy", "w+", "f4", tuple(np.array([2, 3])))
    array[:] = np.arange(6).reshape(2, 3)
    array.flush()
    with open("map.npy", "rb") as file:
        assert copied(file.read()) == canonical(np.asarray(array))


def test_what_follows_the_array_is_ignored():
    content = saved(np.arange(5)) + b"and more"
    assert copied(content) == canonical(np.load(io.BytesIO(content)))


def test_a_non_blocking_socket_as_standard_input_and_output():
    array = np.arange(1_000_000, dtype=np.int32)
    command = [ACCELCTL, "run", "copy", "/dev/stdin", "-o", "/dev/stdout"]
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    theirs.setblocking(False)
    with subprocess.Popen(command, stdin=theirs, stdout=theirs) as process, ours:
        theirs.close()
        ours.sendall(saved(array))
        assert ours.makefile("rb").read() == canonical(array)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, None]), "Python objects"),
        (np.zeros(2, [("x", "f4"), ("y", "i4")]), "structured"),
        (np.array(["text"]), "strings"),
        (np.array([b"text"]), "strings"),
        (np.array(["2020-01-01"], "datetime64[D]"), "datetimes"),
        (np.array([1], "timedelta64[s]"), "timedeltas"),
        (np.zeros(2, np.longdouble), "long doubles"),
        (np.zeros(2, np.clongdouble), "long doubles"),
        (np.zeros(2, "V2"), "opaque bytes"),
        (np.zeros((1,) * 33), "limit of 32"),
    ],
)
def test_other_arrays_are_refused_by_name(array, cause):
    np.save("odd.npy", array)
    done = accelctl("run", "copy", "odd.npy", "-o", "out.npy", text=True)
    assert done.returncode == 1
    assert "odd.npy" in done.stderr
    assert cause in done.stderr
    assert os.listdir() == ["odd.npy"]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_is_refused_as_one(save):
    save("many.npz", x=np.zeros(3))
    done = accelctl("run", "copy", "many.npz", "-o", "out.npy", text=True)
    assert done.returncode == 1
    assert "zip archive" in done.stderr


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("target", ["add", "subtract", "multiply", "maximum"])
def test_elementwise(rng, target, dtype):
    x, y = (rng.normal(0, 1e6, (2, 33, 65))).astype(dtype)
    np.testing.assert_array_equal(run(target, x, y), getattr(np, target)(x, y), strict=True)


def test_matmul_of_a_transposed_view(rng):
    x = rng.integers(-128, 128, (70, 33), dtype=np.int8).T
    y = rng.integers(-128, 128, (70, 19), dtype=np.int8)
    want = x.astype(np.int32) @ y.astype(np.int32)
    np.testing.assert_array_equal(run("matmul", x, y), want, strict=True)
    np.testing.assert_array_equal(run("matmul", x.astype("f4"), y.astype("f4")), want)


def test_rms_norm_with_an_attribute(rng):
    x = rng.normal(size=(5, 130)).astype(np.float32)
    got = run("rms_norm", x, options=["--config", "{eps = 0.5 : f32}"])
    np.testing.assert_allclose(got, x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.5), rtol=1e-5)
