/* SPDX-License-Identifier: MIT */
/* The soft device's name, and what is true of it but not of every device. */
#include "harness/fixture.h"

#include <string.h>

#define MIB ((size_t)1 << 20)

static const char *const kinds[] = { "soft", "soft:memory=discrete" };

TEST(device, soft_comes_first_and_has_the_librarys_version)
{
	accel_device_entry entry = { sizeof(entry) };
	struct fixture f;

	CHECK_OK(accel_device_list(0, &entry));
	CHECK(!strcmp(entry.name, "soft"));
	fixture_open_named(&f, "soft", NULL);
	CHECK(!strcmp(device_info(f.device).firmware, accel_version()));
	fixture_close(&f);
}

TEST(device, takes_options_in_its_name)
{
	accel_device *device;
	accel_device_info info;

	CHECK_OK(accel_device_open("soft:threads=3,io=syscalls,spin_us=7", NULL, &device));
	info = device_info(device);
	CHECK_EQ(info.threads, 3);
	CHECK_EQ(info.spin_ns, 7000);
	CHECK(!strcmp(info.io, "syscalls"));
	accel_device_close(device);
}

TEST(device, refuses_bad_names)
{
	static const char *const cases[][2] = {
		{ "soft:thread=2", "unknown option 'thread'" },
		{ "soft:threads", "from 1 to 1024" },
		{ "soft:threads=0", "from 1 to 1024" },
		{ "soft:threads=-1", "'-1'" },
		{ "soft:threads=2x", "'2x'" },
		{ "soft:spin_us=99999999999999999999", "from 0 to 100000" },
		{ "soft:io=epoll", "auto, io_uring or syscalls" },
	};
	accel_device *device = (accel_device *)&device;
	char name[300] = "";

	CHECK_FAILS(accel_device_open("sfot", NULL, &device), ACCEL_NOT_FOUND, "nearest is 'soft'");
	CHECK(!device);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(accel_device_open(cases[i][0], NULL, &device), ACCEL_INVALID_ARGUMENT,
			    cases[i][1]);
	memset(name, 'x', sizeof(name) - 1);
	CHECK_FAILS(accel_device_open(name, NULL, &device), ACCEL_INVALID_ARGUMENT, "at most 255");
}

/* The next three take all of the machine's memory, which only pages that come on use allow. */
TEST(limits, a_full_machine_can_still_be_written)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		accel_slice slice = { .size = 4 };
		struct fixture f;

		fixture_open_named(&f, kinds[i], NULL);
		slice.buffer =
			fixture_create(&f, memory_info(f.device).limit, ACCEL_SCOPE_DEVICE, 0);
		CHECK_OK(accel_submit_write(f.queue, slice, "full", NULL));
		CHECK(fixture_holds(&f, slice, "full"));
		fixture_close(&f);
	}
}

TEST(limits, a_small_buffer_leaves_the_rest_to_other_pools)
{
	struct fixture f;

	fixture_open_named(&f, "soft", NULL);
	fixture_create(&f, memory_info(f.device).limit - 64 * MIB, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 1, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 1, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_WORKSPACE);
	fixture_create(&f, 32 * MIB, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	fixture_close(&f);
}

TEST(limits, the_workspace_yields_when_memory_is_short)
{
	accel_buffer_desc desc = { sizeof(desc), .flags = ACCEL_BUFFER_WORKSPACE };
	accel_buffer *buffer;
	struct fixture f;
	uint64_t limit;

	fixture_open_named(&f, "soft", NULL);
	limit = memory_info(f.device).limit;
	desc.size = limit / 4 * 3;
	CHECK_OK(accel_buffer_create(f.device, &desc, &buffer) ?: accel_buffer_destroy(buffer));
	desc = (accel_buffer_desc){ sizeof(desc), .size = limit };
	CHECK_OK(accel_buffer_create(f.device, &desc, &buffer) ?: accel_buffer_destroy(buffer));
	CHECK_EQ(memory_info(f.device).reserved, 0);
	fixture_close(&f);
}
