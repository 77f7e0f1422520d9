/* SPDX-License-Identifier: MIT */
/*
 * This reads sysfs itself because libnuma's calls for it do not suit a library. When a file cannot
 * be opened, for want of an fd say, numa_node_to_cpus() and numa_distance() print. The first also
 * exits when memory runs out, and both fill unlocked caches that the host's threads share.
 */
#include "transport/topology.h"

#include "transport/error.h"
#include "transport/sysfile.h"

#include <errno.h>
#include <stdlib.h>

#define NODES "sys/devices/system/node"

/* What the kernel assumes where the firmware gives no distances. */
#define LOCAL_DISTANCE 10
#define REMOTE_DISTANCE 20

/* A file that is missing or hidden gives NULL. Only a shortage, which may pass, is a failure. */
static accel_status read_text(const char *root, const char *name, char **text)
{
	*text = sysfile_read(root, name);
	if (!*text && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return fail_errno(errno, "cannot read /%s", name);
	return ACCEL_OK;
}

static accel_status read_about(const char *root, int id, const char *file, char **text)
{
	char name[64];

	snprintf(name, sizeof(name), NODES "/node%d/%s", id, file);
	return read_text(root, name, text);
}

/* One number for each node that is online. */
static void parse_distances(const char *text, const struct idset *online, struct numa_node *from)
{
	idset_for_each(to, online) {
		char *end;
		unsigned long distance = strtoul(text, &end, 10);

		if (!distance || distance > UINT8_MAX)
			distance = to == from->id ? LOCAL_DISTANCE : REMOTE_DISTANCE;
		from->distances[to] = (uint8_t)distance;
		text = end;
	}
}

static uint64_t bytes_of(const char *meminfo, const char *key)
{
	return sysfile_number(sysfile_field(meminfo, key), 0) << 10;
}

static void parse_memory(const char *meminfo, struct numa_node *node)
{
	node->memory = bytes_of(meminfo, "MemTotal:");
	node->memory_free = bytes_of(meminfo, "MemFree:");
	node->memory_room = node->memory_free + bytes_of(meminfo, "Active(file):") +
			    bytes_of(meminfo, "Inactive(file):") +
			    bytes_of(meminfo, "SReclaimable:");
}

static accel_status read_node(const char *root, const struct idset *online, int id,
			      struct numa_node *node)
{
	char *cpus = NULL;
	char *memory = NULL;
	char *distances = NULL;
	accel_status status = read_about(root, id, "cpulist", &cpus);

	if (!status)
		status = read_about(root, id, "meminfo", &memory);
	if (!status)
		status = read_about(root, id, "distance", &distances);
	node->id = id;
	if (!idset_parse(cpus, &node->cpus))
		node->cpus = (struct idset){ 0 };
	parse_memory(memory, node);
	parse_distances(distances ?: "", online, node);
	free(cpus);
	free(memory);
	free(distances);
	return status;
}

/* From /proc, since get_mempolicy() is often denied. A kernel without cpusets allows all. */
static accel_status read_allowed(const char *root, const struct idset *online,
				 struct topology *topology)
{
	char *text;
	accel_status status = read_text(root, "proc/thread-self/status", &text);

	if (!idset_parse(sysfile_field(text, "Mems_allowed_list:"), &topology->allowed_memory))
		topology->allowed_memory = *online;
	topology->allowed_cpus = idset_of_affinity();
	free(text);
	return status;
}

accel_status topology_read(const char *root, struct topology *topology)
{
	struct idset online;
	size_t index = 0;
	char *text;
	accel_status status = read_text(root, NODES "/online", &text);
	bool shown = idset_parse(text, &online) && idset_next(&online, MAX_NUMA_NODES) < 0;

	free(text);
	*topology = (struct topology){ 0 };
	if (!shown || !idset_count(&online))
		return status;
	topology->nodes = calloc(idset_count(&online), sizeof(struct numa_node));
	if (!topology->nodes)
		return fail_no_memory();
	topology->count = idset_count(&online);

	status = read_allowed(root, &online, topology);
	idset_for_each(id, &online)
		status = status ?: read_node(root, &online, id, &topology->nodes[index++]);
	if (status)
		topology_free(topology);
	return status;
}

void topology_free(struct topology *topology)
{
	free(topology->nodes);
	*topology = (struct topology){ 0 };
}

const struct numa_node *topology_node(const struct topology *topology, int id)
{
	for (size_t i = 0; i < topology->count; i++) {
		if (topology->nodes[i].id == id)
			return &topology->nodes[i];
	}
	return NULL;
}

int topology_device_node(const char *folder)
{
	uint64_t id = sysfile_read_number(folder, "numa_node", MAX_NUMA_NODES);

	return id < MAX_NUMA_NODES ? (int)id : NO_NODE;
}
