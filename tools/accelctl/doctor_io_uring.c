/* SPDX-License-Identifier: MIT */
/* Why io_uring is not to be had. One errno has several causes, so it takes more to tell which. */
#include "doctor.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCTL "/proc/sys/kernel/io_uring_disabled"
#define ALLOW_CALLS                                                                         \
	"Allow io_uring_setup, io_uring_enter and io_uring_register. In Docker that takes " \
	"--security-opt seccomp=PROFILE.json; in systemd, SystemCallFilter=@aio."
#define SLOWER "; libaccel uses plain system calls instead"

/* These return an errno. The ring is of the library's kind. */
static int try_ring(void)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SINGLE_ISSUER |
						   IORING_SETUP_DEFER_TASKRUN };
	long ring = syscall(SYS_io_uring_setup, 16, &params);

	if (ring < 0 || syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_GETEVENTS, NULL, 0))
		return errno;
	return 0;
}

/* The sysctl guards only io_uring_setup(), so unless it is filtered this gives EBADF. */
static int try_no_ring(void)
{
	return syscall(SYS_io_uring_enter, -1, 0, 0, 0, NULL, 0) ? errno : 0;
}

/* In a child, since a filter may kill the caller: that gives -1. */
static int attempt(int (*probe)(void))
{
	int status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		_exit(probe());
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static bool is_old(const char *release)
{
	char *end;
	long major = strtol(release, &end, 10);

	return major < 6 || (major == 6 && *end == '.' && strtol(end + 1, NULL, 10) < 1);
}

/* Whether kernel.io_uring_disabled = 1 would let this process through. */
static bool is_exempt(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	const char *group = SETTING("/proc/sys/kernel/io_uring_group");
	gid_t gid = (gid_t)strtol(*group ? group : "-1", NULL, 10);

	if (gid == getegid() || group_member(gid))
		return true;
	/* A capability counts only in the first user namespace, which maps every id. */
	return !syscall(SYS_capget, &header, sets) &&
	       sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN) &&
	       strstr(SETTING("/proc/self/uid_map"), " 4294967295");
}

static void explain_denial(struct doctor *doctor, int error, bool filtered)
{
	long setting = strtol(SETTING(SYSCTL), NULL, 10);
	bool by_sysctl = error == EPERM && (setting > 1 || (setting == 1 && !is_exempt()));

	if (by_sysctl && setting == 1)
		doctor_find(doctor, LEVEL_WARNING,
			    "Add this user to the group in kernel.io_uring_group, or run "
			    "sysctl kernel.io_uring_disabled=0 on the host.",
			    "the sysctl kernel.io_uring_disabled keeps it for one group" SLOWER);
	else if (by_sysctl)
		doctor_find(doctor, LEVEL_WARNING,
			    "Run sysctl kernel.io_uring_disabled=0 on the host.",
			    "the sysctl kernel.io_uring_disabled turns it off" SLOWER);

	if (filtered && (!by_sysctl || attempt(try_no_ring) != EBADF))
		doctor_find(doctor, LEVEL_WARNING, ALLOW_CALLS,
			    "a seccomp filter denies it" SLOWER);
	else if (!by_sysctl)
		doctor_find(doctor, LEVEL_WARNING,
			    "Look for the denial in the audit log, and allow it in the SELinux or "
			    "AppArmor policy.",
			    "a security module denies it" SLOWER);
}

static void explain_absence(struct doctor *doctor, bool filtered)
{
	if (!filtered)
		doctor_find(doctor, LEVEL_WARNING, "Use a kernel that has CONFIG_IO_URING.",
			    "the kernel was built without it" SLOWER);
	else if (*SETTING(SYSCTL))
		doctor_find(doctor, LEVEL_WARNING, ALLOW_CALLS, "a seccomp filter hides it" SLOWER);
	else
		doctor_find(
			doctor, LEVEL_WARNING, ALLOW_CALLS,
			"a seccomp filter hides it, or the kernel lacks CONFIG_IO_URING" SLOWER);
}

static void explain_death(struct doctor *doctor)
{
	doctor->ring_is_fatal = !strstr(doctor->name, "io=syscalls");
	doctor_find(doctor, doctor->ring_is_fatal ? LEVEL_ERROR : LEVEL_WARNING,
		    ALLOW_CALLS " Or have them fail (SystemCallErrorNumber=EPERM), or put "
				"io=syscalls in the device's name.",
		    "a seccomp filter kills a process that uses it");
}

void check_io_uring(struct doctor *doctor)
{
	bool filtered = prctl(PR_GET_SECCOMP) != 0;
	int error = attempt(try_ring);
	struct utsname system;

	if (!error)
		doctor_ok(doctor, "it is available");
	else if (error < 0)
		explain_death(doctor);
	else if (!uname(&system) && is_old(system.release))
		doctor_find(doctor, LEVEL_WARNING, "Upgrade to Linux 6.1 or later.",
			    "Linux %s is too old" SLOWER, system.release);
	else if (error == EPERM || error == EACCES)
		explain_denial(doctor, error, filtered);
	else if (error == ENOSYS)
		explain_absence(doctor, filtered);
	else
		doctor_find(doctor, LEVEL_WARNING,
			    "Raise the limits on locked memory (ulimit -l), open files (ulimit -n) "
			    "and processes (ulimit -u).",
			    "setting up a ring failed: %s", strerror(error));
}
