# SPDX-License-Identifier: MIT
"""The package `accel`, as `make python` leaves it."""

import copy
import json
import os
import pickle
import shutil
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import accel
import ml_dtypes
import numpy as np
import pytest
from accel import errors
from support import (
    CLI,
    HOSTILE,
    LEGACY,
    PROBE,
    TOP,
    eventually,
    examples,
    is_running,
    press_ctrl_c,
    run,
)

X = np.random.default_rng(1).normal(0, 3, (5, 7)).astype(np.float32)
DTYPES = [*"?bhiqBHIQefdFD", ml_dtypes.bfloat16]

STUCK = """
    import accel, numpy as np
    device = accel.Device()
    gate = device.load(PROBE).kernel("gate")
    state = device.array(np.zeros(2, np.int64))
    flags = state.numpy()
"""


@pytest.fixture(params=["soft", "soft:memory=discrete"])
def device(request):
    with accel.Device(request.param) as device:
        yield device


def close_gate(device):
    """Gives the work, and the flags whose first lets it end."""
    state = device.array(np.zeros(2, np.int64))
    flags = state.numpy()
    work = device.load(PROBE).kernel("gate").submit(out=state)
    eventually(lambda: flags[1])
    return work, flags


def test_the_examples(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=":")
    shutil.copy(TOP / "docs/examples/scale.c", tmp_path)
    (command,) = examples("docs/python.md", "sh")
    subprocess.run(command, shell=True, check=True, cwd=tmp_path)
    run(*examples("docs/python.md"), cwd=tmp_path)
    assert json.loads((tmp_path / "trace.json").read_text())


@pytest.mark.parametrize("scope", ["shared", "device", "scratch", "host"])
def test_every_type_and_arrangement_comes_back(device, scope):
    frozen = X.copy()
    frozen.flags.writeable = False
    field = np.zeros(4, "u1,f4")["f1"]
    odd = [X.T, X[::-1, ::2], X[:0], X[0, 0], X.astype(">f4"), frozen, field, [[1, 2]]]
    for source in [abs(X).astype(dtype) for dtype in DTYPES] + odd:
        want = np.asarray(source)
        array = device.kernel("copy")(device.array(source, scope))
        assert (array.shape, array.dtype.name) == (want.shape, want.dtype.name)
        assert array.scope == ("device" if scope == "device" else "shared")
        assert np.array_equal(array.numpy(), want)


def test_numpy_shares_the_memory(device):
    x = device.empty(4, np.int32)
    views = np.from_dlpack(x), np.asarray(x), x.numpy()
    copies = np.from_dlpack(x, copy=True), np.array(x)
    views[0][:] = range(4)
    device.kernel("add")(x, x, out=x)
    assert not any(np.shares_memory(views[0], other) for other in copies)
    del x
    device.close()
    assert all(view.tolist() == [0, 2, 4, 6] and view.flags.writeable for view in views)


def test_the_device_scope_is_only_copied(device):
    x = device.empty((2, 7), scope="device")
    with pytest.raises(BufferError, match="device scope"):
        np.from_dlpack(x)
    with pytest.raises(ValueError, match="copied"):
        np.asarray(x, copy=False)
    x.write(X[0].astype(np.float64))
    with accel.Device() as other:
        assert (other.array(x, "device").numpy() == X[0]).all()


def test_memory_comes_back(device):
    add = device.kernel("add")
    for _ in range(20):
        add(X, X)
    eventually(lambda: device.info().memory_used == 0)


def test_results_are_inferred_or_given(device):
    product = device.kernel("matmul")(X, X.T)
    np.testing.assert_allclose(product.numpy(), X @ X.T, rtol=1e-5, atol=1e-5)
    module = device.load(CLI)
    assert [result.shape for result in module.kernel("split")(X)] == [X.shape, X.shape]
    a, b = module.kernel("mirror", results=2)(X, [1, 2])
    assert (a.numpy() == X).all() and b.numpy().tolist() == [1, 2]
    assert module.kernel("mirror", results=0)(X) == ()
    legacy = device.load(LEGACY).kernel("add_v1", api_version=1)
    assert (legacy(X[0, :3], X[1, :3]).numpy() == X[0, :3] + X[1, :3]).all()


def test_attributes_arrive(device):
    module, out = device.load(PROBE), device.empty(3, np.int64)
    for n, x, array in [(-(2**63), 1e-3, [1, -2, 40]), (np.uint8(200), np.float32(2.5), [])]:
        out.write(0)
        module.kernel("attributes")(out=out, n=n, x=x, inner={"array": np.array(array, ">i4")})
        assert out.numpy().tolist() == [n, 1000 * x, sum(array)]
    module.kernel("attributes", config="{n = 4}")(out=out)
    assert out.numpy()[0] == 4
    with pytest.raises(errors.Internal) as caught:
        module.kernel("fail", results=0)(message='"é\\}, code = 1')
    assert '"é\\}, code = 1' in str(caught.value)
    for eps in float("nan"), float("inf"), struct.unpack("d", b"\1" + bytes(6) + b"\x80")[0]:
        with pytest.raises(errors.InvalidArgument, match="eps"):
            device.kernel("rms_norm")(X, eps=eps)


def test_a_thunk_is_made_once_for_each_form(device):
    counter, out = device.load(PROBE).kernel("counter"), device.empty((), np.int64)
    starts = [10, 20, 10, 10, 20]
    assert [int(counter(out=out, start=n).numpy()) for n in starts] == [11, 21, 12, 13, 22]
    # Equal to Python, but not to the kernel, which keeps its default for the wrong type.
    assert counter(out=out, start=10.0).numpy() == 1


def test_a_program(device):
    program = device.program("""HloModule m
        ENTRY e {
          x = f32[5,7] parameter(0)
          t = f32[7,5] transpose(x), dimensions={1,0}
          s = f32[5,7] add(x, x)
          ROOT r = (f32[7,5], f32[5,7]) tuple(t, s)
        }""")
    t, s = program(device.array(X, "device"))
    assert (t.numpy() == X.T).all() and (s.numpy() == 2 * X).all()
    with pytest.raises(ValueError, match=r"takes \(f32\[5,7\]\), not \(f32\[7,5\]\)"):
        program(t)


@pytest.mark.parametrize(
    ("call", "kind", "part"),
    [
        (lambda d: accel.Device("hard"), accel.Error, "hard"),
        (lambda d: d.empty(-1), ValueError, "negative"),
        (lambda d: d.empty(1.5), TypeError, "float"),
        (lambda d: d.empty((2**40, 2**40)), MemoryError, "63 bits"),
        (lambda d: d.empty(2**50), errors.ResourceExhausted, "limit"),
        (lambda d: d.empty(1, scope="far"), ValueError, "'far'"),
        (lambda d: d.array(["a"]), TypeError, "U1"),
        (lambda d: d.empty(2, np.int32).write([0.5, 1]), TypeError, "cast"),
        (lambda d: d.empty(2).write(d.empty(2, np.int32)), ValueError, r"s32\[2\]"),
        (lambda d: d.load("absent.so"), errors.NotFound, "absent.so"),
        (lambda d: d.kernel("matmull"), LookupError, "'matmul'"),
        (lambda d: d.kernel("add")(X, X.T), errors.InvalidArgument, r"f32\[7,5\]"),
        (lambda d: d.kernel("add")(X, X, out=X), TypeError, "accel.Array"),
        (lambda d: d.kernel("copy")(accel.Device().array(X)), ValueError, "another device"),
        (lambda d: d.kernel("noop")(X, a=None), TypeError, "'a'"),
        (lambda d: d.kernel("noop")(X, a=2**63), ValueError, '"a"'),
        (lambda d: d.kernel("noop").submit(X).wait(-1), ValueError, "timeout"),
        (lambda d: d.program("HloModule m\n?"), errors.InvalidArgument, "^2:1: "),
        (lambda d: copy.copy(d.empty(1)), TypeError, "numpy"),
        (lambda d: accel.trace("t.txt").__enter__(), ValueError, ".json"),
    ],
)
def test_bad_input_names_its_cause(call, kind, part):
    with accel.Device() as device, pytest.raises(kind, match=part):
        call(device)


def test_each_status_has_its_class(device):
    fail = device.load(PROBE).kernel("fail", results=0)
    seen = set()
    for code in range(1, 17):
        with pytest.raises(accel.Error) as caught:
            fail(code=code)
        seen.add(type(pickle.loads(pickle.dumps(type(caught.value)("")))))
    never = {errors.DeadlineExceeded, errors.Interrupted, errors.DeviceLost}
    assert seen == set(accel.Error.__subclasses__()) - never


def test_a_failure_never_reads_as_success(device):
    add = device.kernel("add")
    bad = device.load(PROBE).kernel("fail").submit(X, message="no luck").results
    later = add.submit(bad, X)
    with pytest.raises(errors.Aborted, match="no luck"):
        later.wait()
    assert (add(X, X).numpy() == 2 * X).all()
    for use in bad.numpy, lambda: add(bad, X), lambda: device.array(bad), later.results.numpy:
        with pytest.raises(accel.Error, match="no luck"):
            use()
    bad.write(X)
    assert (add(bad, X).numpy() == 2 * X).all()


def test_an_outcome_outlasts_any_number_of_failures(device):
    add, fail = device.kernel("add"), device.load(PROBE).kernel("fail")
    evicted = add.submit(X, X).results
    for _ in range(1024):
        add.submit(X, X)
    waited, unwaited = add(X, X), add.submit(X, X).results
    bad = fail.submit(X, message="no luck")
    for _ in range(1100):
        with pytest.raises(accel.Error):
            fail(X)
    assert all((good.numpy() == 2 * X).all() for good in (evicted, waited, unwaited))
    with pytest.raises(errors.Internal, match="no luck"):
        bad.wait()


def test_a_result_does_not_keep_its_threads_queue():
    add, results = accel.Device().kernel("add"), []
    for _ in range(1100):
        thread = threading.Thread(target=lambda: results.append(add(X, X)))
        thread.start()
        thread.join()
    assert len(results) == 1100


def test_a_handlers_error_is_not_the_works():
    run(
        STUCK,
        """
        work = gate.submit(out=state)
        signal.signal(signal.SIGALRM, lambda *_: device.kernel("absent"))
        other = threading.Thread(target=lambda: works.append(gate.submit(out=spare)))
        works, spare = [work], device.array(np.zeros(2, np.int64))
        spare_flags = spare.numpy()
        other.start()
        other.join()
        for wait in work.wait, lambda: gate.submit(out=spare):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                wait()
                sys.exit("the error was lost")
            except accel.errors.NotFound:
                pass
        flags[0] = spare_flags[0] = 1
        for work in works:
            work.wait()
        """,
    )


def test_other_threads_run_while_a_dropped_device_closes(tmp_path):
    fifo, marker = tmp_path / "fifo", threading.Event()
    os.mkfifo(fifo)
    device = accel.Device()
    pid = device.info().pid
    device.load(CLI).kernel("gate").submit(X, fifo=str(fifo))

    def open_gate():
        # Without a reader this fails, as it does once closing has given up on the kernel.
        os.close(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK))
        marker.set()

    timer = threading.Timer(0.5, open_gate)
    timer.start()
    del device
    timer.join()
    assert marker.is_set() and not is_running(pid)


def test_work_can_time_out_and_be_cancelled(device):
    work, _ = close_gate(device)
    behind = device.kernel("copy").submit(X)
    with pytest.raises(TimeoutError):
        work.wait(0.001)
    assert not work.done()
    device.cancel()
    assert (device.kernel("copy")(X).numpy() == X).all()
    for each in work, behind:
        with pytest.raises((errors.Cancelled, errors.Aborted)):
            each.wait()


def test_threads_wait_without_the_gil_and_fail_alone(device):
    add, fail = device.kernel("add"), device.load(PROBE).kernel("fail")
    work, flags = close_gate(device)

    def step(n):
        with pytest.raises(errors.Internal):
            fail(X)
        return (add(X, X * n).numpy() == X + X * n).all()

    with ThreadPoolExecutor(5) as pool:
        reader = pool.submit(device.kernel("copy"), work.results)
        assert all(pool.map(step, range(100)))
        assert not reader.done()
        flags[0] = 5
        assert reader.result().numpy().tolist() == [5, 1]


def test_a_crash_costs_only_the_work_in_flight(device):
    kept = device.array(X)
    scratch = device.array(X, "scratch")
    copy = device.kernel("copy")
    with pytest.raises(errors.DeviceLost, match="segfault"):
        device.load(HOSTILE).kernel("segfault")(X)
    assert (copy(kept).numpy() == X).all()
    with pytest.raises(errors.DataLoss):
        copy(scratch)
    scratch.write(X)
    assert (copy(scratch).numpy() == X).all()
    assert device.info().restarts == 1 and "SIGSEGV" in device.info().last_fault


def test_the_devices_events_lie_in_the_range_that_caused_them(device, tmp_path):
    add = device.kernel("add")
    with pytest.raises(ZeroDivisionError), accel.trace(tmp_path / "t.json") as trace:
        before = time.monotonic_ns()
        for name in "one", "two":
            with accel.named_range(name):
                add(X, X)
        1 / 0  # noqa: B018
    ranges, kernels = ([e for e in trace.events() if e.kind == k] for k in ("range", "kernel"))
    assert [event.name for event in ranges + kernels] == ["one", "two", "add", "add"]
    for outer, inner in zip(ranges, kernels, strict=True):
        assert before <= outer.begin_ns <= inner.begin_ns <= inner.end_ns <= outer.end_ns
    assert trace.dropped == 0 and '"two"' in (tmp_path / "t.json").read_text()
    with accel.trace(max_events=1) as trace:
        add(X, X)
    assert len(trace.events()) == 1 and trace.dropped


def test_a_trace_does_not_make_a_program_fail():
    run(
        """
        import accel
        with accel.trace() as trace, accel.named_range("a\\0b\\udc80"):
            if not os.fork():
                sys.exit(7)
            assert os.wait()[1] == 7 << 8
        assert [event.name for event in trace.events()] == ["a?b?"]
        """,
        env={**os.environ, "PYTHONWARNINGS": "ignore"},
    )


def test_ctrl_c_leaves_the_work_to_be_waited_for_or_cancelled():
    lines = press_ctrl_c(
        STUCK,
        """
        for finish in lambda: flags.fill(1), device.cancel:
            flags[:] = 0
            try:
                print("stuck", flush=True)
                gate(out=state)
            except KeyboardInterrupt:
                finish()
            try:
                print(device.wait())
            except accel.Error as error:
                print(error.status)
        try:
            print("stuck", flush=True)
            device.load(PROBE).kernel("counter")(out=state, delay_ms=500)
        except KeyboardInterrupt:
            print(device.kernel("add")(np.int32(1), np.int32(2)).numpy())
        """,
    )
    assert lines == ["None", "CANCELLED", "3"]


def test_handlers_run_during_a_wait_whichever_thread_gets_the_signal():
    run(
        STUCK,
        """
        work = gate.submit(out=state)
        def send(number):
            threading.Timer(0.05, signal.raise_signal, [number]).start()

        def expect(kind):
            try:
                work.wait()
            except kind:
                return
            sys.exit("the wait ended")

        send(signal.SIGINT)
        expect(KeyboardInterrupt)
        signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        expect(ZeroDivisionError)

        def carry_on(*_):
            assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
            with accel.Device() as other:
                flags[0] = other.kernel("copy")(7).numpy()

        signal.signal(signal.SIGINT, carry_on)
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        assert work.wait().numpy()[0] == 7
        """,
    )


@pytest.mark.parametrize(
    "ending",
    [
        "hang.submit(); device.array(flags, 'shared')",
        "import atexit; atexit.register(device.close); gate.submit(out=state).cancel()",
        "threading.Thread(target=hang, daemon=True).start(); time.sleep(0.1)",
    ],
    ids=["stuck", "closed at exit", "daemon waits"],
)
def test_exit_with_work_in_flight(ending):
    prepare = "hang = device.load(HOSTILE).kernel('hang', results=0); print(device.info().pid)"
    pid = int(run(STUCK, prepare, ending, "sys.exit(42)", status=42))
    eventually(lambda: not is_running(pid))


def test_exit_while_a_daemon_drops_a_device():
    run("""
        import accel
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(2.5)
        sys.slow_exit, dropping = SlowExit(), threading.Event()

        def drop():
            device = accel.Device()
            view = device.empty(1).numpy()
            device.load(HOSTILE).kernel("hang", results=0).submit()
            del device
            dropping.set()

        threading.Thread(target=drop, daemon=True).start()
        dropping.wait()
        time.sleep(0.1)
    """)


def test_fork_with_work_in_flight():
    run(
        STUCK,
        """
        work = gate.submit(out=state)
        if not os.fork():
            for call in work.wait, lambda: device.empty(1), lambda: gate(out=state):
                try:
                    call()
                    os._exit(1)
                except accel.errors.FailedPrecondition as error:
                    assert "fork" in str(error)
            sys.exit(int(accel.Device().kernel("copy")(9).numpy()))
        assert os.wait()[1] == 9 << 8
        assert not work.done()
        flags[0] = 1
        work.wait()
        """,
        env={**os.environ, "PYTHONWARNINGS": "ignore"},
    )
