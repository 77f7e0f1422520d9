/* SPDX-License-Identifier: MIT */
#include "firmware/table.h"

accel_status fw_table_reserve(struct fw_table *table, uint32_t id, char *message)
{
	uint32_t index = ACCEL_ID_INDEX(id);
	struct fw_entry **page = &table->pages[index / FW_PAGE_ENTRIES];

	if (id == index)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "id %#x has no generation", id);
	if (!*page)
		accel_publish(page, port_alloc(FW_PAGE_ENTRIES * sizeof(**page)));
	if (!*page)
		return fw_no_memory(message);
	if ((*page)[index % FW_PAGE_ENTRIES].id)
		return fw_fail(message, ACCEL_ALREADY_EXISTS, "the index of id %#x is taken", id);
	return ACCEL_OK;
}

void fw_table_set(struct fw_table *table, uint32_t id, void *object)
{
	struct fw_entry *entry = fw_table_entry(table, id);

	accel_write_once(&entry->object, object);
	/* Pairs with fw_table_find(). */
	accel_publish(&entry->id, object ? id : 0);
}

void fw_table_destroy(struct fw_table *table, void (*destroy)(void *object))
{
	for (uint32_t i = 0; i < ACCEL_INDEX_LIMIT / FW_PAGE_ENTRIES; i++) {
		struct fw_entry *page = table->pages[i];

		for (uint32_t j = 0; page && j < FW_PAGE_ENTRIES; j++) {
			if (page[j].object)
				destroy(page[j].object);
		}
		port_free(page);
	}
}
