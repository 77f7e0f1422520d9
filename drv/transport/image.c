/* SPDX-License-Identifier: MIT */
#include "transport/image.h"

#include "transport/error.h"
#include "transport/fd.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* One block. Reading the real one at a restart would race with the host's setenv(). */
static char **copy_environment(void)
{
	size_t size = sizeof(char *);
	size_t count = 0;
	char **copy;
	char *text;

	for (; environ && environ[count]; count++)
		size += sizeof(char *) + strlen(environ[count]) + 1;
	copy = malloc(size);
	if (!copy)
		return NULL;
	text = (char *)(copy + count + 1);
	for (size_t i = 0; i < count; i++) {
		copy[i] = text;
		text = stpcpy(text, environ[i]) + 1;
	}
	copy[count] = NULL;
	return copy;
}

bool image_has_wrapper(void)
{
	const char *wrapper = secure_getenv("ACCEL_WRAPPER");

	return wrapper && wrapper[strspn(wrapper, " \t")];
}

accel_status image_open(struct image *image)
{
	int fd = open(image->path, O_PATH | O_CLOEXEC);
	int error;

	image->fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, IMAGE_FD + 1);
	error = errno;
	fd_close(&fd);
	if (image->fd < 0)
		return fail_errno(error, "cannot open %s", image->path);
	image->wrapped = image_has_wrapper();
	image->environment = copy_environment();
	return image->environment ? ACCEL_OK : fail_no_memory();
}

void image_close(struct image *image)
{
	fd_close(&image->fd);
	free(image->environment);
}

bool image_was_replaced(const struct image *image)
{
	struct stat held;
	struct stat named;

	return !fstat(image->fd, &held) &&
	       (stat(image->path, &named) || named.st_dev != held.st_dev ||
		named.st_ino != held.st_ino);
}
