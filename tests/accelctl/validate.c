/* SPDX-License-Identifier: MIT */
/* `accelctl validate` fails when it should, and its runner outlives whatever a case does. */
#include "faults/system.h"
#include "harness/placed.h"
#include "shell.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MISHAPS "'" BUILD_DIR "/tests/mishaps' "
#define QUICK "--filter transfer.bad_ranges_are_refused "

/* The value of an XPath expression in r.xml, which must be well-formed. */
static const char *xpath(const char *expression)
{
	char command[512];

	snprintf(command, sizeof(command), "xmllint --xpath 'concat(%s, \"|\")' r.xml", expression);
	CHECK_RUNS(command);
	return shell_out;
}

static void check_last_line(const char *line)
{
	const char *found = strstr(shell_out, line);

	CHECK_CONTAINS(shell_out, line);
	CHECK(found && !strcmp(found + strlen(line), "\n"));
}

TEST(validate, passes_on_a_sound_device_and_skips_for_what_it_lacks)
{
	CHECK_RUNS(
		"accelctl -d soft:memory_limit=64M validate --filter 'buffer.offsets_past_*' " QUICK
		"--seed 18446744073709551615 --require scratch --junit r.xml");
	CHECK_CONTAINS(shell_out, "skipped: the device lacks large-memory\nskip  buffer.offsets");
	check_last_line("\n1 passed, 0 failed, 1 skipped");
	CHECK_CONTAINS(xpath("//@tests, //@failures, //@errors, //@skipped, //skipped/@message"),
		       "2001the device lacks large-memory|");
	CHECK_CONTAINS(xpath("//*[@name=\"seed\"]/@value, \" \", //*[@name=\"firmware\"]/@value"),
		       "18446744073709551615 " ACCEL_VERSION "|");
	CHECK_FOLDER("r.xml");
}

TEST(validate, finds_flipped_bits)
{
	/* One bit, in each kind of command that a pattern goes through. The first may only warm
	 * staging up. */
	for (int nth = 2; nth <= 5; nth++) {
		CHECK_EXITS(with("accelctl -d soft:inject=flip@%d validate --filter "
				 "'memory.patterns_*' --junit r.xml",
				 nth),
			    1, "");
		CHECK_CONTAINS(shell_out, "(wrong bits 0x4000000000000000)");
		check_last_line("\n0 passed, 4 failed, 0 skipped");
	}
	CHECK_CONTAINS(xpath("//failure"), "injected a flipped bit");
	CHECK_EXITS("accelctl -d soft:inject=flip@1+1 validate --filter kernels.matmul_random "
		    "--filter kernels.elementwise_random --filter 'transfer.random_*' "
		    "--filter 'graph.is_one_command_*'",
		    1, "");
	check_last_line("\n0 passed, 4 failed, 0 skipped");
}

TEST(validate, finds_a_dropped_completion_and_shows_the_ring)
{
	CHECK_EXITS("accelctl -d soft:inject=drop@3 validate --filter 'transfer.random_*' "
		    "--timeout 1.5 --junit r.xml",
		    1, "");
	check_last_line("\n0 passed, 1 failed, 0 skipped");
	CHECK_CONTAINS(xpath("//failure/@message, //failure"), "its time limit of 1.5 s");
	CHECK_CONTAINS(shell_out, "submitted 120, done 2");
	CHECK_CONTAINS(shell_out, "command 3: injected a dropped completion");
}

TEST(validate, finds_a_crash_and_a_stall_that_the_watchdog_ends)
{
	CHECK_EXITS("accelctl -d soft:inject=crash@3 validate --filter 'transfer.*'", 1, "");
	CHECK_CONTAINS(shell_out, "command 3: injected a crash");
	check_last_line("\n1 passed, 1 failed, 0 skipped");
	CHECK_EXITS("accelctl -d soft:inject=drop@3,watchdog_ms=200 validate --filter 'transfer.*'",
		    1, "");
	CHECK_CONTAINS(shell_out, "watchdog");
	check_last_line("\n1 passed, 1 failed, 0 skipped");
}

TEST(validate, an_absent_device_or_capability_is_a_failure)
{
	CHECK_EXITS("accelctl -d sfot validate --junit r.xml", 1, "");
	check_last_line("FAIL  validate.device_opens\n0 passed, 1 failed, 0 skipped");
	CHECK_CONTAINS(xpath("//failure/@message"), "'sfot': there is no such device");
	CHECK_EXITS("ACCEL_DEVICE=sfot accelctl validate", 1, "");
	CHECK_EXITS("accelctl -d soft validate --require discrete-memory " QUICK, 1, "");
	CHECK_CONTAINS(shell_out, "the device lacks discrete-memory, which is required");
	check_last_line("\n1 passed, 1 failed, 0 skipped");
	CHECK_RUNS("accelctl -d soft:memory=discrete validate --require discrete-memory " QUICK);
}

TEST(validate, bad_options_are_refused_before_any_case)
{
	CHECK_EXITS("accelctl validate " QUICK "--filter 'qeue.*'", 2, "no case matches 'qeue.*'");
	CHECK_EXITS("accelctl validate --require wings", 2, "no capability 'wings'; there are");
	CHECK_EXITS("accelctl validate --seed -1", 2, "--seed takes");
	CHECK_EXITS("accelctl validate --seed 18446744073709551616", 2, "--seed takes");
	CHECK_EXITS("accelctl validate --repeat 0", 2, "--repeat takes");
	CHECK_EXITS("accelctl validate --junit absent/r.xml", 1, "cannot write absent/r.xml");
	CHECK(!*shell_out);
	CHECK_EXITS("accelctl validate --junit .", 1, "Is a directory");
	CHECK_EXITS("accelctl validate --junit /dev/full " QUICK, 1, "No space left");
	CHECK_EXITS("accelctl validate " QUICK ">/dev/full", 1, "standard output");
}

TEST(validate, destructive_cases_need_leave)
{
	CHECK_EXITS(MISHAPS "good.needs_leave", 2, "only cases that need --destructive");
	CHECK_RUNS(MISHAPS "'good.*' --list");
	CHECK(!strcmp(shell_out, "good.is_skipped\ngood.shows_its_seed\n"));
	CHECK_RUNS(MISHAPS "'good.*'");
	check_last_line("need --destructive: 1\n1 passed, 0 failed, 1 skipped");
	CHECK_RUNS(MISHAPS "'good.*' --destructive");
	check_last_line("good.needs_leave\n2 passed, 0 failed, 1 skipped");
	CHECK_RUNS(MISHAPS "good.needs_leave --destructive --list --json");
	CHECK(json_is_true(json_object_get(
		json_array_get(json_object_get(shell_json(), "cases"), 0), "destructive")));
}

static const char *field(size_t index, const char *key)
{
	json_t *entry = json_array_get(json_object_get(shell_json(), "cases"), index);

	return json_string_value(json_object_get(entry, key)) ?: "(absent)";
}

TEST(validate, each_round_has_a_seed_that_repeats_it)
{
	char third[32];

	CHECK_RUNS(MISHAPS "good.shows_its_seed --seed 7 --repeat 3 --json");
	CHECK_EQ(json_integer_value(json_object_get(shell_json(), "passed")), 3);
	CHECK(!strcmp(field(2, "seed"), "9"));
	snprintf(third, sizeof(third), "%s", field(2, "output"));
	CHECK(strcmp(field(1, "output"), third) != 0);
	CHECK_RUNS(MISHAPS "good.shows_its_seed --seed 9 --json");
	CHECK(!strcmp(field(0, "output"), third));
}

TEST(validate, the_run_goes_on_however_a_case_ends)
{
	static const char *const ends[][3] = {
		{ "hangs", "time limit of 1.5 s", "queue 1: depth" },
		{ "crashes", "it crashed: Aborted", "queue 1: depth" },
		{ "is_killed", "ended by a signal: Killed", "" },
		{ "exits", "exited with status 0 before its end", "" },
		{ "asserts_nothing", "asserted nothing", "" },
		{ "says_any_bytes", "<a b=\"&\">]]>\\x1b[2J\\x0d\\x01\xef\xbf\xbd", "" },
		{ "fails_after_closing", "too late", "device log" },
		{ "restarts_its_device", "the device stopped unexpectedly", "device log" },
	};

	CHECK_EXITS("ulimit -c 0; TMPDIR=. " MISHAPS "--timeout 1.5 --junit r.xml 'bad.*' 'good.*'",
		    1, "");
	check_last_line("\n1 passed, 8 failed, 1 skipped");
	CHECK(!strstr(shell_out, "\nok    forged") && !strchr(shell_out, '\x1b'));
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		char path[160];

		snprintf(path, sizeof(path), "//*[@name=\"%1$s\"]/*/@message, //*[@name=\"%1$s\"]",
			 ends[i][0]);
		CHECK_CONTAINS(xpath(path), ends[i][1]);
		CHECK_CONTAINS(shell_out, ends[i][2]);
	}
	CHECK_FOLDER("r.xml");
	CHECK_EXITS(MISHAPS "bad.says_any_bytes --json", 1, "");
	CHECK_CONTAINS(field(0, "message"), "\x1b[2J\r\x01\xef\xbf\xbd");
	CHECK_RUNS(MISHAPS "loud.floods | tail -3");
	CHECK_CONTAINS(shell_out, "(the rest is cut)\nok    loud.floods");
}

static bool names_the_hang(void)
{
	FILE *file = fopen(test_path("r.xml"), "re");
	char text[4096] = "";

	if (!file)
		return false;
	CHECK(fread(text, 1, sizeof(text) - 1, file) > 0 && !fclose(file));
	CHECK_CONTAINS(text, "</testsuites>");
	return strstr(text, "\"hangs\"");
}

static void stop_in_a_hang(int signal)
{
	pid_t pid = shell_start("TMPDIR=. exec " MISHAPS "--junit r.xml bad.hangs 'good.*'", NULL);
	uint64_t give_up = test_now() + PATIENCE;

	while (!names_the_hang() && test_now() < give_up)
		test_sleep(ACCEL_MILLISECOND / 4);
	CHECK(!kill(pid, signal));
	CHECK_EQ(shell_wait(pid), -signal);
}

TEST(validate, a_run_that_is_cut_short_never_reads_as_a_pass)
{
	stop_in_a_hang(SIGINT);
	check_last_line("\n0 passed, 1 failed, 0 skipped");
	CHECK_CONTAINS(xpath("//failure/@message"), "the run was interrupted");
	CHECK_FOLDER("r.xml");
	CHECK(!unlink(test_path("r.xml")));
	stop_in_a_hang(SIGKILL);
	CHECK_CONTAINS(xpath("//@errors, //testcase[error]/@name"), "1hangs|");
}

TEST_IN_CHILD(validate, the_report_is_on_disk_before_a_case_starts)
{
	deny_syscall(SYS_fsync, EIO);
	CHECK_EXITS("accelctl validate --junit r.xml " QUICK, 1, "r.xml: Input/output error");
	CHECK(!*shell_out);
}
