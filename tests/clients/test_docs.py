# SPDX-License-Identifier: MIT
"""The manual's fragments of C and its commands, as they stand there.

Other tests run the examples of debugging.md, python.md, tvm-ffi.md and each device's page.
"""

import os
import re
import subprocess

import numpy as np
import pytest
from support import BUILD, PATIENCE, TOP, examples, run

PROGRAM = """
#include <accel/accel.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    accel_shape shape = { ACCEL_F32, 1, { 3 } };
    accel_device *device;
    accel_queue *queue;
    accel_fence fence;

    assert(!accel_device_open(NULL, NULL, &device) && !accel_queue_create(device, NULL, &queue));
    %s
}
"""

OLD_CALL = "void old_call(float *y, const float **in) { y[0] = in[0][0] + 1; }"

# For each page, what its fragment needs around it. It goes at the @.
SETTINGS = {
    "attributes": "@ assert(!status);",
    "drm": """
        accel_buffer *source, *frame, *boxes;
        accel_thunk *detect;
        int frame_fd;
        accel_buffer_desc desc = { sizeof(desc), 12, .flags = ACCEL_BUFFER_EXPORTABLE };
        accel_buffer_create(device, &desc, &source);
        accel_buffer_create(device, &desc, &boxes);
        accel_buffer_export(source, &frame_fd);
        strcpy(accel_buffer_data(source), "a face");
        accel_thunk_create(device, ACCEL_DESC(accel_thunk_desc, NULL, "copy", &shape, 1, NULL, 1),
                           &detect);
        @ assert(!strcmp(accel_buffer_data(boxes), "a face"));""",
    "operating": """
        accel_stats *stats;
        char *text;
        size_t size;
        @ assert(size > 100 && !*accel_error_message());""",
    "profiling": """
        accel_profiler *profiler;
        @ assert(!system("grep -q decode t.json"));""",
    "recovery": """
        uint64_t timeout = 30 * ACCEL_SECOND;
        accel_thunk *thunk;
        accel_thunk_create(device, ACCEL_DESC(accel_thunk_desc, NULL, "noop"), &thunk);
        accel_device_inject(device, ACCEL_INJECT_CRASH, 1, 0);
        accel_submit(queue, thunk, NULL, 0, &fence);
        @ assert(status && !accel_submit(queue, thunk, NULL, 0, &fence));
        assert(!accel_wait(fence, timeout));""",
    "xla": """
        accel_module *module;
        accel_thunk *thunk;
        accel_module_load(device, "libold.so", &module);
        @ assert(thunk);""",
}


@pytest.fixture
def shell(tmp_path):
    def run_line(line):
        path = f"{BUILD}/bin:{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "CPATH": f"{TOP}/uapi:{TOP}/lib/include"}
        subprocess.run(line, shell=True, check=True, cwd=tmp_path, env=env, timeout=PATIENCE)

    (tmp_path / "old.c").write_text(OLD_CALL)
    run_line("cc -shared -fPIC -o libold.so old.c")
    run_line(f"cc -shared -fPIC -o scale.so '{TOP}/docs/examples/scale.c'")
    return run_line


@pytest.mark.parametrize("page", SETTINGS)
def test_a_fragment_of_c_does_what_its_page_says(page, shell, tmp_path):
    (fragment,) = examples(f"docs/{page}.md", "c")
    (tmp_path / "main.c").write_text(PROGRAM % SETTINGS[page].replace("@", fragment))
    shell(f"cc -Werror main.c -L'{BUILD}/lib' -laccel -Wl,-rpath,'{BUILD}/lib' && ./a.out")


def test_no_fragment_of_c_is_left_out(shell, tmp_path):
    pages = {page.stem for page in TOP.glob("docs/*.md") if examples(page, "c")}
    assert pages == {*SETTINGS, "opencl", "porting"}
    assert examples("docs/opencl.md", "c") == [(TOP / "docs/examples/scale.cl").read_text()]
    # It is part of a port, which only a device can run.
    (fragment,) = examples("docs/porting.md", "c")
    port = '#include "firmware/port.h"\nvoid ring(struct fw_queue *queue) { %s }'
    (tmp_path / "port.c").write_text(port % fragment)
    shell(f"cc -Werror -I'{TOP}/drv' -c port.c")


def commands(*pages):
    """Those that need no other device, node, process or plug-in."""
    text = "".join((TOP / page).read_text() for page in pages)
    lines = re.findall(r"^    (?:\$ )?(accelctl .*)", text, re.M)
    return [line for line in lines if not re.search("--pid|node=|libmine", line)]


def test_the_commands_of_accelctl_work(shell, tmp_path):
    run(*examples("docs/programs.md"), cwd=tmp_path)
    for name in "ab":
        np.save(tmp_path / name, np.eye(4, dtype=np.float32))
    pages = "attributes", "hlo", "kernels", "numa", "operating", "xla", "programs"
    lines = commands("README.md", *(f"docs/{page}.md" for page in pages))
    assert len(lines) >= 10
    for line in lines:
        shell(line)
    assert (np.load(tmp_path / "y.npy") == 2 * np.eye(4)).all()


def test_the_commands_of_the_profiler_work(shell, tmp_path):
    np.save(tmp_path / "x", np.eye(384, dtype=np.float32))
    (tmp_path / "docs").symlink_to(TOP / "docs")
    for line in commands("docs/profiling.md"):
        shell(line)
    shell(f"'{TOP}/tools/draw-trace' t.json | grep -q matmul")
