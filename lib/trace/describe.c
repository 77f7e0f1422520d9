/* SPDX-License-Identifier: MIT */
#include "trace/describe.h"

#include "transport/sysfile.h"

#include <inttypes.h>
#include <unistd.h>

const char *const detail_names[DETAIL_END] = {
	[DETAIL_KIND] = "kind",		  [DETAIL_SUBMIT_ID] = "submit_id",
	[DETAIL_QUEUE] = "queue",	  [DETAIL_BYTES] = "bytes",
	[DETAIL_NUMA_NODE] = "numa_node", [DETAIL_GRAPH_NODE] = "graph_node",
	[DETAIL_STATUS] = "status",	  [DETAIL_DROPPED] = "dropped_events",
};

size_t describe_event(const accel_trace_event *event, struct detail details[static DETAIL_END])
{
	struct detail *next = details;

	*next++ = (struct detail){ DETAIL_KIND, .word = accel_trace_kind_name(event->kind) };
	if (event->id)
		*next++ = (struct detail){ DETAIL_SUBMIT_ID, event->id };
	/* On a device, the row says it. */
	if (event->queue && !ACCEL_TRACE_ON_DEVICE(event->kind))
		*next++ = (struct detail){ DETAIL_QUEUE, event->queue };
	if (event->bytes)
		*next++ = (struct detail){ DETAIL_BYTES, event->bytes };
	if (event->numa_node >= 0)
		*next++ = (struct detail){ DETAIL_NUMA_NODE, (uint64_t)event->numa_node };
	if (event->graph_node >= 0)
		*next++ = (struct detail){ DETAIL_GRAPH_NODE, (uint64_t)event->graph_node };
	if (event->status)
		*next++ =
			(struct detail){ DETAIL_STATUS, .word = accel_status_name(event->status) };
	return (size_t)(next - details);
}

const char *describe_group(uint32_t group, char title[static TITLE_SIZE])
{
	if (group)
		snprintf(title, TITLE_SIZE, "libaccel device %" PRIu32, group);
	else
		snprintf(title, TITLE_SIZE, "libaccel host");
	return title;
}

/* To be freed. NULL if the thread has gone. */
static char *thread_name(int32_t pid, uint32_t thread)
{
	char folder[64];
	char *name;

	/* /proc may belong to a namespace in which our pid is another. */
	if (pid == getpid())
		snprintf(folder, sizeof(folder), "/proc/self/task/%" PRIu32, thread);
	else
		snprintf(folder, sizeof(folder), "/proc/%" PRId32 "/task/%" PRIu32, pid, thread);
	name = sysfile_read(folder, "comm");
	if (name && *name)
		name[strlen(name) - 1] = '\0';
	return name;
}

/* Our own word comes first, because viewers treat some beginnings specially. */
const char *describe_row(const struct timeline *timeline, const struct row *row,
			 char title[static TITLE_SIZE])
{
	const struct span *span = row->spans;
	int32_t pid = timeline->recording.info.pid;
	char *name = span->group || span->level ? NULL : thread_name(pid, span->owner);
	int used = snprintf(title, TITLE_SIZE, "%s %" PRIu32, span->group ? "queue" : "thread",
			    span->owner);
	size_t room = TITLE_SIZE - (size_t)used;

	if (span->level)
		snprintf(title + used, room, ", row %" PRIu32, span->level + 1);
	else if (name)
		snprintf(title + used, room, " (%s)", name);
	else if (span->kind == ACCEL_TRACE_HOST_CALL)
		snprintf(title + used, room, " (host calls)");
	free(name);
	return title;
}

const char *describe_dropped(uint64_t dropped, char title[static TITLE_SIZE])
{
	snprintf(title, TITLE_SIZE, "libaccel dropped %" PRIu64 " event%s", dropped,
		 dropped == 1 ? "" : "s");
	return title;
}
