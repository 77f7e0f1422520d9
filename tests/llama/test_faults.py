# SPDX-License-Identifier: MIT
"""A fault costs the requests in flight, and no token ever comes from a damaged cache."""

import functools
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import BUILD, OTHER, SHORT, Server, ServerError, eventually, failing_at, model_file

FAILED = (500, "Compute error.")
# Idle slots keep their part of the cache, or else the server moves it to memory of its own.
IN_PLACE = ("-np", "2", "--cache-ram", "0")
SAVED = ()
RECURRENT = model_file(name="recurrent")


@functools.cache
def right(prompt, *options, model=None):
    with Server(*options, device=None, model=model) as server:
        return server.tokens(list(prompt))


def check_right(server, prompt, *options, model=None, **more):
    answer = server.complete(prompt, **more)
    assert answer["tokens"] == right(tuple(prompt), *options, model=model)
    return answer["timings"]["cache_n"]


def check_fails(work, *arguments, **more):
    with pytest.raises(ServerError) as caught:
        work(*arguments, **more)
    assert caught.value.args == FAILED


@pytest.mark.parametrize("keys", ["", ",memory=discrete"])
def test_a_crash_fails_the_request_and_spares_an_idle_slot(keys):
    with failing_at(16 + 5, *IN_PLACE, keys=keys) as server:
        check_right(server, SHORT, id_slot=0)
        check_fails(server.complete, OTHER, id_slot=1)
        server.expect_in_log("DEVICE_LOST")
        assert check_right(server, OTHER, id_slot=1) == 0
        assert check_right(server, SHORT, id_slot=0) == len(SHORT) - 1
        assert server.device()["restarts"] == 1


def test_a_stream_gets_right_tokens_and_then_the_error():
    with failing_at(6) as server:
        got = []
        check_fails(got.extend, server.stream(SHORT, 16))
        assert got == right(tuple(SHORT))[:5]
        check_right(server, SHORT)


def test_a_kill_fails_every_request_in_flight_and_needs_no_model_file(tmp_path):
    copy = tmp_path / "model.gguf"
    copy.write_bytes(model_file().read_bytes())
    options = "--context-shift", "-np", "2", "--no-mmap"
    with Server(*options, model=copy) as server, ThreadPoolExecutor(2) as clients:
        copy.unlink()
        streams = [server.stream(prompt, -1) for prompt in (SHORT, OTHER)]
        rests = []
        for stream in streams:
            next(stream)
            rests.append(clients.submit(list, stream))
        server.kill_device_in_a_graph()
        for rest in rests:
            check_fails(rest.result)
        check_right(server, SHORT)
        check_right(server, OTHER)


def test_a_kill_between_requests_costs_nothing():
    with Server(*IN_PLACE) as server:
        check_right(server, SHORT)
        for _ in range(2):
            server.kill_device()
            assert check_right(server, SHORT) == len(SHORT) - 1


def test_crash_after_crash_does_not_end_the_service():
    with Server("--context-shift") as server, ThreadPoolExecutor(1) as client:
        while server.device()["restarts"] < 4:
            stream = server.stream(SHORT, -1)
            next(stream)
            rest = client.submit(list, stream)
            # Unlike SIGKILL, this is blamed on the kernel.
            while not rest.done():
                restarts = server.device()["restarts"]
                os.kill(server.device_pid(), signal.SIGSEGV)
                eventually(lambda: server.device()["restarts"] > restarts)  # noqa: B023
            check_fails(rest.result)
        eventually(lambda: server.device()["state"] == "up")
        check_right(server, SHORT)


def test_kills_at_any_moment_give_errors_or_right_answers():
    expected = {tuple(prompt): right(tuple(prompt)) for prompt in (SHORT, OTHER)}
    moments = random.Random(1)

    def kill(server, span):
        for _ in range(12):
            time.sleep(moments.uniform(0, span))
            server.kill_device()

    with Server(*IN_PLACE, device="soft:backoff_ms=1") as server, ThreadPoolExecutor(1) as killer:
        began = time.monotonic()
        check_right(server, SHORT)
        kills = killer.submit(kill, server, time.monotonic() - began)
        while not kills.done():
            for slot, (prompt, tokens) in enumerate(expected.items()):
                try:
                    assert server.tokens(prompt, id_slot=slot) == tokens
                except ServerError as error:
                    assert error.args == FAILED
        kills.result()
        check_right(server, SHORT)


@pytest.mark.parametrize(
    ("slots", "options"),
    [(IN_PLACE, ()), (SAVED, ()), (IN_PLACE, ("-fa", "off")), (SAVED, ("-ctk", "q4_0"))],
)
def test_a_lost_cache_gives_an_error_once_and_no_tokens(slots, options):
    first, second = ({"id_slot": slot if slots is IN_PLACE else -1} for slot in (0, 1))
    # A prompt that is reused may round differently, on the CPU too.
    with Server(*slots, *options, device=None) as server:
        for prompt, slot in (SHORT, first), (OTHER, second), (SHORT, first), (OTHER, second):
            reused = server.tokens(prompt, **slot)
    with Server(*slots, *options, device="soft:writable=lose") as server:
        check_right(server, SHORT, *options, **first)
        server.kill_device()
        check_right(server, OTHER, *options, **second)
        check_fails(server.complete, SHORT, **first)
        assert check_right(server, SHORT, *options, **first) == 0
        assert check_right(server, SHORT, *options, **first) == len(SHORT) - 1
        answer = server.complete(OTHER, **second)
        assert (answer["tokens"], answer["timings"]["cache_n"]) == (reused, len(OTHER) - 1)


def test_a_loss_while_a_prompt_is_saved_gives_no_tokens(tmp_path):
    victim = tmp_path / "pid"
    variables = {"LD_PRELOAD": str(BUILD / "tests" / "torn-save.so"), "TORN_SAVE": str(victim)}
    with Server("-np", "1", device="soft:writable=lose", **variables) as server:
        check_right(server, SHORT)
        victim.write_text(str(server.device_pid()))
        check_right(server, OTHER)
        assert server.device()["restarts"] == 1
        check_fails(server.complete, SHORT)
        check_right(server, SHORT)


def test_a_lost_cache_in_a_file_gives_the_next_server_no_tokens(tmp_path):
    def use_file(server, action):
        with server.request(f"/slots/0?action={action}", {"filename": "slot"}):
            pass

    options = "-np", "1", "--cache-ram", "0", "--slot-save-path", f"{tmp_path}/"
    with Server(*options, device="soft:writable=lose") as server:
        check_right(server, SHORT)
        server.kill_device()
        use_file(server, "save")
    with Server(*options) as server:
        use_file(server, "restore")
        check_fails(server.complete, SHORT)
        check_right(server, SHORT)


def test_an_adapter_is_a_weight_and_so_outlives_a_loss():
    options = "--lora", str(model_file(name="adapter"))
    tiny = model_file(name="tiny")
    assert right(tuple(SHORT), *options, model=tiny) != right(tuple(SHORT), model=tiny)
    with Server(*options, model=tiny, device="soft:writable=lose") as server:
        check_right(server, SHORT, *options, model=tiny)
        server.kill_device()
        check_right(server, OTHER, *options, model=tiny)


@pytest.mark.parametrize("fault", ["crash", "fail"])
def test_a_failed_context_shift_gives_no_tokens(fault):
    """llama.cpp itself only logs this failure, and goes on with keys in the wrong places."""
    options = "--context-shift", "-np", "1", "-c", "256"
    prompt = list(range(260, 510))
    with Server(*options, device=None) as server:
        expected = server.tokens(prompt, 16)
    with failing_at(7, *options, fault=fault) as server:
        got = []
        check_fails(got.extend, server.stream(prompt, 16))
        server.expect_in_log("failed to compute K-shift")
        assert got == expected[:6]
        assert server.tokens(prompt, 16) == expected


def test_a_recurrent_model_loses_the_state_of_idle_slots_too():
    with failing_at(40, *IN_PLACE, model=RECURRENT) as server:
        check_right(server, SHORT, model=RECURRENT, id_slot=0)
        check_fails(server.complete, OTHER, 100, id_slot=1)
        check_right(server, OTHER, model=RECURRENT, id_slot=1)
        sequel = SHORT + right(tuple(SHORT), model=RECURRENT)
        check_fails(server.complete, sequel, id_slot=0)
        check_right(server, sequel, model=RECURRENT, id_slot=0)


@pytest.mark.parametrize(
    ("options", "variables"), [(["--no-kv-offload"], {}), ([], {"GGML_ACCEL_MODULE": "none"})]
)
def test_recurrent_state_that_the_host_works_on_gives_no_tokens_after_a_crash(options, variables):
    with Server(*options, model=RECURRENT, **variables) as server, ThreadPoolExecutor(1) as client:
        os.kill(server.device_pid(), signal.SIGSTOP)
        answer = client.submit(server.complete, SHORT)
        server.kill_device_in_a_graph()
        check_fails(answer.result)
        check_fails(server.complete, OTHER)
        server.expect_in_log("restart the server")


def test_a_device_that_only_multiplies_recovers_too():
    with Server("--context-shift", GGML_ACCEL_MODULE="none") as server:
        expected = server.tokens(SHORT, 4)
        with ThreadPoolExecutor(1) as client:
            stream = server.stream(OTHER, -1)
            next(stream)
            rest = client.submit(list, stream)
            server.kill_device_in_a_graph()
            check_fails(rest.result)
        assert server.tokens(SHORT, 4) == expected
