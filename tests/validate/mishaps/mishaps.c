/* SPDX-License-Identifier: MIT */
/* Cases that go wrong in each way that the runner must survive. */
#include "harness/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NASTY \
	"<a b=\"&\">]]>\x1b[2J\r\x01\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbe\xef\xbf\xbf é\xe2\x82"

static struct fixture f;

TEST(bad, hangs)
{
	fixture_open(&f, NULL);
	CHECK(write(STDOUT_FILENO, "hanging\n", 8) == 8);
	for (;;)
		pause();
}

TEST(bad, crashes)
{
	fixture_open(&f, NULL);
	abort();
}

TEST(bad, is_killed)
{
	raise(SIGKILL);
}

TEST(bad, exits)
{
	CHECK(true);
	exit(0);
}

TEST(bad, asserts_nothing)
{
}

TEST(bad, says_any_bytes)
{
	for (int c = 0; c < 256; c++)
		putchar(c);
	printf("\nok    forged.line\n");
	FAIL("%s", NASTY);
}

TEST(bad, fails_after_closing)
{
	fixture_open(&f, NULL);
	fixture_close(&f);
	FAIL("too late");
}

TEST(good, is_skipped)
{
	test_skip(NASTY);
}

TEST(good, shows_its_seed)
{
	CHECK(printf("%016llx\n", (unsigned long long)test_random()) > 0);
}

DESTRUCTIVE_TEST(good, needs_leave)
{
	CHECK(true);
}

TEST(loud, floods)
{
	for (int i = 0; i < 100000; i++)
		CHECK(puts("a line, again and again") > 0);
}
