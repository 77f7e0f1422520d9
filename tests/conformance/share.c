/* SPDX-License-Identifier: MIT */
/* Export and import by fd. */
#include "conformance/portable.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

TEST(share, two_devices_work_on_one_copy)
{
	accel_buffer *original;
	accel_buffer *imported;
	struct counter counter;
	struct fixture f[2];
	uint64_t reserved;
	int fd;

	fixture_open(&f[0], NULL);
	fixture_open(&f[1], NULL);
	counter = counter_create(&f[1]);
	reserved = memory_info(f[1].device).reserved;
	original = fixture_create(&f[0], 8, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	CHECK_OK(accel_buffer_export(original, &fd));
	CHECK_OK(accel_buffer_import(f[1].device, fd, NULL, &imported));
	close(fd);
	VALUES(original)[0] = 41;
	CHECK_OK(counter_increment(&counter, f[1].queue, imported, NULL));
	fixture_finish(&f[1]);
	CHECK_EQ(VALUES(original)[0], 42);
	fixture_close(&f[0]);
	CHECK_EQ(VALUES(imported)[0], 42);
	accel_buffer_destroy(imported);
	CHECK_EQ(memory_info(f[1].device).reserved, reserved);
	fixture_close(&f[1]);
}

TEST(share, freezing_keeps_the_address_and_the_bytes)
{
	accel_buffer *buffer;
	accel_buffer *copy;
	accel_graph *graph;
	accel_event *event;
	struct fixture f;
	void *data;

	fixture_open(&f, NULL);
	copy = fixture_values(&f, 1);
	buffer = fixture_create(&f, 8, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	data = accel_buffer_data(buffer);
	CHECK_FAILS(accel_buffer_freeze(copy), ACCEL_FAILED_PRECONDITION, "EXPORTABLE");

	CHECK_OK(accel_event_create(f.device, &event));
	CHECK_OK(accel_submit_wait(f.queue, accel_event_fence(event), NULL));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "frozen.", 8, NULL));
	CHECK_FAILS(accel_buffer_freeze(buffer), ACCEL_FAILED_PRECONDITION, "in use");
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	fixture_finish(&f);
	accel_event_destroy(event);

	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_copy(graph, WHOLE(copy), WHOLE(buffer)));
	CHECK_FAILS(accel_buffer_freeze(buffer), ACCEL_FAILED_PRECONDITION, "in use");
	accel_graph_destroy(graph);

	EVENTUALLY(accel_buffer_freeze(buffer) == ACCEL_OK);
	CHECK_OK(accel_buffer_freeze(buffer));
	CHECK(accel_buffer_data(buffer) == data);
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(buffer), "x", 1, NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	*(char *)data = 'F';
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(copy), WHOLE(buffer), NULL));
	CHECK(fixture_holds(&f, WHOLE(copy), "Frozen."));
	fixture_close(&f);
}

TEST(share, any_sealed_memfd_can_be_imported_and_nothing_else)
{
	int fd = memfd_create("mine", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	accel_buffer *buffer;
	struct fixture f;
	char cause[64];
	long size = 9;
	int none;

	fixture_open(&f, NULL);
	CHECK(write(fd, "odd size", 9) == 9);
	CHECK_FAILS(accel_buffer_import(f.device, -1, NULL, &buffer), ACCEL_INVALID_ARGUMENT,
		    "not open");
	CHECK_FAILS(accel_buffer_import(f.device, fd, NULL, &buffer), ACCEL_INVALID_ARGUMENT,
		    "F_SEAL_SHRINK");
	CHECK(!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	/* A device behind the kernel can be given only whole pages. */
	if (!device_info(f.device).pid) {
		size = sysconf(_SC_PAGESIZE);
		CHECK(!ftruncate(fd, size));
	}
	snprintf(cause, sizeof(cause), "holds %ld bytes, not %ld", size, size + 1);
	CHECK_FAILS(accel_buffer_import(f.device, fd,
					ACCEL_DESC(accel_buffer_desc, .size = (uint64_t)size + 1),
					&buffer),
		    ACCEL_OUT_OF_RANGE, cause);
	CHECK_OK(accel_buffer_import(f.device, fd, NULL, &buffer));
	CHECK_EQ(accel_buffer_size(buffer), size);
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ buffer, 0, 3 }, "x", 1, NULL));
	CHECK(fixture_holds(&f, (accel_slice){ buffer, 0, 9 }, "xxx size"));
	CHECK_FAILS(accel_buffer_export(fixture_values(&f, 1), &none), ACCEL_FAILED_PRECONDITION,
		    "ACCEL_BUFFER_EXPORTABLE");
	CHECK_EQ(none, -1);
	accel_buffer_destroy(buffer);
	close(fd);
	fixture_close(&f);
}
