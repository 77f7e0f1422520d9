/* SPDX-License-Identifier: MIT */
#include "monitor/stats.h"

#include "core/desc.h"
#include "core/device.h"
#include "core/log.h"
#include "monitor/monitor.h"
#include "monitor/visit.h"
#include "transport/sysfile.h"

#include <dirent.h>

struct visits {
	ARRAY_OF(struct visit) all;
};

static int by_number(const void *left, const void *right)
{
	const accel_queue_stats *a = left;
	const accel_queue_stats *b = right;

	return (a->queue > b->queue) - (a->queue < b->queue);
}

/* The report's queues are sorted. */
static void add_queues(accel_stats *stats, const struct report *report,
		       const accel_device_stats *device)
{
	for (uint32_t i = 0; i < report->queue_count; i++) {
		accel_queue_stats queue = report->queues[i];

		if (queue.device != device->device ||
		    (i && queue.queue == report->queues[i - 1].queue))
			continue;
		queue.pid = device->pid;
		queue.stale = device->stale;
		*array_next(&stats->queues) = queue;
	}
}

/* Leaves out what repeats a number: Prometheus would refuse every process's metrics for one. */
static accel_status add_report(accel_stats *stats, struct report *report, int32_t pid, uint32_t uid,
			       bool stale)
{
	uint32_t previous = 0;

	qsort(report->queues, report->queue_count, sizeof(*report->queues), by_number);
	if (!array_reserve(&stats->devices, report->device_count) ||
	    !array_reserve(&stats->queues, report->queue_count))
		return fail_no_memory();
	for (uint32_t i = 0; i < report->device_count; i++) {
		accel_device_stats *device = &report->devices[i];

		if (device->device <= previous)
			continue;
		previous = device->device;
		device->pid = pid;
		device->uid = uid;
		device->stale = stale;
		*array_next(&stats->devices) = *device;
		add_queues(stats, report, device);
	}
	return ACCEL_OK;
}

static accel_status ask_one(struct visits *visits, int32_t pid)
{
	struct visit visit;
	accel_status status =
		array_reserve(&visits->all, 1) ? visit_begin(&visit, pid) : fail_no_memory();

	if (status)
		return status;
	visit_ask(&visit, WANT_REPORT);
	*array_next(&visits->all) = visit;
	return ACCEL_OK;
}

/* /proc lists them in order. What is wrong with one process must not hide the others. */
static accel_status ask_all(struct visits *visits)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;

	if (!proc)
		return fail_errno(errno, "cannot list /proc");
	if (access("/proc/self", F_OK)) {
		closedir(proc);
		return fail(ACCEL_FAILED_PRECONDITION, "/proc is not mounted for this process");
	}
	while ((entry = readdir(proc))) {
		int32_t pid = (int32_t)sysfile_number(entry->d_name, 0);
		accel_status status = pid ? ask_one(visits, pid) : ACCEL_OK;

		if (status && status != ACCEL_NOT_FOUND && status != ACCEL_PERMISSION_DENIED)
			log_say(ACCEL_LOG_WARNING, "%s", error_message());
	}
	closedir(proc);
	return ACCEL_OK;
}

static accel_status hear(accel_stats *stats, struct report *report, const struct visit *visit,
			 uint64_t deadline)
{
	bool answered = !visit->stopped && visit_await(visit, deadline);

	if (!answered && visit_is_over(visit))
		return ACCEL_OK;
	visit_copy_report(visit, report);
	return add_report(stats, report, visit->pid, visit->uid, !answered);
}

/* All are asked before any is waited for, so that they share one timeout. */
static accel_status take_others(accel_stats *stats, struct report *report, int32_t pid)
{
	struct visits visits = { 0 };
	accel_status status = pid == ACCEL_STATS_ALL ? ask_all(&visits) : ask_one(&visits, pid);
	uint64_t deadline = now_ns() + ANSWER_TIMEOUT;

	for (size_t i = 0; i < visits.all.count; i++) {
		status = status ?: hear(stats, report, &visits.all.at[i], deadline);
		visit_end(&visits.all.at[i]);
	}
	free(visits.all.at);
	if (!status && pid != ACCEL_STATS_ALL && !stats->devices.count)
		return fail(ACCEL_NOT_FOUND, "process %d has no device open", pid);
	return status;
}

static accel_status take_own(accel_stats *stats, struct report *report)
{
	stats->is_self = true;
	monitor_report(report);
	return add_report(stats, report, getpid(), getuid(), false);
}

accel_status accel_stats_take(int32_t pid, accel_stats **stats)
{
	NO_CANCELLING;
	struct report *report;
	accel_status status;
	accel_stats *taken;

	if (!stats)
		return fail_null("stats");
	*stats = NULL;
	if (pid < ACCEL_STATS_ALL)
		return fail(ACCEL_INVALID_ARGUMENT, "%d is not a pid", pid);
	taken = calloc(1, sizeof(*taken));
	report = malloc(sizeof(*report));
	if (!taken || !report)
		status = fail_no_memory();
	else
		status = pid ? take_others(taken, report, pid) : take_own(taken, report);
	free(report);
	if (status)
		accel_stats_destroy(taken);
	else
		*stats = taken;
	return status;
}

void accel_stats_destroy(accel_stats *stats)
{
	if (!stats)
		return;
	free(stats->devices.at);
	free(stats->queues.at);
	free(stats);
}

accel_status accel_stats_get_device(const accel_stats *stats, size_t index,
				    accel_device_stats *device)
{
	if (!stats)
		return fail_null("stats");
	if (index >= stats->devices.count)
		return fail(ACCEL_NOT_FOUND, "there is no device number %zu", index);
	return desc_write(device, &stats->devices.at[index], sizeof(*device), "accel_device_stats");
}

accel_status accel_stats_get_queue(const accel_stats *stats, size_t index, accel_queue_stats *queue)
{
	if (!stats)
		return fail_null("stats");
	if (index >= stats->queues.count)
		return fail(ACCEL_NOT_FOUND, "there is no queue number %zu", index);
	return desc_write(queue, &stats->queues.at[index], sizeof(*queue), "accel_queue_stats");
}
