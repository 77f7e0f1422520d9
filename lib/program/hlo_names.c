/* SPDX-License-Identifier: MIT */
#include "program/hlo_edit.h"

#include <stdlib.h>

/* An invented name takes this much of its stem, so that many of them stay small. */
#define MAX_STEM 64

struct hlo_name {
	const char *name;
	void *value;
	uint64_t hash;
};

/* Seeded with an address, so that no fixed text makes every name collide. */
static uint64_t hash_name(const char *name, size_t size)
{
	uint64_t hash = (uintptr_t)hash_name;

	for (size_t i = 0; i < size; i++) {
		hash = (hash ^ (unsigned char)name[i]) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return hash;
}

void *hlo_names_find(const struct hlo_names *names, const char *name, size_t size)
{
	uint64_t hash = hash_name(name, size);

	for (uint64_t i = hash; names->count; i++) {
		const struct hlo_name *slot = &names->slots[i & (names->capacity - 1)];

		if (!slot->name)
			break;
		if (slot->hash == hash && !strncmp(slot->name, name, size) && !slot->name[size])
			return slot->value;
	}
	return NULL;
}

static void insert(struct hlo_name *slots, size_t capacity, struct hlo_name entry)
{
	uint64_t i = entry.hash;

	while (slots[i & (capacity - 1)].name)
		i++;
	slots[i & (capacity - 1)] = entry;
}

static bool grow(struct hlo_names *names)
{
	size_t capacity = 2 * names->capacity ?: 16;
	struct hlo_name *slots = calloc(capacity, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < names->capacity; i++) {
		if (names->slots[i].name)
			insert(slots, capacity, names->slots[i]);
	}
	free(names->slots);
	names->slots = slots;
	names->capacity = capacity;
	return true;
}

bool hlo_names_add(struct hlo_names *names, const char *name, void *value)
{
	if (2 * names->count >= names->capacity && !grow(names))
		return false;
	insert(names->slots, names->capacity,
	       (struct hlo_name){ name, value, hash_name(name, strlen(name)) });
	names->count++;
	return true;
}

const char *hlo_names_invent(struct hlo_names *names, accel_hlo *hlo, const char *stem)
{
	char *name;

	do
		name = hlo_format(hlo, "%.*s.%zu", MAX_STEM, stem, ++names->serial);
	while (name && hlo_names_find(names, name, strlen(name)));
	return name && hlo_names_add(names, name, name) ? name : NULL;
}

void hlo_names_clear(struct hlo_names *names)
{
	free(names->slots);
	*names = (struct hlo_names){ 0 };
}
