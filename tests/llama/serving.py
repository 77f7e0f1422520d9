# SPDX-License-Identifier: MIT
"""An unmodified llama-server on loopback. `make test-llama` sets the variables."""

import contextlib
import functools
import http.client
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ["ACCEL_BUILD"])
PROGRAMS = Path(os.environ["LLAMA_PREFIX"]) / "bin"
BACKEND = BUILD / "lib" / "libggml-accel.so"
MODEL = os.environ["LLAMA_MODEL"]
PATIENCE = 120

# Lists are token numbers, which any vocabulary has, so their lengths are the same for every model.
PROMPTS = ["The capital of France is", "Once upon a time", "def fib(n):", "Water boils at"]
SHORT, OTHER, LONG = list(range(300, 312)), list(range(400, 410)), list(range(300, 380))


def model_file(kind="f16", name=MODEL):
    return BUILD / "models" / f"{name}.{kind}.gguf"


def environment(device, **more):
    """With no device, the back end is not loaded at all."""
    ours = ("ACCEL_DEVICE", "GGML_", "LLAMA_ARG_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    if device:
        clean |= {"ACCEL_DEVICE": device, "GGML_BACKEND_PATH": str(BACKEND)}
    return clean | more


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def accelctl(*arguments):
    command = [BUILD / "bin" / "accelctl", "--json", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, timeout=PATIENCE))


def field_kib(path, name):
    (line,) = (line for line in Path(path).read_text().splitlines() if line.startswith(name))
    return int(line.split()[1])


class ServerError(Exception):
    """Its arguments are the HTTP status, or in a stream the error's code, and the message."""


class Server:
    def __init__(self, *options, device="soft", model=None, threads=1, **variables):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.output = tempfile.TemporaryFile()  # noqa: SIM115 (__exit__ closes it)
        self.process = subprocess.Popen(
            [PROGRAMS / "llama-server", "-m", model or model_file(), "--offline", "--no-webui"]
            + ["--host", "127.0.0.1", "--port", str(self.port), "-t", str(threads), "-c", "1024"]
            + ["--fit", "off", "-dev", "ACCEL0" if device else "none", *options],
            env=environment(device, **variables),
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
        )

    def __enter__(self):
        try:
            eventually(self.is_ready)
        except BaseException:
            self.__exit__(True)
            raise
        return self

    def __exit__(self, failed, *_):
        self.process.kill()
        self.process.wait()
        if failed:
            print(self.log()[-5000:])
        self.output.close()

    def log(self):
        return os.pread(self.output.fileno(), 1 << 26, 0).decode(errors="replace")

    def expect_in_log(self, text):
        """llama.cpp logs from a thread of its own, so a line may come after the response."""
        eventually(lambda: text in self.log())

    def is_ready(self):
        assert self.process.poll() is None
        try:
            with self.request("/health"):
                return True
        except (ConnectionError, ServerError):
            return False

    @contextlib.contextmanager
    def request(self, path, body=None):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        with contextlib.closing(link):
            link.request("POST" if body else "GET", path, body and json.dumps(body))
            with link.getresponse() as response:
                if response.status != 200:
                    raise ServerError(response.status, json.load(response)["error"]["message"])
                yield response

    def ask(self, prompt, count, **more):
        greedy = {"temperature": 0, "ignore_eos": True, "return_tokens": True}
        return self.request("/completion", {"prompt": prompt, "n_predict": count} | greedy | more)

    def complete(self, prompt, count=16, **more):
        with self.ask(prompt, count, **more) as response:
            return json.load(response)

    def tokens(self, prompt, count=16, **more):
        return self.complete(prompt, count, **more)["tokens"]

    def stream(self, prompt, count, **more):
        with self.ask(prompt, count, stream=True, **more) as response:
            for line in response:
                event = json.loads(line.removeprefix(b"data: ").strip() or b"{}")
                if "error" in event:
                    raise ServerError(event["error"]["code"], event["error"]["message"])
                yield from event.get("tokens", [])

    def device(self):
        """What accelctl sees of it."""
        while True:
            (device,) = accelctl("metrics", "--pid", self.process.pid)["devices"]
            if not device["stale"]:
                return device

    def device_pid(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        (pid,) = " ".join(path.read_text() for path in tasks.glob("*/children")).split()
        return int(pid)

    def resident_bytes(self):
        """Of both processes, with what they share counted once."""
        pids = self.process.pid, self.device_pid()
        return 1024 * sum(field_kib(f"/proc/{pid}/smaps_rollup", "Pss:") for pid in pids)

    def kill_device(self):
        restarts = self.device()["restarts"]
        os.kill(self.device_pid(), signal.SIGKILL)
        eventually(lambda: self.device()["restarts"] > restarts)

    def kill_device_in_a_graph(self):
        pid = self.device_pid()
        os.kill(pid, signal.SIGSTOP)
        threads = Path(f"/proc/{pid}/task")
        eventually(lambda: all(") T " in path.read_text() for path in threads.glob("*/stat")))
        eventually(lambda: self.device()["depth"])
        self.kill_device()


@functools.cache
def commands_at_start(*options, model=None):
    with Server(*options, model=model) as server:
        return server.device()["executed"]


def failing_at(graph, *options, fault="crash", keys="", model=None):
    """A server whose device has a fault in the given graph, from 1, after the server's start."""
    nth = commands_at_start(*options, model=model) + graph
    return Server(*options, device=f"soft:inject={fault}@{nth}{keys}", model=model)
