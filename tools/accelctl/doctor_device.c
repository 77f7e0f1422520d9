/* SPDX-License-Identifier: MIT */
/* The checks that use the device: a round trip, and what the library made of this machine. */
#include "doctor.h"
#include "measure.h"

#include <string.h>

#define TIMEOUT (10 * ACCEL_SECOND)
#define VALUE_COUNT 1024
#define HUGE_PAGE (UINT64_C(2) << 20)
#define LITTLE_MEMORY (UINT64_C(256) << 20)

struct trip {
	accel_queue *queue;
	accel_buffer *buffer;
	accel_thunk *thunk;
	int32_t values[VALUE_COUNT];
};

/* Sends the values to the device's own memory, doubles them there and reads them back. */
static accel_status make_trip(accel_device *device, struct trip *trip)
{
	static const accel_shape shapes[2] = { { ACCEL_S32, 1, { VALUE_COUNT } },
					       { ACCEL_S32, 1, { VALUE_COUNT } } };
	accel_buffer_desc buffer = { sizeof(buffer), .shape = shapes, .scope = ACCEL_SCOPE_DEVICE };
	accel_thunk_desc add = { sizeof(add), .target = "add", .args = shapes, .arg_count = 2,
				 .result_count = 1 };
	accel_status status = accel_queue_create(device, NULL, &trip->queue);
	accel_fence fences[3];

	if (!status)
		status = accel_buffer_create(device, &buffer, &trip->buffer);
	if (!status)
		status = accel_thunk_create(device, &add, &trip->thunk);
	if (status)
		return status;

	accel_buffer *operands[] = { trip->buffer, trip->buffer, trip->buffer };
	accel_slice all = accel_buffer_slice(trip->buffer);

	status = accel_submit_write(trip->queue, all, trip->values, &fences[0]);
	if (!status)
		status = accel_submit(trip->queue, trip->thunk, operands, 3, &fences[1]);
	if (!status)
		status = accel_submit_read(trip->queue, trip->values, all, &fences[2]);
	return status ?: accel_wait_all(fences, 3, TIMEOUT);
}

static const char *remedy_for(accel_status status)
{
	switch (status) {
	case ACCEL_INVALID_ARGUMENT:
	case ACCEL_NOT_FOUND:
		return "Check the name in -d or ACCEL_DEVICE against accelctl list, and that all "
		       "of libaccel is installed.";
	case ACCEL_PERMISSION_DENIED:
		return "Allow what the message names. Look at file modes, noexec mounts and the "
		       "seccomp profile.";
	case ACCEL_RESOURCE_EXHAUSTED:
		return "Raise the limit that the message names, or free some memory.";
	case ACCEL_FAILED_PRECONDITION:
	case ACCEL_UNAVAILABLE:
		return "Drop the option that insists on this from the device's name, or mend the "
		       "other findings.";
	default:
		return "Run accelctl validate, to see which of the device's functions fail.";
	}
}

static int count_wrong(const struct trip *trip)
{
	int wrong = 0;

	for (int32_t i = 0; i < VALUE_COUNT; i++)
		wrong += trip->values[i] != 2 * (i + 1);
	return wrong;
}

void check_round_trip(struct doctor *doctor)
{
	accel_device_desc options = { sizeof(options), .control_timeout_ns = TIMEOUT };
	accel_device_info info = { .struct_size = sizeof(info) };
	uint64_t began = measure_now();
	/* After a timeout, the transfers keep its values until the device closes. */
	static struct trip trip;
	accel_status status;

	if (doctor->ring_is_fatal)
		return;
	for (int32_t i = 0; i < VALUE_COUNT; i++)
		trip.values[i] = i + 1;
	status = accel_device_open(doctor->name, &options, &doctor->device);
	if (!status)
		status = make_trip(doctor->device, &trip)
				 ?: accel_device_get_info(doctor->device, &info);
	if (status)
		doctor_find(doctor, LEVEL_ERROR, remedy_for(status), "%s", accel_error_message());
	else if (count_wrong(&trip))
		doctor_find(doctor, LEVEL_ERROR, remedy_for(ACCEL_DATA_LOSS),
			    "%d of %d sums came back wrong", count_wrong(&trip), VALUE_COUNT);
	else
		doctor_ok(doctor, "%s opened, copied and added in %s, using %s", info.name,
			  TIME_TEXT(measure_now() - began), info.io);
	accel_thunk_destroy(trip.thunk);
	accel_buffer_destroy(trip.buffer);
	accel_queue_destroy(trip.queue);
}

/* The size of the pages that a shared buffer really gets, or 0 if there is no room for one. */
static uint64_t page_size_of(accel_device *device)
{
	accel_buffer_desc desc = { sizeof(desc), .size = HUGE_PAGE, .alignment = HUGE_PAGE };
	accel_buffer_info info = { .struct_size = sizeof(info) };
	accel_buffer *buffer;

	if (accel_buffer_create(device, &desc, &buffer))
		return 0;
	memset(accel_buffer_data(buffer), 0, HUGE_PAGE);
	accel_buffer_get_info(buffer, &info);
	accel_buffer_destroy(buffer);
	return info.page_size;
}

void check_huge_pages(struct doctor *doctor)
{
	const char *mode = SETTING("/sys/kernel/mm/transparent_hugepage/shmem_enabled");
	const char *reserved = SETTING("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages");
	bool transparent = *mode && !strstr(mode, "[never]") && !strstr(mode, "[deny]");
	unsigned long long size = page_size_of(doctor->device);

	if (size >= HUGE_PAGE)
		doctor_ok(doctor, "shared buffers get pages of %llu MiB", size >> 20);
	else if (!size)
		doctor_find(doctor, LEVEL_NOTE, "Mend the other findings, and run this again.",
			    "they were not checked: %s", accel_error_message());
	else if (transparent || strtol(reserved, NULL, 10))
		doctor_find(doctor, LEVEL_NOTE,
			    "Reserve more with sysctl vm.nr_hugepages=N, and check the cgroup's "
			    "hugetlb limit.",
			    "they are enabled, but a shared buffer got pages of %llu KiB",
			    size >> 10);
	else
		doctor_find(
			doctor, LEVEL_NOTE,
			"Write advise to /sys/kernel/mm/transparent_hugepage/shmem_enabled, or "
			"reserve some with sysctl vm.nr_hugepages=N.",
			"they are off for shared memory, so large buffers fault in more slowly");
}

void check_memory(struct doctor *doctor)
{
	accel_memory_info info = { .struct_size = sizeof(info) };

	if (accel_device_get_memory(doctor->device, &info))
		return;
	if (info.limit >= LITTLE_MEMORY)
		doctor_ok(doctor, "buffers may take %llu MiB",
			  (unsigned long long)info.limit >> 20);
	else
		doctor_find(doctor, LEVEL_WARNING,
			    strstr(doctor->name, "memory_limit=")
				    ? "Raise memory_limit in the device's name."
				    : "Raise the cgroup's limit: Docker's --memory, or systemd's "
				      "MemoryMax.",
			    "buffers may take only %llu MiB", (unsigned long long)info.limit >> 20);
}
