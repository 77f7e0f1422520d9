/* SPDX-License-Identifier: MIT */
/* Pages that no library would write, in this very process, and a visitor that scribbles. */
#include "harness/fixture.h"
#include "monitor/visit.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static struct {
	int fd;
	struct page *page;
	pthread_t thread;
	atomic_bool answering;
} fake;

static void fake_page(size_t size, int seals)
{
	fake.fd = memfd_create(PAGE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	CHECK(!ftruncate(fake.fd, (off_t)size) && !fcntl(fake.fd, F_ADD_SEALS, seals));
	fake.page = mmap(NULL, sizeof(*fake.page), PROT_READ | PROT_WRITE, MAP_SHARED, fake.fd, 0);
	CHECK(fake.page != MAP_FAILED);
	fake.page->version = PAGE_VERSION;
	fake.page->pid = getpid();
	fake.page->tracing = true;
}

static void *answer_at_once(void *unused)
{
	while (fake.answering) {
		accel_publish(&fake.page->answered, accel_acquire(&fake.page->asked));
		page_wake(&fake.page->answered);
		test_sleep(200000);
	}
	return NULL;
}

static void fake_owner(void)
{
	fake_page(sizeof(struct page), F_SEAL_SHRINK);
	fake.answering = true;
	CHECK(!pthread_create(&fake.thread, NULL, answer_at_once, NULL));
}

static void fake_end(void)
{
	if (atomic_exchange(&fake.answering, false))
		pthread_join(fake.thread, NULL);
	munmap(fake.page, sizeof(*fake.page));
	close(fake.fd);
}

/* With no NUL, so that no string ends. */
static void scribble(void *memory, size_t size)
{
	for (uint64_t *word = memory; size >= sizeof(*word); size -= sizeof(*word))
		*word++ = test_random() | UINT64_C(0x0101010101010101);
}

TEST(monitor, a_page_that_could_raise_sigbus_or_is_of_another_version_is_left_alone)
{
	accel_stats *stats;

	fake_page(sizeof(struct page), 0);
	CHECK_FAILS(accel_stats_take(getpid(), &stats), ACCEL_NOT_FOUND, "no device open");
	fake_end();
	fake_page(4096, F_SEAL_SHRINK);
	CHECK_FAILS(accel_stats_take(getpid(), &stats), ACCEL_UNIMPLEMENTED, "cannot read");
	fake_end();
	fake_page(sizeof(struct page), F_SEAL_SHRINK);
	fake.page->version++;
	CHECK_FAILS(accel_stats_take(getpid(), &stats), ACCEL_UNIMPLEMENTED, "cannot read");
	fake_end();
}

TEST(monitor, an_owner_that_never_answers_is_stale)
{
	accel_device_stats device = { .struct_size = sizeof(device) };
	accel_stats *stats;
	char *text;

	fake_page(sizeof(struct page), F_SEAL_SHRINK);
	fake.page->reports[0].device_count = 1;
	fake.page->reports[0].devices[0].device = 7;
	CHECK_OK(accel_stats_take(getpid(), &stats));
	CHECK_OK(accel_stats_get_device(stats, 0, &device));
	CHECK(device.stale && device.device == 7);
	CHECK_OK(accel_stats_print_metrics(stats, &text, NULL));
	CHECK_CONTAINS(strstr(text, "\naccel_responding{"), ",device=\"7\"} 0\n");
	CHECK(!strstr(text, "\naccel_up{") && !strstr(text, "\naccel_faults_total{"));
	free(text);
	accel_stats_destroy(stats);
	fake_end();
}

static void check_devices_are_tame(const accel_stats *stats)
{
	accel_device_stats device = { .struct_size = sizeof(device) };
	uint32_t previous = 0;

	for (size_t i = 0; !accel_stats_get_device(stats, i, &device); i++) {
		CHECK(device.pid == getpid() && device.uid == getuid() && device.device > previous);
		CHECK_EQ(device.error_count, ACCEL_STATS_ERRORS);
		CHECK_EQ(strlen(device.name) + strlen(device.command),
			 2 * (sizeof(device.name) - 1));
		CHECK_EQ(strlen(device.errors[3].message), ACCEL_MESSAGE_SIZE - 1);
		previous = device.device;
	}
	CHECK(previous);
}

TEST(monitor, a_scribbled_report_is_tamed)
{
	accel_queue_stats queue = { .struct_size = sizeof(queue) };
	struct report *report;
	accel_stats *stats;
	size_t size;
	char *text;

	fake_owner();
	report = &fake.page->reports[0];
	scribble(report, sizeof(*report));
	report->queues[0].device = report->devices[0].device;
	report->queues[1] = report->queues[0];
	CHECK_OK(accel_stats_take(getpid(), &stats));
	check_devices_are_tame(stats);
	CHECK_OK(accel_stats_get_queue(stats, 0, &queue));
	CHECK(queue.pid == getpid() && strlen(queue.running) == sizeof(queue.running) - 1);
	CHECK_FAILS(accel_stats_get_queue(stats, 1, &queue), ACCEL_NOT_FOUND, "no queue number 1");
	CHECK_OK(accel_stats_print_metrics(stats, &text, &size));
	while (size--)
		CHECK(text[size] == '\n' || (unsigned char)text[size] >= ' ');
	free(text);
	accel_stats_destroy(stats);
	fake_end();
}

TEST(monitor, a_follower_counts_what_it_missed_and_survives_any_event)
{
	const uint64_t written = 3 * (uint64_t)STREAM_EVENTS;
	accel_profiler_info info = { .struct_size = sizeof(info) };
	accel_profiler *profiler;

	fake_owner();
	for (size_t i = STREAM_EVENTS - 200; i < STREAM_EVENTS; i++) {
		accel_trace_event *event = &fake.page->stream[i].event;

		scribble(&fake.page->stream[i], sizeof(fake.page->stream[i]));
		event->kind = i % 2 ? ACCEL_TRACE_KERNEL : i % 4 ? ACCEL_TRACE_RANGE : UINT32_MAX;
		event->begin_ns = 0;
		event->end_ns = 0;
	}
	CHECK_OK(accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .pid = getpid()), &profiler));
	accel_publish(&fake.page->head, written);
	CHECK_OK(accel_profiler_stop(profiler));
	CHECK_OK(accel_profiler_get_info(profiler, &info));
	CHECK_EQ(info.event_count, 150);
	CHECK_EQ(info.dropped, written - STREAM_EVENTS / 2);
	CHECK_OK(accel_trace_write(profiler, test_path("t.json")));
	CHECK_OK(accel_trace_write(profiler, test_path("t.xplane.pb")));
	accel_profiler_destroy(profiler);
	fake_end();
}

TEST(monitor, the_owner_survives_a_visitor_that_scribbles)
{
	accel_device_stats device = { .struct_size = sizeof(device) };
	struct visit visit;
	accel_stats *stats;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(visit_begin(&visit, getpid()));
	scribble(&visit.page->wants, offsetof(struct page, stream) - offsetof(struct page, wants));
	visit.page->closed = false;
	visit_ask(&visit, UINT32_MAX);
	EVENTUALLY(accel_acquire(&visit.page->answered) == visit.ticket);
	CHECK_OK(accel_stats_take(getpid(), &stats));
	CHECK_OK(accel_stats_get_device(stats, 0, &device));
	CHECK(!device.stale && device.queue_count == 1);
	accel_stats_destroy(stats);
	fixture_close(&f);
	CHECK(visit_is_over(&visit) && !accel_range_begin());
	visit_end(&visit);
}
