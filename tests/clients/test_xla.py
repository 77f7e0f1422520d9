# SPDX-License-Identifier: MIT
"""The same shared objects under accelctl and under JAX. `make test-clients` sets the variables."""

import ctypes
import itertools
import json
import os
import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest

ACCELCTL = os.path.abspath(os.environ["ACCELCTL"])
MODULES = Path(os.environ["ACCEL_BUILD"]) / "tests"
OLDER = os.environ["XLA_OLDER_INCLUDES"].split(":")
SOURCE = Path(__file__).resolve().parent.parent / "xla" / "handlers.cc"
C_HANDLERS = MODULES / "xla_handlers.so"
LEGACY = MODULES / "legacy.so"

X = np.random.default_rng(1).normal(0, 3, (5, 7)).astype(np.float32)
SCALE = "Scale,instantiate=MakeFactor,type_id=factor_type_id,type_info=factor_type_info"
NAMES = {"float32": "f32", "uint8": "u8", "int64": "s64"}

jax.config.update("jax_enable_x64", True)
serial = itertools.count()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compile_cxx(folder, include, *flags):
    library = folder / "libmine.so"
    command = ["c++", "-std=c++17", "-shared", "-fPIC", "-isystem", include, *flags]
    subprocess.run([*command, "-o", library, SOURCE], check=True)
    return library


def compile_c(name, text, *flags):
    command = ["cc", "-shared", "-fPIC", *flags, "-o", name, "-x", "c", "-"]
    subprocess.run(command, input=text, text=True, check=True)
    return os.path.abspath(name)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    return compile_cxx(tmp_path_factory.mktemp("mine"), jax.ffi.include_dir())


@pytest.fixture(scope="module", params=[*OLDER, jax.ffi.include_dir()], ids=["0.1", "0.2", "0.3"])
def any_version(request, tmp_path_factory):
    return compile_cxx(tmp_path_factory.mktemp("any"), request.param, "-DREGISTERS_ITSELF")


class Failure(Exception):
    pass


def accelctl(*args, **options):
    command = [ACCELCTL, *args]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    if done.returncode:
        assert done.returncode == 1
        raise Failure(done.stderr)
    return done


def on_device(module, target, args, results, *words, **options):
    for i, arg in enumerate(args):
        np.save(f"in{i}.npy", arg)
        words += (f"in{i}.npy",)
    for i, like in enumerate(results):
        shape = f"{NAMES[like.dtype.name]}{list(like.shape)}".replace(" ", "")
        words += ("--result", shape, "-o", f"out{i}.npy")
    accelctl("run", target, "--module", module, *words, **options)
    return [np.load(f"out{i}.npy") for i in range(len(results))]


def capsule(module, symbol):
    return jax.ffi.pycapsule(getattr(ctypes.CDLL(module), symbol))


def jax_call(handler, results, version=4, opaque=None):
    name = f"target{next(serial)}"
    jax.ffi.register_ffi_target(name, handler, api_version=int(version == 4))
    shapes = [jax.ShapeDtypeStruct(like.shape, like.dtype) for like in results]
    return jax.ffi.ffi_call(
        name, shapes, custom_call_api_version=version, legacy_backend_config=opaque
    )


def config_of(call, args, attrs):
    """The attributes as JAX itself prints them."""
    lowered = jax.jit(lambda *args: call(*args, **attrs)).lower(*args)
    for op in lowered.compiler_ir().body.operations[0].regions[0].blocks[0]:
        if op.name == "stablehlo.custom_call":
            return str(op.attributes["mhlo.backend_config"])
    raise AssertionError("no custom call")


def assert_same(got, want):
    assert [(a.dtype, a.shape, a.tobytes()) for a in got] == [
        (a.dtype, a.shape, a.tobytes()) for a in map(np.asarray, want)
    ]


def assert_agree(module, target, args, results, attrs, handler=None, twin=None):
    """JAX runs the module's twin, if it has one."""
    call = jax_call(handler or capsule(twin or module, target), results)
    got = on_device(module, target, args, results, "--config", config_of(call, args, attrs))
    assert_same(got, call(*args, **attrs))
    return got


class Hashable(dict):
    """JAX freezes only the outermost dictionary."""

    def __hash__(self):
        return hash(tuple(self.items()))


def test_a_frame_is_what_jax_gives():
    kinds = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
    attrs = {
        **{f"scalar_{kind}": np.dtype(kind).type(100) for kind in kinds},
        **{f"array_{kind}": np.arange(5, dtype=kind) for kind in kinds},
        "Upper": True,
        "blob": np.arange(150, dtype=np.int32) - 9,
        "empty": "",
        "nan": np.float32("nan"),
        "nested": {"z": Hashable(deep=-1, none=Hashable()), "a": 0.1},
        "splat": np.full((2, 3), 2.5, np.float32),
        "text": b'q"\\\n\0\xff',
    }
    args = [np.zeros((2, 0, 3), kind) for kind in ["?", "f2", "c8", "c16"]] + [X, np.int64(1)]
    (frame,) = assert_agree(C_HANDLERS, "Describe", args, [np.zeros(4096, np.uint8)], attrs)
    assert b'q"\\\n\0\xff' in frame.tobytes()


def test_the_plain_command(mine):
    np.save("x.npy", X)
    accelctl("run", "Square", "x.npy", "--module", mine, "-o", "y.npy")
    assert_same([np.load("y.npy")], [X * X])


def test_results_are_jaxs(any_version, mine):
    shift = {
        "range": {"low": -2, "high": 3},
        "steps": np.int32([1, -5, 9]),
        "word": "four",
        "negate": True,
    }
    assert_agree(any_version, "RmsNorm", [X], [X, X[:, 0]], {"eps": np.float32(1e-5)}, twin=mine)
    assert_agree(any_version, "Shift", [X], [X], shift, twin=mine)
    assert_agree(any_version, "Square", [X], [X], {}, twin=mine)


def test_scratch_memory(any_version):
    assert_same(on_device(any_version, "Reverse", [X], [X], "--repeat", "3"), [X[::-1, ::-1]])


def test_state_is_as_in_jax(mine):
    library = ctypes.CDLL(mine)
    parts = {}
    for part in ["type_id", "type_info"]:
        getter = getattr(library, f"factor_{part}")
        getter.restype = ctypes.c_void_p
        parts[part] = jax.ffi.pycapsule(ctypes.c_void_p(getter()))
    jax.devices()
    jax.ffi.register_ffi_type("factor", parts)
    bundle = {"instantiate": capsule(mine, "MakeFactor"), "execute": capsule(mine, "Scale")}
    assert_agree(mine, SCALE, [X], [X], {"factor": np.float32(1.5)}, handler=bundle)
    with pytest.raises(Failure, match="type_id= and type_info="):
        on_device(mine, "Scale,instantiate=MakeFactor", [X], [X])


@pytest.mark.parametrize("target", ["my$scale", "Scale,instantiate=MakeFactor"])
def test_code_that_registers_itself(any_version, target):
    np.save("x.npy", X)
    words = ["x.npy", "-o", "y.npy", "--config", "{factor = 4.0 : f32}", "--repeat", "2"]
    done = accelctl("run", target, "--module", any_version, *words)
    assert_same([np.load("y.npy")], [X * 4])
    assert done.stderr == "factor deleted\n"


def test_the_oldest_state_needs_no_type(tmp_path):
    module = compile_cxx(tmp_path, OLDER[0])
    config = ["--config", "{factor = 4.0 : f32}"]
    assert_same(on_device(module, "Scale,instantiate=MakeFactor", [X], [X], *config), [X * 4])


def test_the_listing_has_no_clutter(any_version):
    targets = json.loads(accelctl("info", "--json", "--module", any_version).stdout)["targets"]
    assert {target["name"] for target in targets} - {"factor_type_info"} == {
        *["MakeFactor", "Reverse", "RmsNorm", "Scale", "Shift", "Square", "Throws"],
        *["WantsUserData", "factor_type_id", "my$scale", "own_status_v3"],
    }


@pytest.mark.parametrize(
    ("target", "args", "results", "attrs", "message"),
    [
        ("RmsNorm", [X[0, 0]], [X, X], {"eps": np.float32(1)}, "a scalar has no rows"),
        ("RmsNorm", [X], [X, X], {"eps": 1.0}, "Wrong scalar data type"),
        ("Square", [X, X], [X], {}, "Wrong number of arguments: expected 1 but got 2"),
        ("Square", [X.astype("f8")], [X], {}, "Wrong buffer dtype: expected F32 but got F64"),
        ("Square", [X * np.inf], [X], {}, "too large"),
        ("Throws", [X], [X], {}, "a tantrum"),
    ],
)
def test_errors_are_jaxs(mine, target, args, results, attrs, message):
    call = jax_call(capsule(mine, target), results)
    with pytest.raises(Failure, match=message):
        on_device(mine, target, args, results, "--config", config_of(call, args, attrs))
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        jax.block_until_ready(call(*args, **attrs))


def test_user_data_is_unimplemented(any_version):
    with pytest.raises(Failure, match="user data.*lacks that function"):
        on_device(any_version, "WantsUserData", [], [])


def test_a_crash_on_the_pool_names_the_handler(mine):
    with pytest.raises(Failure, match="Square"):
        on_device(mine, "Square", [X * np.nan], [X])


def test_steady_state_allocates_nothing():
    text = "#include <stddef.h>\nlong allocation_count;\n"
    for name, parameters, arguments in [
        ("malloc", "size_t a", "a"),
        ("calloc", "size_t a, size_t b", "a, b"),
        ("realloc", "void *a, size_t b", "a, b"),
        ("memalign", "size_t a, size_t b", "a, b"),
    ]:
        text += f"""void *__libc_{name}({parameters});
            void *{name}({parameters}) {{
                __atomic_add_fetch(&allocation_count, 1, __ATOMIC_SEQ_CST);
                return __libc_{name}({arguments});
            }}"""
    text += "int posix_memalign(void **p, size_t a, size_t b) { return !(*p = memalign(a, b)); }"
    env = {**os.environ, "LD_PRELOAD": compile_c("count.so", text)}
    like = [np.zeros(2, np.int64)]
    (few,) = on_device(C_HANDLERS, "Later", [], like, "--repeat", "10", env=env)
    (many,) = on_device(C_HANDLERS, "Later", [], like, "--repeat", "5000", env=env)
    assert (few[0], many[0]) == (11, 5001)
    # The pool may start each of its threads later, with a few allocations.
    assert few[1] > 0 and many[1] <= few[1] + 8 * min(os.cpu_count(), 100)


@pytest.mark.parametrize(
    ("target", "version", "results", "opaque"),
    [
        ("swap_v1", 1, [X[0, :3]] * 2, None),
        ("add_v1", 1, [X[0, :3]], None),
        ("divide_v2", 2, [X[0, :3]], None),
        ("echo_v3", 3, [np.zeros(16, np.uint8)], "a\0{b\n"),
    ],
)
def test_legacy_calls_are_jaxs(target, version, results, opaque):
    args = [X[0, :3], X[1, :3]]
    Path("opaque").write_text(opaque or "")
    words = ["--api-version", str(version), "--config-file", "opaque"]
    want = jax_call(capsule(LEGACY, target), results, version, opaque)(*args)
    assert_same(on_device(LEGACY, target, args, results, *words), want)


@pytest.mark.parametrize("text", ["short", "too long to lie within a std::string"])
def test_a_private_status_function_fails_the_call_as_in_jax(mine, text):
    like = [X[0, 0]]
    assert on_device(mine, "own_status_v3", [], like, "--api-version", "3") == [1]
    with pytest.raises(Failure, match=text):
        on_device(mine, "own_status_v3", [], like, "--api-version", "3", "--config", text)
    with pytest.raises(jax.errors.JaxRuntimeError, match=text):
        jax.block_until_ready(jax_call(capsule(mine, "own_status_v3"), like, 3, text)())


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_every_function_of_a_large_library_is_a_target(style):
    names = [f"function_{i}" for i in range(20000)]
    text = "void first(long *out) { *out = 7; }\n"
    text += "".join(f'void {name}(long *) __attribute__((alias("first")));\n' for name in names)
    module = compile_c("large.so", text, "-s", f"-Wl,--hash-style={style}")
    targets = json.loads(accelctl("info", "--json", "--module", module).stdout)["targets"]
    assert [target["name"] for target in targets] == sorted(["first", *names])
    assert on_device(module, names[-1], [], [np.int64(0)], "--api-version", "1") == [7]
    with pytest.raises(Failure, match="the nearest is 'function_12345'"):
        on_device(module, "functoin_12345", [], [])
