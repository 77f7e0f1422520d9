/* SPDX-License-Identifier: MIT */
#include "trace/draft.h"

#include "transport/error.h"
#include "transport/fd.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* As in the kernel. */
#define MAX_LINKS 40

/* Moves the draft to a path, which starts from its present folder. */
static accel_status move_to(struct trace_draft *draft, char *path)
{
	char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	size_t size = strlen(name) + 1;
	int folder;

	if (size > sizeof(draft->name))
		return fail(ACCEL_INVALID_ARGUMENT, "a file's name has at most %d bytes", NAME_MAX);
	memcpy(draft->name, name, size);
	if (slash)
		slash[1] = '\0';
	folder = fd_above_stdio(
		openat(draft->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC));
	if (folder < 0)
		return fail_errno(errno, "cannot open its folder");
	fd_close(&draft->folder);
	draft->folder = folder;
	return ACCEL_OK;
}

static accel_status resolve(struct trace_draft *draft, const char *path)
{
	ssize_t size = (ssize_t)strlen(path);
	char next[PATH_MAX];

	if (size >= PATH_MAX)
		return fail(ACCEL_INVALID_ARGUMENT, "a path has fewer than %d bytes", PATH_MAX);
	memcpy(next, path, (size_t)size);
	for (int links = 0; links <= MAX_LINKS; links++) {
		accel_status status;

		next[size] = '\0';
		status = move_to(draft, next);
		if (status)
			return status;
		size = readlinkat(draft->folder, draft->name, next, sizeof(next) - 1);
		if (size < 0)
			return ACCEL_OK;
	}
	return fail(ACCEL_INVALID_ARGUMENT, "its symbolic links form a loop");
}

/* Also what would fail only at the rename, when the work is done. */
static accel_status check_replaceable(const struct trace_draft *draft, const struct statx *old)
{
	uid_t user = geteuid();
	struct stat folder;

	if (!S_ISREG(old->stx_mode))
		return fail(ACCEL_INVALID_ARGUMENT, "it is not a regular file");
	if (faccessat(draft->folder, draft->name, W_OK, AT_EACCESS))
		return fail_errno(errno, "it is not writable");
	if (old->stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "a mount point cannot be replaced; mount its folder instead");
	if (!fstat(draft->folder, &folder) && folder.st_mode & S_ISVTX && user &&
	    user != folder.st_uid && user != old->stx_uid)
		return fail(ACCEL_PERMISSION_DENIED,
			    "it is another user's file in a sticky folder");
	return ACCEL_OK;
}

/* Links the open file to the hidden name, or creates one there if none is open. */
static bool try_name(struct trace_draft *draft, mode_t mode)
{
	char self[48];

	if (draft->fd < 0) {
		draft->fd = fd_above_stdio(openat(draft->folder, draft->hidden,
						  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
		return draft->fd >= 0;
	}
	snprintf(self, sizeof(self), "/proc/thread-self/fd/%d", draft->fd);
	return !linkat(AT_FDCWD, self, draft->folder, draft->hidden, AT_SYMLINK_FOLLOW);
}

static accel_status take_hidden_name(struct trace_draft *draft, mode_t mode)
{
	static atomic_uint serial;

	do {
		snprintf(draft->hidden, sizeof(draft->hidden), ".accel-%d-%u", getpid(), serial++);
		if (try_name(draft, mode))
			return ACCEL_OK;
	} while (errno == EEXIST);
	*draft->hidden = '\0';
	return fail_errno(errno, "cannot create a file in its folder");
}

/* If the group cannot be kept, the new one gets only what everybody had. */
static void inherit_access(int fd, const struct statx *old)
{
	mode_t mode = old->stx_mode & ACCESSPERMS;

	if (fchown(fd, old->stx_uid, old->stx_gid) && fchown(fd, (uid_t)-1, old->stx_gid))
		mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
	fchmod(fd, mode);
}

accel_status trace_draft_open(struct trace_draft *draft, const char *path)
{
	accel_status status;
	struct statx old;
	mode_t mode;

	*draft = (struct trace_draft){ .fd = -1, .folder = AT_FDCWD };
	status = resolve(draft, path);
	if (status)
		return status;
	draft->replaces =
		!statx(draft->folder, draft->name, AT_EMPTY_PATH, STATX_BASIC_STATS, &old);
	status = draft->replaces ? check_replaceable(draft, &old) : ACCEL_OK;
	if (status)
		return status;

	/* A file with no name outlives not even SIGKILL, but naming it later takes /proc. */
	mode = draft->replaces ? 0600 : 0666;
	if (!access("/proc/thread-self/fd", X_OK))
		draft->fd = fd_above_stdio(
			openat(draft->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
	status = draft->fd < 0 ? take_hidden_name(draft, mode) : ACCEL_OK;
	if (!status && draft->replaces)
		inherit_access(draft->fd, &old);
	return status;
}

accel_status trace_draft_publish(struct trace_draft *draft)
{
	accel_status status;
	int fd = draft->fd;

	/* A power cut must not leave an empty file where a good one was. */
	if (draft->replaces && fdatasync(fd) && errno != EINVAL)
		return fail_errno(errno, "cannot flush it");
	status = *draft->hidden ? ACCEL_OK : take_hidden_name(draft, 0);
	if (status)
		return status;
	draft->fd = -1;
	if (close(fd))
		return fail_errno(errno, "cannot close it");
	if (renameat(draft->folder, draft->hidden, draft->folder, draft->name))
		return fail_errno(errno, "cannot give it its name");
	*draft->hidden = '\0';
	return ACCEL_OK;
}

void trace_draft_close(struct trace_draft *draft)
{
	if (*draft->hidden)
		unlinkat(draft->folder, draft->hidden, 0);
	fd_close(&draft->fd);
	fd_close(&draft->folder);
}
