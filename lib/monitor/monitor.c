/* SPDX-License-Identifier: MIT */
#include "monitor/monitor.h"

#include "core/device.h"
#include "core/log.h"
#include "monitor/report.h"
#include "monitor/tap.h"
#include "transport/memfd.h"

#include <string.h>
#include <sys/mman.h>

/* The thread may be waiting for a profiler's function, and that may be what closes the device. */
#define JOIN_TIMEOUT ACCEL_SECOND

struct monitor {
	struct dma memory;
	struct page *page;
	pthread_t thread;
	atomic_bool stopping;
	atomic_uint holds;  /* the thread's, and the open devices' */
	uint64_t published; /* under the lock */
};

/* The lock is taken before a device's. */
static struct {
	pthread_mutex_t lock;
	struct list devices;
	struct monitor *monitor;
} shared;

static void reset(void)
{
	pthread_mutex_init(&shared.lock, NULL);
	list_init(&shared.devices);
}

static void monitor_free(struct monitor *monitor)
{
	memfd_free(&monitor->memory);
	free(monitor);
}

static void in_forked_child(void)
{
	reset();
	if (shared.monitor)
		monitor_free(shared.monitor);
	shared.monitor = NULL;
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

static void fill(struct report *report)
{
	struct report_writer writer = { report };

	for (struct list *link = shared.devices.next; link != &shared.devices; link = link->next)
		report_device(&writer, container_of(link, accel_device, tally.link));
	report->device_count = writer.device_count;
	report->queue_count = writer.queue_count;
}

void monitor_report(struct report *report)
{
	lock();
	fill(report);
	unlock();
}

/* Under the lock. */
static void publish(struct monitor *monitor)
{
	fill(&monitor->page->reports[++monitor->published % 2]);
	/* Pairs with visit_copy_report(). */
	accel_announce(&monitor->page->published, monitor->published);
}

static void drop(struct monitor *monitor)
{
	if (atomic_fetch_sub(&monitor->holds, 1) == 1)
		monitor_free(monitor);
}

static void answer(struct monitor *monitor, struct tap *tap, uint32_t asked)
{
	struct page *page = monitor->page;
	uint32_t wants = __atomic_exchange_n(&page->wants, 0, __ATOMIC_RELAXED);

	if (wants & WANT_REPORT) {
		lock();
		publish(monitor);
		unlock();
	}
	if (wants & WANT_TRACE)
		tap_renew(tap);
	accel_write_once(&page->answered_ns, now_ns());
	/* Pairs with visit_await(). */
	accel_publish(&page->answered, asked);
	page_wake(&page->answered);
}

static void *monitor_main(void *arg)
{
	struct monitor *monitor = arg;
	struct page *page = monitor->page;
	struct tap tap = { page, .expiry = NEVER };
	uint32_t answered = 0;

	for (;;) {
		/* Pairs with page_ask(), which comes after `stopping` too. */
		uint32_t asked = accel_acquire(&page->asked);

		if (monitor->stopping)
			break;
		if (asked != answered)
			answer(monitor, &tap, asked);
		answered = asked;
		if (now_ns() >= tap.expiry)
			tap_expire(&tap);
		page_wait(&page->asked, asked, tap.expiry);
	}
	tap_stop(&tap);
	/* Publishes the last events to a visitor that sees it. */
	accel_publish(&page->closed, 1);
	page_wake(&page->answered);
	drop(monitor);
	return NULL;
}

/* It is placed as the memory of the first device is. Few of its pages are ever touched. */
static accel_status make_page(struct monitor *monitor, struct placement *placement)
{
	struct dma *memory = &monitor->memory;
	accel_status status = memfd_alloc(PAGE_NAME, sizeof(struct page), 0, memory)
				      ?: placement_bind(placement, memory->base, memory->size);

	if (status)
		return status;
	madvise(memory->base, memory->size, MADV_NOHUGEPAGE);
	madvise(memory->base, memory->size, MADV_DONTDUMP);
	monitor->page = memory->base;
	monitor->page->pid = getpid();
	accel_publish(&monitor->page->version, PAGE_VERSION);
	return ACCEL_OK;
}

static accel_status start(struct placement *placement)
{
	struct monitor *monitor = calloc(1, sizeof(*monitor));
	accel_status status;

	if (!monitor)
		return fail_no_memory();
	monitor->holds = 2;
	status = make_page(monitor, placement)
			 ?: thread_spawn(&monitor->thread, PAGE_NAME, monitor_main, monitor);
	if (status)
		monitor_free(monitor);
	else
		shared.monitor = monitor;
	return status;
}

static void stop(struct monitor *monitor)
{
	uint64_t due = realtime_ns() + JOIN_TIMEOUT;
	struct timespec until = { (time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND) };

	monitor->stopping = true;
	page_ask(monitor->page, 0);
	/* ThreadSanitizer does not know the join that takes a clock, and would report a leak. */
	if (pthread_timedjoin_np(monitor->thread, NULL, &until))
		pthread_detach(monitor->thread);
	drop(monitor);
}

static bool is_wanted(void)
{
	return strcmp(secure_getenv("ACCEL_MONITOR") ?: "", "off") != 0;
}

/* Two threads that open at once may get here out of order. */
static void enlist(accel_device *device)
{
	struct list *next = shared.devices.next;

	while (next != &shared.devices &&
	       container_of(next, accel_device, tally.link)->number < device->number)
		next = next->next;
	list_append(next, &device->tally.link);
}

void monitor_add_device(accel_device *device)
{
	accel_status status = ACCEL_OK;

	lock();
	enlist(device);
	if (!shared.monitor && is_wanted())
		status = start(&device->placement);
	/* So that a process which is stopped before anybody asks is listed too. */
	if (shared.monitor)
		publish(shared.monitor);
	unlock();
	if (status)
		log_say(ACCEL_LOG_WARNING, "accelctl will not see this process: %s",
			error_message());
}

void monitor_remove_device(accel_device *device)
{
	struct monitor *unneeded = NULL;

	lock();
	list_remove(&device->tally.link);
	if (shared.monitor)
		publish(shared.monitor);
	if (list_empty(&shared.devices)) {
		unneeded = shared.monitor;
		shared.monitor = NULL;
	}
	unlock();
	if (unneeded)
		stop(unneeded);
}
