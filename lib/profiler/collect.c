/* SPDX-License-Identifier: MIT */
#include "profiler/collect.h"

#include "core/device.h"
#include "profiler/record.h"

#include <sys/mman.h>

#define PERIOD_NS (2 * ACCEL_MILLISECOND)

/* How long a last pass waits for a writer that was preempted in the middle of a record. */
#define STRAGGLER_NS (100 * ACCEL_MILLISECOND)

/* A log that was this full will not last another period. */
#define BUSY_RECORDS (ACCEL_LOG_RECORDS / 2)

#define BATCH 128

static struct {
	pthread_mutex_t lock;
	pthread_cond_t stopping;
	pthread_cond_t stopped;
	struct list starting; /* profilers that the thread has yet to take on */
	struct list sources;
	size_t recording; /* profilers that have not been asked to stop */
	bool running;
	bool hurry;
	struct source host[HOST_LOGS];
} shared;

static __thread bool is_collector;

static void reset(void)
{
	pthread_mutex_init(&shared.lock, NULL);
	pthread_cond_init(&shared.stopping, NULL);
	pthread_cond_init(&shared.stopped, NULL);
	list_init(&shared.starting);
	list_init(&shared.sources);
	shared.recording = 0;
	shared.running = false;
}

/* The parent's profilers and devices mean nothing here, and its logs may have half a record. */
static void in_forked_child(void)
{
	reset();
	tracing = false;
	is_collector = false;
	if (host_logs)
		munmap(host_logs, HOST_LOGS * sizeof(*host_logs));
	host_logs = NULL;
	trace_forget_thread();
}

static void set_up(void)
{
	reset();
	pthread_atfork(NULL, NULL, in_forked_child);
}

static void lock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	pthread_mutex_lock(&shared.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&shared.lock);
}

static accel_profiler *profiler_of(struct list *link)
{
	return container_of(link, accel_profiler, link);
}

static struct source *source_of(struct list *link)
{
	return container_of(link, struct source, link);
}

/* Under the lock. */
static void take_on(struct list *profilers)
{
	while (!list_empty(&shared.starting)) {
		struct list *link = shared.starting.next;

		list_remove(link);
		list_append(profilers, link);
	}
}

/* With the lock taken after the reading, no profiler can miss an event that follows its start. */
static void hand_out(struct list *profilers, const struct reading *batch, size_t count,
		     uint64_t dropped)
{
	if (!count && !dropped)
		return;
	lock();
	take_on(profilers);
	unlock();
	for (struct list *link = profilers->next; link != profilers; link = link->next)
		profiler_take(profiler_of(link), batch, count, dropped);
}

/* What was claimed when this began, as far as it has been written by the deadline. */
static void drain(struct list *profilers, struct source *source, uint64_t patience)
{
	uint64_t head = source_head(source);
	struct reading batch[BATCH];
	uint64_t deadline = 0;

	while (source->tail < head) {
		size_t count = 0;

		while (count < BATCH && source->tail < head && source_read(source, &batch[count]))
			count++;
		source_release(source);
		hand_out(profilers, batch, count, 0);
		if (count)
			continue;
		deadline = deadline ?: now_ns() + patience;
		if (now_ns() >= deadline)
			break;
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
	}
	hand_out(profilers, NULL, 0, source_take_dropped(source));
}

static void forget(struct source *source)
{
	list_remove(&source->link);
	device_drop(source->device, 1);
}

/* Called and returns with the lock held. */
static void make_pass(struct list *profilers)
{
	bool any_last = false;

	shared.hurry = false;
	take_on(profilers);
	for (struct list *link = profilers->next; link != profilers; link = link->next) {
		profiler_of(link)->last_pass = profiler_of(link)->end_ns;
		any_last |= profiler_of(link)->last_pass;
	}
	for (struct list *link = shared.sources.next; link != &shared.sources;) {
		struct source *source = source_of(link);
		bool closed = source->closed;
		uint64_t tail = source->tail;

		unlock();
		drain(profilers, source, any_last && !closed ? STRAGGLER_NS : 0);
		lock();
		shared.hurry |= source->tail - tail > BUSY_RECORDS;
		link = link->next;
		if (closed)
			forget(source);
	}
	for (struct list *link = profilers->next; link != profilers;) {
		accel_profiler *profiler = profiler_of(link);

		link = link->next;
		if (!profiler->last_pass)
			continue;
		list_remove(&profiler->link);
		profiler->stopped = true;
		pthread_cond_broadcast(&shared.stopped);
	}
}

static void *collector_main(void *unused)
{
	struct list profilers;

	is_collector = true;
	list_init(&profilers);
	lock();
	for (make_pass(&profilers); !list_empty(&profilers) || !list_empty(&shared.starting);
	     make_pass(&profilers)) {
		uint64_t due = now_ns() + PERIOD_NS;
		struct timespec until = { (time_t)(due / NS_PER_SECOND),
					  (long)(due % NS_PER_SECOND) };

		if (!shared.hurry)
			pthread_cond_clockwait(&shared.stopping, &shared.lock, CLOCK_MONOTONIC,
					       &until);
	}
	for (struct list *link = shared.sources.next; link != &shared.sources;) {
		struct source *source = source_of(link);

		link = link->next;
		if (source->closed)
			forget(source);
	}
	shared.running = false;
	unlock();
	return NULL;
}

static accel_status make_host_logs(void)
{
	void *logs = mmap(NULL, HOST_LOGS * sizeof(*host_logs), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (logs == MAP_FAILED)
		return fail_no_memory();
	madvise(logs, HOST_LOGS * sizeof(*host_logs), MADV_HUGEPAGE);
	host_logs = logs;
	for (int i = 0; i < HOST_LOGS; i++) {
		shared.host[i] = (struct source){ .log = &host_logs[i] };
		list_append(&shared.sources, &shared.host[i].link);
	}
	return ACCEL_OK;
}

static accel_status start_thread(void)
{
	pthread_t thread;
	accel_status status = host_logs ? ACCEL_OK : make_host_logs();

	if (!status)
		status = thread_spawn(&thread, "accel-profiler", collector_main, NULL);
	if (status)
		return status;
	pthread_detach(thread);
	shared.running = true;
	/*
	 * Work that outlasted the previous profiler may have filled a log that nobody was reading.
	 */
	for (struct list *link = shared.sources.next; link != &shared.sources; link = link->next)
		source_take_dropped(source_of(link));
	return ACCEL_OK;
}

accel_status collector_start(accel_profiler *profiler)
{
	accel_status status;

	lock();
	status = shared.running ? ACCEL_OK : start_thread();
	if (!status) {
		profiler->begin_realtime_ns = realtime_ns();
		profiler->begin_ns = now_ns();
		list_append(&shared.starting, &profiler->link);
		shared.recording++;
		tracing = true;
	}
	unlock();
	return status;
}

accel_status collector_stop(accel_profiler *profiler)
{
	NO_CANCELLING;

	if (is_collector && !profiler->stopped)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "a profiler's function cannot stop a profiler");
	lock();
	if (!profiler->end_ns) {
		profiler->end_ns = now_ns();
		tracing = --shared.recording > 0;
		shared.hurry = true;
		pthread_cond_signal(&shared.stopping);
	}
	while (!profiler->stopped)
		pthread_cond_wait(&shared.stopped, &shared.lock);
	unlock();
	return ACCEL_OK;
}

void collector_add_device(accel_device *device)
{
	struct accel_device_page *page = device->transport->page.base;

	device->source =
		(struct source){ .log = &page->log, .device = device, .number = device->number };
	device_hold(device);
	lock();
	list_append(&shared.sources, &device->source.link);
	unlock();
}

void collector_remove_device(accel_device *device)
{
	lock();
	device->source.closed = true;
	if (!shared.running)
		forget(&device->source);
	unlock();
}
