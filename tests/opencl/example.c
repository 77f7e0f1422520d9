/* SPDX-License-Identifier: MIT */
/* The example of docs/opencl.md. */
#include "accelctl/shell.h"

#define SCALE SOURCE_DIR "/docs/examples/scale.cl"

TEST(example, the_readmes_host_runs_a_kernel_of_opencl_c)
{
	CHECK_RUNS("ACCEL_DEVICE=opencl:0 " BUILD_DIR "/examples/host " SCALE);
	CHECK_CONTAINS(shell_out, "2 4 6\n");
}

TEST(example, so_does_accelctl)
{
	save_samples();
	CHECK_RUNS("accelctl -d opencl:0 run scale a.npy -o y.npy --module " SCALE
		   " --config '{by = 10.0}' && accelctl run maximum b.npy b.npy -o want.npy"
		   " && cmp y.npy want.npy");
}
