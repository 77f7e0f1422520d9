/* SPDX-License-Identifier: MIT */
/*
 * Patterns that find a stuck or crossed data or address line. Each goes into every scope, and then
 * through the device: by its copy engine, and by a kernel.
 */
#include "harness/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static const char *const scope_names[] = { "shared", "device", "scratch", "host" };

struct region {
	struct fixture f;
	accel_scope scope;
	size_t count; /* of words */
	accel_buffer *buffers[2];
	accel_thunk *add;
	uint64_t *want;
	uint64_t *background;
	uint64_t *got;
};

static void open_region(struct region *r, accel_scope scope)
{
	size_t size = MIB;
	char shapes[64];

	fixture_open(&r->f, NULL);
	if (scope == ACCEL_SCOPE_SCRATCH) {
		fixture_need(&r->f, "scratch");
		size = memory_info(r->f.device).scratch_size / 2 &
		       ~(size_t)(ACCEL_BUFFER_ALIGNMENT - 1);
	} else {
		fixture_need_memory(&r->f, 2 * size);
	}
	r->scope = scope;
	r->count = size / sizeof(uint64_t);
	for (size_t i = 0; i < ARRAY_SIZE(r->buffers); i++)
		r->buffers[i] = fixture_create(&r->f, size, scope, 0);
	snprintf(shapes, sizeof(shapes), "u8[%1$zu] u8[%1$zu] -> _", size);
	r->add = fixture_thunk(&r->f, "add", shapes, NULL);
	r->want = malloc(size);
	r->got = malloc(size);
	r->background = malloc(size);
	CHECK(r->want && r->got && r->background);
}

static void check_words(struct region *r, accel_buffer *buffer, const uint64_t *want,
			const char *pattern, const char *after)
{
	memset(r->got, 0x3c, r->count * sizeof(uint64_t));
	CHECK_OK(accel_submit_read(r->f.queue, r->got, WHOLE(buffer), NULL));
	fixture_finish(&r->f);
	for (size_t i = 0; i < r->count; i++) {
		if (r->got[i] != want[i])
			FAIL("%s, after %s: byte 0x%zx of the %s scope holds 0x%016" PRIx64
			     ", want 0x%016" PRIx64 " (wrong bits 0x%016" PRIx64 ")",
			     pattern, after, i * sizeof(uint64_t), scope_names[r->scope], r->got[i],
			     want[i], r->got[i] ^ want[i]);
	}
}

static void fill(struct region *r, accel_buffer *buffer, unsigned char byte)
{
	memset(r->background, byte, r->count * sizeof(uint64_t));
	CHECK_OK(accel_submit_fill(r->f.queue, WHOLE(buffer), &byte, 1, NULL));
	check_words(r, buffer, r->background, "one byte repeated", "a fill");
}

/* Each destination first holds something else, so a step that does nothing cannot pass. */
static void send_round(struct region *r, const char *pattern)
{
	accel_buffer *a = r->buffers[0];
	accel_buffer *b = r->buffers[1];
	accel_queue *queue = r->f.queue;

	CHECK_OK(accel_submit_write(queue, WHOLE(a), r->want, NULL));
	check_words(r, a, r->want, pattern, "a write");
	fill(r, b, 0x69);
	CHECK_OK(accel_submit_copy(queue, WHOLE(b), WHOLE(a), NULL));
	check_words(r, b, r->want, pattern, "a copy");
	fill(r, a, 0);
	CHECK_OK(accel_submit(queue, r->add, BUFFERS(a, b, a), NULL));
	check_words(r, a, r->want, pattern, "a kernel");
}

static uint64_t walking_bit(size_t index)
{
	/*
	 * The step at each 64th word keeps a bit from always meeting the same lane of a wide bus.
	 */
	return UINT64_C(1) << (index + index / 64) % 64;
}

static uint64_t own_address(size_t index)
{
	return index * sizeof(uint64_t) * 0x100000001;
}

static uint64_t checkerboard(size_t index)
{
	return index % 2 ? 0x5555555555555555 : 0xaaaaaaaaaaaaaaaa;
}

static uint64_t noise(size_t index)
{
	return test_random();
}

static void check_patterns(accel_scope scope)
{
	static const struct {
		uint64_t (*word)(size_t index);
		const char *name;
		const char *inverse;
	} patterns[] = {
		{ walking_bit, "walking ones", "walking zeros" },
		{ own_address, "address in address", "inverted address in address" },
		{ checkerboard, "a checkerboard", "an inverted checkerboard" },
		{ noise, "random words", "inverted random words" },
	};
	struct region r;

	open_region(&r, scope);
	for (size_t p = 0; p < ARRAY_SIZE(patterns); p++) {
		for (size_t i = 0; i < r.count; i++)
			r.want[i] = patterns[p].word(i);
		send_round(&r, patterns[p].name);
		for (size_t i = 0; i < r.count; i++)
			r.want[i] = ~r.want[i];
		send_round(&r, patterns[p].inverse);
	}
	free(r.want);
	free(r.background);
	free(r.got);
	fixture_close(&r.f);
}

TEST(memory, patterns_in_the_shared_scope)
{
	check_patterns(ACCEL_SCOPE_SHARED);
}

TEST(memory, patterns_in_the_device_scope)
{
	check_patterns(ACCEL_SCOPE_DEVICE);
}

TEST(memory, patterns_in_the_scratch_scope)
{
	check_patterns(ACCEL_SCOPE_SCRATCH);
}

TEST(memory, patterns_in_the_host_scope)
{
	check_patterns(ACCEL_SCOPE_HOST);
}

/* The device marks a word at 0 and each power of two. If two share memory, one loses its mark. */
static void check_address_lines(struct fixture *f, accel_scope scope, uint64_t size)
{
	accel_buffer *buffer;

	CHECK_OK(accel_buffer_create(
		f->device, ACCEL_DESC(accel_buffer_desc, .size = size, .scope = scope), &buffer));
	for (uint64_t at = 0; at + 8 <= size; at = 2 * at ?: 8)
		CHECK_OK(accel_submit_fill(f->queue, (accel_slice){ buffer, at, 8 },
					   &(uint64_t){ ~at }, 8, NULL));
	for (uint64_t at = 0; at + 8 <= size; at = 2 * at ?: 8) {
		if (!fixture_holds(f, (accel_slice){ buffer, at, 8 }, &(uint64_t){ ~at }))
			FAIL("byte 0x%" PRIx64 " of the %s scope has lost its mark", at,
			     scope_names[scope]);
	}
	CHECK_OK(accel_buffer_destroy(buffer));
}

TEST(memory, no_two_addresses_are_one)
{
	accel_memory_info info;
	struct fixture f;
	uint64_t size;

	fixture_open(&f, NULL);
	info = memory_info(f.device);
	size = info.limit / 8 < 1024 * MIB ? info.limit / 8 : 1024 * MIB;
	if (size > info.max_device_buffer)
		size = info.max_device_buffer;
	for (accel_scope scope = 0; scope <= ACCEL_SCOPE_HOST; scope++) {
		if (scope != ACCEL_SCOPE_SCRATCH)
			check_address_lines(&f, scope, size);
		else if (info.scratch_size)
			check_address_lines(&f, scope, info.scratch_size);
	}
	fixture_close(&f);
}

/* Short writes at every alignment find a wrong byte mask. They are a lane apart, to be seen at
 * once. */
static void check_byte_lanes(struct fixture *f, accel_scope scope)
{
	enum {
		SPAN = 16,
		LANE = 64,
		SIZE = SPAN * SPAN * LANE
	};
	accel_buffer *buffer = fixture_create(f, SIZE, scope, 0);
	unsigned char *source = random_bytes(SIZE);
	unsigned char *want = random_bytes(SIZE);
	accel_buffer *from = fixture_buffer(f, source, SIZE);

	CHECK_OK(accel_submit_write(f->queue, WHOLE(buffer), want, NULL));
	fixture_finish(f);
	for (size_t i = 0; i < SIZE / LANE; i++) {
		accel_slice to = { buffer, i * LANE + i % SPAN, 1 + i / SPAN };
		accel_slice part = { from, test_random() % (SIZE - SPAN), to.size };

		CHECK_OK(accel_submit_copy(f->queue, to, part, NULL));
		memcpy(want + to.offset, source + part.offset, to.size);
		to.offset += LANE / 2;
		CHECK_OK(accel_submit_fill(f->queue, to, &source[i], 1, NULL));
		memset(want + to.offset, source[i], to.size);
	}
	if (!fixture_holds(f, WHOLE(buffer), want))
		FAIL("short writes to the %s scope changed the wrong bytes", scope_names[scope]);
	free(source);
	free(want);
}

TEST(memory, short_writes_change_only_their_bytes)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (accel_scope scope = 0; scope <= ACCEL_SCOPE_HOST; scope++) {
		if (scope != ACCEL_SCOPE_SCRATCH || memory_info(f.device).scratch_size)
			check_byte_lanes(&f, scope);
	}
	fixture_close(&f);
}
