/* SPDX-License-Identifier: MIT */
#include "harness/fixture.h"
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes over the file in place, as cp does. */
static void copy_file(const char *from, const char *to, size_t limit)
{
	FILE *in = fopen(from, "re");
	FILE *out = fopen(to, "we");
	int c;

	CHECK(in && out);
	while (limit-- && (c = getc(in)) != EOF)
		putc(c, out);
	CHECK(!fclose(in) && !fclose(out));
}

static int64_t step_of(struct fixture *f, accel_thunk *thunk)
{
	accel_buffer *value = fixture_values(f, 1);

	CHECK_OK(fixture_run(f, thunk, &value, 1));
	return VALUES(value)[0];
}

/* other.so finds step.so through $ORIGIN, which takes a device that sees this machine's files. */
static accel_module *supply_step(struct fixture *f)
{
	accel_module *step = NULL;

	fixture_need(f, "native-modules");
	if (!device_info(f->device).pid)
		CHECK_OK(accel_module_load(f->device, MODULE_PATH("step"), &step));
	return step;
}

TEST(module, lists_its_targets)
{
	accel_target_info info = { sizeof(info) };
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	CHECK_OK(accel_module_get_target(f.module, 0, &info));
	CHECK(!strcmp(info.name, "increment") && !strcmp(info.signature, "-> s64"));
	CHECK(!strcmp(info.attributes, "") && !strcmp(info.summary, "adds one"));
	CHECK_OK(accel_module_get_target(f.module, accel_module_target_count(f.module) - 1, &info));
	CHECK(!strcmp(info.name, "scratch"));
	CHECK_FAILS(accel_module_get_target(f.module, accel_module_target_count(f.module), &info),
		    ACCEL_NOT_FOUND, "probe.so");
	fixture_close(&f);
}

TEST(module, scopes_its_names)
{
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	CHECK_FAILS(fixture_try_thunk(&f, "noop", "", NULL, &thunk), ACCEL_NOT_FOUND, "probe.so");
	CHECK_FAILS(fixture_try_thunk(&f, "Incremnet", "", NULL, &thunk), ACCEL_NOT_FOUND,
		    "no target 'Incremnet'; the nearest is 'increment'");
	accel_module_destroy(f.module);
	f.module = NULL;
	CHECK_FAILS(fixture_try_thunk(&f, "increment", "", NULL, &thunk), ACCEL_NOT_FOUND,
		    "no built-in target");
	CHECK_FAILS(fixture_try_thunk(&f, "mul", "", NULL, &thunk), ACCEL_NOT_FOUND, "'multiply'");
	fixture_close(&f);
}

TEST(module, an_edited_file_gives_new_code_and_old_thunks_keep_the_old)
{
	const char *const versions[] = { MODULE_PATH("probe"), MODULE_PATH("other") };
	const char *path = test_path("edited.so");
	accel_thunk *thunks[4];
	accel_module *step;
	struct fixture f;

	fixture_open(&f, NULL);
	step = supply_step(&f);
	copy_file(MODULE_PATH("step"), test_path("step.so"), SIZE_MAX);
	for (int i = 0; i < 4; i++) {
		/*
		 * One that needs $ORIGIN is replaced, as a linker does; the other is written over.
		 */
		if (i % 2 == 0)
			unlink(path);
		copy_file(versions[i % 2], path, SIZE_MAX);
		CHECK_OK(accel_module_load(f.device, path, &f.module));
		thunks[i] = fixture_thunk(&f, "increment", "-> s64[]", NULL);
		accel_module_destroy(f.module);
	}
	f.module = NULL;
	CHECK(!unlink(path));
	for (int i = 0; i < 4; i++)
		CHECK_EQ(step_of(&f, thunks[i]), i % 2 ? 100 : 1);
	accel_module_destroy(step);
	fixture_close(&f);
}

TEST(module, code_that_the_loader_keeps_is_not_mistaken_for_the_next)
{
	accel_module *step;
	struct fixture f;

	fixture_open(&f, NULL);
	step = supply_step(&f);
	fixture_load(&f, MODULE_PATH("other"));
	accel_module_destroy(f.module);
	accel_module_destroy(step);
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	CHECK_EQ(step_of(&f, fixture_thunk(&f, "increment", "-> s64[]", NULL)), 1);
	fixture_close(&f);
}

TEST(module, bad_files_are_refused_and_the_device_lives)
{
	const struct {
		const char *path;
		accel_status status;
		const char *cause;
	} cases[] = {
		{ test_path("absent.so"), ACCEL_NOT_FOUND, "No such file" },
		{ test_path("."), ACCEL_INVALID_ARGUMENT, "not a regular file" },
		{ test_path("fifo.so"), ACCEL_INVALID_ARGUMENT, "not a regular file" },
		{ test_path("empty.so"), ACCEL_INVALID_ARGUMENT, "it is empty" },
		{ test_path("cut.so"), ACCEL_INVALID_ARGUMENT, "truncated" },
		{ test_path("source.c"), ACCEL_INVALID_ARGUMENT, "ELF" },
		{ MODULE_PATH("newer_abi"), ACCEL_FAILED_PRECONDITION, "ABI 99" },
		{ MODULE_PATH("twice"), ACCEL_INVALID_ARGUMENT, "two kernels are named 'same'" },
	};
	accel_thunk *thunk;
	struct fixture f;

	CHECK(!mkfifo(test_path("fifo.so"), 0600));
	copy_file(MODULE_PATH("probe"), test_path("empty.so"), 0);
	copy_file(MODULE_PATH("probe"), test_path("cut.so"), 5000);
	put_file("source.c",
		 "/* A module's source, given in its place, and longer than a header. */\n");
	fixture_open(&f, NULL);
	fixture_need(&f, "native-modules");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_FAILS(accel_module_load(f.device, cases[i].path, &f.module), cases[i].status,
			    cases[i].cause);
		CHECK_CONTAINS(accel_error_message(), cases[i].path);
	}
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("step"), &f.module));
	CHECK_FAILS(fixture_try_thunk(&f, "step_sise", "", NULL, &thunk), ACCEL_NOT_FOUND,
		    "the nearest is 'step_size'");
	accel_module_destroy(f.module);
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hidden"), &f.module));
	CHECK_FAILS(fixture_try_thunk(&f, "hidden", "", NULL, &thunk), ACCEL_NOT_FOUND,
		    "lacks ACCEL_MODULE() and exports no function");
	fixture_close(&f);
}
