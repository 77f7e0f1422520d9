# SPDX-License-Identifier: MIT
"""The device gives what ggml's CPU back end gives, and it is the device that does the work."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import (
    LONG,
    PATIENCE,
    PROGRAMS,
    PROMPTS,
    SHORT,
    Server,
    accelctl,
    environment,
    eventually,
    model_file,
)

COUNT = 16


def chances(answer):
    return [
        [(choice["id"], choice["logprob"]) for choice in step["top_logprobs"]]
        for step in answer["completion_probabilities"]
    ]


def converse(server):
    """One request, one with a prompt that BLAS takes, and four that share their batches."""
    answers = [server.complete(prompt, COUNT, n_probs=3) for prompt in (SHORT, LONG)]
    answers += server.complete(PROMPTS, COUNT, n_probs=3)
    assert [len(answer["tokens"]) for answer in answers] == [COUNT] * 6
    assert len({tuple(answer["tokens"]) for answer in answers}) == 6
    return [(answer["tokens"], chances(answer)) for answer in answers]


@pytest.mark.parametrize(
    ("kind", "device", "options"),
    [
        ("f16", "soft", []),
        ("q8_0", "soft", []),
        ("q8_0", "soft:memory=discrete", ["-fa", "off", "--no-mmap", "-np", "4"]),
        ("f16", "soft", ["-ot", "token_embd=ACCEL0", "-ctk", "q8_0", "-ctv", "q8_0"]),
    ],
)
def test_tokens_and_their_chances_equal_the_cpus(kind, device, options):
    theirs = [option.replace("ACCEL0", "CPU") for option in options]
    with Server(*theirs, device=None, model=model_file(kind)) as server:
        expected = converse(server)
    with Server(*options, device=device, model=model_file(kind)) as server:
        before = server.device()
        assert converse(server) == expected
        after = server.device()
    # One submission for each batch. Separate streams may take prompts one by one.
    assert 3 * COUNT <= after["executed"] - before["executed"] <= 3 * COUNT + 8
    assert (after["failed"], after["faults"]) == (0, 0)
    assert after["memory"]["to_device"] == after["memory"]["to_host"] == 0


@pytest.mark.parametrize("options", [["-ngl", "1"], ["-ngl", "2"], ["--no-kv-offload"]])
def test_a_model_may_lie_partly_on_the_host(options):
    with Server("-fa", "off", device=None) as server:
        expected = server.tokens(LONG)
    with Server("-fa", "off", *options) as server:
        before = server.device()["executed"]
        assert server.tokens(LONG) == expected
        assert server.device()["executed"] >= before + len(expected)


def test_clients_at_once_on_two_threads():
    # Which requests share a batch is chance, and changes the rounding. A near tie may so go either
    # way, and the texts part there.
    def steps(server, prompt):
        return chances(server.complete(prompt, 4, n_probs=3))

    with Server(device=None) as server:
        expected = [steps(server, prompt) for prompt in PROMPTS]
    with Server(threads=2) as server, ThreadPoolExecutor(len(PROMPTS)) as clients:
        got = list(clients.map(lambda prompt: steps(server, prompt), PROMPTS))
    for ours, theirs in zip(got, expected, strict=True):
        for ((token, chance), *_), choices in zip(ours, theirs, strict=True):
            assert [chance, dict(choices)[token]] == pytest.approx([choices[0][1]] * 2, abs=0.1)
            if token != choices[0][0]:
                break


@pytest.mark.parametrize(("kind", "offered"), [("f16", True), ("q8_0", False)])
def test_without_the_module_the_device_does_the_products_that_it_can(kind, offered):
    # Sums round differently, so a near tie may go either way. The text is therefore given.
    def best_chances(server):
        answers = (server.complete(LONG[:size], 1, n_probs=3) for size in range(12, 20))
        return [chance for answer in answers for _, chance in chances(answer)[0]]

    with Server("-fa", "off", device=None, model=model_file(kind)) as server:
        expected = best_chances(server)
    with Server("-fa", "off", model=model_file(kind), GGML_ACCEL_MODULE="none") as server:
        before = server.device()["executed"]
        assert best_chances(server) == pytest.approx(expected, abs=0.05)
        products = server.device()["executed"] - before
    # Each of eight requests has seven for each layer, and one for the logits.
    assert products > 8 and products % (8 * 7) == 8 if offered else not products


def mappings(pid):
    """The rights and the resident bytes of each mapping, by its file's name and inode."""
    text = Path(f"/proc/{pid}/smaps").read_text()
    found = re.findall(r"^\w+-\w+ (\S+) \S+ \S+ (\d+) +(\S+).*?^Rss: +(\d+)", text, re.M | re.S)
    return [(name, inode, rights, 1024 * int(kib)) for rights, inode, name, kib in found]


def test_there_is_one_copy_of_the_weights_and_the_device_cannot_write_it():
    import gguf

    size = sum(int(tensor.n_bytes) for tensor in gguf.GGUFReader(model_file()).tensors)
    with Server("-ot", "token_embd=ACCEL0") as server:
        server.tokens(SHORT)
        host, device = mappings(server.process.pid), mappings(server.device_pid())
    read_only = {inode for _, inode, rights, _ in device if rights == "r--s"}
    read_only -= {inode for _, inode, rights, _ in device if rights == "rw-s"}
    weights = max(rss for name, inode, _, rss in host if inode in read_only and "memfd" in name)
    assert size <= weights <= size * 1.01 + 65536
    assert sum(rss for name, _, _, rss in host + device if name.endswith(".gguf")) <= 65536


def test_accelctl_shows_the_running_server(tmp_path):
    with Server("--context-shift") as server:
        pid, tokens = server.process.pid, server.stream(SHORT, -1)
        next(tokens)
        reader = ThreadPoolExecutor(1)
        reader.submit(list, tokens)
        (device,) = accelctl("top", "--pid", pid, "--count", 1)["devices"]
        assert (device["command"], device["state"]) == ("llama-server", "up")
        assert device["executed"] > 0

        def traced():
            accelctl("trace", "--pid", pid, "--seconds", 0.3, "-o", tmp_path / "t.json")
            events = json.loads((tmp_path / "t.json").read_bytes())["traceEvents"]
            return any(event.get("name") == "ggml_graph" for event in events)

        eventually(traced)
    reader.shutdown()


def list_devices(device="soft", **variables):
    command = [PROGRAMS / "llama-server", "--list-devices"]
    env = environment(device, **variables)
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def listing_that_logs(text, **variables):
    """llama.cpp may exit before its thread has written the log, so this tries again."""
    for _ in range(20):
        listing, log = list_devices(**variables)
        if text in log:
            break
    assert text in log
    return listing


def test_the_listing_says_what_the_device_will_do(tmp_path):
    assert "ACCEL0: libaccel soft, whole graphs" in list_devices()[0]
    assert "matrix products only" in list_devices(GGML_ACCEL_MODULE="none")[0]
    built = Path(environment("soft")["GGML_BACKEND_PATH"])
    (tmp_path / built.name).write_bytes(built.read_bytes())
    assert "matrix products only" in listing_that_logs(
        f"{tmp_path}/accel/ggml.so",
        GGML_BACKEND_PATH=str(tmp_path / built.name),
        LD_LIBRARY_PATH=str(built.parent),
    )


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"LD_PRELOAD": "{build}/tests/other-ggml.so"}, "0.12.0, and the program has ggml 0.9"),
        ({"ACCEL_DEVICE": "soft:colour=red"}, "colour"),
        ({"GGML_ACCEL_MODULE": "{build}/absent.so"}, "absent.so"),
    ],
)
def test_a_refusal_names_its_cause(variables, said):
    build = environment(None)["ACCEL_BUILD"]
    listing = listing_that_logs(said, **{k: v.format(build=build) for k, v in variables.items()})
    assert "ACCEL0" not in listing


def test_a_model_past_the_memory_limit_is_refused():
    server = Server(device="soft:memory_limit=256K")
    try:
        assert server.process.wait(PATIENCE) == 1
        server.expect_in_log("the device's memory limit")
    finally:
        server.__exit__(False)
