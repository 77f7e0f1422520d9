/* SPDX-License-Identifier: MIT */
/*
 * A visit to another process's page. No call waits past its deadline, whatever that process does.
 */
#ifndef MONITOR_VISIT_H
#define MONITOR_VISIT_H

#include "monitor/page.h"

#define ANSWER_TIMEOUT ACCEL_SECOND

struct visit {
	struct page *page;
	int32_t pid;
	int32_t inner_pid; /* in its own namespace */
	int32_t task;	   /* the thread under which its fds are found */
	uint32_t uid;
	int number;   /* of the owner's fd */
	bool stopped; /* by a signal or a debugger, when the visit began */
	bool nested;  /* its pid namespace is not that of /proc */
	uint32_t ticket;
};

/*
 * ACCEL_NOT_FOUND if there is no such process or it has no page, and ACCEL_UNIMPLEMENTED if the
 * page is of another version. It keeps no fd.
 */
accel_status visit_begin(struct visit *visit, int32_t pid);
void visit_end(struct visit *visit);

static inline void visit_ask(struct visit *visit, uint32_t wants)
{
	visit->ticket = page_ask(visit->page, wants);
}

/* Whether the latest question is answered by the deadline. */
bool visit_await(const struct visit *visit, uint64_t deadline);

/* The owner has closed its last device, called exec() or ended. */
bool visit_is_over(const struct visit *visit);

/*
 * The latest report, with its counts in range and its strings ended. It is empty if none is whole.
 */
void visit_copy_report(const struct visit *visit, struct report *report);

#endif
