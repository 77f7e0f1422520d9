/* SPDX-License-Identifier: MIT */
#include "monitor/visit.h"

#include "transport/error.h"
#include "transport/fd.h"
#include "transport/sysfile.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define PAGE_LINK "/memfd:" PAGE_NAME " (deleted)"
#define PATH_SIZE 64

/* How often a wait looks whether the owner is still there. */
#define LOOK_NS (50 * ACCEL_MILLISECOND)

/* Each fails only if the owner publishes during the copy. */
#define MAX_COPIES 100

#define END_TEXT(text) ((text)[sizeof(text) - 1] = '\0')

static bool links_to_page(int folder, const char *name)
{
	char target[sizeof(PAGE_LINK)];

	return readlinkat(folder, name, target, sizeof(target)) == sizeof(target) - 1 &&
	       !memcmp(target, PAGE_LINK, sizeof(target) - 1);
}

/*
 * A link's text proves nothing, and opening a device or a file of a FUSE mount could do anything.
 * Plain memfds share one mount, which leaves out those of huge pages too: they can raise SIGBUS.
 */
static bool is_plain_memfd(int handle)
{
	int own = memfd_create("accel-probe", MFD_CLOEXEC);
	struct statx theirs;
	struct stat ours;
	bool same = !fstat(own, &ours) &&
		    !statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &theirs) &&
		    makedev(theirs.stx_dev_major, theirs.stx_dev_minor) == ours.st_dev;

	fd_close(&own);
	return same;
}

/* -1 unless it is a memfd that cannot shrink under a mapping. */
static int open_sealed(int folder, const char *name)
{
	int handle = openat(folder, name, O_PATH | O_CLOEXEC);
	char path[PATH_SIZE];
	int fd = -1;
	int seals;

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", handle);
	if (handle >= 0 && is_plain_memfd(handle))
		fd = fd_above_stdio(open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC));
	fd_close(&handle);
	seals = fcntl(fd, F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK))
		fd_close(&fd);
	return fd;
}

/* A line of /proc/PID/status. The first holds a name, in which the kernel escapes any newline. */
static const char *line_of(const char *status, const char *start)
{
	const char *line = strstr(status, start);

	return line ? line + strlen(start) : "";
}

/* Once the main thread has ended, /proc shows the process's fds only under its other threads. */
static void find_monitor_thread(struct visit *visit)
{
	char path[PATH_SIZE];
	struct dirent *entry;
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", visit->pid);
	tasks = opendir(path);
	if (!tasks)
		return;
	while ((entry = readdir(tasks))) {
		int32_t task = (int32_t)sysfile_number(entry->d_name, 0);
		char *name;

		snprintf(path, sizeof(path), "/proc/%d", task);
		name = sysfile_read(path, "comm");
		if (name && !strncmp(name, PAGE_NAME, strlen(PAGE_NAME)))
			visit->task = task;
		free(name);
	}
	closedir(tasks);
}

/* Fills in what the kernel says of the process. Returns the letter of its task's state, or 0. */
static char read_status(struct visit *visit)
{
	char folder[PATH_SIZE];
	const char *at;
	int depth = 0;
	char *status;
	char state;

	snprintf(folder, sizeof(folder), "/proc/%d", visit->task);
	status = sysfile_read(folder, "status");
	if (!status)
		return 0;
	state = *line_of(status, "\nState:\t");
	visit->stopped = state == 'T' || state == 't';
	/* A thread's id stands for its process. */
	visit->pid = (int32_t)sysfile_number(line_of(status, "\nTgid:\t"), (uint64_t)visit->pid);
	visit->uid = (uint32_t)sysfile_number(line_of(status, "\nUid:\t"), UINT32_MAX);
	for (at = line_of(status, "\nNStgid:"); *at == '\t'; at += strcspn(at, "\t\n"), depth++)
		visit->inner_pid = (int32_t)sysfile_number(++at, 0);
	visit->nested = depth > 1;
	free(status);
	return state;
}

static accel_status map_page(struct visit *visit, int fd)
{
	uint32_t start[2] = { 0 }; /* version and pid */
	struct stat info;
	void *page;

	if (pread(fd, start, sizeof(start), 0) != sizeof(start) || !start[0] ||
	    start[1] != (uint32_t)visit->inner_pid || fstat(fd, &info))
		return ACCEL_NOT_FOUND;
	if (start[0] != PAGE_VERSION || info.st_size < (off_t)sizeof(struct page))
		return fail(ACCEL_UNIMPLEMENTED,
			    "process %d uses a libaccel that version %s cannot read", visit->pid,
			    ACCEL_VERSION);
	page = mmap(NULL, sizeof(struct page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return fail_errno(errno, "cannot map the page of process %d", visit->pid);
	visit->page = page;
	if (!accel_read_once(&visit->page->closed))
		return ACCEL_OK;
	visit_end(visit);
	return ACCEL_NOT_FOUND;
}

static accel_status search(struct visit *visit, DIR *fds)
{
	accel_status status = ACCEL_NOT_FOUND;
	struct dirent *entry;

	while (status == ACCEL_NOT_FOUND && (entry = readdir(fds))) {
		int fd = -1;

		errno = 0;
		if (links_to_page(dirfd(fds), entry->d_name))
			fd = open_sealed(dirfd(fds), entry->d_name);
		else if (errno == EACCES) /* root may list them without CAP_SYS_PTRACE */
			return fail_errno(errno, "cannot look into process %d", visit->pid);
		if (fd < 0)
			continue;
		visit->number = (int)sysfile_number(entry->d_name, 0);
		status = map_page(visit, fd);
		close(fd);
	}
	if (status == ACCEL_NOT_FOUND)
		return fail(status, "process %d has no device open, or has ACCEL_MONITOR=off",
			    visit->pid);
	return status;
}

accel_status visit_begin(struct visit *visit, int32_t pid)
{
	char path[PATH_SIZE];
	accel_status status;
	DIR *fds;

	*visit = (struct visit){ .pid = pid, .inner_pid = pid, .task = pid };
	if (read_status(visit) == 'Z') {
		find_monitor_thread(visit);
		read_status(visit);
	}
	snprintf(path, sizeof(path), "/proc/%d/fd", visit->task);
	fds = opendir(path);
	if (!fds && (errno == ENOENT || errno == ESRCH))
		return fail(ACCEL_NOT_FOUND, "/proc has no process %d", pid);
	if (!fds)
		return fail_errno(errno, "cannot look into process %d", pid);
	status = search(visit, fds);
	closedir(fds);
	return status;
}

void visit_end(struct visit *visit)
{
	munmap(visit->page, sizeof(*visit->page));
	visit->page = NULL;
}

bool visit_is_over(const struct visit *visit)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", visit->task, visit->number);
	/* Pairs with the end of the monitor thread. */
	return accel_acquire(&visit->page->closed) || !links_to_page(AT_FDCWD, path);
}

bool visit_await(const struct visit *visit, uint64_t deadline)
{
	for (;;) {
		/* Pairs with the monitor thread's publishing of it. */
		uint32_t answered = accel_acquire(&visit->page->answered);
		uint64_t now = now_ns();

		if ((int32_t)(answered - visit->ticket) >= 0)
			return true;
		if (now >= deadline || visit_is_over(visit))
			return false;
		page_wait(&visit->page->answered, answered, earlier(deadline, now + LOOK_NS));
	}
}

static void tame_device(const struct visit *visit, accel_device_stats *device)
{
	if (visit->nested || device->device_pid < 0)
		device->device_pid = 0;
	END_TEXT(device->command);
	END_TEXT(device->name);
	device->error_count = earlier(device->error_count, ACCEL_STATS_ERRORS);
	for (int i = 0; i < ACCEL_STATS_ERRORS; i++)
		END_TEXT(device->errors[i].message);
}

static void copy_tamed(const struct visit *visit, struct report *to, const struct report *from)
{
	to->device_count = (uint32_t)earlier(accel_read_once(&from->device_count), REPORT_DEVICES);
	to->queue_count = (uint32_t)earlier(accel_read_once(&from->queue_count), REPORT_QUEUES);
	memcpy(to->devices, from->devices, to->device_count * sizeof(*to->devices));
	memcpy(to->queues, from->queues, to->queue_count * sizeof(*to->queues));
	for (uint32_t i = 0; i < to->device_count; i++)
		tame_device(visit, &to->devices[i]);
	for (uint32_t i = 0; i < to->queue_count; i++)
		END_TEXT(to->queues[i].running);
}

void visit_copy_report(const struct visit *visit, struct report *report)
{
	struct page *page = visit->page;

	for (int i = 0; i < MAX_COPIES; i++) {
		/*
		 * Pairs with the monitor's announcement, before which it leaves this report alone.
		 */
		uint64_t published = accel_acquire(&page->published);

		copy_tamed(visit, report, &page->reports[published % 2]);
		if (page_recheck(&page->published) == published)
			return;
	}
	report->device_count = 0;
	report->queue_count = 0;
}
