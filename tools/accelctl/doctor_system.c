/* SPDX-License-Identifier: MIT */
/* The checks of this process's limits and of the device nodes, which need no open device. */
#include "doctor.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The most that one accel_submit_load() registers with its ring. */
#define LOAD_SIZE (4u << 20)

/* A queue takes up to three fds, and an arena one. */
#define FEW_FDS 256

#define PASS_THE_NODE "In a container, pass it in (Docker: --device PATH)."

/* The kernel decides, since it knows whether a capability lifts the limit. */
static bool can_lock(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool locked = memory != MAP_FAILED && !mlock2(memory, size, MLOCK_ONFAULT);

	if (memory != MAP_FAILED)
		munmap(memory, size);
	return locked;
}

static unsigned long long soft_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

void check_memlock(struct doctor *doctor)
{
	unsigned long long limit = soft_limit(RLIMIT_MEMLOCK);

	if (limit > LOAD_SIZE || can_lock(LOAD_SIZE + 1))
		doctor_ok(doctor, "a file load can register its memory");
	else
		doctor_find(doctor, LEVEL_WARNING,
			    "Raise it to 8 MiB or more: ulimit -l 8192, Docker's --ulimit "
			    "memlock=8388608, or systemd's LimitMEMLOCK=8M.",
			    "RLIMIT_MEMLOCK is %llu KiB, so file loads may run unregistered and "
			    "cost more CPU time",
			    limit >> 10);
}

void check_rlimits(struct doctor *doctor)
{
	unsigned long long fds = soft_limit(RLIMIT_NOFILE);
	unsigned long long size = soft_limit(RLIMIT_FSIZE);

	if (fds < FEW_FDS)
		doctor_find(doctor, LEVEL_WARNING,
			    "Raise it: ulimit -n, Docker's --ulimit nofile, or systemd's "
			    "LimitNOFILE.",
			    "RLIMIT_NOFILE is %llu, and each queue and arena takes fds", fds);
	if (size != RLIM_INFINITY)
		doctor_find(doctor, LEVEL_WARNING,
			    "Lift it: ulimit -f unlimited, or systemd's LimitFSIZE=infinity.",
			    "RLIMIT_FSIZE is %llu KiB, and no shared buffer can be larger",
			    size >> 10);
	if (fds >= FEW_FDS && size == RLIM_INFINITY)
		doctor_ok(doctor, "%llu fds, and no limit on a file's size", fds);
}

static void explain_refusal(struct doctor *doctor, const char *path, int error)
{
	struct stat node;

	if (error == EACCES && !stat(path, &node))
		doctor_find(doctor, LEVEL_WARNING,
			    "Add this user to that group (usermod -aG; Docker: --group-add), or "
			    "give the node a udev rule.",
			    "%s has mode %03o and group %u, so this user cannot open it", path,
			    node.st_mode & 0777, node.st_gid);
	else if (error == EPERM)
		doctor_find(doctor, LEVEL_WARNING,
			    "Allow it with Docker's --device or systemd's DeviceAllow. A bind "
			    "mount is not enough.",
			    "the cgroup's device policy denies %s", path);
	else
		doctor_find(doctor, LEVEL_WARNING,
			    "Load the device's kernel driver, and see what dmesg says of it.",
			    "%s does not open: %s", path, strerror(error));
}

static void check_node(struct doctor *doctor, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat node;

	if (fd < 0) {
		explain_refusal(doctor, path, errno);
		return;
	}
	if (!fstat(fd, &node) && S_ISCHR(node.st_mode))
		doctor_ok(doctor, "%s opens", path);
	else
		doctor_find(doctor, LEVEL_WARNING, "Remove it, and let udev make the node again.",
			    "%s is not a character device", path);
	close(fd);
}

/* Returns how many it found, with or without a node. */
static size_t check_class(struct doctor *doctor, const char *class, const char *folder,
			  const char *prefix)
{
	char path[PATH_MAX];
	size_t count;
	glob_t found = { 0 };

	snprintf(path, sizeof(path), "%s/%s*", folder, prefix);
	glob(path, 0, NULL, &found);
	for (count = 0; count < found.gl_pathc; count++)
		check_node(doctor, found.gl_pathv[count]);
	globfree(&found);

	snprintf(path, sizeof(path), "/sys/class/%s/%s*", class, prefix);
	found = (glob_t){ 0 };
	glob(path, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		snprintf(path, sizeof(path), "%s/%s", folder, basename(found.gl_pathv[i]));
		if (!access(path, F_OK))
			continue;
		doctor_find(doctor, LEVEL_NOTE, PASS_THE_NODE " Elsewhere, run udevadm trigger.",
			    "the kernel has a device for %s, but that node is not here", path);
		count++;
	}
	globfree(&found);
	return count;
}

void check_device_nodes(struct doctor *doctor)
{
	size_t count = check_class(doctor, "accel", "/dev/accel", "accel");

	if (!(count + check_class(doctor, "drm", "/dev/dri", "renderD")))
		doctor_ok(doctor, "none in /dev/accel or /dev/dri; the soft device needs none");
}
