/* SPDX-License-Identifier: MIT */
#include "memory/residency.h"

#include "transport/error.h"

#include <errno.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define BATCH 256

/*
 * move_pages() sees only what is in this process's page tables, and so would miss all that the
 * device alone has touched. This maps the pages that exist, and leaves the holes as they are.
 */
static void map_existing(char *first, size_t count, size_t page)
{
	unsigned char exists[BATCH];

	if (mincore(first, count * page, exists))
		return;
	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && exists[end] & 1;)
			end++;
		if (end > start)
			madvise(first + start * page, (end - start) * page, MADV_POPULATE_READ);
	}
}

/* Gives each page's node, or a negative errno if it has none. */
static accel_status find_nodes(char *first, size_t count, size_t page, int *nodes)
{
	void *pages[BATCH];

	for (size_t i = 0; i < count; i++)
		pages[i] = first + i * page;
	map_existing(first, count, page);
	if (move_pages(0, count, pages, NULL, nodes, 0))
		return fail_errno(errno, "cannot tell where pages are: move_pages");
	return ACCEL_OK;
}

accel_status residency_add(accel_residency *totals, const void *data, uint64_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *at = (char *)data;

	totals->size += size;
	while (size) {
		size_t skip = (uintptr_t)at % page;
		size_t count = MIN(howmany(skip + size, page), BATCH);
		int nodes[BATCH];
		accel_status status = find_nodes(at - skip, count, page, nodes);

		if (status)
			return status;
		for (size_t i = 0; i < count; i++, skip = 0) {
			uint64_t bytes = MIN(page - skip, size);

			if (nodes[i] >= 0 && nodes[i] < ACCEL_MAX_NUMA_NODES)
				totals->on_node[nodes[i]] += bytes;
			else
				totals->absent += bytes;
			at += bytes;
			size -= bytes;
		}
	}
	return ACCEL_OK;
}
