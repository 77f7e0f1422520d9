# SPDX-License-Identifier: MIT
"""What a call costs from Python and from JAX, beside floors of the same run."""

import os
import signal
import statistics
import sys
import threading
import time

import accel
import accel.jax
import jax
import jax.numpy as jnp
import numpy as np

CHAIN = 1000


def median_us(call, count):
    call()
    times = []
    for _ in range(count):
        began = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - began)
    return statistics.median(times) / 1000


def jitted_us(f, x, count):
    compiled = jax.jit(f)
    return median_us(lambda: compiled(x).block_until_ready(), count)


def report(name, us, floor_name, floor_us):
    print(f"{name:<44}{us:9.2f} us {us / floor_us:6.2f}x {floor_name} ({floor_us:.2f} us)")


def from_python(device):
    native, noop, x = accel.native, device.kernel("noop"), device.empty(4)
    raw = native.device_open()
    queue, buffer = native.queue_create(raw), native.buffer_create(raw, 16)
    thunk = native.thunk_create(raw, None, "noop", ["f32[4]"])
    submit, wait = native.submit, native.wait
    floor = median_us(lambda: wait(submit(queue, thunk, buffer, buffer)), 5000)
    for name, call in [
        ("kernel(x, out=x)", lambda: noop(x, out=x)),
        ("kernel(x, eps=1e-5)", lambda: noop(x, eps=1e-5)),
    ]:
        report(name, median_us(call, 5000), "the module's submit and wait", floor)


def from_jax(device):
    copy, add = (accel.jax.kernel(device.kernel(name)) for name in ("copy", "add"))
    x = jnp.ones(4)
    floor = jitted_us(lambda x: x + 1, x, 3000)
    report("a jitted call", jitted_us(copy, x, 3000), "jit(x + 1)", floor)
    loop = jitted_us(lambda x: jax.lax.fori_loop(0, CHAIN, lambda _, x: copy(x), x), x, 50)
    print(f"{'each call of a jitted loop':<44}{loop / CHAIN:9.2f} us")

    data = np.ones(4 << 20, np.float32)
    floor = jitted_us(lambda x: x + x, jnp.array(data), 30)
    for name, x in ("JAX's", jnp.array(data)), ("shared", jnp.from_dlpack(device.array(data))):
        us = jitted_us(lambda x: add(x, x), x, 30)
        report(f"add on 16 MiB of {name} memory", us, "jit(x + x)", floor)


def ctrl_c(device, probe):
    work = device.load(probe).kernel("gate").submit(out=device.array(np.zeros(2, np.int64)))
    sent = []

    def send(function, *args):
        sent.append(time.monotonic())
        function(*args)

    senders = {
        "the process": (os.kill, os.getpid(), signal.SIGINT),
        "another thread": (signal.raise_signal, signal.SIGINT),
    }
    for name, sender in senders.items():
        delays = []
        for i in range(25):
            try:
                threading.Timer(0.001 + 0.002 * i, send, sender).start()
                work.wait()
            except KeyboardInterrupt:
                delays.append(time.monotonic() - sent[-1])
        print(f"{f'SIGINT to {name}, worst of 25':<44}{1000 * max(delays):9.2f} ms")
    work.cancel()


signal.signal(signal.SIGINT, signal.default_int_handler)
with accel.Device() as device:
    from_python(device)
    from_jax(device)
    ctrl_c(device, sys.argv[1])
