/* SPDX-License-Identifier: MIT */
#include "profiler/record.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#define TEXT_SIZE sizeof(struct accel_record)

_Static_assert(ACCEL_MAX_RANGE_NAME + 1 == 2 * TEXT_SIZE, "a name fills its entries");

atomic_bool tracing;
struct accel_log *host_logs;

static __thread struct writer {
	struct accel_log *log;
	uint32_t thread;
} writer;

void trace_forget_thread(void)
{
	writer.log = NULL;
}

/* It has no log in a child that was forked during the span, as by a signal's handler. */
static inline struct writer this_writer(void)
{
	static atomic_uint turn;

	if (!writer.log && host_logs)
		writer = (struct writer){ &host_logs[turn++ % HOST_LOGS], (uint32_t)gettid() };
	return writer;
}

static int16_t this_node(void)
{
	unsigned node;

	return (int16_t)(getcpu(NULL, &node) ? -1 : (int)node);
}

static inline void fill(struct accel_record *record, uint64_t began, uint64_t now, struct span span,
			uint32_t thread)
{
	*record = (struct accel_record){
		.begin_ns = began,
		.end_ns = now,
		.seq = span.seq,
		.bytes = span.bytes,
		.queue = span.queue,
		.name = span.name,
		.graph_node = (int32_t)span.graph_node - 1,
		.numa_node = (int16_t)(span.kind == ACCEL_TRACE_TRANSFER ? this_node() : -1),
		.kind = span.kind,
		.status = (uint8_t)span.status,
		.thread = thread,
		.device = span.device,
	};
}

void trace_end(uint64_t began, struct span span)
{
	struct writer self = this_writer();
	uint64_t now = now_ns();
	uint64_t index;

	if (!self.log || !accel_log_claim(self.log, 1, &index))
		return;
	fill(&accel_log_at(self.log, index)->record, began, now, span, self.thread);
	accel_log_commit(self.log, index);
}

static __thread struct span step;

void trace_enter_step(struct span command)
{
	step = command;
}

void trace_end_in_step(uint64_t began, struct span span)
{
	span.device = step.device;
	span.queue = step.queue;
	span.seq = step.seq;
	trace_end(began, span);
}

uint64_t accel_range_begin(void)
{
	return trace_begin();
}

/* Not within a UTF-8 character. */
static size_t kept_length(const char *name)
{
	size_t length = strnlen(name, ACCEL_MAX_RANGE_NAME);

	while (length > ACCEL_MAX_RANGE_NAME - 3 && (name[length] & 0xc0) == 0x80)
		length--;
	return length;
}

void accel_range_end(uint64_t began, const char *name)
{
	uint64_t now = began ? trace_begin() : 0;
	struct writer self;
	uint32_t entries;
	uint64_t index;
	size_t length;

	if (!now)
		return;
	self = this_writer();
	name = name ?: "";
	length = kept_length(name);
	entries = (uint32_t)(length / TEXT_SIZE + 1);
	if (!accel_log_claim(self.log, 1 + entries, &index))
		return;
	for (size_t i = 0; i < entries; i++) {
		char *text = (char *)&accel_log_at(self.log, index + 1 + i)->record;
		size_t size = earlier(length - i * TEXT_SIZE, TEXT_SIZE);

		memcpy(text, name + i * TEXT_SIZE, size);
		if (size < TEXT_SIZE)
			text[size] = '\0';
	}
	fill(&accel_log_at(self.log, index)->record, began, now,
	     (struct span){ ACCEL_TRACE_RANGE, .name = entries }, self.thread);
	accel_log_commit(self.log, index);
}
