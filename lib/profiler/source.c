/* SPDX-License-Identifier: MIT */
#include "profiler/source.h"

#include "profiler/label.h"
#include "profiler/record.h"

#include <accel/transfer.h>
#include <string.h>

/* An id is a queue's number, and below it this much of a seq: days of the quickest work. */
#define ID_SEQ_BITS 40

static const char *submit_name(uint32_t op)
{
	static const char *const names[] = {
		[ACCEL_OP_CALL] = "submit call",      [ACCEL_OP_COPY] = "submit copy",
		[ACCEL_OP_FILL] = "submit fill",      [ACCEL_OP_WAIT] = "submit wait",
		[ACCEL_OP_HOST] = "submit host step", [ACCEL_OP_LAUNCH] = "submit graph",
	};

	return (op < sizeof(names) / sizeof(names[0]) ? names[op] : NULL) ?: "submit";
}

static const char *name_of(const struct accel_record *record)
{
	switch (record->kind) {
	case ACCEL_TRACE_SUBMIT:
		return submit_name(record->name);
	case ACCEL_TRACE_WAIT:
		return "wait";
	case ACCEL_TRACE_ALLOC:
		return "allocate";
	case ACCEL_TRACE_FREE:
		return "free";
	case ACCEL_TRACE_HOST_CALL:
		return record->name ? "host computation" : "host call";
	case ACCEL_TRACE_TRANSFER:
		return !record->name ? "load" : record->name == ACCEL_TO_DEVICE ? "write" : "read";
	case ACCEL_TRACE_KERNEL:
		return label_text(record->name) ?: "kernel";
	case ACCEL_TRACE_COPY:
		return "copy";
	case ACCEL_TRACE_FILL:
		return "fill";
	case ACCEL_TRACE_GRAPH:
		return "graph";
	case ACCEL_TRACE_PARKED:
		return "parked";
	default:
		return NULL;
	}
}

static void read_name(struct source *source, uint32_t entries, struct reading *reading)
{
	size_t size = sizeof(struct accel_record);

	for (size_t i = 0; i < entries; i++)
		memcpy(reading->name + i * size, &accel_log_at(source->log, source->tail++)->record,
		       size);
	reading->event.name = reading->name;
}

bool source_read(struct source *source, struct reading *reading)
{
	const struct accel_log_entry *entry = accel_log_at(source->log, source->tail);
	accel_trace_event *event = &reading->event;
	bool on_host = !source->device;
	struct accel_record record;

	/* Pairs with accel_log_commit(). */
	if (accel_acquire(&entry->count) != source->tail + 1)
		return false;
	__builtin_prefetch(accel_log_at(source->log, source->tail + 16));
	record = entry->record;
	source->tail++;
	*event = (accel_trace_event){
		.struct_size = sizeof(*event),
		.name = name_of(&record),
		.begin_ns = record.begin_ns,
		.end_ns = record.end_ns,
		.id = record.seq ? (uint64_t)record.queue << ID_SEQ_BITS |
					   record.seq % (UINT64_C(1) << ID_SEQ_BITS)
				 : 0,
		.bytes = record.bytes,
		.kind = record.kind,
		.status = record.status,
		.device = on_host ? RECORD_DEVICE(&record) : source->number,
		.queue = record.queue,
		.thread = on_host ? (int32_t)RECORD_THREAD(&record) : 0,
		.graph_node = record.graph_node,
		.numa_node = record.numa_node,
	};
	if (on_host && RECORD_TEXT_ENTRIES(&record))
		read_name(source, RECORD_TEXT_ENTRIES(&record), reading);
	if (!event->name || ACCEL_TRACE_ON_DEVICE(event->kind) == on_host ||
	    event->end_ns < event->begin_ns)
		event->kind = 0;
	return true;
}

void source_release(struct source *source)
{
	/* Pairs with accel_log_claim(). */
	accel_publish(&source->log->tail, source->tail);
}

uint64_t source_head(const struct source *source)
{
	return source->tail +
	       earlier(accel_read_once(&source->log->head) - source->tail, ACCEL_LOG_RECORDS);
}

uint64_t source_take_dropped(struct source *source)
{
	uint64_t before = source->dropped;

	source->dropped = accel_read_once(&source->log->dropped);
	return source->dropped < before ? 0 : source->dropped - before;
}

void source_mend(struct accel_log *log)
{
	uint64_t tail = accel_read_once(&log->tail);
	uint64_t count = earlier(accel_read_once(&log->head) - tail, ACCEL_LOG_RECORDS);

	accel_write_once(&log->head, tail + count);
	for (uint64_t index = tail; index != tail + count; index++) {
		if (accel_read_once(&accel_log_at(log, index)->count) == index + 1)
			continue;
		accel_log_at(log, index)->record = (struct accel_record){ 0 };
		accel_log_commit(log, index);
	}
}
