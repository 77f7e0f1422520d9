/* SPDX-License-Identifier: MIT */
/* The choice of nodes and CPUs, on machines that few have. */
#include "memory/placement.h"
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>

static struct topology machine;
static struct placement chosen;

#define CHOOSE(...) placement_choose(&machine, &(struct placement_request){ __VA_ARGS__ }, &chosen)

/* want is "host's nodes/host's CPUs device's nodes/device's CPUs". */
#define CHECK_CHOICE(want, ...)                           \
	do {                                              \
		CHECK_OK(CHOOSE(__VA_ARGS__));            \
		CHECK_CONTAINS(describe(), "<" want ">"); \
	} while (0)

#define CHECK_REFUSED(why, ...) \
	CHECK_FAILS(CHOOSE(.strict = true, __VA_ARGS__), ACCEL_FAILED_PRECONDITION, why)

static const char *describe(void)
{
	static char text[160];
	char sets[4][32];

	idset_format(&chosen.host.nodes, sets[0], sizeof(sets[0]));
	idset_format(&chosen.host.cpus, sets[1], sizeof(sets[1]));
	idset_format(&chosen.device.nodes, sets[2], sizeof(sets[2]));
	idset_format(&chosen.device.cpus, sets[3], sizeof(sets[3]));
	snprintf(text, sizeof(text), "<%s/%s %s/%s>", sets[0], sets[1], sets[2], sets[3]);
	CHECK_EQ(!chosen.unbound, sets[0][0] != '\0');
	return text;
}

static void allow(const char *nodes, const char *cpus)
{
	CHECK(idset_parse(nodes, &machine.allowed_memory));
	CHECK(idset_parse(cpus, &machine.allowed_cpus));
}

static void boot(const char *online)
{
	put_file(NODE_FOLDER "/online", online);
	topology_free(&machine);
	CHECK_OK(topology_read(test_path("."), &machine));
	allow(online, "0-8191");
}

static void two_sockets(void)
{
	put_node(0, "0-3", 1024, "10 21");
	put_node(1, "4-7", 2048, "21 10");
	boot("0-1");
}

/* 2 has only CPUs, 70 has both, 255 has only memory, and 1023 has nothing but a device. */
static void odd_machine(void)
{
	put_node(2, "0-3", 0, "10 30 20 40");
	put_node(70, "64-67,4096", 1024, "30 10 25 35");
	put_node(255, "", 1024, "28 25 10 15");
	put_node(1023, "", 0, "20 35 15 10");
	boot("2,70,255,1023");
}

TEST(placement, each_policy_moves_the_host_and_leaves_the_device)
{
	two_sockets();
	CHECK_CHOICE("1/4-7 1/4-7", .device_node = 1);
	CHECK_CHOICE("0/0-3 1/4-7", ACCEL_NUMA_CALLER, .caller_cpu = 3, .device_node = 1);
	CHECK_CHOICE("1/4-7 0/0-3", ACCEL_NUMA_NODE, .node = 1, .device_node = 0);
	CHECK_CHOICE("0-1/ 1/4-7", ACCEL_NUMA_INTERLEAVE, .device_node = 1);
	CHECK_CHOICE("1/4-7 /", ACCEL_NUMA_CALLER, .caller_cpu = 4, .device_node = NO_NODE);
}

TEST(placement, only_a_strict_one_is_limited_to_the_room_on_its_nodes)
{
	two_sockets();
	CHECK_OK(CHOOSE(.device_node = 1));
	CHECK(chosen.capacity == UINT64_MAX);
	CHECK_OK(CHOOSE(.strict = true, .device_node = 1));
	CHECK_EQ(chosen.capacity, 1536 << 20);
	CHECK_OK(CHOOSE(ACCEL_NUMA_NODE, .strict = true, .node = 1, .device_node = 0));
	CHECK_EQ(chosen.capacity, 768 << 20);
	CHECK_OK(CHOOSE(ACCEL_NUMA_INTERLEAVE, .strict = true, .device_node = NO_NODE));
	CHECK(chosen.capacity == UINT64_MAX);
}

TEST(placement, an_unknown_node_is_not_node_0)
{
	two_sockets();
	CHECK_CHOICE("/ /", .device_node = NO_NODE);
	CHECK_CONTAINS(chosen.unbound, "device's node is unknown");
	CHECK_REFUSED("device's node is unknown", .device_node = NO_NODE);
	CHECK_CHOICE("/ /", ACCEL_NUMA_CALLER, .caller_cpu = -1, .device_node = NO_NODE);
	CHECK_CONTAINS(chosen.unbound, "caller's node is unknown");
}

TEST(placement, one_node_pins_nothing)
{
	put_node(3, "0-7", 1024, "10");
	boot("3");
	allow("3", "2");
	CHECK_CHOICE("3/ 3/", .device_node = 3);
	CHECK_CHOICE("/ /", .device_node = NO_NODE);
	CHECK_CHOICE("3/ /", .strict = true, .device_node = NO_NODE);
}

TEST(placement, cpus_and_memory_are_chosen_separately)
{
	odd_machine();
	CHECK_CHOICE("70/64-67,4096 70/64-67,4096", .device_node = 70);
	CHECK_CHOICE("255/64-67,4096 255/0-3", .device_node = 2);
	CHECK_CHOICE("255/64-67,4096 255/64-67,4096", .device_node = 255);
	CHECK_CHOICE("255/64-67,4096 255/0-3", .strict = true, .device_node = 1023);
	CHECK_CHOICE("70,255/ /", ACCEL_NUMA_INTERLEAVE, .device_node = NO_NODE);
	CHECK_CHOICE("70/64-67,4096 /", ACCEL_NUMA_CALLER, .caller_cpu = 4096,
		     .device_node = NO_NODE);
	CHECK_CHOICE("255/64-67,4096 /", ACCEL_NUMA_NODE, .node = 2, .device_node = NO_NODE);
	CHECK_REFUSED("has no memory", .policy = ACCEL_NUMA_NODE, .node = 2,
		      .device_node = NO_NODE);
}

TEST(placement, the_cpuset_and_the_affinity_mask_bound_it)
{
	two_sockets();
	allow("0-1", "2-5");
	CHECK_CHOICE("1/4-5 1/4-5", .device_node = 1);
	allow("0-1", "2-3");
	CHECK_CHOICE("1/2-3 1/2-3", .strict = true, .device_node = 1);
	allow("0", "0-7");
	CHECK_CHOICE("0/0-3 0/4-7", .device_node = 1);
	CHECK_CHOICE("0/ /", ACCEL_NUMA_INTERLEAVE, .strict = true, .device_node = NO_NODE);
	CHECK_REFUSED("node 1, which the cpuset does not allow", .device_node = 1);
	allow("", "");
	CHECK_CHOICE("/ /", .device_node = 1);
	CHECK_REFUSED("cpuset", .policy = ACCEL_NUMA_INTERLEAVE, .device_node = NO_NODE);
}

TEST(placement, strictness_accepts_a_node_that_is_as_near)
{
	put_node(0, "0", 1024, "10 20 20");
	put_node(1, "1", 0, "20 10 20");
	put_node(2, "2", 1024, "20 20 10");
	boot("0-2");
	CHECK_CHOICE("0/0 0/1", .strict = true, .device_node = 1);
	allow("2", "0-2");
	CHECK_CHOICE("2/2 2/1", .strict = true, .device_node = 1);
}

TEST(placement, a_node_that_does_not_exist_gets_a_list_of_those_that_do)
{
	odd_machine();
	CHECK_FAILS(CHOOSE(.device_node = 0), ACCEL_NOT_FOUND,
		    "no NUMA node 0; this machine has 2,70,255,1023");
	CHECK_FAILS(CHOOSE(ACCEL_NUMA_NODE, .node = 6, .device_node = 70), ACCEL_NOT_FOUND,
		    "no NUMA node 6;");
}

TEST(placement, a_kernel_without_numa_leaves_it_unbound)
{
	boot("");
	for (uint32_t policy = 0; policy <= ACCEL_NUMA_INTERLEAVE; policy++) {
		CHECK_CHOICE("/ /", policy, .node = 1, .device_node = 1);
		CHECK_CONTAINS(chosen.unbound, "no NUMA");
		CHECK_REFUSED("no NUMA", .policy = policy);
	}
}
