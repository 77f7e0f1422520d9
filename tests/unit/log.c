/* SPDX-License-Identifier: MIT */
#include "core/log.h"

#include "harness/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char heard[8192];

static void listen_to(void *context, uint32_t level, const char *line)
{
	size_t used = strlen(heard);

	snprintf(heard + used, sizeof(heard) - used, "%u %s\n", level, line);
	accel_profiler_stop(NULL);
	log_say(ACCEL_LOG_ERROR, "from within");
	errno = 0;
}

static void say_each_level(void)
{
	for (uint32_t level = ACCEL_LOG_ERROR; level <= ACCEL_LOG_DEBUG; level++)
		log_say(level, "line %u", level);
}

TEST(log, a_function_gets_its_levels_and_disturbs_nothing)
{
	heard[0] = '\0';
	CHECK_FAILS(accel_log_set(5, listen_to, NULL), ACCEL_INVALID_ARGUMENT, "5 is not one of");
	CHECK_OK(accel_log_set(ACCEL_LOG_WARNING, listen_to, NULL));
	errno = EDOM;
	say_each_level();
	CHECK_EQ(errno, EDOM);
	CHECK_CONTAINS(accel_error_message(), "5 is not one of");
	CHECK_OK(accel_log_set(0, NULL, NULL));
	say_each_level();
	CHECK(!strcmp(heard, "1 line 1\n2 line 2\n"));
}

TEST(log, text_stays_text)
{
	heard[0] = '\0';
	CHECK_OK(accel_log_set(ACCEL_LOG_DEBUG, listen_to, NULL));
	/* NOLINTNEXTLINE(misc-misleading-bidirectional): that is what it must defuse */
	log_say(ACCEL_LOG_INFO, "%s", "\x1b[2J\n\xc2\x9b\xff\xe2\x80\xae caf\xc3\xa9");
	log_say(ACCEL_LOG_INFO, "%5000s", "");
	CHECK_OK(accel_log_set(0, NULL, NULL));
	CHECK_CONTAINS(heard, "3 \\1B[2J\\0A\\C2\\9B\\FF\\E2\\80\\AE caf\xc3\xa9\n");
	CHECK_CONTAINS(heard, " ...\n");
	CHECK(strlen(heard) < 2100);
}

static void linger(void *stage, uint32_t level, const char *line)
{
	*(atomic_int *)stage = 1;
	while (*(atomic_int *)stage == 1)
		test_sleep(100000);
}

static void *say_one(void *unused)
{
	log_say(ACCEL_LOG_ERROR, "one");
	return NULL;
}

TEST(log, replacing_a_function_says_if_it_is_still_in_use)
{
	static atomic_int stage;
	pthread_t thread;

	stage = 0;
	CHECK_OK(accel_log_set(ACCEL_LOG_ERROR, linger, &stage));
	CHECK(!pthread_create(&thread, NULL, say_one, NULL));
	EVENTUALLY(stage == 1);
	CHECK_FAILS(accel_log_set(0, NULL, NULL), ACCEL_DEADLINE_EXCEEDED, "still in it");
	stage = 2;
	pthread_join(thread, NULL);
	CHECK_OK(accel_log_set(0, NULL, NULL));
}

static const char *variable;

static void say_with_variable(void)
{
	dup2(open(test_path("stderr"), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
	setenv("ACCEL_LOG", variable, 1);
	say_each_level();
}

static const char *stderr_with(const char *value)
{
	int fd;

	variable = value;
	test_in_child(say_with_variable);
	memset(heard, 0, sizeof(heard));
	fd = open(test_path("stderr"), O_RDONLY);
	CHECK(read(fd, heard, sizeof(heard) - 1) >= 0);
	close(fd);
	return heard;
}

TEST(log, the_variable_chooses_what_goes_to_stderr)
{
	CHECK(!*stderr_with("") && !*stderr_with("off"));
	CHECK_CONTAINS(stderr_with("INFO"), "]: info: line 3\n");
	CHECK(!strncmp(heard, "libaccel[", 9) && !strstr(heard, "line 4"));
	CHECK_CONTAINS(stderr_with("\x1b"), "ACCEL_LOG is '\\1B', not off, error, warning");
	CHECK(strstr(heard, "line 2") && !strstr(heard, "line 3"));
}

static void say_into_bad_pipes(void)
{
	int ends[2];

	signal(SIGPIPE, SIG_DFL);
	setenv("ACCEL_LOG", "error", 1);
	CHECK(!pipe2(ends, O_NONBLOCK) && dup2(ends[1], STDERR_FILENO) >= 0);
	while (write(ends[1], heard, sizeof(heard)) > 0)
		;
	CHECK(!fcntl(ends[1], F_SETFL, 0));
	say_each_level();
	close(ends[0]);
	say_each_level();
}

TEST(log, a_full_or_closed_stderr_does_no_harm)
{
	test_in_child(say_into_bad_pipes);
}
