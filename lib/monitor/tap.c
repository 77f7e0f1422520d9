/* SPDX-License-Identifier: MIT */
#include "monitor/tap.h"

#include "core/log.h"
#include "transport/error.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void put_event(void *context, const accel_trace_event *event)
{
	struct tap *tap = context;
	struct reading *entry = &tap->page->stream[tap->head % STREAM_EVENTS];
	size_t length = strnlen(event->name, ACCEL_MAX_RANGE_NAME);

	entry->event = *event;
	entry->event.name = NULL;
	memcpy(entry->name, event->name, length);
	entry->name[length] = '\0';
	/* Pairs with follow.c's two readings of it: it is in place before the next overwriting. */
	accel_announce(&tap->page->head, ++tap->head);
}

static void ignore_event(void *context, const accel_trace_event *event)
{
}

/* The stop of any profiler waits for the collector to give every profiler what has ended. */
static void flush(void)
{
	accel_profiler *brief;

	if (!accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .fn = ignore_event), &brief))
		accel_profiler_destroy(brief);
}

static uint64_t publish_dropped(struct tap *tap)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };

	accel_profiler_get_info(tap->profiler, &info);
	accel_write_once(&tap->page->dropped, tap->dropped + info.dropped);
	return tap->dropped + info.dropped;
}

static void start(struct tap *tap)
{
	if (accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .fn = put_event, .context = tap),
				 &tap->profiler))
		log_say(ACCEL_LOG_WARNING, "cannot trace for another process: %s", error_message());
	else
		log_say(ACCEL_LOG_INFO, "tracing for another process");
}

void tap_renew(struct tap *tap)
{
	if (tap->profiler)
		flush();
	else
		start(tap);
	accel_write_once(&tap->page->tracing, tap->profiler != NULL);
	if (!tap->profiler)
		return;
	publish_dropped(tap);
	tap->expiry = now_ns() + TRACE_LEASE_NS;
}

void tap_stop(struct tap *tap)
{
	if (!tap->profiler)
		return;
	accel_profiler_stop(tap->profiler);
	tap->dropped = publish_dropped(tap);
	accel_profiler_destroy(tap->profiler);
	tap->profiler = NULL;
	tap->expiry = NEVER;
	accel_write_once(&tap->page->tracing, false);
}

void tap_expire(struct tap *tap)
{
	size_t page_size = (size_t)getpagesize();
	size_t start = (offsetof(struct page, stream) + page_size - 1) / page_size * page_size;

	tap_stop(tap);
	/* A visitor that was only held up must learn that its trace has a gap. */
	accel_write_once(&tap->page->dropped, ++tap->dropped);
	madvise((char *)tap->page + start, sizeof(struct page) - start, MADV_REMOVE);
	log_say(ACCEL_LOG_INFO, "no longer tracing for another process");
}
