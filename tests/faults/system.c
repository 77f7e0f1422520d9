/* SPDX-License-Identifier: MIT */
#include "faults/system.h"
#include "harness/machine.h"

#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These tests fork while a device has threads, and start more in the child. */
__attribute__((visibility("default"))) const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
	return "die_after_fork=0";
}

static int install_filter(struct sock_filter *code, size_t length, unsigned flags)
{
	struct sock_fprog program = { (unsigned short)length, code };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static int filter_syscall(long number, unsigned action, unsigned flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return install_filter(code, ARRAY_SIZE(code), flags);
}

static void filter_all_threads(long number, unsigned action)
{
	if (filter_syscall(number, action, SECCOMP_FILTER_FLAG_TSYNC))
		test_skip("seccomp filters are not available");
}

void deny_syscall(long number, int error)
{
	filter_all_threads(number, SECCOMP_RET_ERRNO | (unsigned)error);
}

void kill_on_syscall(long number)
{
	filter_all_threads(number, SECCOMP_RET_KILL_PROCESS);
}

int intercept_syscalls(void)
{
	struct sock_filter code[] = { BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF) };

	return install_filter(code, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

int intercept_syscall(long number)
{
	return filter_syscall(number, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

static atomic_size_t syscalls;
static atomic_int listener = -1;

static void *supervisor_main(void *unused)
{
	while (listener < 0)
		usleep(100);
	for (;;) {
		struct seccomp_notif call = { 0 };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		syscalls++;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
		      &(struct seccomp_notif_resp){ call.id,
						    .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
	}
	return NULL;
}

atomic_size_t *count_syscalls(void)
{
	pthread_t supervisor;

	CHECK(!pthread_create(&supervisor, NULL, supervisor_main, NULL));
	pthread_detach(supervisor);
	listener = intercept_syscalls();
	if (listener < 0)
		test_skip("seccomp notification is not available");
	getppid();
	CHECK_EQ(syscalls, 1);
	return &syscalls;
}

void own_mounts(void)
{
	if ((unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS)) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		test_skip("mount namespaces are not available");
}

void enter_made_up_cgroup(void)
{
	char mounts[1024];

	snprintf(mounts, sizeof(mounts), "1 0 0:1 / %s rw - cgroup2 none rw\n", test_path("."));
	put_file("mountinfo", mounts);
	put_file("cgroup", "0::/\n");
	own_mounts();
	if (mount(test_path("cgroup"), "/proc/self/cgroup", NULL, MS_BIND, NULL) ||
	    mount(test_path("mountinfo"), "/proc/self/mountinfo", NULL, MS_BIND, NULL))
		test_skip("this kernel does not let files of /proc/self be mounted over");
}

size_t count_entries(const char *folder)
{
	DIR *listing = opendir(folder);
	size_t count = 0;

	CHECK(listing);
	for (struct dirent *entry; (entry = readdir(listing));)
		count += entry->d_name[0] != '.';
	closedir(listing);
	return count;
}

static const char *proc_path(pid_t pid, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return path;
}

size_t count_fds(pid_t pid)
{
	return count_entries(proc_path(pid, "fd"));
}

size_t count_mappings(pid_t pid, const char *part)
{
	FILE *maps = fopen(proc_path(pid, "maps"), "re");
	size_t count = 0;
	char line[4096];

	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, part) != NULL;
	fclose(maps);
	return count;
}

const char *status_field(pid_t pid, const char *name)
{
	FILE *status = fopen(proc_path(pid, "status"), "re");
	static char line[4096];
	bool found = false;

	while (status && !found && fgets(line, sizeof(line), status))
		found = !strncmp(line, name, strlen(name));
	if (status)
		fclose(status);
	return found ? line + strlen(name) + 2 : "";
}

bool is_gone(pid_t pid)
{
	return kill(pid, 0) && errno == ESRCH;
}

accel_device_info check_device_works(void)
{
	static char io[16];
	static char reason[256];
	accel_device_info info;
	accel_buffer *value;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	struct gate gate = gate_close(&f, f.queue, "gate");

	/* Both ways of sleeping. */
	CHECK_FAILS(accel_wait(gate.fence, 15 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));

	accel_module_destroy(f.module);
	f.module = NULL;
	value = fixture_buffer(&f, &(int32_t){ 21 }, 4);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "add", "s32[] s32[] -> _", NULL),
			     BUFFERS(value, value, value)));
	CHECK_EQ(*(int32_t *)accel_buffer_data(value), 42);

	info = device_info(f.device);
	snprintf(io, sizeof(io), "%s", info.io);
	snprintf(reason, sizeof(reason), "%s", info.io_reason);
	fixture_close(&f);
	/* Where SIGCHLD is ignored the kernel reaps it, a moment after it has died. */
	EVENTUALLY(is_gone(info.pid));
	return (accel_device_info){
		.io = io, .io_reason = reason, .threads = info.threads, .spin_ns = info.spin_ns
	};
}
