/* SPDX-License-Identifier: MIT */
#include "profiler/store.h"

#include <string.h>
#include <sys/mman.h>

/* One huge page, where the system gives those: faults would otherwise be most of the cost. */
#define PAGE_BYTES ((size_t)2 << 20)
#define PAGE_EVENTS (PAGE_BYTES / sizeof(accel_trace_event))

static bool add_page(struct store *store)
{
	void *page = array_reserve(&store->pages, 1) ? aligned_alloc(PAGE_BYTES, PAGE_BYTES) : NULL;

	if (!page)
		return false;
	madvise(page, PAGE_BYTES, MADV_HUGEPAGE);
	*array_next(&store->pages) = page;
	return true;
}

/* By its length and three of its bytes: a miss costs only a copy, and a full hash more. */
static size_t slot_for(const char *name)
{
	const unsigned char *bytes = (const unsigned char *)name;
	size_t length = strlen(name);

	return length ? (length * 97 + (size_t)bytes[0] * 31 + (size_t)bytes[length / 2] * 7 +
			 bytes[length - 1]) %
				RECENT_NAMES
		      : 0;
}

static const char *keep_name(struct store *store, const char *name)
{
	const char **recent = &store->recent[slot_for(name)];
	char *copy;

	if (*recent && !strcmp(*recent, name))
		return *recent;
	copy = array_reserve(&store->names, 1) ? strdup(name) : NULL;
	if (copy)
		*recent = *array_next(&store->names) = copy;
	return copy;
}

bool store_add(struct store *store, const accel_trace_event *event)
{
	bool lasts = event->kind != ACCEL_TRACE_RANGE && !store->copies_names;
	const char *name = lasts ? event->name : keep_name(store, event->name);
	accel_trace_event *kept;

	if (!name || (store->count == store->pages.count * PAGE_EVENTS && !add_page(store)))
		return false;
	kept = (accel_trace_event *)store_at(store, store->count++);
	*kept = *event;
	kept->name = name;
	return true;
}

const accel_trace_event *store_at(const struct store *store, uint64_t index)
{
	return (accel_trace_event *)store->pages.at[index / PAGE_EVENTS] + index % PAGE_EVENTS;
}

void store_destroy(struct store *store)
{
	while (store->pages.count)
		free(store->pages.at[--store->pages.count]);
	while (store->names.count)
		free(store->names.at[--store->names.count]);
	free(store->pages.at);
	free(store->names.at);
}
