/* SPDX-License-Identifier: MIT */
/*
 * The address window. A command pins a mapping of each range that it uses. When it ends they stay
 * for the next one, until their room is needed.
 */
#ifndef PORTS_HEXAGON_WINDOW_H
#define PORTS_HEXAGON_WINDOW_H

#include "ports/hexagon/hexagon.h"

/* What a queue's current command wants or holds of the window. Only its thread passes it in. */
struct claim {
	struct range *ranges; /* whole pages, and disjoint */
	uint32_t count;
	uint32_t room;
	bool pinned;
	bool incomplete; /* there was no memory for a range */

	int doorbell; /* rung when it may find room */
	bool waits;
	struct claim *next_waiter; /* under the window's lock */
};

extern const struct port_window port_window;

bool window_create(void);

/* As in struct port_window, for a range that is within its arena and not empty. */
void window_want(struct claim *claim, struct port_arena *arena, uint64_t offset, uint64_t size);
enum port_room window_map(struct claim *claim, uint64_t *size);

/* NULL unless the claim holds that range. */
void *window_address(const struct claim *claim, const struct port_arena *arena, uint64_t offset,
		     uint64_t size);

/* The command has ended. */
void window_release(struct claim *claim);

/* Before the arena goes. */
void window_forget(struct port_arena *arena);

#endif
