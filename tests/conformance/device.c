/* SPDX-License-Identifier: MIT */
#include "conformance/portable.h"

#include <string.h>

TEST(device, is_listed_and_describes_itself)
{
	accel_device_entry entry = { sizeof(entry) };
	accel_device_info info;
	struct fixture f;

	CHECK_OK(accel_device_list(0, &entry));
	CHECK(entry.name[0] && entry.description[0]);
	CHECK_FAILS(accel_device_list(1000, &entry), ACCEL_NOT_FOUND, "1000");

	fixture_open(&f, NULL);
	info = device_info(f.device);
	CHECK(info.name[0] && info.description[0] && info.firmware[0]);
	CHECK(info.threads >= 1 && info.protocol == 1);
	CHECK_EQ(!strcmp(info.io, "io_uring"), !info.io_reason[0]);
	fixture_close(&f);
}

TEST(device, respects_older_and_newer_structs)
{
	struct {
		accel_device_info info;
		uint64_t newer;
	} out;
	struct {
		accel_queue_desc desc;
		uint64_t newer;
	} in = { { sizeof(in), .depth = 8, .flags = 0 } };
	accel_queue *queue;
	struct fixture f;

	fixture_open(&f, NULL);
	memset(&out, 0xff, sizeof(out));
	out.info.struct_size = offsetof(accel_device_info, capabilities);
	CHECK_OK(accel_device_get_info(f.device, &out.info));
	CHECK(out.info.name[0] && out.info.capabilities == UINT64_MAX);
	out.info.struct_size = sizeof(out);
	CHECK_OK(accel_device_get_info(f.device, &out.info));
	CHECK(out.info.struct_size == sizeof(out) && !out.newer);

	CHECK_OK(accel_queue_create(f.device, &in.desc, &queue));
	CHECK_EQ(queue_info(queue).depth, 8);
	accel_queue_destroy(queue);
	in.newer = 1;
	CHECK_FAILS(accel_queue_create(f.device, &in.desc, &queue), ACCEL_UNIMPLEMENTED, "byte 24");
	in.desc.struct_size = sizeof(size_t);
	CHECK_OK(accel_queue_create(f.device, &in.desc, &queue));
	CHECK_EQ(queue_info(queue).depth, 1024);
	accel_queue_destroy(queue);
	in.desc.struct_size = 0;
	CHECK_FAILS(accel_queue_create(f.device, &in.desc, &queue), ACCEL_INVALID_ARGUMENT,
		    "sizeof(accel_queue_desc)");
	fixture_close(&f);
}

TEST(device, refuses_null_everywhere)
{
	accel_buffer_desc desc = { sizeof(desc) };
	accel_buffer *buffer;
	accel_module *module;
	accel_thunk *thunk;
	accel_queue *queue;
	struct fixture f;

	fixture_open(&f, NULL);
	const accel_status results[] = {
		accel_device_open(NULL, NULL, NULL),
		accel_device_list(0, NULL),
		accel_device_get_info(NULL, ACCEL_DESC(accel_device_info)),
		accel_device_get_info(f.device, NULL),
		accel_buffer_create(NULL, &desc, &buffer),
		accel_buffer_create(f.device, NULL, &buffer),
		accel_buffer_create(f.device, &desc, NULL),
		accel_module_load(NULL, NULL, &module),
		accel_module_load(f.device, NULL, NULL),
		accel_module_get_target(NULL, 0, ACCEL_DESC(accel_target_info)),
		accel_thunk_create(NULL, NULL, &thunk),
		accel_thunk_create(f.device, NULL, &thunk),
		accel_thunk_get_info(NULL, ACCEL_DESC(accel_thunk_info)),
		accel_queue_create(NULL, NULL, &queue),
		accel_queue_create(f.device, NULL, NULL),
		accel_queue_get_info(NULL, ACCEL_DESC(accel_queue_info)),
		accel_submit(NULL, NULL, NULL, 0, NULL),
		accel_submit(f.queue, NULL, NULL, 0, NULL),
		accel_submit_slices(f.queue, NULL, NULL, NULL),
		accel_wait(accel_queue_fence(NULL), 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		CHECK_EQ(100 * i + (size_t)results[i], 100 * i + ACCEL_INVALID_ARGUMENT);
	accel_queue_clear(NULL);
	accel_queue_destroy(NULL);
	accel_thunk_destroy(NULL);
	accel_module_destroy(NULL);
	accel_buffer_destroy(NULL);
	accel_device_close(NULL);
	fixture_close(&f);
}

TEST(device, closing_finishes_the_work_and_leaves_handles_to_release)
{
	accel_buffer *count;
	struct counter counter;
	accel_queue *queue;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, NULL);
	count = fixture_values(&f, 1);
	counter = counter_create(&f);
	for (int i = 0; i < 1000; i++)
		CHECK_OK(counter_increment(&counter, f.queue, count, &fence));
	accel_device_close(f.device);

	CHECK_OK(accel_wait(fence, 0));
	CHECK_EQ(VALUES(count)[0], 1000);
	CHECK_FAILS(counter_increment(&counter, f.queue, count, NULL), ACCEL_FAILED_PRECONDITION,
		    "closed");
	CHECK_FAILS(accel_queue_create(f.device, NULL, &queue), ACCEL_FAILED_PRECONDITION,
		    "closed");
	f.device = NULL;
	fixture_close(&f);
}

TEST(device, keeps_its_objects_to_itself)
{
	struct fixture a;
	struct fixture b;
	accel_thunk *thunk;

	fixture_open(&a, NULL);
	fixture_open(&b, NULL);
	CHECK_OK(accel_module_load(a.device, NULL, &a.module));
	thunk = fixture_thunk(&a, "noop", "-> s64[]", NULL);
	CHECK_FAILS(fixture_run(&a, thunk, BUFFERS(fixture_values(&b, 1))), ACCEL_INVALID_ARGUMENT,
		    "buffer belongs to another device");
	CHECK_FAILS(fixture_run(&b, thunk, BUFFERS(fixture_values(&b, 1))), ACCEL_INVALID_ARGUMENT,
		    "'noop' belongs to another device");
	CHECK_FAILS(accel_thunk_create(
			    b.device,
			    ACCEL_DESC(accel_thunk_desc, .module = a.module, .target = "noop"),
			    &thunk),
		    ACCEL_INVALID_ARGUMENT, "module belongs to another device");
	fixture_close(&a);
	fixture_close(&b);
}
