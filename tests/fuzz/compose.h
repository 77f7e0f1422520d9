/* SPDX-License-Identifier: MIT */
/*
 * Turns an input's bytes into requests and commands. Random bytes would seldom get past the first
 * check, so each is built to be plausible, and then damaged.
 */
#ifndef FUZZ_COMPOSE_H
#define FUZZ_COMPOSE_H

#include "firmware/firmware.h"

/* Of each kind. */
#define OBJECTS 4
#define ID(index) (ACCEL_INDEX_LIMIT + (index))

enum {
	ARENA_DATA,
	ARENA_READ_ONLY,
	ARENA_RINGS,
	ARENA_REQUESTS,
};

#define DATA_SIZE 4096
#define PAYLOAD_SIZE 4096
#define RING_DEPTH 8
#define RING_ROOM (10 << 10)

/* Past its end it gives zeros. */
struct input {
	const uint8_t *next;
	size_t left;
};

uint8_t take_byte(struct input *in);

/* Mostly small, and else near a power of two, or anything. */
uint64_t take_value(struct input *in);

/* Mostly leaves the bytes alone. */
void damage(struct input *in, void *bytes, size_t size);

/* Writes a header and its words, and returns how many that makes. In a graph, memories > 0. */
size_t compose_command(struct input *in, struct fw *fw, uint32_t memories, uint64_t *words);

/* Fills in a request to create an object of this kind, and up to PAYLOAD_SIZE of its data. */
void compose_request(struct input *in, struct fw *fw, enum fw_kind kind,
		     struct accel_request *request, void *payload);

#endif
