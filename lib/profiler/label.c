/* SPDX-License-Identifier: MIT */
#include "profiler/label.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LABELS 16384u
#define MAX_PROBES 64

static char *_Atomic names[MAX_LABELS];

/* FNV-1a. */
static uint32_t name_hash(const char *name)
{
	uint32_t hash = 2166136261u;

	while (*name)
		hash = (hash ^ (unsigned char)*name++) * 16777619u;
	return hash;
}

/* What the slot holds, after putting the name there if it was empty. */
static const char *settle(uint32_t slot, const char *name)
{
	char *held = atomic_load(&names[slot]);
	char *copy = held ? NULL : strdup(name);

	if (copy && atomic_compare_exchange_strong(&names[slot], &held, copy))
		return copy;
	free(copy);
	return held;
}

uint32_t label_of(const char *name)
{
	uint32_t hash = name_hash(name);

	for (uint32_t i = 0; i < MAX_PROBES; i++) {
		uint32_t slot = (hash + i * i) % MAX_LABELS;
		const char *held = settle(slot, name);

		if (held && !strcmp(held, name))
			return slot + 1;
	}
	return 0;
}

const char *label_text(uint32_t label)
{
	return label - 1 < MAX_LABELS ? atomic_load(&names[label - 1]) : NULL;
}
