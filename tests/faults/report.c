/* SPDX-License-Identifier: MIT */
/* The device's report, and the log and the backtrace in it. */
#include "faults/report.h"

#include <stdlib.h>
#include <string.h>

const char *report_of(accel_device *device)
{
	static char *text;

	free(text);
	CHECK_OK(accel_device_get_report(device, &text));
	CHECK(!text[strspn(text, "\n !\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				 "[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~")]);
	return text;
}

TEST(report, of_a_healthy_device_has_its_queues_and_its_log)
{
	struct fixture f;
	char *text;

	fixture_open(&f, NULL);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	CHECK_CONTAINS(report_of(f.device), "latest fault: none\nqueues now:\n");
	CHECK_CONTAINS(report_of(f.device), "depth 1024, submitted 1, done 1, completions 0");
	CHECK_CONTAINS(report_of(f.device), "firmware " ACCEL_VERSION " started\n");
	CHECK_FAILS(accel_device_get_report(NULL, &text), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK(!text);
	CHECK_FAILS(accel_device_get_report(f.device, NULL), ACCEL_INVALID_ARGUMENT, "NULL");
	fixture_close(&f);
}

TEST(report, keeps_the_latest_lines_of_the_log)
{
	accel_thunk *noop;
	struct fixture f = { 0 };

	fixture_open_named(&f, "soft:inject=fail@1+1", NULL);
	noop = fixture_thunk(&f, "noop", "", NULL);
	/* Each leaves two lines. */
	for (int i = 0; i < 100; i++)
		CHECK_EQ(fixture_run(&f, noop, NULL, 0), ACCEL_INTERNAL);
	CHECK_CONTAINS(report_of(f.device), "command 69: injected a failure\n");
	CHECK_CONTAINS(report_of(f.device), "command 100: injected failure\n");
	CHECK(!strstr(report_of(f.device), "command 68:"));
	fixture_close(&f);
}

TEST(report, has_the_fault_and_the_rings_as_it_left_them)
{
	struct fixture f = { 0 };
	accel_thunk *noop;

	fixture_open_named(&f, "soft:inject=crash@2", NULL);
	noop = fixture_thunk(&f, "noop", "", NULL);
	CHECK_OK(fixture_run(&f, noop, NULL, 0));
	CHECK_FAILS(fixture_run(&f, noop, NULL, 0), ACCEL_DEVICE_LOST, "injected crash");
	CHECK_CONTAINS(report_of(f.device), "in kernel 'injected crash'");
	CHECK_CONTAINS(strstr(report_of(f.device), "queues at the fault:"),
		       "submitted 2, done 1, completions 0, awake, at a call\nqueues now:");
	CHECK_CONTAINS(report_of(f.device), "command 2: injected a crash\n");
	fixture_close(&f);
}
