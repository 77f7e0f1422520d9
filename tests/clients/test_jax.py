# SPDX-License-Identifier: MIT
"""Device kernels under the real jax.jit and its profiler."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import accel
import accel.jax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.errors import JaxRuntimeError
from support import CLI, HOSTILE, PROBE, eventually, is_running, press_ctrl_c, run

X = np.random.default_rng(1).normal(0, 3, (5, 7)).astype(np.float32)


@pytest.fixture(params=["soft", "soft:memory=discrete"])
def device(request):
    with accel.Device(request.param) as device:
        yield device


def builtin(device, name):
    return accel.jax.kernel(device.kernel(name))


def test_kernels_mix_with_jaxs_own_work(device):
    matmul, rms_norm = builtin(device, "matmul"), builtin(device, "rms_norm")

    def ours(x):
        return rms_norm(jnp.tanh(matmul(x, x.T) / 50), eps=0.5) + 1

    h = np.tanh(X @ X.T / 50)
    want = h / np.sqrt(np.mean(h * h, -1, keepdims=True) + 0.5) + 1
    for f in ours, jax.jit(ours):
        np.testing.assert_allclose(f(X), want, rtol=1e-5)
    add = builtin(device, "add")
    assert (jax.lax.fori_loop(0, 10, lambda _, x: add(x, x), X) == 1024 * X).all()


def test_several_results_of_any_type_and_size(device):
    mirror = accel.jax.kernel(device.load(CLI).kernel("mirror", results=5))
    args = X > 0, jnp.asarray(X, jnp.bfloat16), X[:0], np.int8(3), X.astype(np.complex64)
    for got, want in zip(jax.jit(mirror)(*args), args, strict=True):
        assert got.dtype == want.dtype and np.array_equal(got, want)


def test_out_gives_the_shapes_that_no_rule_does(device):
    attributes = accel.jax.kernel(device.load(PROBE).kernel("attributes"))
    out = jax.ShapeDtypeStruct((3,), np.int64)
    with jax.enable_x64(False), pytest.raises(TypeError, match="jax_enable_x64"):
        attributes(out=out)
    with jax.enable_x64(True):
        assert jax.jit(lambda: attributes(out=out, n=5, x=2.0))()[:2].tolist() == [5, 2000]


def test_vmap_calls_it_for_each_element(device):
    batch = np.stack([X, 2 * X, 3 * X])
    got = jax.jit(jax.vmap(builtin(device, "matmul"), (0, None)))(batch, X.T)
    np.testing.assert_allclose(got, batch @ X.T, rtol=1e-5, atol=1e-4)


def test_many_threads_and_each_fails_alone(device):
    module = device.load(PROBE)
    add = jax.jit(builtin(device, "add"))
    fail = jax.jit(accel.jax.kernel(module.kernel("fail")))
    slow = accel.jax.kernel(module.kernel("thread_id"))
    nap = jax.jit(lambda: slow(out=jax.ShapeDtypeStruct((2,), np.int32), delay_us=100_000))
    nap().block_until_ready()

    def step(n):
        nap().block_until_ready()
        with pytest.raises(JaxRuntimeError, match="INTERNAL"):
            fail(X).block_until_ready()
        return np.array_equal(add(X, X * n), X + X * n)

    with ThreadPoolExecutor(80) as pool:
        assert all(pool.map(step, range(80)))


def test_an_argument_in_shared_memory_is_not_copied(device):
    data = np.arange(1 << 16, dtype=np.float32).reshape(4, -1)
    add = jax.jit(builtin(device, "add"))

    def workspace(x):
        with accel.trace() as trace:
            assert np.array_equal(add(x, x), 2 * np.asarray(x))
        return sum(event.bytes for event in trace.events() if event.kind == "alloc") / x.nbytes

    array = device.array(data)
    assert workspace(jnp.from_dlpack(array)) == 1
    assert workspace(array.numpy()[1:3]) == 1
    assert workspace(jnp.from_dlpack(device.array(data))) == 1
    assert workspace(data) == 3
    with accel.Device() as other:
        assert workspace(jnp.from_dlpack(other.array(data))) == 3


def test_mistakes_are_found_while_tracing(device):
    with pytest.raises(accel.errors.InvalidArgument, match=r"f32\[7,5\]"):
        jax.jit(builtin(device, "add")).trace(X, X.T)
    with pytest.raises(TypeError, match="'eps'"):
        jax.jit(builtin(device, "rms_norm"))(X, eps=1.0)


def test_the_handler_checks_a_call_that_was_written_by_hand(device):
    thunk = accel.native.thunk_create(device._handle, None, "copy", ["f32[5,7]"])
    binding = accel.native.xla_bind(thunk)
    number = np.int64(accel.native.xla_binding_id(binding))
    call = jax.ffi.ffi_call("accel_thunk", jax.ShapeDtypeStruct(X.shape, X.dtype))
    assert (call(X, binding=number) == X).all()
    for args, attributes in [([X[1:]], {"binding": number}), ([], {"binding": number}), ([X], {})]:
        with pytest.raises(JaxRuntimeError, match="INVALID_ARGUMENT"):
            call(*args, **attributes).block_until_ready()


def test_a_call_that_has_worked_can_fail_and_work_again():
    with accel.Device("soft:restart=manual") as device:
        add = jax.jit(builtin(device, "add"))
        add(X, X).block_until_ready()
        os.kill(device.info().pid, signal.SIGKILL)
        eventually(lambda: device.info().state == "down")
        with pytest.raises((JaxRuntimeError, ValueError), match="UNAVAILABLE"):
            add(X, X).block_until_ready()
        device.restart()
        assert (add(X, X) == 2 * X).all()


def test_a_crash_is_an_exception(device):
    crash = jax.jit(accel.jax.kernel(device.load(HOSTILE).kernel("segfault")))
    with pytest.raises(JaxRuntimeError, match="UNAVAILABLE.*segfault"):
        crash(X).block_until_ready()
    assert (jax.jit(builtin(device, "add"))(X, X) == 2 * X).all()
    device.close()
    with pytest.raises(JaxRuntimeError, match="closed"):
        crash(X).block_until_ready()
    with accel.Device() as another:
        assert (jax.jit(builtin(another, "add"))(X, X) == 2 * X).all()


def test_the_devices_timeline_lies_in_jaxs(device, tmp_path):
    softmax = jax.jit(builtin(device, "softmax"))
    softmax(X).block_until_ready()
    with jax.profiler.trace(tmp_path):
        for _ in range(3):
            with jax.profiler.TraceAnnotation("step"):
                softmax(X).block_until_ready()
    (path,) = tmp_path.rglob("*.xplane.pb")
    planes = list(jax.profiler.ProfileData.from_file(str(path)).planes)

    def spans(plane_name, name):
        lines = [line for p in planes if p.name.startswith(plane_name) for line in p.lines]
        return sorted((e.start_ns, e.end_ns) for x in lines for e in x.events if e.name == name)

    steps, kernels = spans("/host:CPU", "step"), spans("/device:CUSTOM:", "softmax")
    assert len(steps) == 3
    for outer, inner in zip(steps, kernels, strict=True):
        assert outer[0] <= inner[0] <= inner[1] <= outer[1]


def test_ctrl_c_in_a_jitted_call(tmp_path):
    lines = press_ctrl_c(f"""
        import accel, accel.jax, jax, numpy as np
        os.chdir({str(tmp_path)!r})
        gate = accel.jax.kernel(accel.Device().load(CLI).kernel("gate"))
        debugger = lambda *_: None
        # JAX runs a small one on this thread, and a large one on its own.
        for size, tracer in (2, None), (2, debugger), (200, None):
            os.mkfifo(fifo := os.path.abspath(str(len(os.listdir()))))
            f = jax.jit(lambda x: gate(x @ x, fifo=fifo))
            x = jax.numpy.eye(size).block_until_ready()
            threading.Thread(target=lambda: open(fifo, "w").close()).start()
            f(x).block_until_ready()
            sys.settrace(tracer)
            try:
                try:
                    print("stuck", flush=True)
                    f(x).block_until_ready()
                except Exception:
                    time.sleep(0) if tracer else os._exit(1)
            except KeyboardInterrupt:
                print(sys.gettrace() is tracer)
            sys.settrace(None)
            open(fifo, "w").close()
    """)
    assert lines == ["True"] * 3


def test_exit_while_one_of_jaxs_threads_is_stuck():
    pid = run(
        """
        import accel, accel.jax, jax, numpy as np
        device = accel.Device()
        hang = accel.jax.kernel(device.load(HOSTILE).kernel("hang"))
        jax.jit(lambda x: hang(x @ x))(np.eye(200))
        print(device.info().pid)
        sys.exit(42)
        """,
        status=42,
    )
    eventually(lambda: not is_running(int(pid)))
