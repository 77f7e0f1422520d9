/* SPDX-License-Identifier: MIT */
#include "harness/machine.h"
#include "harness/placed.h"
#include "shell.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#define NO_NAMESPACES 77

TEST(topo, shows_where_the_pages_are)
{
	int node = last_node_with_memory();
	json_int_t size;
	json_int_t found;
	int device_node;
	int on;

	CHECK_RUNS(with("accelctl topo --json -d soft:memory=discrete,node=%d", node));
	CHECK(!json_unpack(shell_json(), "{s:{s:i, s:{s:{s:I, s:[{s:i, s:I}!]}}}}", "placement",
			   "device_node", &device_node, "pages", "staging", "size", &size, "nodes",
			   "node", &on, "size", &found));
	CHECK(device_node == node && on == node && size > 0 && found == size);

	CHECK_RUNS(with("accelctl topo -d soft:memory=discrete,numa=%d,numa_mode=strict", node));
	CHECK_CONTAINS(shell_out, "Policy:         node, strict\n");
	CHECK_CONTAINS(shell_out, with("Staging pages:  2048 KiB on node %d\n", node));
	CHECK_RUNS("accelctl topo -d soft");
	CHECK_CONTAINS(shell_out, "unbound (the device's node is unknown)");
	CHECK_CONTAINS(shell_out, "Staging pages:  none");
	CHECK_EXITS("accelctl topo -d soft:node=5000", 1, "no NUMA node 5000; this machine has");
	CHECK(!*shell_out);
}

static void show_made_up_nodes(void)
{
	if ((unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS)) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount(NODE_FOLDER, "/" NODE_FOLDER, NULL, MS_BIND, NULL))
		_exit(NO_NAMESPACES);
}

static void run_there(const char *command)
{
	int status = shell_wait(shell_start(command, show_made_up_nodes));

	if (status == NO_NAMESPACES)
		test_skip("mount namespaces are not available");
	CHECK_EQ(status, 0);
	CHECK(!*shell_err);
}

TEST(topo, shows_odd_machines)
{
	int distance;

	put_file(NODE_FOLDER "/online", "70,1023\n");
	put_node(70, "8000-8003,8005,8007-8008", 0, "10 21");
	put_node(1023, "", 2048, "22 10");
	run_there("accelctl topo -d soft");
	CHECK_CONTAINS(shell_out,
		       "Nodes:\n"
		       "  70    no memory; CPUs 8000-8003,8005,8007-8008 (none allowed)\n"
		       "  1023  2048 MiB, 1024 MiB free (not allowed); no CPUs\n\n"
		       "Distances:\n"
		       "         70 1023\n"
		       "  70     10   21\n"
		       "  1023   22   10\n\n"
		       "Devices:\n"
		       "  soft            node unknown\n");
	run_there("accelctl topo -d soft --json");
	CHECK(!json_unpack(shell_json(), "{s:[{s:[*]}, {s:[i]}]}", "nodes", "cpus", "distances",
			   &distance));
	CHECK_EQ(distance, 22);

	put_file(NODE_FOLDER "/online", "");
	run_there("accelctl topo -d soft:node=0");
	CHECK_CONTAINS(shell_out, "The kernel shows no NUMA nodes.");
}
