/* SPDX-License-Identifier: MIT */
/* The tool, as docs/drm.md uses it. */
#include "accelctl/shell.h"
#include "rig/library/guest.h"

#include <string.h>

TEST(accelctl, runs_a_kernel_on_the_device)
{
	save_samples();
	CHECK_RUNS("accelctl -d " DRM " run add a.npy b.npy -o out.npy && cmp out.npy sum.npy");
}

TEST(accelctl, shows_other_vendors_nodes)
{
	static const char *const commands[] = { "accelctl list", "accelctl info -d drm",
						"accelctl topo -d drm:memory=discrete" };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		CHECK_RUNS(commands[i]);
		CHECK_CONTAINS(shell_out, "0000:81:00.0  1     driveable\n");
		CHECK_CONTAINS(shell_out, "/dev/dri/renderD128   vgem         1.0.0       -   ");
		CHECK_CONTAINS(shell_out, "-     not driveable\n");
	}
	CHECK_CONTAINS(shell_out, DRM " node 1\n");
	CHECK_CONTAINS(shell_out, "Staging pages:  2048 KiB on node 1\n");
}

TEST(accelctl, lists_them_as_json)
{
	const char *driver;
	const char *name;
	int driveable[2];
	int node;

	CHECK_RUNS("accelctl list --json");
	CHECK(!json_unpack(shell_json(), "{s:[{}, {s:s}], s:[{s:i, s:b}, {s:s, s:n, s:n, s:b}!]}",
			   "devices", "name", &name, "drm", "node", &node, "driveable",
			   &driveable[0], "driver", &driver, "pci_address", "node", "driveable",
			   &driveable[1]));
	CHECK(!strcmp(name, DRM) && node == DEVICE_NODE && driveable[0]);
	CHECK(!strcmp(driver, "vgem") && !driveable[1]);
}

TEST(accelctl, the_doctor_finds_no_error)
{
	CHECK_RUNS("accelctl doctor -d " DRM);
	CHECK_CONTAINS(shell_out, "Errors: 0.");
}
