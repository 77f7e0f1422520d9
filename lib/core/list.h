/* SPDX-License-Identifier: MIT */
/* Intrusive circular lists. An entry that is on no list points at itself. */
#ifndef CORE_LIST_H
#define CORE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct list {
	struct list *next;
	struct list *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_insert_after(struct list *place, struct list *entry)
{
	entry->next = place->next;
	entry->prev = place;
	place->next->prev = entry;
	place->next = entry;
}

static inline void list_append(struct list *list, struct list *entry)
{
	list_insert_after(list->prev, entry);
}

static inline void list_remove(struct list *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
	list_init(entry);
}

#endif
