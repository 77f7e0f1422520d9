/* SPDX-License-Identifier: MIT */
#include "measure.h"

#include <stdlib.h>
#include <time.h>

#define TIMEOUT (30 * ACCEL_SECOND)
#define WARM_UP_TRIPS 1000

uint64_t measure_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * ACCEL_SECOND + (uint64_t)now.tv_nsec;
}

void measure_rest(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / ACCEL_SECOND), (long)(ns % ACCEL_SECOND) },
		  NULL);
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double measure_percentile(double *samples, size_t count, double fraction)
{
	qsort(samples, count, sizeof(*samples), compare);
	return samples[(size_t)(fraction * (double)(count - 1) + 0.5)];
}

const char *measure_trips(trip_fn *trip, void *context, double *samples, size_t count)
{
	const char *failure = NULL;
	uint64_t before;

	for (size_t i = 0; !failure && i < WARM_UP_TRIPS && i < count; i++)
		failure = trip(context);
	before = measure_now();
	for (size_t i = 0; !failure && i < count; i++) {
		uint64_t after;

		failure = trip(context);
		after = measure_now();
		samples[i] = (double)(after - before);
		before = after;
	}
	return failure;
}

static const char *time_trip(trip_fn *trip, void *context, double *sample)
{
	uint64_t before = measure_now();
	const char *failure = trip(context);

	*sample = (double)(measure_now() - before);
	return failure;
}

const char *measure_rested_trips(trip_fn *trip, void *context, double *samples, size_t count)
{
	const char *failure = NULL;

	for (size_t i = 0; !failure && i < count; i++) {
		measure_rest(REST_NS);
		failure = time_trip(trip, context, &samples[i]);
	}
	return failure;
}

static const char *why(accel_status status)
{
	return status ? accel_error_message() : NULL;
}

const char *subject_open(struct subject *subject, const char *device, const char *module)
{
	static const accel_shape shapes[2] = { { ACCEL_F32, 1, { 256 } },
					       { ACCEL_F32, 1, { 256 } } };
	accel_status status;

	*subject = (struct subject){ 0 };
	status = accel_device_open(device, NULL, &subject->device);
	if (!status)
		status = accel_queue_create(subject->device, NULL, &subject->queue);
	if (!status)
		status = accel_module_load(subject->device, module, &subject->module);
	for (int i = 0; !status && i < 3; i++)
		status = accel_buffer_create(subject->device,
					     ACCEL_DESC(accel_buffer_desc, .size = 1024),
					     &subject->buffers[i]);
	if (status)
		return why(status);
	return why(accel_thunk_create(subject->device,
				      ACCEL_DESC(accel_thunk_desc, .module = subject->module,
						 .target = "empty", .args = shapes, .arg_count = 2,
						 .result_count = 1),
				      &subject->thunk));
}

void subject_close(struct subject *subject)
{
	for (int i = 0; i < 3; i++)
		accel_buffer_destroy(subject->buffers[i]);
	accel_thunk_destroy(subject->thunk);
	accel_module_destroy(subject->module);
	accel_queue_destroy(subject->queue);
	accel_device_close(subject->device);
}

static const char *round_trip(void *context)
{
	struct subject *subject = context;
	accel_fence fence;

	subject->calls++;
	return why(accel_submit(subject->queue, subject->thunk, subject->buffers, 3, &fence)
			   ?: accel_wait(fence, TIMEOUT));
}

static accel_queue_info counters(const struct subject *subject)
{
	accel_queue_info info = { .struct_size = sizeof(info) };

	accel_queue_get_info(subject->queue, &info);
	return info;
}

static const char *check_all_ran(const struct subject *subject)
{
	if (counters(subject).executed != subject->calls)
		return "the device did not run every call that was submitted";
	return NULL;
}

const char *subject_round_trips(struct subject *subject, double *samples, size_t count)
{
	return measure_trips(round_trip, subject, samples, count) ?: check_all_ran(subject);
}

static const char *rest_until_asleep(const struct subject *subject)
{
	uint64_t deadline = measure_now() + TIMEOUT;

	do {
		if (measure_now() > deadline)
			return "the idle device did not go to sleep";
		measure_rest(REST_NS);
	} while (!counters(subject).device_asleep);
	return NULL;
}

const char *subject_wakes(struct subject *subject, double *samples, size_t count)
{
	const char *failure = NULL;

	for (size_t i = 0; !failure && i < count; i++) {
		uint64_t doorbells = counters(subject).doorbells;

		failure = rest_until_asleep(subject) ?: time_trip(round_trip, subject, &samples[i]);
		if (!failure && counters(subject).doorbells != doorbells + 1)
			failure = "a call to the sleeping device did not need its doorbell";
	}
	return failure ?: check_all_ran(subject);
}

const char *subject_pipelined(struct subject *subject, double *ns_per_call)
{
	uint64_t start = measure_now();
	accel_status status = ACCEL_OK;
	accel_fence fence;

	for (int i = 0; !status && i < BURST; i++)
		status = accel_submit(subject->queue, subject->thunk, subject->buffers, 3, &fence);
	if (!status)
		status = accel_wait(fence, TIMEOUT);
	*ns_per_call = (double)(measure_now() - start) / BURST;
	subject->calls += BURST;
	return why(status) ?: check_all_ran(subject);
}

const char *measure_open(const char *device, const char *module, double *ms)
{
	struct subject subject;
	uint64_t start = measure_now();
	const char *failure = subject_open(&subject, device, module) ?: round_trip(&subject);

	*ms = (double)(measure_now() - start) / ACCEL_MILLISECOND;
	if (!failure)
		failure = check_all_ran(&subject);
	subject_close(&subject);
	return failure;
}
