/* SPDX-License-Identifier: MIT */
/* Nodes, read from made-up /proc and /sys trees. */
#include "transport/topology.h"
#include "harness/machine.h"

#include <string.h>
#include <sys/resource.h>

static bool reads_as(const struct idset *set, const char *want)
{
	char text[64];

	idset_format(set, text, sizeof(text));
	return !strcmp(text, want);
}

TEST(topology, lists_of_ids_are_read_and_written_as_the_kernel_does)
{
	static const char *const good[] = { "", "0", "0-1", "1,3-5,63-65,128", "0-8191" };
	static const char *const bad[] = { "-1",   "3-",  "5-4", "8192", "0-4294967297",
					   "1,,2", "1 2", "x",	 NULL };
	struct idset set;
	char text[8];

	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		CHECK(idset_parse(good[i], &set) && reads_as(&set, good[i]));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK(!idset_parse(bad[i], &set));
	CHECK(idset_parse("1,3,5,7,9\n11", &set));
	CHECK_EQ(idset_count(&set), 5);
	idset_format(&set, text, sizeof(text));
	CHECK(!strcmp(text, "1,3,..."));
}

TEST(topology, ids_may_be_sparse_and_nodes_may_lack_anything)
{
	struct topology t;

	put_file(NODE_FOLDER "/online", "1,8,255\n");
	put_node(1, "0-3,1024-1027", 0, "10 40 80");
	put_node(8, "4-7", 8192, "41 10 70");
	put_node(255, "", 512, "81 71 10");
	put_file("proc/thread-self/status", "Mems_allowed:\t100\nMems_allowed_list:\t8\nx:\t1\n");
	CHECK_OK(topology_read(test_path("."), &t));
	CHECK_EQ(t.count, 3);
	CHECK(!topology_node(&t, 0) && topology_node(&t, 255) == &t.nodes[2]);
	CHECK(reads_as(&t.nodes[0].cpus, "0-3,1024-1027") && reads_as(&t.nodes[2].cpus, ""));
	CHECK_EQ(t.nodes[0].memory, 0);
	CHECK_EQ(t.nodes[1].memory, UINT64_C(8) << 30);
	CHECK_EQ(t.nodes[1].memory_free, UINT64_C(4) << 30);
	CHECK_EQ(t.nodes[0].distances[255], 80);
	CHECK_EQ(t.nodes[2].distances[8], 71);
	CHECK_EQ(t.nodes[2].distances[0], 0);
	CHECK(reads_as(&t.allowed_memory, "8"));
	CHECK(idset_count(&t.allowed_cpus) > 0);
	topology_free(&t);
}

TEST(topology, missing_files_are_no_failure)
{
	struct topology t;

	CHECK_OK(topology_read(test_path("."), &t));
	CHECK_EQ(t.count, 0);
	put_file(NODE_FOLDER "/online", "0,1024\n");
	CHECK_OK(topology_read(test_path("."), &t));
	CHECK_EQ(t.count, 0);

	put_file(NODE_FOLDER "/online", "0-1\n");
	put_node(0, "0,nonsense", 64, "10");
	CHECK_OK(topology_read(test_path("."), &t));
	CHECK_EQ(t.count, 2);
	CHECK(reads_as(&t.allowed_memory, "0-1") && reads_as(&t.nodes[0].cpus, ""));
	CHECK_EQ(t.nodes[0].distances[1], 20);
	CHECK_EQ(t.nodes[1].distances[1], 10);
	topology_free(&t);
}

static void read_without_fds(void)
{
	struct topology t;

	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	CHECK_FAILS(topology_read("", &t), ACCEL_RESOURCE_EXHAUSTED, "Too many open files");
}

TEST(topology, running_out_of_fds_does_not_read_as_no_numa)
{
	test_in_child(read_without_fds);
}

TEST(topology, a_device_that_names_no_node_is_not_on_node_0)
{
	static const char *const unknown[] = { "-1\n", "", "\n", "none\n", "1024\n", "4294967296" };

	CHECK_EQ(topology_device_node(test_path("card")), NO_NODE);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		put_file("card/numa_node", unknown[i]);
		CHECK_EQ(topology_device_node(test_path("card")), NO_NODE);
	}
	put_file("card/numa_node", "0\n");
	CHECK_EQ(topology_device_node(test_path("card")), 0);
	put_file("card/numa_node", "252\n");
	CHECK_EQ(topology_device_node(test_path("card")), 252);
}
