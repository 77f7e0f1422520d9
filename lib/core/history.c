/* SPDX-License-Identifier: MIT */
#include "core/history.h"

#include "core/text.h"
#include "transport/error.h"

#include <stdio.h>
#include <stdlib.h>

accel_status history_init(struct history *history, uint32_t capacity)
{
	/* Its pages stay untouched until something fails. */
	*history = (struct history){ reallocarray(NULL, capacity, sizeof(struct failure)),
				     .capacity = capacity };
	return history->failures ? ACCEL_OK : fail_no_memory();
}

void history_destroy(struct history *history)
{
	free(history->failures);
}

static struct failure *nth(const struct history *history, uint64_t n)
{
	return &history->failures[n % history->capacity];
}

uint64_t history_last_failed(const struct history *history)
{
	return history->count ? nth(history, history->count - 1)->last : 0;
}

void history_resume(struct history *history, uint64_t seq)
{
	if (history_last_failed(history) == STILL_FAILING)
		nth(history, history->count - 1)->last = seq - 1;
}

void history_fail(struct history *history, uint64_t first, uint64_t through, accel_status status,
		  const char *message)
{
	struct failure *failure = nth(history, history->count);

	history_resume(history, first);
	if (history->count++ >= history->capacity)
		history->forgotten = failure->last;
	failure->first = first;
	failure->through = through;
	failure->last = STILL_FAILING;
	failure->status = status;
	text_from_device(failure->message, message, sizeof(failure->message));
}

/* The failure whose range holds seq, or NULL. */
static const struct failure *find(const struct history *history, uint64_t seq)
{
	uint64_t low = history->count > history->capacity ? history->count - history->capacity : 0;
	uint64_t high = history->count;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		const struct failure *failure = nth(history, middle);

		if (seq < failure->first)
			high = middle;
		else if (seq > failure->last)
			low = middle + 1;
		else
			return failure;
	}
	return NULL;
}

accel_status history_judge(const struct history *history, uint64_t seq, char *message)
{
	const struct failure *failure = find(history, seq);

	if (seq && seq <= history->forgotten) {
		snprintf(message, ERROR_SIZE,
			 "fence %llu is too old to judge: this queue remembers %u failures",
			 (unsigned long long)seq, history->capacity);
		return ACCEL_OUT_OF_RANGE;
	}
	if (!failure)
		return ACCEL_OK;
	snprintf(message, ERROR_SIZE, "%s%s",
		 seq <= failure->through ? "" : "not run, as earlier work on the queue failed: ",
		 failure->message);
	return seq <= failure->through ? failure->status : ACCEL_ABORTED;
}
