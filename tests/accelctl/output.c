/* SPDX-License-Identifier: MIT */
/* Where the run command puts its results, and what it leaves when it cannot. */
#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SAMPLES "a.npy b.npy sum.npy zero.npy"

/* Fails with a message of its own if the kernel gets to run. */
#define COMPLAIN "accelctl run complain \"$CLI\" a.npy "

/* Replaces a.npy and then writes x and y, once the test lets the kernel end. */
#define GATED                                                                \
	"exec accelctl run gate \"$CLI\" b.npy -o a.npy -o x -o y --config " \
	"\"{fifo = \\\"$PWD/.gate\\\"}\""

TEST(output, a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode)
{
	save_samples();
	CHECK_RUNS("umask 027; accelctl run copy a.npy -o y; test $(stat -c %a y) = 640");
	CHECK_RUNS("chmod 606 y; accelctl run copy b.npy -o y; test $(stat -c %a y) = 606");
	CHECK_RUNS("cmp y b.npy");
	CHECK_FOLDER("a.npy b.npy sum.npy y zero.npy");
}

TEST(output, writes_through_symbolic_links)
{
	save_samples();
	CHECK_RUNS("mkdir d; ln -s ../real d/link; ln -s \"$PWD/d/link\" y");
	CHECK_RUNS("accelctl run copy a.npy -o y; cmp real a.npy");
	CHECK_RUNS("accelctl run copy b.npy -o y; cmp real b.npy; test -L y; test -L d/link");
}

TEST(output, may_be_an_input_or_have_the_longest_name)
{
	save_samples();
	CHECK_RUNS("accelctl run add a.npy b.npy -o a.npy; cmp a.npy sum.npy");
	CHECK_RUNS("y=$(printf %0255d 0); accelctl run copy b.npy -o $y; cmp $y b.npy");
}

TEST(output, streams_are_written_in_place)
{
	save_samples();
	CHECK_RUNS("accelctl run add a.npy b.npy -o /dev/stdout | cmp - sum.npy");
	CHECK_RUNS(
		"accelctl run split \"$CLI\" a.npy -o /dev/null -o /dev/null; test -c /dev/null");
	CHECK_RUNS("cp b.npy log; accelctl run split \"$CLI\" a.npy -o /dev/stdout -o - >>log;"
		   "cat b.npy a.npy zero.npy | cmp - log");
	CHECK_RUNS("mkfifo p q; accelctl run split \"$CLI\" a.npy -o p -o q &"
		   "cmp p a.npy; cmp q zero.npy; wait $!; test -p p");
	CHECK_EXITS("accelctl run copy a.npy -o - --repeat 2 | cmp - a.npy", 0, "2 calls");
}

TEST(output, a_stream_that_fails_keeps_the_files_back)
{
	save_samples();
	CHECK_EXITS("accelctl run split \"$CLI\" a.npy -o y -o /dev/full", 1,
		    "/dev/full: No space left");
	CHECK_EXITS("accelctl run noop -o y -o - --result 'u8[]' --result 'u8[4000000]' | true", 1,
		    "Broken pipe");
	CHECK_FOLDER(SAMPLES);
}

TEST(output, a_bad_destination_is_found_before_the_kernel_runs)
{
	static const char *const cases[][2] = {
		{ COMPLAIN "-o y -o absent/y", "folder ./absent/: No such file" },
		{ COMPLAIN "-o absent/", "absent/: No such file" },
		{ COMPLAIN "-o a.npy/y", "Not a directory" },
		{ COMPLAIN "-o .", "Is a directory" },
		{ COMPLAIN "-o ''", "No such file" },
		{ COMPLAIN "-o loop", "Too many levels" },
		{ COMPLAIN "-o $(printf %0256d 0)", "File name too long" },
		{ COMPLAIN "-o /proc/y", "cannot create a file in /proc/" },
		{ COMPLAIN "-o /dev/stdout >&-", "/dev/stdout: Bad file descriptor" },
		{ COMPLAIN "-o /dev/fd/4 3>&- 4>&-", "/dev/fd/4: Bad file descriptor" },
		{ COMPLAIN "-o y -o \"$PWD/y\"", "are the same file" },
		{ COMPLAIN "-o y -o to-y", "y and to-y are the same file" },
		{ COMPLAIN "-o b.npy -o - >>b.npy", "are the same file" },
	};

	save_samples();
	CHECK_RUNS("ln -s loop loop; ln -s y to-y");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EXITS(cases[i][0], 1, cases[i][1]);
	CHECK_FOLDER("a.npy b.npy loop sum.npy to-y zero.npy");
}

/* Root may write anywhere, unless it gives that up. */
static void obey_modes(void)
{
	if (!geteuid() && prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE))
		_exit(77);
}

TEST(output, a_read_only_file_is_not_replaced)
{
	int status;

	save_samples();
	status = shell_wait(
		shell_start("chmod 444 b.npy; accelctl run copy a.npy -o b.npy", obey_modes));
	if (status == 77)
		test_skip("root cannot drop CAP_DAC_OVERRIDE");
	CHECK_EQ(status, 1);
	CHECK_CONTAINS(shell_err, "cannot write b.npy: Permission denied");
}

static void install_filter(struct sock_filter *filter, unsigned short length)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ length, filter }))
		_exit(126);
}

/* Makes every file system look like NFS, which has neither O_TMPFILE nor RENAME_EXCHANGE. */
static void plain_file_system(void)
{
	int low = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : 4;
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2]) + low),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 3, 4),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[4]) + low),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, RENAME_EXCHANGE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install_filter(filter, ARRAY_SIZE(filter));
}

static void full_disk(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSPC),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install_filter(filter, ARRAY_SIZE(filter));
}

TEST(output, a_full_disk_is_found_before_the_kernel_runs)
{
	save_samples();
	CHECK_EQ(shell_wait(shell_start(COMPLAIN "-o y", full_disk)), 1);
	CHECK_CONTAINS(shell_err, "cannot write y: No space left");
	CHECK_FOLDER(SAMPLES);
}

/* Returns once the kernel is running. Closing *gate lets it end. */
static pid_t start_gated(const char *command, void (*prepare)(void), int *gate)
{
	uint64_t deadline = test_now() + PATIENCE;
	pid_t pid;

	save_samples();
	CHECK_EQ(mkfifo(test_path(".gate"), 0600), 0);
	pid = shell_start(command, prepare);
	while ((*gate = open(test_path(".gate"), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0) {
		CHECK(test_now() < deadline);
		test_sleep(ACCEL_MILLISECOND);
	}
	CHECK_EQ(unlink(test_path(".gate")), 0);
	return pid;
}

static void check_untouched(void)
{
	CHECK_FOLDER(SAMPLES);
	CHECK_RUNS("accelctl run add a.npy b.npy -o - | cmp - sum.npy");
}

TEST(output, a_signal_leaves_nothing_behind)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(signals); i++) {
		int gate;
		pid_t pid = start_gated(GATED, i % 2 ? plain_file_system : NULL, &gate);

		CHECK_EQ(kill(pid, signals[i / 2]), 0);
		CHECK_EQ(shell_wait(pid), -signals[i / 2]);
		close(gate);
		check_untouched();
	}
}

TEST(output, an_ignored_signal_stays_ignored_and_a_plain_file_system_works)
{
	int gate;
	pid_t pid = start_gated("trap '' HUP;" GATED, plain_file_system, &gate);

	CHECK_EQ(kill(pid, SIGHUP), 0);
	close(gate);
	CHECK_EQ(shell_wait(pid), 0);
	CHECK_RUNS("cmp a.npy b.npy; cmp x zero.npy");
	CHECK_FOLDER("a.npy b.npy sum.npy x y zero.npy");
}

TEST(output, a_write_that_runs_out_of_room_changes_nothing)
{
	for (int plain = 0; plain < 2; plain++) {
		int gate;
		pid_t pid = start_gated(GATED, plain ? plain_file_system : NULL, &gate);

		CHECK_EQ(prlimit(pid, RLIMIT_FSIZE, &(struct rlimit){ 130, 130 }, NULL), 0);
		close(gate);
		CHECK_EQ(shell_wait(pid), 1);
		CHECK_CONTAINS(shell_err, "cannot write a.npy: File too large");
		check_untouched();
	}
}

TEST(output, a_last_rename_that_fails_undoes_the_others)
{
	int gate;
	pid_t pid = start_gated(GATED, NULL, &gate);

	CHECK_EQ(mkdir(test_path("y"), 0700), 0);
	close(gate);
	CHECK_EQ(shell_wait(pid), 1);
	CHECK_CONTAINS(shell_err, "cannot write y: Is a directory");
	CHECK_EQ(rmdir(test_path("y")), 0);
	check_untouched();
}
