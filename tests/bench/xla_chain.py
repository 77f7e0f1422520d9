# SPDX-License-Identifier: MIT
"""XLA CPU's time for each call in a jitted chain of empty FFI calls.

Usage: xla_chain.py EMPTY.so. Prints "ready", and then a median in ns for each line of input.
"""

import ctypes
import os
import statistics
import sys
import time

import jax
import numpy as np

CALLS = 1000
RUNS = 51


def compile_chain(x, in_place):
    call = jax.ffi.ffi_call("empty", x, input_output_aliases={0: 0} if in_place else None)

    def chain(x):
        for _ in range(CALLS):
            x = call(x)
        return x

    return jax.jit(chain).lower(x).compile()


def measure(chain, x, counter):
    before = counter.value
    times = []
    for _ in range(RUNS):
        start = time.perf_counter_ns()
        chain(x).block_until_ready()
        times.append(time.perf_counter_ns() - start)
    if counter.value - before != RUNS * CALLS:
        sys.exit(f"XLA made {counter.value - before} calls, not {RUNS * CALLS}")
    return statistics.median(times) / CALLS


def main():
    # Leaves the profiler's hook out of each call.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_enable_xprof_traceme=false")
    jax.config.update("jax_platforms", "cpu")
    # Runs the chain on the calling thread, which spares XLA two wake-ups.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    library = ctypes.CDLL(sys.argv[1])
    counter = ctypes.c_uint64.in_dll(library, "empty_calls")
    jax.ffi.register_ffi_target("empty", jax.ffi.pycapsule(library.Empty))
    x = jax.device_put(np.zeros(256, np.float32))

    # XLA gets whichever is faster: a new buffer for each result, or one for all.
    chains = [compile_chain(x, in_place) for in_place in (False, True)]
    best = min(chains, key=lambda chain: min(measure(chain, x, counter) for _ in range(3)))
    print("ready", flush=True)
    for _ in sys.stdin:
        print(f"{measure(best, x, counter):.1f}", flush=True)


if __name__ == "__main__":
    main()
