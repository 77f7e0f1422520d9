/* SPDX-License-Identifier: MIT */
/* Objects by id. The control thread changes a table while queues look things up in it. */
#ifndef FIRMWARE_TABLE_H
#define FIRMWARE_TABLE_H

#include "firmware/port.h"

#define FW_PAGE_ENTRIES 1024u

struct fw_entry {
	uint32_t id; /* 0: free */
	void *object;

	/* Only the control thread touches these. */
	uint32_t users; /* other objects that would be left dangling without it */
	uint32_t base;	/* the id of a queue's arena, or of a thunk's module */
};

struct fw_table {
	struct fw_entry *pages[ACCEL_INDEX_LIMIT / FW_PAGE_ENTRIES];
};

static inline void *fw_table_find(const struct fw_table *table, uint32_t id)
{
	uint32_t index = ACCEL_ID_INDEX(id);
	/* Both pair with the publishing stores in table.c. */
	struct fw_entry *page = accel_acquire(&table->pages[index / FW_PAGE_ENTRIES]);

	if (!page || accel_acquire(&page[index % FW_PAGE_ENTRIES].id) != id)
		return NULL;
	return accel_read_once(&page[index % FW_PAGE_ENTRIES].object);
}

/* For an id that is in use, or reserved. */
static inline struct fw_entry *fw_table_entry(const struct fw_table *table, uint32_t id)
{
	uint32_t index = ACCEL_ID_INDEX(id);

	return &table->pages[index / FW_PAGE_ENTRIES][index % FW_PAGE_ENTRIES];
}

/* Checks that id is well formed and free, and makes room, so that fw_table_set() cannot fail. */
accel_status fw_table_reserve(struct fw_table *table, uint32_t id, char *message);

/* NULL frees the id. */
void fw_table_set(struct fw_table *table, uint32_t id, void *object);

void fw_table_destroy(struct fw_table *table, void (*destroy)(void *object));

#endif
