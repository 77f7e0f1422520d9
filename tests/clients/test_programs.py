# SPDX-License-Identifier: MIT
"""Programs that JAX prints, against JAX's own results. $ACCELCTL names the binary."""

import os
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.compute_on import compute_on
from jax.experimental.layout import Layout, with_layout_constraint

ACCELCTL = os.path.abspath(os.environ["ACCELCTL"])
DEVICES = ["soft", "soft:memory=discrete"]
FLOATS = [np.float16, jnp.bfloat16, np.float32, np.float64]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
ARITHMETIC = [lax.add, lax.sub, lax.mul, lax.div, lax.max]


@pytest.fixture(autouse=True)
def in_scratch_folder_with_64_bits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with jax.enable_x64(True):
        yield


def hlo_of(function, *arrays):
    """JAX drops moves between memories when it lowers for a CPU, so this asks for a TPU."""
    traced = jax.jit(function, keep_unused=True).trace(*arrays)
    return traced.lower(lowering_platforms=("tpu",)).as_text("hlo")


def in_file(array):
    return array.view(np.uint16) if array.dtype == jnp.bfloat16 else array


def run(text, arrays, like, *options):
    """The results of the text, which have the types of those in `like`."""
    with open("program.hlo", "w") as file:
        file.write(text)
    command = [ACCELCTL, "run", "program.hlo", *options]
    for i, array in enumerate(arrays):
        np.save(f"in{i}.npy", in_file(array))
        command.append(f"in{i}.npy")
    for i in range(len(like)):
        command += ["-o", f"out{i}.npy"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (0, ""), text
    got = [np.load(f"out{i}.npy") for i in range(len(like))]
    assert [(a.dtype, a.shape) for a in got] == [(in_file(a).dtype, a.shape) for a in like]
    return [a.view(b.dtype) for a, b in zip(got, like, strict=True)]


def results_of(function, *arrays):
    return [np.asarray(result) for result in jax.jit(function)(*arrays)]


class RandomFunction:
    """The same seed traces the same function. Its values stay within a few powers of ten."""

    def __init__(self, seed):
        self.seed = seed
        self.__name__ = f"random_{seed}"

    def __call__(self, *arrays):
        self.rng = np.random.default_rng(self.seed)
        return self.block(list(arrays), steps=24, depth=0, on_host=False)

    def pick(self, values):
        return values[self.rng.integers(len(values))]

    def block(self, values, steps, depth, on_host):
        for _ in range(steps):
            kind = self.rng.integers(10)
            if kind == 0 and depth < 2:
                values += self.call(values, depth, on_host)
            elif kind == 1 and not on_host:
                with compute_on("device_host"):
                    values.append(self.compute(values))
            elif kind == 2 and not on_host:
                parked = jax.device_put(self.pick(values), jax.memory.Space.Host)
                values.append(jax.device_put(parked, jax.memory.Space.Device))
            else:
                values.append(self.compute(values))
        return [values[-1], self.pick(values), self.pick(values[-steps // 2 :])]

    def call(self, values, depth, on_host):
        moves = not on_host and self.rng.random() < 0.7
        body = jax.jit(lambda *arrays: self.block(list(arrays), 4, depth + 1, on_host or moves))
        body = compute_on("device_host")(body) if moves else body
        return body(values[-1], self.pick(values))

    def compute(self, values):
        x = self.pick(values[-5:])
        y = self.pick([value for value in values if value.shape == x.shape])
        constant = self.rng.integers(1, 4, x.shape[1:]).astype(x.dtype)
        match self.rng.integers(8):
            case 0:
                return x.T
            case 1:
                return x.reshape(x.shape[::-1])
            case 2:
                return self.dot(x, values)
            case 3:
                return x + constant
            case 4:
                return lax.div(x * y, jnp.maximum(y * y, 1))
            case 5:
                return jnp.maximum(x, y) * 2
            case _:
                return x - y

    def dot(self, x, values):
        i = int(self.rng.integers(2))
        y, j = self.pick([(v, j) for v in values for j in (0, 1) if v.shape[j] == x.shape[i]])
        product = lax.dot_general(x, y, (((i,), (j,)), ((), ())))
        return lax.div(product, jnp.maximum(product * product, 8))


def random_inputs(seed):
    rng = np.random.default_rng([seed, 1])
    dtype = [np.float64, np.float32, np.int32][seed % 3]
    shapes = rng.choice(rng.integers(1, 40, 3), (3, 2))
    return [rng.uniform(-9, 9, shape).astype(dtype) for shape in shapes]


@pytest.mark.parametrize("seed", range(30))
def test_random_programs_give_the_results_of_jax(seed):
    arrays = random_inputs(seed)
    text = hlo_of(RandomFunction(seed), *arrays)
    want = results_of(RandomFunction(seed), *arrays)
    tolerance = {"float64": 1e-9, "float32": 1e-3, "int32": 0}[want[0].dtype.name]
    for device in DEVICES:
        for options in [], ["--no-passes"]:
            for a, b in zip(run(text, arrays, want, "-d", device, *options), want, strict=True):
                np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


def test_the_random_programs_use_the_host():
    text = "".join(hlo_of(RandomFunction(seed), *random_inputs(seed)) for seed in range(5))
    marked = [line for line in text.splitlines() if '_xla_compute_type="host"' in line]
    assert any(" call(" in line for line in marked)
    assert any(" dot(" in line for line in marked)
    assert '_xla_buffer_placement="pinned_host"' in text


def every_kind_of_value(dtype, seed):
    """Random bits, and then each pair of the values at the type's edges."""
    dtype = np.dtype(dtype)
    bits = np.random.default_rng(seed).integers(0, 256, (2, 65536 * dtype.itemsize), np.uint8)
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        edges = np.array([limits.min, limits.max, 0, 1, -1 if limits.min else 2], dtype)
    else:
        edges = np.array([0, -0.0, 1, np.inf, -np.inf, np.nan, jnp.finfo(dtype).max], dtype)
    pairs = np.reshape(np.meshgrid(edges, edges), (2, -1))
    return list(np.concatenate([bits.view(dtype), pairs], axis=1))


@pytest.mark.parametrize("side", ["device", "device_host"])
@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_arithmetic_in_every_type(dtype, side):
    def function(x, y):
        with compute_on(side):
            return [operation(x, y) for operation in ARITHMETIC]

    arrays = every_kind_of_value(dtype, 1)
    want = results_of(function, *arrays)
    for a, b in zip(run(hlo_of(function, *arrays), arrays, want), want, strict=True):
        same = a.view(f"u{a.itemsize}") == b.view(f"u{a.itemsize}")
        if dtype in FLOATS:
            same |= (a != a) & (b != b)
        if dtype in FLOATS and dtype != np.float16:
            # XLA flushes subnormal numbers to zero.
            with np.errstate(invalid="ignore"):
                for array in [*arrays, a]:
                    same |= (array != 0) & (abs(array) <= jnp.finfo(dtype).tiny)
        assert same.all(), (arrays[0][~same], arrays[1][~same], a[~same], b[~same])


@pytest.mark.parametrize("side", ["device", "device_host"])
@pytest.mark.parametrize(
    ("dtype", "result"),
    [(t, t) for t in INTEGERS + FLOATS]
    + [(np.int8, np.int32), (np.uint16, np.uint32), (jnp.bfloat16, np.float32)],
)
def test_dot_in_every_type(dtype, result, side):
    def function(x, y):
        with compute_on(side):
            return [jnp.dot(x, y.T, preferred_element_type=result)]

    # Whole numbers, so that the order of a sum makes no difference.
    rng = np.random.default_rng(2)
    arrays = [rng.integers(-9, 10, (rows, 600)).astype(dtype) for rows in (205, 77)]
    want = results_of(function, *arrays)
    np.testing.assert_array_equal(run(hlo_of(function, *arrays), arrays, want)[0], want[0])


def test_an_ffi_call_with_a_layout():
    def function(x):
        like = jax.ShapeDtypeStruct(x.shape, x.dtype)
        call = jax.ffi.ffi_call("rms_norm", like, input_layouts=[(1, 0)], output_layouts=(1, 0))
        return [call(x, eps=np.float32(0.5))]

    # The kernel normalises what lies together in memory, which here is a column.
    x = np.random.default_rng(3).normal(size=(6, 6)).astype(np.float32)
    want = x / np.sqrt((x * x).mean(axis=0) + np.float32(0.5))
    np.testing.assert_allclose(run(hlo_of(function, x), [x], [want])[0], want, rtol=1e-5)


def test_a_layout_constraint_keeps_the_values():
    def function(x):
        return [with_layout_constraint(x * x, Layout((1, 0))) + x]

    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    text = hlo_of(function, x)
    assert "LayoutConstraint" in text
    np.testing.assert_array_equal(run(text, [x], [x])[0], x * x + x)
