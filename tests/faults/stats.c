/* SPDX-License-Identifier: MIT */
/* Statistics: their figures, and who is listed. */
#include "faults/server.h"

#include <errno.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

#define OWNER 61001
#define STRANGER 61002

static accel_device_stats device = { .struct_size = sizeof(device) };
static accel_queue_stats queue = { .struct_size = sizeof(queue) };

/* Returns how many devices there are. Sets those two to the last device and its first queue. */
static size_t take(int32_t pid)
{
	accel_stats *stats;
	size_t count = 0;

	CHECK_OK(accel_stats_take(pid, &stats));
	while (!accel_stats_get_device(stats, count, &device))
		count++;
	CHECK_CONTAINS(accel_error_message(), "there is no device number");
	for (size_t i = 0; !accel_stats_get_queue(stats, i, &queue); i++) {
		if (queue.pid == device.pid && queue.device == device.device)
			break;
	}
	accel_stats_destroy(stats);
	return count;
}

static void check_unseen(int32_t pid, accel_status status, const char *why)
{
	accel_profiler *profiler;
	accel_stats *stats;

	CHECK_FAILS(accel_stats_take(pid, &stats), status, why);
	CHECK_FAILS(accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .pid = pid), &profiler),
		    status, why);
	CHECK(!stats && !profiler);
}

static bool queue_is_idle(void)
{
	uint64_t busy_ns;

	take(ACCEL_STATS_SELF);
	busy_ns = queue.busy_ns;
	test_sleep(5 * ACCEL_MILLISECOND);
	take(ACCEL_STATS_SELF);
	return queue.busy_ns == busy_ns;
}

TEST_IN_CHILD(stats, show_a_queue_at_work_and_at_rest)
{
	uint64_t began = test_now();
	uint64_t at_least;
	uint64_t busy_ns;
	struct fixture f;
	struct gate gate;

	fixture_open(&f, MODULE_PATH("probe"));
	gate = gate_close(&f, f.queue, "gate");
	at_least = test_now();
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "sum", "", NULL), NULL, 0, NULL));
	test_sleep(20 * ACCEL_MILLISECOND);
	at_least = test_now() - at_least;
	CHECK_EQ(take(getpid()), 1);
	CHECK(!strcmp(queue.running, "gate") && !strcmp(device.command, "faults"));
	CHECK(queue.depth == 2 && queue.capacity == 1024 && queue.executed == 1);
	CHECK(queue.busy_ns >= at_least && queue.busy_ns <= test_now() - began);
	CHECK(device.depth == 2 && device.queue_count == 1 && device.uid == getuid());

	gate_open(gate);
	fixture_finish(&f);
	EVENTUALLY(queue_info(f.queue).device_asleep);
	CHECK(queue_is_idle() && !*queue.running && !queue.depth && queue.executed == 2);
	busy_ns = queue.busy_ns;

	accel_queue_destroy(f.queue);
	f.queue = NULL;
	EVENTUALLY(take(ACCEL_STATS_SELF) && !device.queue_count);
	CHECK(device.executed == 2 && device.busy_ns == busy_ns);
	fixture_close(&f);
	CHECK_EQ(take(ACCEL_STATS_SELF), 0);
}

TEST_IN_CHILD(stats, a_wait_for_another_queue_is_not_busy)
{
	accel_queue *other;
	struct fixture f;
	struct gate gate;

	fixture_open(&f, MODULE_PATH("probe"));
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	gate = gate_close(&f, other, "gate");
	CHECK_OK(accel_submit_wait(f.queue, gate.fence, NULL));
	EVENTUALLY(take(ACCEL_STATS_SELF) && queue.executed == 1);
	EVENTUALLY(queue_is_idle());
	CHECK(queue.depth == 1 && !*queue.running);
	gate_open(gate);
	accel_queue_destroy(other);
	fixture_close(&f);
}

static uint64_t on_all_nodes(void)
{
	uint64_t sum = 0;

	for (size_t node = 0; node < ARRAY_SIZE(device.on_node); node++)
		sum += device.on_node[node];
	return sum;
}

TEST_IN_CHILD(stats, count_memory_by_scope_and_what_is_touched_by_node)
{
	accel_buffer_info info = { .struct_size = sizeof(info) };
	accel_buffer *shared;
	struct fixture f;

	fixture_open(&f, NULL);
	shared = fixture_create(&f, 64 * MIB, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 3 * MIB, ACCEL_SCOPE_DEVICE, 0);
	fixture_create(&f, 4096, ACCEL_SCOPE_SCRATCH, 0);
	fixture_create(&f, MIB, ACCEL_SCOPE_HOST, 0);
	memset(accel_buffer_data(shared), 1, 24 * MIB);
	take(getpid());
	CHECK(!memcmp(device.in_scope, (uint64_t[8]){ 64 * MIB, 3 * MIB, 4096, MIB },
		      sizeof(device.in_scope)));
	CHECK_EQ(device.memory_limit, memory_info(f.device).limit);
	CHECK_OK(accel_buffer_get_info(shared, &info));
	/* Huge pages from the system's pool are all there from the start. */
	CHECK(on_all_nodes() >= 22 * MIB);
	CHECK(on_all_nodes() <= 30 * MIB || info.page_size >= 2 * MIB);

	deny_syscall(SYS_move_pages, EPERM);
	CHECK(take(getpid()) && !on_all_nodes());
	fixture_close(&f);
}

TEST_IN_CHILD(stats, keep_the_latest_errors_and_count_on_across_a_restart)
{
	accel_thunk *thunk;
	struct fixture f;
	struct gate gate;
	uint64_t busy_ns;

	fixture_open(&f, MODULE_PATH("probe"));
	thunk = fixture_thunk(&f, "fail", "", "{code = 5, message = \"no such row\"}");
	for (int i = 0; i < 5; i++)
		CHECK_FAILS(fixture_run(&f, thunk, NULL, 0), ACCEL_NOT_FOUND, "no such row");
	gate = gate_close(&f, f.queue, "gate");
	take(getpid());
	CHECK(device.failed == 5 && device.error_count == 4 && device.executed == 6);
	busy_ns = device.busy_ns;

	device_signal(f.device, SIGKILL);
	CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_DEVICE_LOST, "SIGKILL");
	accel_queue_clear(f.queue);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "sum", "", NULL), NULL, 0));
	EVENTUALLY(take(getpid()) && device.state == ACCEL_HEALTH_UP);
	CHECK(device.faults == 1 && device.restarts == 1 && device.failed == 5);
	CHECK(device.executed == 7 && device.busy_ns >= busy_ns && !*queue.running);
	CHECK(device.errors[0].status == ACCEL_DEVICE_LOST && !device.errors[0].queue);
	CHECK_CONTAINS(device.errors[0].message, "SIGKILL");
	CHECK(device.errors[1].status == ACCEL_NOT_FOUND && device.errors[1].queue == queue.queue);
	CHECK_CONTAINS(device.errors[1].message, "no such row");
	CHECK(labs((long)(device.errors[1].realtime_ns / ACCEL_SECOND) - time(NULL)) < 600);
	fixture_close(&f);
}

TEST(stats, a_stopped_process_is_listed_as_it_last_answered)
{
	struct server server = server_start(NULL);
	accel_profiler *profiler;

	server_order(server, SERVER_WORK);
	CHECK(take(server.pid) && !device.stale && device.executed == SERVER_CALLS);
	server_order(server, SERVER_WORK);
	server_suspend(server);
	CHECK(take(server.pid) && device.stale && queue.stale && device.executed == SERVER_CALLS);
	CHECK_FAILS(
		accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .pid = server.pid), &profiler),
		ACCEL_UNAVAILABLE, "is stopped");
	CHECK(!kill(server.pid, SIGCONT));
	server_order(server, SERVER_WORK);
	CHECK(take(server.pid) && !device.stale);
	CHECK_EQ(device.executed, 3 * SERVER_CALLS);
	server_end(server);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

static void end_main_thread(void)
{
	pthread_t thread;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK(!pthread_create(&thread, NULL, idle, NULL));
	syscall(SYS_exit, 0);
}

TEST(stats, a_process_is_listed_after_its_main_thread_has_ended)
{
	pid_t pid = test_start_child(end_main_thread);

	EVENTUALLY(strchr(status_field(pid, "State"), 'Z'));
	CHECK(take(pid) == 1 && device.pid == pid && !device.stale);
	server_end((struct server){ pid, -1 });
}

static void look_into_a_namespace(void)
{
	struct server server = server_start(NULL);

	CHECK(take(server.pid) && device.device_pid && !kill((pid_t)device.device_pid, 0));
	server_end(server);
	if (unshare(CLONE_NEWPID))
		test_skip("pid namespaces are not available");
	server = server_start(NULL);
	CHECK(take(server.pid) && !device.device_pid);
	server_end(server);
}

TEST(stats, the_pid_of_a_device_is_given_only_where_it_is_true)
{
	test_in_child(look_into_a_namespace);
}

static void list_the_living(void)
{
	struct server parent = server_start(NULL);
	struct server killed = server_start(NULL);
	struct server closed = server_start(NULL);
	pid_t forked = server_order(parent, SERVER_FORK);
	pid_t cloned = server_order(parent, SERVER_CLONE);

	CHECK_EQ(take(ACCEL_STATS_ALL), 3);
	check_unseen(forked, ACCEL_NOT_FOUND, "has no device open");
	check_unseen(cloned, ACCEL_NOT_FOUND, "has no device open");
	EVENTUALLY(!count_mappings(forked, "accel-monitor"));
	server_kill(killed);
	server_order(closed, SERVER_CLOSE);
	CHECK(take(ACCEL_STATS_ALL) == 1 && device.pid == parent.pid);
	server_end(killed);
	check_unseen(killed.pid, ACCEL_NOT_FOUND, "/proc has no process");
}

TEST(stats, the_dead_and_the_forked_are_not_listed)
{
	among_own_processes(list_the_living);
}

TEST(stats, a_forked_child_shows_only_its_own_devices)
{
	struct server server;
	struct fixture f;

	fixture_open(&f, NULL);
	server = server_start(NULL);
	server_order(server, SERVER_WORK);
	CHECK(take(server.pid) == 1 && device.executed == SERVER_CALLS);
	CHECK(take(getpid()) && !device.executed);
	server_end(server);
	fixture_close(&f);
}

static pid_t watched;

static void become(uid_t user)
{
	if (setresgid(user, user, user) || setresuid(user, user, user))
		test_skip("it takes root to be other users");
	/* As an exec() would. */
	CHECK(!prctl(PR_SET_DUMPABLE, 1));
}

static void become_owner(void)
{
	become(OWNER);
}

static void look_as_owner(void)
{
	become(OWNER);
	CHECK(take(ACCEL_STATS_ALL) == 1 && device.pid == watched && device.uid == OWNER);
}

static void look_as_stranger(void)
{
	become(STRANGER);
	CHECK_EQ(take(ACCEL_STATS_ALL), 0);
	check_unseen(watched, ACCEL_PERMISSION_DENIED, "cannot look into process");
}

static void look_as_root_of_a_container(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	CHECK(!syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~(1u << CAP_SYS_PTRACE);
	CHECK(!syscall(SYS_capset, &header, sets));
	check_unseen(watched, ACCEL_PERMISSION_DENIED, "cannot look into process");
}

static void look_as_each(void)
{
	test_in_child(become_owner);
	server_start(NULL);
	watched = server_start(become_owner).pid;
	test_in_child(look_as_stranger);
	test_in_child(look_as_owner);
	test_in_child(look_as_root_of_a_container);
	CHECK(take(ACCEL_STATS_ALL) == 2 && device.uid == OWNER);
}

TEST(stats, another_user_sees_nothing)
{
	among_own_processes(look_as_each);
}

static void note(void *warned, uint32_t level, const char *line)
{
	*(bool *)warned |= strstr(line, "accelctl will not see this process") != NULL;
}

static void check_works_unwatched(void)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "sum", "", NULL), NULL, 0));
	check_unseen(getpid(), ACCEL_NOT_FOUND, "ACCEL_MONITOR=off");
	CHECK(take(ACCEL_STATS_SELF) && device.executed == 1);
	fixture_close(&f);
}

TEST_IN_CHILD(stats, a_device_opens_without_its_page)
{
	bool warned = false;

	CHECK_OK(accel_log_set(ACCEL_LOG_WARNING, note, &warned));
	setenv("ACCEL_MONITOR", "off", 1);
	check_works_unwatched();
	CHECK(!warned);
	unsetenv("ACCEL_MONITOR");
	CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 8 * MIB, 8 * MIB }));
	check_works_unwatched();
	CHECK(warned);
}

TEST(stats, bad_arguments_are_refused)
{
	accel_stats *stats;
	size_t size = 1;
	char *text;

	check_unseen(-2, ACCEL_INVALID_ARGUMENT, "-2 is not a pid");
	CHECK_FAILS(accel_stats_take(0, NULL), ACCEL_INVALID_ARGUMENT, "stats is NULL");
	CHECK_FAILS(accel_stats_get_device(NULL, 0, &device), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK_FAILS(accel_stats_get_queue(NULL, 0, &queue), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK_FAILS(accel_stats_print_metrics(NULL, &text, &size), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK(!text && !size);
	CHECK_OK(accel_stats_take(ACCEL_STATS_SELF, &stats));
	CHECK_FAILS(accel_stats_print_metrics(stats, NULL, NULL), ACCEL_INVALID_ARGUMENT, "NULL");
	accel_stats_destroy(stats);
	accel_stats_destroy(NULL);
}

#ifndef __SANITIZE_THREAD__ /* whose own thread wakes ten times a second */
static bool stays_off_the_cpu(pid_t pid)
{
	struct timespec used[2];
	clockid_t clock;

	CHECK(!clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &used[0]));
	test_sleep(300 * ACCEL_MILLISECOND);
	CHECK(!clock_gettime(clock, &used[1]));
	return !memcmp(&used[0], &used[1], sizeof(used[0]));
}

TEST(stats, a_process_that_nobody_asks_uses_no_cpu)
{
	struct server server = server_start(NULL);

	take(server.pid);
	EVENTUALLY(stays_off_the_cpu(server.pid));
	server_end(server);
}
#endif
