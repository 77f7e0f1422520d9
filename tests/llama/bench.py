# SPDX-License-Identifier: MIT
"""`make bench-llama`: llama.cpp on the device, against the same programs on their CPU back end.

bench.py [rates] [token] [memory]
"""

import json
import os
import subprocess
import sys
from statistics import median

from serving import PROGRAMS, SHORT, Server, environment, field_kib, model_file

THREADS = len(os.sched_getaffinity(0))
# Without this, llama.cpp keeps the table of embeddings on the host too.
ALL_WEIGHTS = ["-ot", "token_embd=ACCEL0"]


def llama_bench(device, model, threads, *options):
    """The tokens a second of each test that the options ask for."""
    command = [PROGRAMS / "llama-bench", "-m", model, "-t", threads, "-o", "json", *options]
    command += ["-dev", "ACCEL0", *ALL_WEIGHTS] if device else []
    done = subprocess.run(
        list(map(str, command)), env=environment(device), capture_output=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace"))
    tests = json.loads(done.stdout)
    if any(("accel" in test["gpu_info"]) != bool(device) for test in tests):
        sys.exit(f"llama-bench used the wrong back end: {tests[0]['gpu_info']!r}")
    return [median(test["samples_ts"]) for test in tests]


def alternate(rounds, *arguments):
    """For each test, the medians of ours and of theirs."""
    runs = [llama_bench(device, *arguments) for _ in range(rounds) for device in ("soft", None)]
    ours, theirs = (map(median, zip(*runs[side::2], strict=True)) for side in (0, 1))
    return zip(ours, theirs, strict=True)


def report(key, ours, theirs, verdict, met):
    print(f"{key:28}{ours:10.1f}  CPU back end {theirs:10.1f}  {verdict}  ", end="")
    print("met" if met else "MISSED", flush=True)


def rates():
    for kind in "f16", "q8_0":
        pairs = alternate(5, model_file(kind), THREADS, "-p", 64, "-n", 16, "-r", 2)
        for test, (ours, theirs) in zip(("prompt", "generation"), pairs, strict=True):
            ratio = ours / theirs
            verdict = f"{ratio:.3f}x, at least 0.95x"
            report(f"{kind}_{test}_tokens_s", ours, theirs, verdict, ratio >= 0.95)


def token():
    for threads in sorted({1, THREADS}):
        (pair,) = alternate(15, model_file("q8_0", "tiny"), threads, "-p", 0, "-n", 64, "-r", 9)
        ours, theirs = (1e6 / rate for rate in pair)
        verdict = f"{ours - theirs:+.1f} us, at most 50"
        report(f"tiny_token_us_{threads}_threads", ours, theirs, verdict, ours - theirs <= 50)


def memory():
    with Server(*ALL_WEIGHTS) as server:
        server.tokens(SHORT)
        ours = server.resident_bytes() / 2**20
    with Server(device=None) as server:
        server.tokens(SHORT)
        theirs = field_kib(f"/proc/{server.process.pid}/smaps_rollup", "Pss:") / 2**10
    copies = 1 + (ours - theirs) / (model_file().stat().st_size / 2**20)
    verdict = f"as {copies:.2f} copies of the weights, at most 1.1"
    report("resident_mib", ours, theirs, verdict, copies <= 1.1)


GROUPS = {group.__name__: group for group in (rates, token, memory)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(GROUPS):
        sys.exit(f"the groups are {', '.join(GROUPS)}")
    for name in sys.argv[1:] or GROUPS:
        GROUPS[name]()
