# SPDX-License-Identifier: MIT
"""Metrics, as Prometheus's own parser reads them."""

import ctypes
import os
import re
import subprocess

from prometheus_client.parser import text_string_to_metric_families
from support import BUILD, TOP, eventually

ACCELCTL = str(BUILD / "bin" / "accelctl")


def parse(text):
    return {s.name: s for f in text_string_to_metric_families(text) for s in f.samples}


def scrape(pid):
    command = [ACCELCTL, "metrics", "--pid", str(pid)]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_a_running_server_with_an_awkward_name():
    command = [b'a"b\\c\n\xff', "run", "noop", "--repeat", "100000000"]
    with subprocess.Popen(command, executable=ACCELCTL) as server:
        try:
            has_worked = re.compile(r"^accel_commands_total.* [1-9]", re.M).search
            eventually(lambda: has_worked(scrape(server.pid)))
            text = scrape(server.pid)
        finally:
            server.kill()
    samples = parse(text)
    labels = samples["accel_device_info"].labels
    assert (labels["pid"], labels["command"]) == (str(server.pid), 'a"b\\c\\0A\\FF')
    assert samples["accel_up"].value == samples["accel_responding"].value == 1
    assert samples["accel_queue_commands_total"].value == samples["accel_commands_total"].value > 0
    assert samples["accel_queue_capacity"].value == 1024
    assert samples["accel_busy_seconds_total"].value < 600
    types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.M))
    assert (types["accel_faults_total"], types["accel_queue_depth"]) == ("counter", "gauge")
    manual = (TOP / "docs" / "operating.md").read_text()
    assert set(re.findall(r"`(accel_[a-z_]+)`", manual)) == set(types)


def test_the_library_call_has_no_pid():
    lib = ctypes.CDLL(os.fspath(BUILD / "lib" / "libaccel.so"))
    device, stats, text = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_char_p()
    assert lib.accel_device_open(None, None, ctypes.byref(device)) == 0
    assert lib.accel_stats_take(0, ctypes.byref(stats)) == 0
    assert lib.accel_stats_print_metrics(stats, ctypes.byref(text), None) == 0
    samples = parse(text.value.decode())
    ctypes.CDLL(None).free(text)
    lib.accel_stats_destroy(stats)
    lib.accel_device_close(device)
    assert set(samples["accel_up"].labels) == {"device"}
    assert samples["accel_memory_limit_bytes"].value > 0
