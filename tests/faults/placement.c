/* SPDX-License-Identifier: MIT */
/* NUMA through the API, on however many nodes this machine has. */
#include "harness/placed.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

static accel_residency pages = { sizeof(pages) };

/* Skips the test where a container does not let memory be bound. */
static int open_on_last_node(struct fixture *f, const char *format)
{
	int node = last_node_with_memory();
	const char *unbound;

	fixture_open_named(f, with(format, node), NULL);
	unbound = device_placement(f->device).unbound_reason;
	if (strstr(unbound, "memory-policy calls")) {
		fixture_close(f);
		test_skip(unbound);
	}
	return node;
}

static accel_buffer *create(struct fixture *f, accel_buffer_desc *desc)
{
	CHECK_OK(accel_buffer_create(f->device, desc, &f->buffers[f->buffer_count]));
	return f->buffers[f->buffer_count++];
}

TEST(numa, the_list_holds_each_allowed_cpu_once)
{
	accel_numa_node node = { sizeof(node) };
	size_t allowed = 0;
	size_t count = 0;
	cpu_set_t mask;

	last_node_with_memory();
	for (; !accel_numa_list(count, &node); count++) {
		CHECK_EQ(node.distances[node.id], 10);
		CHECK(node.memory_free <= node.memory_size);
		allowed += id_count(&node.allowed_cpus);
	}
	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	CHECK_EQ(allowed, CPU_COUNT(&mask));
	CHECK_FAILS(accel_numa_list(count, &node), ACCEL_NOT_FOUND, "none has index");
	CHECK_FAILS(accel_numa_list(0, NULL), ACCEL_INVALID_ARGUMENT, "accel_numa_node");
}

TEST(numa, the_soft_device_has_no_node_until_it_is_given_one)
{
	accel_placement placement;
	struct fixture f;
	int node;

	fixture_open_named(&f, "soft", NULL);
	placement = device_placement(f.device);
	CHECK_EQ(placement.device_node, ACCEL_NODE_UNKNOWN);
	CHECK_CONTAINS(placement.unbound_reason, "unknown");
	CHECK_EQ(id_count(&placement.memory_nodes), 0);
	fixture_close(&f);

	node = open_on_last_node(&f, "soft:node=%d");
	placement = device_placement(f.device);
	CHECK_EQ(placement.device_node, node);
	CHECK(!*placement.unbound_reason && id_count(&placement.memory_nodes) == 1);
	CHECK(accel_id_set_has(&placement.memory_nodes, node));
	CHECK(accel_id_set_has(&placement.device_nodes, node));
	fixture_close(&f);
}

TEST(numa, the_name_wins_over_the_options)
{
	struct fixture f;
	int node = open_on_last_node(&f, "soft:numa=%d");
	accel_device_desc options = { sizeof(options), .numa_policy = ACCEL_NUMA_NODE,
				      .numa_node = node, .numa_flags = ACCEL_NUMA_STRICT };
	accel_placement placement;
	accel_device *device;

	fixture_close(&f);
	CHECK_OK(accel_device_open("soft", &options, &device));
	placement = device_placement(device);
	CHECK(placement.policy == ACCEL_NUMA_NODE && placement.flags == ACCEL_NUMA_STRICT);
	CHECK(accel_id_set_has(&placement.memory_nodes, node));
	accel_device_close(device);

	CHECK_OK(accel_device_open("soft:numa=caller,numa_mode=preferred", &options, &device));
	placement = device_placement(device);
	CHECK(placement.policy == ACCEL_NUMA_CALLER && !placement.flags);
	CHECK_EQ(id_count(&placement.memory_nodes), 1);
	accel_device_close(device);
}

TEST(numa, bad_requests_are_refused)
{
	static const char *const names[][2] = {
		{ "soft:node=-1", "node is '-1'" },
		{ "soft:node=", "node is ''" },
		{ "soft:node=4294967296", "must be a number" },
		{ "soft:numa=local", "device, caller, interleave or" },
		{ "soft:numa_mode=1", "preferred or strict" },
	};
	static const struct {
		accel_device_desc options;
		const char *message;
	} wrong[] = {
		{ { sizeof(accel_device_desc), .numa_policy = 4 }, "numa_policy 4" },
		{ { sizeof(accel_device_desc), .numa_flags = 2 }, "numa_flags 0x2" },
		{ { sizeof(accel_device_desc), .numa_node = 1 }, "not ACCEL_NUMA_NODE" },
		{ { sizeof(accel_device_desc), .numa_node = UINT32_MAX }, "no node's number" },
	};
	accel_device *device;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK_FAILS(accel_device_open(names[i][0], NULL, &device), ACCEL_INVALID_ARGUMENT,
			    names[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		CHECK_FAILS(accel_device_open("soft", &wrong[i].options, &device),
			    ACCEL_INVALID_ARGUMENT, wrong[i].message);
	last_node_with_memory();
	CHECK_FAILS(accel_device_open("soft:node=99999", NULL, &device), ACCEL_NOT_FOUND,
		    "no NUMA node 99999; this machine has ");
	CHECK_FAILS(accel_device_open("soft:numa=1024", NULL, &device), ACCEL_NOT_FOUND,
		    "no NUMA node 1024");
}

static uint64_t allocated_bytes(accel_buffer *buffer)
{
	struct stat info;
	int fd;

	CHECK_OK(accel_buffer_export(buffer, &fd));
	CHECK(!fstat(fd, &info) && !close(fd));
	return (uint64_t)info.st_blocks * 512;
}

TEST(numa, locating_sees_what_either_side_touched_and_allocates_nothing)
{
	struct fixture f;
	int node = open_on_last_node(&f, "soft:node=%d");
	accel_buffer *buffer = create(&f, ACCEL_DESC(accel_buffer_desc, .size = 8 * MIB,
						     .flags = ACCEL_BUFFER_EXPORTABLE));
	/* Huge pages from the system's pool are all taken at once, but mapped only on use. */
	uint64_t before = allocated_bytes(buffer);
	accel_fence fence;

	CHECK_OK(accel_numa_locate_slice(WHOLE(buffer), &pages));
	CHECK(pages.size == 8 * MIB && pages.absent == 8 * MIB);
	CHECK_EQ(allocated_bytes(buffer), before);

	memset(accel_buffer_data(buffer), 1, 2 * MIB);
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ buffer, 4 * MIB, 2 * MIB }, "x", 1,
				   &fence));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_OK(accel_numa_locate_slice(WHOLE(buffer), &pages));
	CHECK_EQ(pages.on_node[node], before ? 2 * MIB : 4 * MIB);
	CHECK_EQ(pages.absent, 8 * MIB - pages.on_node[node]);
	CHECK_EQ(allocated_bytes(buffer), before ?: 4 * MIB);

	CHECK_OK(accel_numa_locate_slice((accel_slice){ buffer, 2 * MIB - 5, 12 }, &pages));
	CHECK(pages.size == 12 && pages.on_node[node] == 5 && pages.absent == 7);
	CHECK_OK(accel_numa_locate_slice((accel_slice){ buffer, 8 * MIB, 0 }, &pages));
	CHECK_EQ(pages.size, 0);
	fixture_close(&f);
}

TEST(numa, staging_and_rings_are_on_the_node)
{
	struct fixture f;
	int node = open_on_last_node(&f, "soft:memory=discrete,numa=%d");

	CHECK_OK(accel_numa_locate_staging(f.device, &pages));
	CHECK_EQ(pages.size, 0);
	use_staging(&f);
	CHECK_OK(accel_numa_locate_staging(f.device, &pages));
	CHECK(pages.size > 0 && pages.size == memory_info(f.device).staging_size);
	CHECK_EQ(pages.on_node[node], pages.size);
	CHECK_OK(accel_numa_locate_rings(f.queue, &pages));
	CHECK(pages.on_node[node] > 0);
	CHECK_EQ(pages.on_node[node] + pages.absent, pages.size);
	fixture_close(&f);
}

TEST(numa, interleaving_reaches_every_allowed_node)
{
	accel_numa_node node = { sizeof(node) };
	struct fixture f;

	open_on_last_node(&f, "soft:node=%d,numa=interleave");
	CHECK_OK(accel_numa_locate_slice(WHOLE(fixture_buffer(&f, NULL, 32 * MIB)), &pages));
	for (size_t i = 0; !accel_numa_list(i, &node); i++)
		CHECK_EQ(pages.on_node[node.id] > 0, node.memory_allowed);
	fixture_close(&f);
}
