/* SPDX-License-Identifier: MIT */
#include "accelctl/progress.h"
#include "harness/test.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* What a load that is a quarter done writes to fd, as read from `back`. */
static const char *shown(int fd, int back, bool slow)
{
	struct progress progress =
		progress_start("a\033[2Jb-with-a-name-that-is-far-too-long-for-the-line.npy");
	int saved = dup(STDERR_FILENO);
	static char text[512];
	size_t size = 0;

	progress.due = slow ? 0 : UINT64_MAX;
	dup2(fd, STDERR_FILENO);
	progress_show(&progress, 1 << 28, 1 << 30);
	progress_end(&progress);
	dup2(saved, STDERR_FILENO);
	close(saved);
	CHECK(write(fd, "$", 1) == 1);
	while (read(back, &text[size], 1) == 1 && text[size] != '$')
		size++;
	text[size] = '\0';
	return text;
}

TEST(progress, only_a_long_load_on_a_terminal_shows_and_is_erased)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	const char *text;
	int pipe_fds[2];
	int terminal;

	if (master < 0 || unlockpt(master))
		test_skip("there are no pseudo-terminals");
	terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
	CHECK(terminal >= 0 && !pipe(pipe_fds) && !setenv("TERM", "xterm", 1));
	CHECK(!ioctl(terminal, TIOCSWINSZ, &(struct winsize){ 24, 60 }));
	text = shown(terminal, master, true);
	CHECK_CONTAINS(text, "\r\033[K 25% of 1024 MiB at ");
	CHECK_CONTAINS(text, ": a?[2Jb-");
	CHECK(strlen(text) == 4 + 59 + 4 && !strcmp(text + 4 + 59, "\r\033[K"));
	CHECK(!*shown(terminal, master, false));
	CHECK(!*shown(pipe_fds[1], pipe_fds[0], true));
	close(pipe_fds[0]);
	close(pipe_fds[1]);
	close(terminal);
	close(master);
}
