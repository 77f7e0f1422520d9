/* SPDX-License-Identifier: MIT */
/* The device's report, and the log and the backtrace in it. */
#include "faults/report.h"

#include <locale.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wctype.h>

/* By the C library's lights, and not our own. */
static bool is_printable(const char *text)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t former = uselocale(utf8);
	wchar_t c;
	int length;

	while ((length = mbtowc(&c, text, MB_CUR_MAX)) > 0 && (c == '\n' || !iswcntrl((wint_t)c)))
		text += length;
	uselocale(former);
	freelocale(utf8);
	return !*text;
}

const char *report_of(accel_device *device)
{
	static char *text;
	size_t size;

	free(text);
	CHECK_OK(accel_device_print_report(device, &text, &size));
	CHECK_EQ(size, strlen(text));
	CHECK(is_printable(text));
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
	CHECK_FAILS(accel_device_print_report(NULL, &text, NULL), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK(!text);
	CHECK_FAILS(accel_device_print_report(f.device, NULL, NULL), ACCEL_INVALID_ARGUMENT,
		    "NULL");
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

static void crash(struct fixture *f, const char *target)
{
	CHECK_EQ(fixture_run(f, fixture_thunk(f, target, "", NULL), NULL, 0), ACCEL_DEVICE_LOST);
}

TEST(report, names_the_frames_of_each_kind_of_crash)
{
	static const char *const cases[][2] = {
		{ "segfault", "#0  segfault " },
		{ "segfault_on_helper", " segfault_range " },
		{ "overflow_stack", "#31 overflow_stack " },
		{ "abort", " call_abort " },
		{ "exit", " call_exit " },
	};
	struct fixture f = { 0 };

	fixture_open_named(&f, "soft:threads=2,backoff_ms=0", MODULE_PATH("hostile"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		crash(&f, cases[i][0]);
		CHECK_CONTAINS(report_of(f.device), cases[i][1]);
	}
	/* This leaves no frames, and those of the crash before are not its. */
	CHECK_OK(accel_device_restart(f.device));
	CHECK_OK(accel_device_restart(f.device));
	CHECK(!strstr(report_of(f.device), "backtrace"));
	fixture_close(&f);
}

#ifdef __x86_64__
TEST(report, names_the_caller_of_a_null_pointer)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("stray"));
	crash(&f, "jump");
	CHECK_CONTAINS(report_of(f.device), "SIGSEGV at address 0x0");
	CHECK_CONTAINS(report_of(f.device), "#0  jump ");
	fixture_close(&f);
}

/* The processor does not say which address it was, when that is outside both halves of memory. */
TEST(report, does_not_take_a_wild_pointer_for_a_null_one)
{
	const char *far = "{offset = 4611686018427387904}";
	struct fixture f;

	fixture_open(&f, MODULE_PATH("stray"));
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "touch", "u8[1] -> u8[1]", far),
				BUFFERS(fixture_buffer(&f, NULL, 1), fixture_buffer(&f, NULL, 1))),
		    ACCEL_DEVICE_LOST, "");
	CHECK(!strstr(report_of(f.device), "at address 0x0,"));
	CHECK_CONTAINS(report_of(f.device), " touch ");
	fixture_close(&f);
}
#endif

/* Loads mine.so, which objcopy makes of a module. */
static void open_copy(struct fixture *f, const char *module, const char *option)
{
	char *argv[] = { "objcopy", (char *)option, (char *)module, (char *)test_path("mine.so"),
			 NULL };
	int status;
	pid_t pid;

	CHECK(!posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ));
	CHECK(waitpid(pid, &status, 0) == pid && !status);
	fixture_open(f, test_path("mine.so"));
}

TEST(report, gives_a_stripped_function_no_other_ones_name)
{
	struct fixture f;

	open_copy(&f, MODULE_PATH("stray"), "--strip-all");
	crash(&f, "fall");
	CHECK_CONTAINS(report_of(f.device), "#0  ?? in ");
	CHECK_CONTAINS(report_of(f.device), "#1  stray_fall in ");
	fixture_close(&f);
}

TEST(report, reads_the_code_that_was_loaded)
{
	struct fixture f;

	open_copy(&f, MODULE_PATH("hostile"), "--strip-debug");
	CHECK(!truncate(test_path("mine.so"), 100));
	crash(&f, "segfault");
	CHECK_CONTAINS(report_of(f.device), "#0  segfault ");

	/* With the copy gone, another file of that name is not asked. */
	accel_thunk_destroy(f.thunks[--f.thunk_count]);
	accel_module_destroy(f.module);
	f.module = NULL;
	CHECK(!unlink(test_path("mine.so")) &&
	      !symlink(MODULE_PATH("probe"), test_path("mine.so")));
	EVENTUALLY(strstr(report_of(f.device), "#0  ?? in "));
	CHECK_CONTAINS(report_of(f.device), "/mine.so at 0x");
	fixture_close(&f);
}

TEST_IN_CHILD(report, has_addresses_without_addr2line)
{
	struct fixture f = { 0 };
	size_t fds;

	fixture_open_named(&f, "soft:restart=manual", MODULE_PATH("hostile"));
	crash(&f, "segfault");
	fds = count_fds(getpid());
	CHECK_CONTAINS(report_of(f.device), "#0  segfault ");
	CHECK(waitpid(-1, NULL, WNOHANG) < 0);
	setenv("PATH", test_path("."), 1);
	CHECK_CONTAINS(report_of(f.device), "#0  ?? in " MODULE_PATH("hostile") " at 0x");
	CHECK_EQ(count_fds(getpid()), fds);
	fixture_close(&f);
}

TEST(report, escapes_what_a_kernel_logs_and_keeps_it_past_a_crash)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "talk", "", NULL), NULL, 0));
	crash(&f, "segfault");
	CHECK_CONTAINS(report_of(f.device), "talk: logged 7\\x1b[2J é\\xc2\\x9b\\xff\n");
	fixture_close(&f);
}

TEST(report, survives_noise_in_the_page_and_so_does_the_device)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("stray"));
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FLIP, 1000, 0));
	crash(&f, "scribble");
	CHECK_CONTAINS(report_of(f.device), "#31 ?? in ");
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "touch", "-> u8[1]", NULL),
			     BUFFERS(fixture_buffer(&f, NULL, 1))));
	fixture_close(&f);
}
