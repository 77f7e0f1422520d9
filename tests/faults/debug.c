/* SPDX-License-Identifier: MIT */
/* What a debugger and a core dump need of the host: to leave the device alone. */
#include "faults/report.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(debug, suspends_the_watchdog_and_the_restart)
{
	accel_health health = { sizeof(health) };
	struct fixture f = { 0 };
	accel_thunk *hang;
	accel_fence fence;

	fixture_open_named(&f, "soft:debug=on,watchdog_ms=1", MODULE_PATH("hostile"));
	CHECK_OK(accel_thunk_create(f.device,
				    ACCEL_DESC(accel_thunk_desc, .module = f.module,
					       .target = "hang", .watchdog_ns = ACCEL_MILLISECOND),
				    &hang));
	CHECK_OK(accel_submit(f.queue, hang, NULL, 0, &fence));
	CHECK_FAILS(accel_wait(fence, 50 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	device_signal(f.device, SIGKILL);
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK_OK(accel_device_get_health(f.device, &health));
	CHECK_EQ(health.state, ACCEL_HEALTH_DOWN);
	accel_thunk_destroy(hang);
	fixture_close(&f);
}

TEST(debug, keys_are_checked)
{
	accel_device *device;

	CHECK_FAILS(accel_device_open("soft:debug=1", NULL, &device), ACCEL_INVALID_ARGUMENT,
		    "off or on");
	CHECK_FAILS(accel_device_open("soft:guard=on", NULL, &device), ACCEL_INVALID_ARGUMENT,
		    "off, after or before");
}

TEST_IN_CHILD(debug, a_wrapper_outlives_the_device_and_is_waited_for)
{
	struct fixture f;
	pid_t wrapper;

	CHECK(!chdir(test_path(".")));
	setenv("ACCEL_WRAPPER", "sh -c '\"$@\" & exec 3>&-; wait; sleep 0.05; echo >>ended' sh", 1);
	fixture_open(&f, NULL);
	CHECK_OK(accel_device_restart(f.device));
	CHECK(!unlink("ended"));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	wrapper = device_info(f.device).pid;
	fixture_close(&f);
	CHECK(!unlink("ended"));
	CHECK(is_gone(wrapper));
}

TEST_IN_CHILD(debug, a_wrapper_that_fails_is_named)
{
	accel_device *device;

	setenv("ACCEL_WRAPPER", "false", 1);
	CHECK_FAILS(accel_device_open(NULL, NULL, &device), ACCEL_DEVICE_LOST,
		    "its ACCEL_WRAPPER exited with status 1");
}

/* A sanitizer turns cores off, since they would hold its shadow memory. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

static void allow_cores(void)
{
	FILE *file = fopen("/proc/sys/kernel/core_pattern", "re");
	char pattern[256] = "";

	CHECK(file && fgets(pattern, sizeof(pattern), file));
	fclose(file);
	if (strncmp(pattern, "core", 4) != 0 || strchr(pattern, '/') ||
	    setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }))
		test_skip("this system does not write cores to the working directory");
	CHECK(!chdir(test_path(".")));
}

/* Fails if it is cut short. */
static uint64_t size_of_core(void)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) last;
	struct stat info;
	glob_t found;
	int fd;

	CHECK(!glob("core*", 0, NULL, &found));
	fd = open(found.gl_pathv[0], O_RDONLY | O_CLOEXEC);
	globfree(&found);
	CHECK(!fstat(fd, &info) && read(fd, &header, sizeof(header)) == sizeof(header));
	CHECK_EQ(pread(fd, &last, sizeof(last),
		       (off_t)(header.e_phoff + (header.e_phnum - 1u) * sizeof(last))),
		 sizeof(last));
	close(fd);
	CHECK_EQ(info.st_size, last.p_offset + last.p_filesz);
	return (uint64_t)info.st_size;
}

TEST_IN_CHILD(debug, a_core_is_whole_and_has_no_arena)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = 1 };
	struct fixture f = { 0 };
	accel_slice weights;
	pid_t pid;

	allow_cores();
	CHECK_OK(accel_device_open("soft:memory=discrete,restart=manual", &options, &f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("stray"), &f.module));
	for (accel_scope scope = ACCEL_SCOPE_SHARED; scope <= ACCEL_SCOPE_DEVICE; scope++) {
		weights = (accel_slice){ fixture_create(&f, 256 << 20, scope, 0), 0, 1 << 20 };
		CHECK_OK(accel_submit_fill(f.queue, weights, "w", 1, NULL));
	}
	pid = device_info(f.device).pid;
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "bloat", "", NULL), NULL, 0, NULL));
	/* Closing then wants it dead at once. */
	EVENTUALLY(!glob("core*", 0, NULL, &(glob_t){ 0 }));
	fixture_close(&f);
	CHECK(is_gone(pid));
	CHECK(size_of_core() > 48 << 20 && size_of_core() < 256 << 20);
}

#endif
