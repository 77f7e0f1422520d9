/* SPDX-License-Identifier: MIT */
#include "transport/idset.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS (IDSET_SIZE / LONG_BIT)

int idset_next(const struct idset *set, int id)
{
	for (; id < IDSET_SIZE; id += LONG_BIT - id % LONG_BIT) {
		unsigned long rest = set->words[id / LONG_BIT] >> id % LONG_BIT;

		if (rest)
			return id + __builtin_ctzl(rest);
	}
	return -1;
}

uint32_t idset_count(const struct idset *set)
{
	uint32_t count = 0;

	for (int i = 0; i < WORDS; i++)
		count += (uint32_t)__builtin_popcountl(set->words[i]);
	return count;
}

struct idset idset_both(const struct idset *a, const struct idset *b)
{
	struct idset both;

	for (int i = 0; i < WORDS; i++)
		both.words[i] = a->words[i] & b->words[i];
	return both;
}

struct idset idset_of_affinity(void)
{
	struct idset set = { 0 };

	sched_getaffinity(0, sizeof(set.words), (cpu_set_t *)set.words);
	return set;
}

/* Returns -1 if there is none. */
static int take_id(const char **text)
{
	unsigned long id;
	char *end;

	if (**text < '0' || **text > '9')
		return -1;
	id = strtoul(*text, &end, 10);
	*text = end;
	return id < IDSET_SIZE ? (int)id : -1;
}

bool idset_parse(const char *text, struct idset *set)
{
	*set = (struct idset){ 0 };
	while (text && *text && *text != '\n') {
		int first = take_id(&text);
		int last = first;

		if (*text == '-') {
			text++;
			last = take_id(&text);
		}
		if (first < 0 || last < first)
			return false;
		for (int id = first; id <= last; id++)
			idset_add(set, id);
		text += *text == ',';
	}
	return text;
}

void idset_format(const struct idset *set, char *text, size_t size)
{
	size_t length = 0;

	text[0] = '\0';
	idset_for_each(id, set) {
		bool continues = idset_has(set, id - 1);
		const char *before = continues ? "-" : length ? "," : "";

		if (continues && idset_has(set, id + 1))
			continue;
		length += (size_t)snprintf(text + length, size - length, "%s%d", before, id);
		if (length >= size) {
			memcpy(text + size - sizeof("..."), "...", sizeof("..."));
			return;
		}
	}
}
