/* SPDX-License-Identifier: MIT */
#include "path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in Linux's own path walk. */
#define MAX_LINKS 40

static bool fail_with(int error)
{
	errno = error;
	return false;
}

static bool use_descriptor(int fd, int mode, struct place *place)
{
	int flags = fcntl(fd, F_GETFL);

	/*
	 * What is close-on-exec was not inherited: it is the library's, and may be device memory.
	 */
	if (flags < 0 || fcntl(fd, F_GETFD) & FD_CLOEXEC)
		return fail_with(EBADF);
	if ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != mode)
		return fail_with(EBADF);
	place->fd = fd;
	return true;
}

/* The number in /proc/self/fd/N, or -1 for any other place. */
static int descriptor_at(const struct place *place)
{
	char folder[PATH_MAX];
	char own[PATH_MAX];
	char *end;
	long fd = strtol(place->base, &end, 10);

	if (end == place->base || *end || fd < 0 || fd > INT_MAX)
		return -1;
	if (!realpath(place->folder, folder) || !realpath("/proc/self/fd", own))
		return -1;
	return strcmp(folder, own) ? -1 : (int)fd;
}

/* A relative path stays so: the folders above the current one may be closed to this user. */
static bool move_to(struct place *place, const char *folder, const char *name)
{
	if (snprintf(place->path, PATH_MAX, "%s%s", *name == '/' ? "" : folder, name) >= PATH_MAX)
		return fail_with(ENAMETOOLONG);
	place->base = strrchr(place->path, '/') + 1;
	snprintf(place->folder, PATH_MAX, "%.*s", (int)(place->base - place->path), place->path);
	return true;
}

bool path_resolve(const char *name, int mode, struct place *place)
{
	char link[PATH_MAX];

	*place = (struct place){ .fd = -1, .base = "" };
	if (!*name)
		return fail_with(ENOENT);
	if (!strcmp(name, "-"))
		return use_descriptor(mode == O_RDONLY ? STDIN_FILENO : STDOUT_FILENO, mode, place);
	if (!move_to(place, "./", name))
		return false;

	for (int links = 0; links < MAX_LINKS; links++) {
		int fd = descriptor_at(place);
		ssize_t length;

		if (fd >= 0)
			return use_descriptor(fd, mode, place);
		length = readlink(place->path, link, sizeof(link) - 1);
		if (length < 0)
			return errno == EINVAL || errno == ENOENT;
		link[length] = '\0';
		if (!move_to(place, place->folder, link))
			return false;
	}
	return fail_with(ELOOP);
}
